#include <gtest/gtest.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cfenv>
#include <csignal>
#include <filesystem>
#include <fstream>
#include <limits>
#include <numeric>
#include <sstream>

#include "backends/cpu/tiered_kernel.hpp"
#include "harness.hpp"
#include "runtime/device/counters.hpp"

namespace offhand::cpu_test {
namespace {

using ir::Code;
using ir::Value;
using std::int64_t;

ir::Kernel dividing_kernel(float divisor) {
  Tasks out;
  const ir::Memory values = out.output(DType::float32);
  out.each(out.number(), 1000, [&](Value at) { values.store(at, values.load(at) / divisor); });
  return out.finish();
}

bool divides(Cpu& cpu, double work = 1e9, float divisor = 4) {
  std::vector<float> values(50'000, 2 * divisor);
  cpu.run(dividing_kernel(divisor), {address(values), values.size()}, 50, work);
  return values == std::vector<float>(values.size(), 2);
}

template <class Action>
std::string error_of(Action action) {
  try {
    action();
  } catch (const DeviceError& error) {
    return error.what();
  }
  return "no error";
}

int status_of(pid_t child) {
  int status = -1;
  waitpid(child, &status, 0);
  return status;
}

#define EXPECT_HOLDS(text, part) EXPECT_PRED_FORMAT2(testing::IsSubstring, part, text)

/// Has an empty cache, so that the compiler must run.
class Compiling : public testing::Test {
 protected:
  static std::string make_folder() {
    std::string name = testing::TempDir() + "offhand-test-XXXXXX";
    return mkdtemp(name.data());
  }
  ~Compiling() override { std::filesystem::remove_all(folder); }

  std::string script(const std::string& commands) const {
    const std::string path = folder + "/broken cc";
    std::ofstream(path) << "#!/bin/sh\n" << commands << '\n';
    chmod(path.c_str(), 0700);
    return path;
  }
  int64_t compiles() const { return runtime::counters.kernels_compiled - compiles_before; }

  const std::string folder = make_folder();
  const Setting cache{"OFFHAND_CACHE_DIR", folder + "/cache"};
  const int64_t compiles_before = runtime::counters.kernels_compiled;
};

TEST_F(Compiling, OnlyLargeLaunchesCompileAndOnlyOnce) {
  Cpu cpu("");
  EXPECT_TRUE(divides(cpu, 1e5));
  EXPECT_EQ(compiles(), 0);
  EXPECT_TRUE(divides(cpu));
  EXPECT_TRUE(divides(cpu));
  EXPECT_EQ(compiles(), 1);
}

TEST_F(Compiling, ASmallKernelIsCompiledWhenItsLaunchesAddUp) {
  for (const std::string tier : {"interpreter", ""}) {
    Cpu cpu(tier.c_str());
    std::vector<float> values = {0x1p100F};
    const std::vector<std::uint64_t> arguments = {address(values), 1};
    const auto halve = cpu.backend->compile(dividing_kernel(2));
    for (int done = 1; done <= 100; ++done) {
      cpu.queue->launch(*halve, {.blocks = 1, .arguments = arguments, .work = 1 << 22});
      ASSERT_EQ(compiles(), tier.empty() && done > 64 ? 1 : 0) << "after launch " << done;
    }
    EXPECT_EQ(values[0], 1);
  }
}

TEST_F(Compiling, WorkCountsForMoreWhenItIsDoneAnElementAtATime) {
  Tasks out;
  const ir::Memory sums = out.output(DType::int32);
  out.loop(1, out.number(), 1, [&](Value at) { sums.store(at, sums.load(at - 1) + 1); });
  Cpu cpu("");
  const auto serial = cpu.backend->compile(out.finish()), in_lanes = cpu.backend->compile(dividing_kernel(1));
  const auto repeat = [&](runtime::Executable& kernel, const auto& values, int64_t blocks) {
    const std::vector<std::uint64_t> arguments = {address(values), values.size()};
    for (int round = 0; round < 100; ++round)
      cpu.queue->launch(kernel, {.blocks = blocks, .arguments = arguments, .work = 200'000});
  };

  std::vector<float> quotients(50'000, 1);
  repeat(*in_lanes, quotients, 50);
  EXPECT_EQ(compiles(), 0);

  std::vector<int> counted(50'000), expected(50'000);
  std::iota(expected.begin(), expected.end(), 0);
  repeat(*serial, counted, 1);
  EXPECT_EQ(compiles(), 1);
  EXPECT_EQ(counted, expected);
}

TEST_F(Compiling, KernelsThatAreLoadedTogetherStayDistinct) {
  Cpu cpu("compiler");
  std::vector<float> values = {24};
  const std::vector<std::uint64_t> arguments = {address(values), 1};
  const auto half = cpu.backend->compile(dividing_kernel(2)),
             third = cpu.backend->compile(dividing_kernel(3));
  for (auto* kernel : {half.get(), third.get(), half.get()}) {
    cpu.queue->launch(*kernel, {.blocks = 1, .arguments = arguments});
  }
  EXPECT_EQ(values[0], 2);
}

TEST_F(Compiling, WorksWhereChildrenAreIgnoredAndNoFolderIsUsable) {
  const Setting no_cache("OFFHAND_CACHE_DIR", "/dev/null/cache"), no_temporary("TMPDIR", "/dev/null/tmp");
  const auto previous = std::signal(SIGCHLD, SIG_IGN);
  Cpu cpu("compiler");
  EXPECT_TRUE(divides(cpu));
  std::signal(SIGCHLD, previous);
  EXPECT_EQ(compiles(), 1);
}

TEST_F(Compiling, InterpretsWhereThereIsNoCompiler) {
  const Setting path("PATH", folder), unnamed("OFFHAND_CC", "");
  Cpu automatic(""), forced("compiler");
  EXPECT_TRUE(divides(automatic));
  EXPECT_EQ(compiles(), 0);
  EXPECT_HOLDS(error_of([&] { divides(forced); }), "PATH has no cc");
}

TEST_F(Compiling, ReportsWhatAFailingCompilerSays) {
  const Setting compiler("OFFHAND_CC", script("echo out of order >&2; exit 1"));
  Cpu automatic(""), forced("compiler");
  EXPECT_HOLDS(error_of([&] { divides(forced); }), "out of order");
  const std::string warnings = folder + "/warnings";
  const pid_t child = fork();  // It is told at the latest as it exits.
  if (child == 0)
    std::exit(std::freopen(warnings.c_str(), "w", stderr) != nullptr && divides(automatic) ? 0 : 1);
  EXPECT_EQ(status_of(child), 0);
  EXPECT_HOLDS((std::ostringstream() << std::ifstream(warnings).rdbuf()).str(), "out of order");
}

TEST_F(Compiling, AStalledCompilerHoldsUpNeitherTheWorkNorTheExit) {
  const Setting compiler("OFFHAND_CC", script("exec sleep 1000"));
  const pid_t child = fork();
  if (child == 0) {
    alarm(20);
    Cpu cpu("");
    std::exit(divides(cpu) && divides(cpu, runtime::unbounded_work) ? 0 : 1);
  }
  EXPECT_EQ(status_of(child), 0);
}

TEST_F(Compiling, AStalledCompilerIsStoppedAtItsDeadline) {
  const runtime::CCompiler compiler("cpu", script("exec sleep 1000"), {}, "", std::chrono::milliseconds(50));
  EXPECT_HOLDS(error_of([&] { compiler.build("k", "int x;"); }), "had not compiled kernel k after 0.05 s");
}

TEST_F(Compiling, ALongKernelTakesMoreWorkToBeWorthIt) {
  Tasks out;
  const ir::Memory values = out.output(DType::float32);
  out.each(out.number(), 1000, [&](Value at) {
    Value x = values.load(at);
    for (int round = 0; round < 2000; ++round) x = x * 0.5F + 1.F;
    values.store(at, x);
  });
  std::vector<float> numbers(1000);
  Cpu("").run(out.finish(), {address(numbers), numbers.size()}, 1, 1 << 25);
  EXPECT_EQ(numbers, std::vector<float>(1000, 2));
  EXPECT_EQ(compiles(), 0);
}

TEST_F(Compiling, TheTiersMayChangeOverAtAnyTime) {
  Cpu cpu("");
  const auto negate = cpu.backend->compile(dividing_kernel(-1));
  std::vector<float> values(500'000, 1);
  const std::vector<std::uint64_t> arguments = {address(values), values.size()};
  const auto& tiered = static_cast<backends::cpu::TieredKernel&>(*negate);
  float sign = 1;
  for (int round = 0; round < 1'000'000 && !tiered.is_native(); ++round, sign = -sign)
    cpu.queue->launch(*negate, {.blocks = 500, .arguments = arguments, .work = 1e9});
  EXPECT_TRUE(tiered.is_native());
  EXPECT_EQ(values, std::vector<float>(values.size(), sign));
}

TEST(Settings, NonsenseIsRefused) {
  for (const char* threads : {"0", "-1", "2x", "many", "99999999999"}) {
    EXPECT_HOLDS(error_of([&] { Cpu("", threads); }), "OFFHAND_THREADS must be");
  }
  EXPECT_HOLDS(error_of([] { Cpu("fast"); }), "but is \"fast\"");
}

TEST(Threads, ALoneOneGoesBackAndForthUnlessAtomicsWouldShowIt) {
  for (const bool atomically : {false, true}) {
    Tasks out;
    const ir::Memory count = out.output(DType::int64), order = out.output(DType::int64);
    const Value turn = atomically ? count.atomic(Code::atomic_add, 0, 1) : count.load(0);
    if (!atomically) count.store(0, turn + 1);
    order.store(turn, out.block_index());
    Cpu cpu("compiler", "1");
    const auto kernel = cpu.backend->compile(out.finish());
    std::vector<int64_t> counted(1), blocks(6);
    const std::vector<std::uint64_t> arguments = {address(counted), address(blocks)};
    runtime::Launch launch{.blocks = 3, .arguments = arguments};
    launch.first_block = 4;
    for (int again = 0; again < 2; ++again) cpu.queue->launch(*kernel, launch);
    EXPECT_EQ(blocks,
              (atomically ? std::vector<int64_t>{4, 5, 6, 4, 5, 6} : std::vector<int64_t>{6, 5, 4, 4, 5, 6}));
  }
}

TEST(Threads, RunEachBlockOnceAndShareAtomics) {
  Tasks out;
  const ir::Memory visits = out.output(DType::int32), extremes = out.output(DType::int64);
  const ir::Memory sum = out.output(DType::float64), counter = out.output(DType::uint16);
  out.lanes(0, 10, [&](Value lane) {
    const Value item = out.block_index() * 10 + lane;
    visits.atomic(Code::atomic_add, out.block_index(), 1);
    extremes.atomic(Code::atomic_minimum, 0, -item);
    extremes.atomic(Code::atomic_maximum, 1, item);
    sum.atomic(Code::atomic_add, 0, 0.5);
  });
  const ir::Variable seen = out.variable(out.literal(DType::uint16, 0));
  out.repeat([&](Value retry) {
    const Value expected = seen.get();
    seen.set(counter.atomic_swap_if(0, expected, expected + 1));
    out.when(seen.get() == expected, [&] { out.leave(retry); });
  });
  const ir::Kernel kernel = out.finish();

  for (const char* tier : tiers) {
    Cpu cpu(tier, "5");
    const auto executable = cpu.backend->compile(kernel);
    std::vector<int> counts(1000);
    std::vector<int64_t> ends(2);
    std::vector<double> total(1);
    std::vector<std::uint16_t> swaps(1);
    const std::vector<std::uint64_t> arguments = {address(counts), address(ends), address(total),
                                                  address(swaps)};
    for (int round = 0; round < 50; ++round) {
      cpu.queue->launch(*executable, {.first_block = 1, .blocks = 999, .arguments = arguments, .work = 1e9});
    }
    std::vector<int> expected(1000, 500);
    expected[0] = 0;
    EXPECT_EQ(counts, expected) << tier;
    EXPECT_EQ(ends, (std::vector<int64_t>{-9999, 9999})) << tier;
    EXPECT_EQ(total[0], 999 * 250) << tier;
    EXPECT_EQ(swaps[0], 999 * 50) << tier;
  }
}

TEST(Threads, WorkInAForkedChild) {
  Cpu cpu("interpreter");
  ASSERT_TRUE(divides(cpu));
  const pid_t child = fork();
  if (child == 0) _exit(divides(cpu) ? 0 : 1);
  EXPECT_EQ(status_of(child), 0);
  EXPECT_TRUE(divides(cpu));
}

TEST(Threads, IgnoreAndKeepTheCallersFloatEnvironment) {
  constexpr float tiny = std::numeric_limits<float>::denorm_min();
  const ir::Kernel kernel = dividing_kernel(4);
  std::vector<float> values(50'000, 7 * tiny);
  std::fenv_t saved;
  std::fegetenv(&saved);
  std::fesetround(FE_TOWARDZERO);
#if defined(__x86_64__)
  const unsigned flushing = __builtin_ia32_stmxcsr() | 0x8040;
  __builtin_ia32_ldmxcsr(flushing);
#endif
  Cpu("interpreter").run(kernel, {address(values), values.size()}, 50);
#if defined(__x86_64__)
  EXPECT_EQ(__builtin_ia32_stmxcsr() | 0x3f, flushing | 0x3f);
#endif
  std::fesetenv(&saved);
  EXPECT_EQ(values, std::vector<float>(values.size(), 2 * tiny));
}

TEST(Memory, CopiesAndZeroesAnySize) {
  Cpu cpu("");
  for (const std::size_t bytes : {1, 4097, (9 << 20) + 3}) {
    const runtime::Region region = cpu.backend->allocate(bytes).value();
    EXPECT_EQ(region.address % 64, 0u);
    std::vector<char> sent(bytes), received(bytes);
    for (std::size_t at = 0; at < bytes; ++at) sent[at] = static_cast<char>(1 + at % 101);
    cpu.queue->upload(region, sent.data());
    cpu.queue->zero(region.part(1, bytes / 2));
    cpu.queue->download(received.data(), region);
    std::fill_n(sent.begin() + 1, bytes / 2, 0);
    EXPECT_TRUE(received == sent) << bytes;
    cpu.backend->release(region);
  }
}

TEST(Memory, RefusesMoreThanTheMachineHas) {
  Cpu cpu("");
  EXPECT_FALSE(cpu.backend->allocate(cpu.backend->total_bytes() + 1));
  EXPECT_FALSE(cpu.backend->allocate(std::numeric_limits<std::size_t>::max()));
}

TEST(Access, LoopsThatAreCutToAlignTheirStoresRunEachLaneOnce) {
  Tasks out;
  const ir::Memory counts = out.output(DType::int32);
  const Value offset = out.number();
  out.each(out.number(), 700,
           [&](Value at) { counts.store(offset + at, counts.load(offset + at) + at.to(DType::int32) + 1); });
  Cpu cpu("compiler");
  const auto kernel = cpu.backend->compile(out.finish());
  for (std::uint64_t start = 0; start <= 16; ++start) {
    for (const std::uint64_t count : {0, 3, 383, 384, 701, 1399}) {
      std::vector<int> values(1500, -1), expected = values;
      std::iota(&expected[start], &expected[start + count], 0);
      const std::vector<std::uint64_t> arguments = {address(values), start, count};
      cpu.queue->launch(*kernel, {.blocks = 3, .arguments = arguments});
      EXPECT_EQ(values, expected) << count << " from " << start;
    }
  }
}

TEST(Access, StreamedStoresReachExactlyTheirRange) {
  Tasks out;
  const ir::Memory first = out.output(DType::int32, ir::streaming),
                   second = out.output(DType::int64, ir::streaming);
  const Value offset = out.number();
  out.each(out.number(), 333, [&](Value at) {
    first.store(offset + at, at.to(DType::int32));
    second.store(at + 1, at);
  });
  const ir::Kernel kernel = out.finish();
  Cpu cpu("compiler");
  for (const std::uint64_t start : {0, 1, 7, 16}) {
    for (const std::uint64_t count : {0, 3, 128, 999}) {
      std::vector<int> narrow(1100, -1), expected_narrow = narrow;
      std::vector<int64_t> wide(1100, -1), expected_wide = wide;
      std::iota(&expected_narrow[start], &expected_narrow[start + count], 0);
      std::iota(&expected_wide[1], &expected_wide[1 + count], 0);
      cpu.run(kernel, {address(narrow), address(wide), start, count}, 3);
      EXPECT_EQ(narrow, expected_narrow);
      EXPECT_EQ(wide, expected_wide);
    }
  }
}

TEST(Access, LocalsMayBeLargerThanAStack) {
  constexpr int64_t size = 2'000'000;
  Tasks out;
  const ir::Memory results = out.output(DType::int64);
  out.each(out.number(), 2, [&](Value lane) {
    const ir::Memory local = out.local(DType::int64, size);
    out.loop(0, lane.like(size), 1, [&](Value at) { local.store(at, at + lane); });
    results.store(lane, local.load(size - 1 - lane * 2));
  });
  const ir::Kernel kernel = out.finish();
  for (const char* tier : tiers) {
    std::vector<int64_t> actual(3);
    Cpu(tier).run(kernel, {address(actual), 3}, 2);
    EXPECT_EQ(actual, (std::vector<int64_t>{size - 1, size - 2, size - 3})) << tier;
  }
}

TEST(Access, AnyNonZeroByteIsTrue) {
  Tasks out;
  const ir::Memory from = out.input(DType::boolean), to = out.output(DType::boolean);
  out.lanes(0, 4, [&](Value at) { to.store(at, from.load(3 - at) & (at < 3)); });
  const ir::Kernel kernel = out.finish();
  for (const char* tier : tiers) {
    std::vector<std::uint8_t> bytes = {1, 2, 0, 128}, actual(4, 9);
    Cpu(tier).run(kernel, {address(bytes), address(actual)});
    EXPECT_EQ(actual, (std::vector<std::uint8_t>{1, 0, 1, 0})) << tier;
  }
}

}  // namespace
}  // namespace offhand::cpu_test
