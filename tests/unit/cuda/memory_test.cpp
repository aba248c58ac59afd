// Kinds of memory and streams, against a double of the driver that runs work only once something waits for
// it.
#include <dlfcn.h>

#include <numeric>
#include <offhand/detail/foreign.hpp>
#include <offhand/offhand.hpp>

#include "../../process.hpp"
#include "backends/selection.hpp"
#include "runtime/memory/allocator.hpp"
#include "runtime/memory/host_memory.hpp"
#include "support/machine.hpp"

namespace offhand {
namespace {

using testing::expect_message;
using Longs = std::vector<std::int64_t>;

constexpr std::int64_t page = 2 << 20;
constexpr std::int64_t per_page = page / 8;
const Placement paged{.memory = Memory::paged};
const Placement pinned{.memory = Memory::pinned};
const Placement managed{.memory = Memory::managed};

void with(const std::vector<std::pair<std::string, std::string>>& settings,
          const std::function<void()>& body) {
  testing::in_child([&] {
    setenv("CUDA_DOUBLE_LAZY", "1", 1);
    for (const auto& [name, value] : settings) setenv(("CUDA_DOUBLE_" + name).c_str(), value.c_str(), 1);
    body();
  });
}

template <class Result>
Result ask_double(const std::string& what) {
  void* library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD);
  return reinterpret_cast<Result (*)()>(dlsym(library, ("cuda_double_" + what).c_str()))();
}

int pending_kernels() { return ask_double<int>("pending_kernels"); }

std::int64_t free_bytes() {
  return static_cast<std::int64_t>(backends::default_device().backend().free_bytes().value());
}

TEST(CudaManaged, WorksWithEachAttributeOnAndOff) {
  for (int on = 0; on < 16; ++on) {
    const auto bit = [on](int which) { return std::to_string(on >> which & 1); };
    with({{"ATTRIBUTE_89", bit(0)},
          {"ATTRIBUTE_88", bit(1)},
          {"ATTRIBUTE_100", bit(2)},
          {"ATTRIBUTE_101", bit(3)}},
         [&] {
           const auto a = array(Longs{1, 2, 3, 4}, managed), other = array(Longs{0, 0});
           a += 10;
           prefetch(a, "cpu");
           advise(a, Advice::read_mostly);
           other += 1;
           const Stats before = stats();
           {
             const auto view = a(Slice{0, 2}).write();
             other += 1;  // Without concurrent access, this bars the host from all managed memory.
             a(Slice{2}) += 1;
             view[0] += view[1];
           }
           EXPECT_EQ(stats().bytes_to_host - before.bytes_to_host, on % 2 == 1 ? 0 : 16);
           a += 1;
           EXPECT_EQ(a.to_vector(), (Longs{24, 13, 15, 16}));
           other += 1;
           EXPECT_EQ(static_cast<std::int64_t*>(detail::lend(a)->data)[0], 24);
           EXPECT_EQ(residency(a).ranges[0].place, Residency::Place::unknown);
         });
  }
}

TEST(CudaManaged, HintsReachTheDriver) {
  with({}, [] {
    const auto a = zeros<std::int64_t>({100}, managed);
    prefetch(a(Slice{0, 10}), a.device());
    prefetch(a, "cpu");
    advise(a, Advice::prefer_host);
    advise(a(0), Advice::read_mostly);
    EXPECT_STREQ(ask_double<const char*>("hints"),
                 "prefetch 80 on 0;prefetch 800 on -1;advice 2 for 800 on 0;advice 3 for 800 on -1;"
                 "advice 1 for 8 on 0;advice 4 for 8 on 0;");
  });
}

TEST(CudaKinds, ACardThatLacksOneNamesTheNearest) {
  with({{"ATTRIBUTE_83", "0"}, {"ATTRIBUTE_19", "0"}}, [] {
    expect_message<DeviceError>([] { empty<int>({1}, managed); }, {"cuda:0 has no managed", "paged"});
    expect_message<DeviceError>([] { empty<int>({1}, pinned); }, {"cuda:0 has no pinned", "paged"});
  });
}

TEST(CudaPaged, TheDriversFreeMemoryAgrees) {
  with({}, [] {
    const std::int64_t before = free_bytes();
    {
      const auto a = zeros<std::int64_t>({1 << 19, per_page}, paged);
      for (const int row : {0, 1000, -1}) a(row, Slice{0, 2}) += 1;
      EXPECT_EQ(before - free_bytes(), 3 * page);
      EXPECT_EQ(residency(a).device_bytes, 3 * page);
      a(1000, 0).write()[0] += 1;
      EXPECT_EQ(before - free_bytes(), 2 * page);
      EXPECT_EQ(a(1000, 0).item(), 2);
    }
    EXPECT_EQ(free_bytes(), before);
  });
}

TEST(CudaPaged, WithoutVirtualMemoryAllocationIsEagerButTransfersAreNot) {
  for (const auto& setting : {std::pair("ATTRIBUTE_102", "0"), std::pair("GRANULARITY", "4194304")}) {
    with({setting}, [] {
      const auto a = array(Longs(4 * per_page, 1), paged);
      a(Slice{0, 2}) += 1;
      EXPECT_TRUE(residency(a).eager);
      EXPECT_EQ(residency(a).device_bytes, 4 * page);
      EXPECT_EQ(stats().bytes_to_device, page);
    });
  }
}

TEST(CudaPaged, ACardThatIsTooSmallStreamsWithNoLimitSet) {
  for (const char* can_pin : {"0", "1"}) {
    with({{"MEMORY", std::to_string(page)}, {"ATTRIBUTE_99", can_pin}}, [] {
      const auto a = array(Longs(2 * per_page, 1), paged);
      a += 1;
      a += 1;
      EXPECT_TRUE(a.to_vector() == Longs(2 * per_page, 3));
    });
  }
}

TEST(CudaPaged, AStreamedResultTakesTheHostMemoryOfADeadOne) {
  with({}, [] {
    setenv("OFFHAND_MEMORY_LIMIT", "2M", 1);
    Longs values(2 * per_page);
    std::iota(values.begin(), values.end(), 0);
    auto u = array(values, paged);
    const auto advance = [&] { eval(u = u(Slice{.step = -1}) + 1); };
    advance();
    advance();
    advance();
    setenv("CUDA_DOUBLE_FAIL", "cuMemHostRegister 2 0", 1);
    const int failures = ask_double<int>("failures");
    for (int round = 0; round < 3; ++round) advance();
    EXPECT_EQ(ask_double<int>("failures"), failures) << "new pages were pinned";
    unsetenv("CUDA_DOUBLE_FAIL");
    for (std::int64_t& value : values) value += 6;
    EXPECT_TRUE(u.to_vector() == values);

    const auto fresh = zeros<std::int64_t>({2 * per_page}, paged);
    prefetch(fresh, "cpu");
    EXPECT_TRUE(fresh.to_vector() == Longs(2 * per_page, 0));
  });
}

TEST(CudaPaged, SpareHostMemoryGoesBeforeTheHostIsCalledFull) {
  with({}, [] {
    setenv("OFFHAND_MEMORY_LIMIT", "2M", 1);
    const auto a = array(Longs(2 * per_page, 1), paged);
    eval(a + 1);
    const int live = ask_double<int>("live_objects");
    const std::size_t room = usable_bytes() / 8 * 7 - 2 * page;
    runtime::expect_host_room(room - 2 * page);
    EXPECT_EQ(ask_double<int>("live_objects"), live);
    runtime::expect_host_room(room);
    EXPECT_LT(ask_double<int>("live_objects"), live);
    EXPECT_THROW(runtime::expect_host_room(room + 1), OutOfMemory);
  });
}

TEST(CudaOverlap, TheHostUsesSomePagesWhileAKernelRunsOnOthers) {
  with({}, [] {
    const auto a = zeros<std::int64_t>({2, per_page}, paged);
    a(0, Slice{0, 2}) += 1;
    for_each([](auto& x) { loop(3, [&](auto) { x += 1; }); }, a(1, Slice{0, 2}));
    a(0).write()[0] += 1;
    EXPECT_EQ(pending_kernels(), 1);
    EXPECT_EQ(a(Slice{}, 0).to_vector(), (Longs{2, 3}));
  });
}

TEST(CudaGraphs, ARunOfSmallLaunchesThatRecursStartsAsOne) {
  with({}, [] {
    const auto a = array(Longs(5000, 0)), b = array(Longs(5000, 0));
    const auto run = [&] {
      for (int step = 0; step < 200; ++step) {
        b(Slice{1}) = a(Slice{0, -1}) + 1;
        a(Slice{1}) = b(Slice{0, -1}) * 1;
        a(Slice{1, -1}) = maximum(a(Slice{2}), a(Slice{0, -2}));
      }
      return a(4000).item();
    };
    for (int round = 1; round <= 5; ++round) ASSERT_EQ(run(), 200 * round);
    setenv("CUDA_DOUBLE_FAIL", "cuGraphLaunch 1", 1);
    EXPECT_THROW(run(), DeviceError);
    unsetenv("CUDA_DOUBLE_FAIL");
    expect_message<Error>([&] { a.to_vector(); }, {"incomplete"});
  });
}

TEST(CudaGraphs, StillStartAfterALargeTransfer) {
  with({}, [] {
    const Array<std::int64_t> a = array(Longs(per_page, 0))(Slice{0, 2000}), b = array(Longs(2000, 0));
    const auto run = [&] {
      for (int step = 0; step < 200; ++step) {
        b(Slice{1}) = a(Slice{0, -1}) + 1;
        a(Slice{1}) = b(Slice{0, -1}) * 1;
      }
      return b(1900).item();
    };
    for (int round = 1; round <= 4; ++round) ASSERT_EQ(run(), 200 * round);
    setenv("CUDA_DOUBLE_FAIL", "cuGraphLaunch 1", 1);
    EXPECT_THROW(run(), DeviceError);
  });
}

TEST(CudaChains, TinyLaunchesOfChangingSizeShareOneAndCompileOnlyInTheFirstCall) {
  with({}, [] {
    constexpr std::int64_t count = 1500, modulus = 1009;
    const auto window = [](std::int64_t at) { return std::max<std::int64_t>(at - 2 - at * at % 23, 0); };
    Longs expected(count, 1);
    for (std::int64_t at = 2; at < count; ++at) {
      expected[at] += std::accumulate(&expected[window(at)], &expected[at], std::int64_t{0});
      if (at % 50 != 0) expected[at] = expected[at] * expected[at / 2] % modulus;
    }
    const auto run = [&] {
      const Stats before = stats();
      const auto a = array(Longs(count, 1));
      for (std::int64_t at = 2; at < count; ++at) {
        a(at) += sum(a(Slice{window(at), at}));
        if (at % 50 != 0) a(at) = a(at) * a(at / 2) % modulus;
      }
      EXPECT_TRUE(a.to_vector() == expected);
      const Stats after = stats();
      return std::pair(after.kernels_launched - before.kernels_launched,
                       after.kernels_compiled - before.kernels_compiled);
    };
    run();
    const auto [launched, compiled] = run();
    EXPECT_LT(launched, count / 2);
    EXPECT_EQ(compiled, 0);
  });
}

TEST(CudaOverlap, LargeTransfersPassKernels) {
  with({}, [] {
    const Longs values(per_page, 7);
    {
      const auto dropped = array(values);
      eval(dropped(Slice{0, 2}) += 1);
    }  // Its block is idle now, but a kernel has yet to write it.
    const auto second = array(values);
    EXPECT_TRUE(second.to_vector() == values);
    EXPECT_EQ(pending_kernels(), 1);
  });
}

TEST(CudaOverlap, AStreamWaitsOnlyForWhatItNeeds) {
  with({}, [] {
    const auto a = array(Longs{1, 2}), b = array(Longs{3, 4}), c = array(Longs{5, 6});
    sync();
    for (const auto& each : {a, b, c}) {
      const Stream stream;
      each += 1;
    }
    EXPECT_EQ(b.to_vector(), (Longs{4, 5}));
    EXPECT_EQ(pending_kernels(), 2);
    const Stream stream;
    b += c;
    EXPECT_EQ(b.to_vector(), (Longs{10, 12}));
    EXPECT_EQ(pending_kernels(), 1);
    sync();
    EXPECT_EQ(pending_kernels(), 0);
  });
}

/// Takes memory in every way. A step that throws is tried again, so it must have changed nothing.
void survive_failure(const std::string& how) {
  const auto step = [](const std::function<void()>& work) {
    try {
      work();
    } catch (const OutOfMemory&) {
      unsetenv("CUDA_DOUBLE_FAIL");
      work();
    }
  };
  setenv("CUDA_DOUBLE_FAIL", how.c_str(), 1);
  const Slice some{.step = per_page / 2};
  Array<std::int64_t> a, b, c, d, e;
  step([&] { a = array(Longs(2 * per_page, 1), paged); });
  step([&] { b = array(Longs(4, 2), pinned); });
  step([&] { c = array(Longs(4, 3), managed); });
  step([&] { a(some) += b; });
  step([&] { d = array(Longs(2 * per_page, 4)); });  // This evicts.
  step([&] { a(some) += c; });                       // This streams.
  step([&] { a(Slice{per_page - 2, per_page + 2}) += c; });
  step([&] { eval(e = map([&](auto i) { return d.at(i); }, b)); });
  step([&] { EXPECT_EQ(a(some).to_vector(), (Longs{6, 6, 9, 6})) << how; });
  step([&] { EXPECT_EQ(e.to_vector(), Longs(4, 4)) << how; });
}

TEST(CudaOutOfMemory, AFailureAtEachPointInTurnLeaksNothingAndLosesNothing) {
  with({}, [] {
    setenv("OFFHAND_MEMORY_LIMIT", "5M", 1);
    setenv("OFFHAND_THREADS", "1", 1);
    const auto live_objects = [](const std::string& how) {
      survive_failure(how);
      unsetenv("CUDA_DOUBLE_FAIL");
      backends::default_device().allocator().pool().trim();
      EXPECT_EQ(stats().bytes_in_use, 0) << how;
      return ask_double<int>("live_objects");
    };
    array(Longs{1});  // The room for small uploads is kept.
    live_objects("");
    const int settled = live_objects("");
    for (const char* call : {"cuMemAlloc", "cuMemHostAlloc", "cuMemHostRegister", "cuMemAllocManaged",
                             "cuMemAddressReserve", "cuMemCreate", "cuMemMap", "cuMemSetAccess"}) {
      int point = 0;
      for (bool failed = true; failed; ++point) {
        const int before = ask_double<int>("failures");
        for (const char* times : {" 1", ""}) {
          const std::string how = std::string(call) + " 2 " + std::to_string(point) + times;
          EXPECT_EQ(live_objects(how), settled) << how;
        }
        failed = ask_double<int>("failures") > before;
      }
      EXPECT_GT(point, 1) << call << " was never reached";
    }
  });
}

TEST(CudaOutOfMemory, TransfersGoOnWhicheverPieceCannotBePinned) {
  for (int point = 0; point < 4; ++point) {
    with({{"FAIL", "cuMemHostAlloc 2 " + std::to_string(point)}}, [] {
      Longs values(4 * per_page);
      std::iota(values.begin(), values.end(), 0);
      EXPECT_TRUE(array(values).to_vector() == values);
    });
  }
}

}  // namespace
}  // namespace offhand
