// What every compiled contestant shares: its jobs, the inputs' definition, the timing method and the report
// that launch.py reads. peers/harness.py is its twin for Python.
#pragma once

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <functional>
#include <map>
#include <sstream>
#include <string>
#include <vector>

#ifdef __CUDACC__
#define BENCH_ANYWHERE __host__ __device__
#else
#define BENCH_ANYWHERE
#endif

namespace bench {

struct Job {
  std::string name;
  std::string workload;
  std::int64_t rows = 0;
  std::int64_t columns = 0;
  std::int64_t offset = 0;  // elements between the start of an input's storage and its first element
  int calls = 0;            // in a batch; 0 times the very first call alone

  std::int64_t size() const { return rows * columns; }
};

/// One call of a workload. When asked to report, it passes each output to `report_samples`.
using Call = std::function<void(bool report)>;
/// Each entry stores its inputs and returns the call to time.
using Workloads = std::map<std::string, std::function<Call(const Job&)>>;

constexpr float interest_rate = 0.02f;
constexpr float volatility = 0.3f;
constexpr float callback_step = 5.4321f;
constexpr int histogram_bins = 256;

/// 31 random bits for each index, as in job.py. `Bits` is `uint32_t` or an array of it.
template <class Bits>
BENCH_ANYWHERE Bits random_bits(Bits index, std::uint32_t seed) {
  Bits first = ((index ^ (seed * 0x0d4f2a63u)) * 0x5bd1e995u) & 0x7fffffffu;
  Bits second = ((first ^ (first >> 15u)) * 0x2c1b3c6du) & 0x7fffffffu;
  Bits third = ((second ^ (second >> 12u)) * 0x297a2d39u) & 0x7fffffffu;
  return third ^ (third >> 15u);
}

struct Uniform {
  std::uint32_t seed;
  BENCH_ANYWHERE float operator()(std::uint32_t index) const {
    return static_cast<float>(random_bits(index, seed) >> 8) * 0x1p-23f + 0.5f;
  }
};

struct Integers {
  std::uint32_t seed;
  int bits;
  BENCH_ANYWHERE int operator()(std::uint32_t index) const {
    return static_cast<int>(random_bits(index, seed) >> (31 - bits));
  }
};

struct RowStarts {
  BENCH_ANYWHERE int operator()(std::uint32_t row) const {
    return static_cast<int>(row * 16 + (random_bits(row, 3) >> 28));
  }
};

struct BandColumns {
  std::uint32_t rows;
  BENCH_ANYWHERE int operator()(std::uint32_t entry) const {
    return static_cast<int>((entry / 16 + (random_bits(entry, 4) >> 21)) % rows);
  }
};

inline std::int64_t sparse_entries(const Job& job) { return job.rows * 16 + 8; }

inline void report_figure(const char* key, double value) { std::printf("@figure %s %.17g\n", key, value); }

/// Reports an output's size, and `element(position)` at the positions that reference.py checks.
template <class Element>
void report_samples(std::int64_t size, Element element) {
  std::vector<double> values;
  for (std::int64_t k = 0; k <= 256; ++k) {
    values.push_back(static_cast<double>(element(k < 256 ? k * 2654435761 % size : size - 1)));
  }
  std::printf("@samples %lld", static_cast<long long>(size));
  for (double value : values) std::printf(" %.17g", value);
  std::printf("\n");
}

inline double seconds_per_call(const Call& call, int calls, const std::function<void()>& wait) {
  wait();
  auto start = std::chrono::steady_clock::now();
  for (int k = 0; k < calls; ++k) call(false);
  wait();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() / calls;
}

/// Long enough for a compiler that works in the background to finish.
inline double warm_up_seconds() {
  const char* seconds = std::getenv("BENCH_WARM_UP_SECONDS");
  return seconds == nullptr ? 0 : std::strtod(seconds, nullptr);
}

inline void measure(const Call& call, int calls, const std::function<void()>& wait) {
  double seconds = seconds_per_call(call, 1, wait);
  report_figure("first_seconds", seconds);
  if (calls > 0) {
    if (seconds_per_call(call, 1, wait) > 0.2) {
      calls = 1;
    } else {
      seconds_per_call(call, calls, wait);
    }
    for (double left = warm_up_seconds(); left > 0;) left -= seconds_per_call(call, calls, wait) * calls;
    std::vector<double> batches(5);
    for (double& batch : batches) batch = seconds_per_call(call, calls, wait);
    std::sort(batches.begin(), batches.end());
    seconds = batches[2];
  }
  report_figure("seconds", seconds);
  report_figure("calls", calls);
  call(true);
}

inline void announce(const char* event, const std::string& text = "") {
  std::printf("@%s %s\n", event, text.c_str());
  std::fflush(stdout);
}

/// The whole of a contestant's `main`. Its arguments are the lock file, then one job each.
inline int serve(int argc, char** argv, const Workloads& workloads, const std::function<void()>& wait) {
  int lock = argc > 1 ? open(argv[1], O_RDONLY | O_CLOEXEC) : -1;
  if (lock < 0) {
    std::fprintf(stderr, "%s is started by bench/run.py\n", argv[0]);
    return 2;
  }
  for (int k = 2; k < argc; ++k) {
    Job job;
    std::istringstream(argv[k]) >> job.name >> job.workload >> job.rows >> job.columns >> job.offset >>
        job.calls;
    announce("job", job.name);
    auto entry = workloads.find(job.workload);
    if (entry == workloads.end()) {
      announce("absent");
      continue;
    }
    flock(lock, LOCK_UN);
    usleep(1000);  // lets a waiting contestant in
    flock(lock, LOCK_EX);
    announce("working");
    try {
      measure(entry->second(job), job.calls, wait);
      wait();
    } catch (const std::exception& error) {
      // A device error can stick to the process, so the remaining jobs get a new one.
      announce("failed", error.what());
      return 1;
    }
    announce("done");
  }
  return 0;  // still holding the lock, since closing the device is work on it too
}

}  // namespace bench
