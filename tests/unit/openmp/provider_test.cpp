// The OpenMP target back end under Clang's host offload. A process finds its compiler once, so each test
// has its own.
#include <fmt/format.h>

#include <atomic>
#include <numeric>
#include <offhand/offhand.hpp>
#include <thread>

#include "../../process.hpp"
#include "backends/openmp/dialect.hpp"
#include "backends/openmp/worker.hpp"
#include "backends/selection.hpp"
#include "ir/builder.hpp"
#include "runtime/device/device.hpp"

namespace offhand {
namespace {

using backends::openmp::Worker;
using testing::expect_message;
using testing::in_child;
using Ints = std::vector<int>;

class OpenMp : public testing::WithFolder {
 protected:
  static void expect_refusal(const char* variable, const std::string& value,
                             std::initializer_list<std::string> parts) {
    in_child([&] {
      setenv(variable, value.c_str(), 1);
      expect_message<DeviceError>([] { array({1}, Device("openmp")); }, parts);
    });
  }

  /// The real compiler, behind a line of shell that may change the source, "$1".
  std::string compiler_after(const std::string& line) const {
    const std::string path = folder + "/cc";
    testing::write_file(path, fmt::format("#!/bin/sh\n[ \"$1\" = --version ] || {}\nexec '{}' \"$@\"\n", line,
                                          std::getenv("OFFHAND_OPENMP_CC")));
    std::filesystem::permissions(path, std::filesystem::perms::owner_all);
    return path;
  }
};

TEST_F(OpenMp, WhatIsMissingIsNamed) {
  expect_refusal("OFFHAND_OPENMP_CC", "no-such-cc", {"OFFHAND_OPENMP_CC", "no-such-cc"});
  expect_refusal("OFFHAND_OPENMP_FLAGS", "-g0", {"-g0", "cannot offload", "-fopenmp-targets"});
  expect_refusal("OFFHAND_OPENMP_FLAGS", "-fopenmp-targets=abacus", {"libomp-N-dev", "abacus"});
  expect_refusal("OMP_TARGET_OFFLOAD", "disabled", {"finds no device", "OMP_TARGET_OFFLOAD"});
  in_child([&] {
    setenv("OFFHAND_OPENMP_CC", "gcc", 1);
    expect_refusal("OFFHAND_OPENMP_FLAGS", "-foffload=abacus", {"gcc-N-offload-nvptx"});
    expect_refusal("OFFHAND_OPENMP_FLAGS", "-foffload=disable", {"libgomp-plugin-nvptx1"});
    unsetenv("OFFHAND_OPENMP_CC");
    expect_refusal("PATH", folder, {"no clang or gcc", "libomp-dev"});
  });
}

TEST_F(OpenMp, ADeviceWhoseRegionsRunOnTheHostIsRefused) {
  expect_refusal("OFFHAND_OPENMP_CC",
                 compiler_after("sed -i 's/omp target device/omp target if(0) device/' \"$1\""),
                 {"openmp:0", "ran on the host"});
}

TEST_F(OpenMp, AKernelThatDoesNotCompileLosesNothing) {
  in_child([&] {
    setenv("OFFHAND_OPENMP_CC", compiler_after("sed -i 's/run_offhand_add/broken here/' \"$1\"").c_str(), 1);
    const auto a = array({1, 2});
    expect_message<DeviceError>([&] { (a + a).to_vector(); }, {"offhand_add", "broken here"});
    EXPECT_EQ((a * a).to_vector(), (Ints{1, 4}));
  });
}

TEST_F(OpenMp, IsNeverTheDefault) {
  in_child([] {
    unsetenv("OFFHAND_DEVICE");
    setenv("CUDA_DOUBLE_DEVICES", "0", 1);
    EXPECT_FALSE(default_device().name().starts_with("openmp"));
  });
}

// Under host offload a kernel can watch the host's memory.
TEST_F(OpenMp, TheHostWaitsForNoLaunchUploadOrAllocation) {
  in_child([] {
    ir::Builder builder("wait_for_flag", ir::Model::tasks, 1);
    const ir::Memory flag = builder.global(DType::int32, builder.add_slot());
    builder.repeat([&](ir::Value loop) {
      builder.when(flag.atomic(ir::Code::atomic_add, 0, 0) != 0, [&] { builder.leave(loop); });
    });
    const auto a = array({1, 2});
    a += 1;

    std::atomic<int> go = 0;
    runtime::Device& device = backends::default_device();
    const std::array arguments = {reinterpret_cast<std::uint64_t>(&go)};
    device.queue().launch(*device.executable(builder.finish()), {.blocks = 1, .arguments = arguments});
    a += 1;
    const auto b = array(Ints(1000, 7));
    EXPECT_FALSE(device.queue().mark()->wait_for(std::chrono::milliseconds(20)));
    go = 1;
    EXPECT_EQ(a.to_vector(), (Ints{3, 4}));
    EXPECT_EQ(b.to_vector(), Ints(1000, 7));
  });
}

TEST_F(OpenMp, LargeJobsTakeEachElementOnceWhateverIsLeftOver) {
  in_child([] {
    for (const int rows : {512, 513, 641}) {
      constexpr int columns = 515;
      const auto padded = zeros<int>({rows + 1, columns + 1});
      padded(Slice{0, rows}, Slice{1}) += index<int>({rows, columns}) + 1;
      Ints expected(static_cast<std::size_t>(padded.size()));
      for (int at = 0; at < rows * columns; ++at) expected[at + at / columns + 1] = at + 1;
      EXPECT_TRUE(padded.to_vector() == expected) << rows;
    }
    for (const std::int64_t size : {(1 << 24) - 1, (1 << 24) + 1029})
      EXPECT_EQ(sum(index({size}) + 1).item(), size * (size + 1) / 2);
  });
}

TEST_F(OpenMp, RunningOutOfMemoryLosesNothing) {
  in_child([] {
    const auto a = array({1, 2});
    expect_message<OutOfMemory>([] { eval(zeros<std::int8_t>({std::int64_t{1} << 47})); }, {"openmp:0"});
    EXPECT_EQ(a.to_vector(), (Ints{1, 2}));
  });
}

TEST_F(OpenMp, ArraysMoveBetweenAnyTwoBackEnds) {
  in_child([] {
    std::vector<Device> all = {Device("cpu"), Device("cuda"), Device("openmp:0"), Device("openmp:1")};
#ifdef HAS_LAVAPIPE
    all.emplace_back("vulkan");
#endif
    Ints many(1'500'001);  // More than any back end stages at once.
    std::iota(many.begin(), many.end(), 0);
    for (const Device& from : all) {
      const auto small = array(Ints{1, 2, 3, 4, 5, 6}, {2, 3}, from);
      const auto large = array(many, from);
      for (const Device& to : all) {
        SCOPED_TRACE(from.name() + " to " + to.name());
        const auto moved = transpose(small * 2).to(to);
        EXPECT_EQ(moved.device(), to);
        EXPECT_EQ(moved.to_vector(), (Ints{2, 8, 4, 10, 6, 12}));
        EXPECT_EQ(small(1, 1).to(to).item(), 5);
        EXPECT_EQ(small(Slice{0, 0}).to(to).shape(), (Shape{0, 3}));
        EXPECT_TRUE(large.to(to).to_vector() == many);
      }
    }
  });
}

// Host offload would find the C library's, and hide that a GPU has none.
TEST(OpenMpDialect, CallsNoMathsLibrary) {
  for (const DType type : {DType::float32, DType::float64}) {
    for (int at = 0; at <= static_cast<int>(ir::Maths::fmod); ++at) {
      const auto function = static_cast<ir::Maths>(at);
      ir::Builder builder("maths", ir::Model::tasks, 1);
      const ir::Memory memory = builder.global(type, builder.add_slot());
      memory.store(
          0, ir::maths(function, memory.load(0), ir::arity_of(function) == 2 ? memory.load(1) : ir::Value{}));
      const std::string text = print_c(builder.finish(), backends::openmp::Family::clang).text;
      EXPECT_EQ(text.find(fmt::format("__builtin_{}", ir::name_of(function))), std::string::npos);
    }
  }
}

TEST(OpenMpWorker, AFailedJobFailsAllLaterWorkButAFailedCallDoesNot) {
  Worker worker;
  const auto fail = [] { throw DeviceError("lost"); };
  expect_message<DeviceError>([&] { worker.call(fail); }, {"lost"});
  int runs = 0;
  worker.call([&] { ++runs; });
  expect_message<DeviceError>([&] { worker.wait(worker.add(fail)); }, {"lost"});
  expect_message<DeviceError>([&] { worker.call([&] { ++runs; }); }, {"lost"});
  EXPECT_EQ(runs, 1);
  EXPECT_FALSE(worker.is_idle());
}

TEST(OpenMpWorker, ARuntimeThatExitsDoesNotHangTheProcess) {
  const pid_t child = testing::start_child([] {
    static auto* const worker = new Worker;
    std::atexit([] { worker->drain(); });
    worker->call([] { std::exit(EXIT_FAILURE); });
  });
  int status = 0;
  waitpid(child, &status, 0);
  EXPECT_TRUE(WIFEXITED(status) && WEXITSTATUS(status) == EXIT_FAILURE);
}

}  // namespace
}  // namespace offhand
