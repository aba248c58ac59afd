#include "health/doctor.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>

#include "backends/cpu/compiled/compiler.hpp"
#include "backends/cpu/settings.hpp"
#include "backends/cuda/driver.hpp"
#include "backends/cuda/nvrtc.hpp"
#include "backends/selection.hpp"
#include "health/kernel_log.hpp"
#include "health/nvml/gauges.hpp"
#include "health/stress.hpp"
#include "health/watch.hpp"
#include "offhand/errors.hpp"
#include "runtime/device/backend.hpp"

namespace offhand::diagnose {
namespace {

using Message = FixedText<2000>;

/// Offhand's own errors give the obstacle, then a semicolon and the remedy.
Result obstacle(std::string name, Status status, const std::string& message, const char* usual_fix) {
  Result result{std::move(name), status, message.substr(0, message.find('\n')), usual_fix, Culprit::setup};
  const Explanation known = explain(message);
  if (const std::size_t remedy = result.detail.rfind("; "); remedy != std::string::npos) {
    result.fix = result.detail.substr(remedy + 2) + ".";
    result.fix[0] = static_cast<char>(std::toupper(result.fix[0]));
    result.detail.resize(remedy);
  }
  if (!known.findings.empty()) {
    result.fix = known.next_step;
    result.culprit = known.culprit;
  }
  if (status == Status::not_checked) result.culprit = Culprit::none;
  return result;
}

/// Passes with what `work` returns, which runs in a child.
Result attempt(const std::string& name, double patience, const char* usual_fix,
               const std::function<std::string()>& work) {
  struct Outcome {
    bool passed = false;
    Message text;
  };
  const Shared<Outcome> outcome;
  const std::string failure = run_isolated(patience, [&] {
    try {
      outcome->text = work();
      outcome->passed = true;
    } catch (const Error& error) {
      outcome->text = error.what();
    }
  });
  if (!failure.empty()) return problem(name, Status::fail, "it " + failure, entry("health:driver-hangs"));
  if (outcome->passed) return {name, Status::pass, outcome->text.str()};
  return obstacle(name, Status::fail, outcome->text.str(), usual_fix);
}

std::string version_text(int version) { return fmt::format("{}.{}", version / 1000, version % 1000 / 10); }

int cuda_version() {
  int version = 0;
  backends::cuda::driver().cuDriverGetVersion(&version);
  return version;
}

std::string describe_nvrtc() {
  const backends::cuda::Driver& driver = backends::cuda::driver();
  int device = 0;
  driver.cuInit(0);
  driver.cuDeviceGet(&device, 0);
  const auto nvrtc = backends::cuda::Nvrtc::find(cuda_version(), driver.architecture(device));
  return fmt::format("{}, which suits a driver for CUDA {}", version_text(nvrtc.version()),
                     version_text(cuda_version()));
}

Result examine_c_compiler(double patience) {
  Result result = attempt("C compiler", patience, "Install gcc, or name a compiler in OFFHAND_CC.", [] {
    const auto compiler = backends::cpu::find_compiler(backends::cpu::Settings::read().compiler);
    if (!compiler) throw Error("none was found, so large jobs on the CPU are slower");
    compiler->build("doctor", "int doctor(void) { return 1; }");
    return compiler->path();
  });
  result.status = std::min(result.status, Status::warning);
  return result;
}

struct Surveyed {
  int count = 0;
  bool hardware_present = false;
  bool only_on_request = false;
  Message problem;
};

class Examination {
 public:
  explicit Examination(double patience) : patience_(patience) {}

  Results run() {
    for (const runtime::Provider& provider : backends::providers()) examine_back_end(provider);
    results_.push_back(examine_c_compiler(patience_));
    examine_cards();
    const std::optional<std::string> log = read_kernel_log();
    results_.push_back(log ? result_of_kernel_log(explain(*log), "in the kernel's log")
                           : Result{"Xids", Status::not_checked, "this user cannot read the kernel's log",
                                    "Run `sudo dmesg | offhand explain -` on the host."});
    return std::move(results_);
  }

 private:
  void examine_back_end(const runtime::Provider& provider) {
    const std::string kind = provider.kind;
    const Shared<Surveyed> found;
    const std::string failure = run_isolated(patience_, [&] {
      const runtime::Survey survey = provider.survey();
      *found = {static_cast<int>(survey.models.size()), survey.hardware_present, survey.only_on_request};
      found->problem = survey.problem;
    });
    if (!failure.empty())
      return results_.push_back(
          problem(kind, Status::fail, "its driver " + failure, entry("health:driver-hangs")));
    if (found->count == 0) {
      // A GPU that is out of reach is a fault, unless an earlier back end does reach one.
      const Status status = !found->hardware_present ? Status::not_checked
                            : has_gpu_               ? Status::warning
                                                     : Status::fail;
      return results_.push_back(
          obstacle(kind, status, found->problem.str(), "Install or update this GPU's driver."));
    }
    has_gpu_ = has_gpu_ || (found->hardware_present && !found->only_on_request);
    if (kind == "cuda") {
      results_.push_back(attempt("CUDA driver", patience_, "Reinstall the NVIDIA driver.",
                                 [] { return "for CUDA " + version_text(cuda_version()); }));
      results_.push_back(attempt("NVRTC", patience_, "Reinstall NVRTC.", describe_nvrtc));
    }
    for (int ordinal = 0; ordinal < found->count; ++ordinal) {
      const std::string name = provider.numbered ? fmt::format("{}:{}", kind, ordinal) : kind;
      results_.push_back(attempt(name, patience_, "Run `offhand check` on this device.",
                                 [&] { return run_small_kernel(name) + " ran a small kernel correctly"; }));
    }
  }

  void examine_cards() {
    Monitor monitor(1, patience_);
    const History& history = monitor.stop();
    results_.push_back(assess_nvml(history));
    for (const CardHistory& card : history.cards()) {
      for (Result& result : assess(card)) results_.push_back(std::move(result));
    }
  }

  double patience_;
  bool has_gpu_ = false;
  Results results_;
};

}  // namespace

Results examine(double patience) { return Examination(patience).run(); }

}  // namespace offhand::diagnose
