#include "health/doctor.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>

#include "backends/cpu/compiled/compiler.hpp"
#include "backends/cpu/settings.hpp"
#include "backends/cuda/driver.hpp"
#include "backends/cuda/nvrtc.hpp"
#include "backends/selection.hpp"
#include "health/advice.hpp"
#include "health/kernel_log.hpp"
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

std::string describe_nvrtc(int ordinal) {
  const backends::cuda::Driver& driver = backends::cuda::driver();
  int device = 0;
  driver.cuInit(0);
  driver.cuDeviceGet(&device, ordinal);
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
  int first_usable = 0;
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
    for (Result& result : CardWatch(1, patience_, IdleCards::read_each_round).stop(any_card))
      results_.push_back(std::move(result));
    const std::optional<std::string> log = read_kernel_log();
    const char* const name = kernel_log_check(inventory_);
    results_.push_back(log ? result_of_kernel_log(name, explain(*log), "in the kernel's log")
                           : unreadable_kernel_log(name));
    return std::move(results_);
  }

 private:
  void examine_back_end(const runtime::Provider& provider) {
    const std::string kind = provider.kind;
    const Shared<Surveyed> found;
    const std::string failure = run_isolated(patience_, [&] {
      const runtime::Survey survey = provider.survey();
      *found = {static_cast<int>(survey.models.size()), survey.first_usable, survey.hardware_present,
                survey.only_on_request};
      found->problem = survey.problem;
    });
    if (!failure.empty())
      return results_.push_back(
          problem(kind, Status::fail, "its driver " + failure, entry("health:driver-hangs")));
    // Vulkan would open these render nodes if it had the driver and the right.
    const bool is_for_mesa =
        kind == "vulkan" && std::ranges::any_of(inventory_.cards, [](const PciCard& card) {
          return card.has_gauges() && card.access != NodeAccess::missing;
        });
    if (found->count == 0 || (found->only_on_request && is_for_mesa)) {
      const bool has_card = kind == "cuda" ? found->hardware_present && !inventory_.rules_out_nvidia()
                                           : found->hardware_present || is_for_mesa;
      // A GPU that is out of reach is a fault, unless an earlier back end does reach one.
      const Status status = !has_card ? Status::not_checked : has_gpu_ ? Status::warning : Status::fail;
      results_.push_back(unavailable(kind, status, found->problem.str()));
    }
    if (found->count == 0) return;
    has_gpu_ = has_gpu_ || (found->hardware_present && !found->only_on_request);
    if (kind == "cuda") {
      results_.push_back(attempt("CUDA driver", patience_, "Reinstall the NVIDIA driver.",
                                 [] { return "for CUDA " + version_text(cuda_version()); }));
      results_.push_back(attempt("NVRTC", patience_, "Reinstall NVRTC.",
                                 [&] { return describe_nvrtc(found->first_usable); }));
    }
    for (int ordinal = 0; ordinal < found->count; ++ordinal) {
      const std::string name = provider.numbered ? fmt::format("{}:{}", kind, ordinal) : kind;
      results_.push_back(attempt(name, patience_, "Run `offhand check` on this device.",
                                 [&] { return run_small_kernel(name) + " ran a small kernel correctly"; }));
    }
  }

  Result unavailable(const std::string& kind, Status status, const std::string& message) const {
    const Culprit culprit = status == Status::not_checked ? Culprit::none : Culprit::setup;
    if (const std::optional<Advice> advice = advice_for(inventory_, kind, message))
      return {kind, status, advice->obstacle, advice->fix, culprit};
    // OpenMP's messages say what it needs, which is a compiler.
    if (kind == "openmp") return {kind, status, message.substr(0, message.find('\n')), "", culprit};
    return obstacle(kind, status, message, "A newer version of this GPU's driver may mend it.");
  }

  Inventory inventory_ = Inventory::take();
  double patience_;
  bool has_gpu_ = false;
  Results results_;
};

}  // namespace

Results examine(double patience) { return Examination(patience).run(); }

}  // namespace offhand::diagnose
