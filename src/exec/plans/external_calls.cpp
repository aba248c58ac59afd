#include "exec/plans/external_calls.hpp"

#include <fmt/format.h>

#include <cstdlib>

#include <algorithm>
#include "backends/host_library.hpp"
#include "exec/internal.hpp"
#include "runtime/device/counters.hpp"
#include "support/log.hpp"

namespace offhand::exec {
namespace {

runtime::Library* library_for(runtime::Device& device, const runtime::Routine& routine, DType dtype) {
  const bool is_allowed = std::holds_alternative<runtime::Copy>(routine) || allows_blas();
  return is_allowed ? device.queue().library_for(routine, dtype) : nullptr;
}

/// The device's own, or else for an eigenproblem the host's.
runtime::Library* library_or_host(runtime::Device& device, runtime::Library* own,
                                  const runtime::Routine& routine) {
  const auto* algebra = std::get_if<runtime::LinearAlgebra>(&routine);
  if (own != nullptr || algebra == nullptr || !algebra->is_spectral()) return own;
  return &backends::eigensolvers_on_host(device, allows_blas());
}

/// Whether it takes a GPU some tens of microseconds at most.
bool is_brief(const runtime::Routine& routine, std::span<const runtime::Region> arrays) {
  constexpr std::size_t few_bytes = 4 << 20;
  return (std::holds_alternative<runtime::Copy>(routine) ||
          std::holds_alternative<runtime::Matmul>(routine)) &&
         std::ranges::all_of(arrays, [](const runtime::Region& array) { return array.bytes <= few_bytes; });
}

}  // namespace

bool allows_blas() {
  const char* setting = std::getenv("OFFHAND_BLAS");
  const std::string_view text = setting != nullptr ? setting : "";
  if (text.empty() || text == "0" || text == "1") return text != "0";
  throw DeviceError(fmt::format("OFFHAND_BLAS must be 0 or 1, but is {:?}", text));
}

bool has_library(runtime::Device& device, const runtime::Routine& routine, DType dtype) {
  const DeviceLock lock(device);
  return library_for(device, routine, dtype) != nullptr;
}

std::unique_ptr<ExternalStep> ExternalStep::find(runtime::Device& device, const graph::Snapshot& snapshot,
                                                 const planning::Group& group) {
  std::optional<lower::BoundCall> bound = lower::as_external_call(snapshot, group);
  if (!bound) return nullptr;
  const runtime::Routine& routine = bound->call.routine;
  if (const auto* matmul = std::get_if<runtime::Matmul>(&routine); matmul != nullptr && matmul->is_sliced)
    return nullptr;
  const DType dtype = bound->call.arrays[0].dtype;
  // A factorisation was recorded for a library, and has no kernel to fall back on if the setting has changed
  // since.
  const auto* algebra = std::get_if<runtime::LinearAlgebra>(&routine);
  runtime::Library* own = algebra != nullptr && !algebra->is_spectral()
                              ? device.queue().library_for(routine, dtype)
                              : library_for(device, routine, dtype);
  runtime::Library* library = library_or_host(device, own, routine);
  std::unique_ptr<runtime::Handler> handler = library != nullptr ? library->prepare(bound->call) : nullptr;
  if (!handler) return nullptr;

  auto step = std::make_unique<ExternalStep>();
  step->call_ = std::move(bound->call);
  step->library_name_ = library->name();
  if (own == nullptr) step->on_host_ = library;
  step->accesses_ = std::move(bound->accesses);
  step->scratch_bytes_ = std::move(bound->scratch_bytes);
  if (const auto bytes = static_cast<std::int64_t>(handler->workspace_bytes()); bytes > 0) {
    const auto value = static_cast<int>(snapshot.values.size() + step->scratch_bytes_.size());
    step->accesses_.push_back(lower::access_of(value, DType::uint8, graph::row_major({bytes}), true));
    step->scratch_bytes_.push_back(bytes);
  }
  step->handlers_[runtime::current_stream] = std::move(handler);
  return step;
}

void ExternalStep::run(runtime::Device& device, std::span<const runtime::Region> regions,
                       const char* operation, const ProfiledCall& profiled) {
  arrays_.clear();
  for (const lower::BufferAccess& access : accesses_)
    arrays_.push_back(regions[access.value].part(access.offset, access.bytes));
  run_on(device, arrays_, operation, profiled);
}

void ExternalStep::run_on(runtime::Device& device, std::span<const runtime::Region> all,
                          const char* operation, const ProfiledCall& profiled) {
  std::unique_ptr<runtime::Handler>& handler = handlers_[runtime::current_stream];
  if (!handler) {
    runtime::Library* library =
        on_host_ != nullptr ? on_host_ : device.queue().library_for(call_.routine, call_.arrays[0].dtype);
    if (library != nullptr) handler = library->prepare(call_);
    if (!handler)
      throw DeviceError(fmt::format("{}: {} failed to start for a Stream", operation, library_name_));
  }
  const auto operands =
      static_cast<std::size_t>(std::ranges::count(accesses_, false, &lower::BufferAccess::writes));
  device.streams().announce(all.first(operands), all.subspan(operands),
                            is_brief(call_.routine, all.first(call_.arrays.size())));
  if (device.backend().shares_host_memory()) device.queue().wait();  // The library runs on this thread.
  if (logs(LogTopic::kernel))
    log(LogTopic::kernel, fmt::format("{} on {}, {}", library_name_, device.name(), handler->describe()));
  const std::size_t count = call_.arrays.size();
  const auto call = [&] {
    runtime::counters.kernels_launched +=
        handler->run(all.first(count), all.size() > count ? all.back() : runtime::Region{});
  };
  profiled ? call_profiled(device, profiled, call) : call();
}

}  // namespace offhand::exec
