// A good guest: threads, fork, exit, signals and locales.
#include <sys/wait.h>
#include <unistd.h>

#include <cfenv>
#include <clocale>
#include <csignal>
#include <fstream>
#include <locale>
#include <thread>

#include "../process.hpp"
#include "child.hpp"
#include "watching.hpp"

namespace suite {
namespace {

void in_threads(int count, const std::function<void(int)>& work) {
  std::vector<std::jthread> threads;
  for (int number = 0; number < count; ++number) threads.emplace_back(work, number);
}

TEST(Threads, ShareAPendingArrayWithNoSetUp) {
  const auto a = oh::arange(100);
  in_threads(8, [&](int k) {
    for (int round = 0; round < 20; ++round) EXPECT_EQ(oh::sum(a + k).item(), 4950 + 100 * k);
  });
}

TEST(Threads, TraceAndWriteAtTheSameTime) {
  const auto rows = oh::zeros<int>({8, 50});
  in_threads(8, [&](int k) {
    for (int round = 0; round < 50; ++round) {
      oh::for_each([&](auto& x) { oh::loop(k, [&] { ++x; }); }, rows(k));
    }
    EXPECT_EQ(rows(k).to_vector(), Ints(50, 50 * k));
  });
}

TEST(Threads, AFaultReachesOnlyTheThreadThatReadsIt) {
  const auto table = oh::array({5, 6, 7, 8});
  in_threads(8, [&](int k) {
    const auto loaded = oh::map([&](auto i) { return table.at(i); }, oh::array({k}));
    if (k >= 4) return expect_error<oh::IndexError>([&] { loaded.item(); }, {});
    EXPECT_EQ(loaded.item(), 5 + k);
  });
}

TEST(Threads, MayBeTheFirstToUseTheLibrary) {
  if (!in_child()) return void(Child().finish());
  in_threads(8, [](int k) { EXPECT_EQ(oh::sum(oh::arange(100) + k).item(), 4950 + 100 * k); });
}

bool large_sum_is_right(const oh::Device& device) {
  const std::int64_t size = small_tests_only() ? 5000 : 3'000'000;
  return oh::sum(oh::index({size}, device)).item() == size * (size - 1) / 2;
}

/// The status of a forked process that runs `passes`. An alarm turns a hang into a failure.
int status_after_fork(const std::function<bool()>& passes) {
  const pid_t process = fork();
  if (process == 0) {
    alarm(120);
    _exit(passes() ? 0 : 1);
  }
  int status = -1;
  waitpid(process, &status, 0);
  return status;
}

TEST(Fork, TheCpuWorksInTheChild) {
  const auto inherited = oh::array({1, 2, 3}, oh::Device("cpu")) * 2;
  ASSERT_TRUE(large_sum_is_right("cpu"));
  EXPECT_EQ(status_after_fork([&] {
              return large_sum_is_right("cpu") && inherited.to_vector() == Ints{2, 4, 6};
            }),
            0);
  EXPECT_TRUE(large_sum_is_right("cpu"));
}

TEST(Fork, WhileAnotherThreadIsWorking) {
  const std::jthread busy([](const std::stop_token& stop) {
    while (!stop.stop_requested()) {
      EXPECT_TRUE(large_sum_is_right("cpu"));
      std::this_thread::sleep_for(std::chrono::microseconds(100));
    }
  });
  for (int round = 0; round < 5; ++round)
    EXPECT_EQ(status_after_fork([] { return large_sum_is_right("cpu"); }), 0);
}

TEST(Fork, AGpuSaysWhyItCannotWorkInTheChild) {
  if (on_cpu()) GTEST_SKIP() << "the device is not a GPU";
  ASSERT_TRUE(large_sum_is_right(oh::default_device()));
  const auto names_fork = [] {
    try {
      large_sum_is_right(oh::default_device());
      return false;
    } catch (const oh::DeviceError& error) {
      return count_of("fork", error.what()) > 0;
    }
  };
  EXPECT_EQ(status_after_fork(names_fork), 0);
  EXPECT_TRUE(large_sum_is_right(oh::default_device()));
}

// Made before the library's own state, so it is destroyed after it.
oh::Array<int> global_array;

TEST(Exit, StaticArraysMayOutliveMain) {
  if (!in_child()) return [] { EXPECT_EQ(Child().finish().errors, ""); }();
  global_array = oh::array({1, 2, 3});
  static const auto pending = global_array * 2;
  static const auto in_flight = oh::zeros<int>({100'000});
  in_flight += 1;
}

TEST(Exit, WorkMayBeQueuedThatADriverHasYetToCompile) {
  if (!in_child()) {
    const ScratchFolder cache;
    for (const char* length : {"OFFHAND_TEST_LENGTH=0", "OFFHAND_TEST_LENGTH=30"})
      EXPECT_EQ(Child({"MESA_SHADER_CACHE_DIR=" + cache.path(), length}).finish().errors, "");
    return;
  }
  static const auto a = oh::ones<float>({100'000});
  EXPECT_EQ(oh::sum(a).item(), 100'000);
  for (int length = std::stoi(std::getenv("OFFHAND_TEST_LENGTH")); length > 0; length -= 10) {
    oh::for_each(
        [=](auto& x) {
          for (int step = 0; step < length; ++step) x = x * x - 1;
        },
        a);
  }
}

bool under_compute_sanitizer() {
  return count_of("libsanitizer-collection", oh::testing::read_file("/proc/self/maps")) > 0;
}

TEST(Exit, AnExitHandlerMayStillCompute) {
  if (!in_child()) return [] { EXPECT_EQ(count_of("total 12", Child().finish().output), 1); }();
  global_array = oh::array({1, 2, 3});
  // That tool crashes on a launch from an exit handler that is older than the first launch, in any program.
  if (under_compute_sanitizer()) oh::sum(global_array * 3).item();
  std::atexit([] { std::printf("total %d\n", static_cast<int>(oh::sum(global_array * 2).item())); });
  EXPECT_EQ(oh::sum(global_array * 3).item(), 18);
}

TEST(Exit, AnExitHandlerGetsANewKernelOrTheReasonWhyNot) {
  if (!in_child()) {
    const ScratchFolder cache;
    const std::string output = Child({"OFFHAND_CACHE_DIR=" + cache.path()}).finish().output;
    const bool uses_nvrtc = oh::default_device().name().starts_with("cuda");
    EXPECT_EQ(count_of(uses_nvrtc ? "the process is exiting" : "largest 8", output), 1) << output;
    return;
  }
  global_array = oh::array({1, 2, 3});
  std::atexit([] {
    try {
      std::printf("largest %d\n", oh::max(global_array * global_array - 1).item());
    } catch (const oh::DeviceError& error) {
      std::puts(error.what());
    }
  });
  EXPECT_EQ(oh::sum(global_array * 3).item(), 18);
}

TEST(Guest, ReservesNoMemoryAndLeavesSignalsAndRoundingAlone) {
  if (!in_child()) return void(Child().finish());
  const auto handlers = [] {
    std::vector<void (*)(int)> all;
    for (int number = 1; number <= SIGSYS; ++number) {
      struct sigaction action {};
      sigaction(number, nullptr, &action);
      all.push_back(action.sa_handler);
    }
    return all;
  };
  const auto before = handlers();
  const oh::Device device = oh::default_device();
  EXPECT_EQ(oh::stats().peak_bytes, 0);
  EXPECT_TRUE(large_sum_is_right(device));
  EXPECT_EQ(handlers(), before);
  EXPECT_EQ(std::fegetround(), FE_TONEAREST);
  const volatile float denormal = 1e-40f;
  EXPECT_GT(denormal / 2, 0);
}

TEST(Guest, CompilesWhereChildProcessesAreIgnored) {
  if (!in_child()) {
    const ScratchFolder cache;
    EXPECT_EQ(Child({"OFFHAND_CACHE_DIR=" + cache.path(), "OFFHAND_CPU_TIER=compiler"}).finish().errors, "");
    return;
  }
  std::signal(SIGCHLD, SIG_IGN);
  EXPECT_EQ((oh::arange(3) + 1).to_vector(), (Ints{1, 2, 3}));
  EXPECT_GT(oh::stats().kernels_compiled, 0);
}

struct DecimalComma : std::numpunct<char> {
  char do_decimal_point() const override { return ','; }
  char do_thousands_sep() const override { return '.'; }
  std::string do_grouping() const override { return "\1"; }
};

TEST(Guest, WorksInADecimalCommaLocale) {
  if (!in_child()) {
    const ScratchFolder folder;
    std::ofstream(folder.path() + "/source")
        << "LC_NUMERIC\ndecimal_point \",\"\nthousands_sep \".\"\ngrouping 3\nEND LC_NUMERIC\n";
    // It warns of the categories that are left out, so its status says little.
    std::ignore = std::system(("cd '" + folder.path() + "' && localedef -c -i source ./comma 2>log").c_str());
    if (!std::ifstream(folder.path() + "/comma/LC_NUMERIC")) GTEST_SKIP() << "localedef cannot make a locale";
    Child({"LOCPATH=" + folder.path(), "OFFHAND_CACHE_DIR=" + folder.path(), "OFFHAND_CPU_TIER=compiler"})
        .finish();
    return;
  }
  std::locale::global(std::locale(std::locale::classic(), new DecimalComma));
  ASSERT_NE(std::setlocale(LC_NUMERIC, "comma"), nullptr);
  ASSERT_EQ(std::to_string(2.5), "2,500000");
  const auto two = oh::array({2.0});
  EXPECT_EQ((two * 1.25).item(), 2.5);
  EXPECT_EQ(oh::map([](auto x) { return oh::floor_divide(x, 1) * 1.25; }, two).item(), 2.5);
}

}  // namespace
}  // namespace suite
