#include "offhand/memory.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <ostream>

#include "exec/exec.hpp"
#include "exec/paging/memory.hpp"
#include "ops/handles/arrays.hpp"
#include "runtime/memory/allocator.hpp"
#include "runtime/streams/stream_tracker.hpp"

namespace offhand {
namespace {

using Place = Residency::Place;

/// One letter for each page, or for each of 64 equal shares.
std::string map_of(const Residency& residency, std::int64_t& share) {
  constexpr std::int64_t most_letters = 64;
  constexpr std::string_view letters = ".HDB?";
  const std::int64_t begin = residency.ranges.front().begin;
  const std::int64_t bytes = residency.ranges.back().end - begin;
  const std::int64_t page = residency.page_bytes > 0 ? residency.page_bytes : bytes;
  share = ceil_divide(ceil_divide(bytes, page), most_letters) * page;
  std::string map(ceil_divide(bytes, share), ' ');
  for (const Residency::Range& range : residency.ranges) {
    const char own = letters[static_cast<std::size_t>(range.place)];
    for (std::int64_t at = (range.begin - begin) / share; at * share < range.end - begin; ++at) {
      char& letter = map[at];
      if (letter == ' ' || letter == '.') letter = own;
      if (letter != own && own != '.') letter = 'B';
    }
  }
  return map;
}

std::string brief(std::int64_t bytes) { return runtime::brief_size_text(static_cast<std::size_t>(bytes)); }

}  // namespace

std::ostream& operator<<(std::ostream& out, Memory memory) { return out << runtime::name_of(memory); }

Memory AnyArray::memory() const { return ops::impl_of(*this, "memory").handle.view().node->memory; }

AnyArray ops::placed(AnyArray array, const Placement& placement) {
  if (placement.memory == Memory::device && array.memory() == Memory::device) return array;
  return wrap(exec::place(view_of(array, "to"), placement.memory));
}

Residency residency(const AnyArray& array) { return exec::residency(ops::view_of(array, "residency")); }

std::ostream& operator<<(std::ostream& out, const Residency& residency) {
  std::string text = fmt::format("{} memory: ", runtime::name_of(residency.memory));
  if (!residency.ranges.empty() && residency.ranges[0].place == Place::unknown)
    return out << text + "the driver moves it, and does not say where it is";
  text += fmt::format("{} on the host, {} on the device", brief(residency.host_bytes),
                      brief(residency.device_bytes));
  if (residency.page_bytes == 0 || residency.ranges.empty()) return out << text;
  std::int64_t share = 0;
  const std::string map = map_of(residency, share);
  return out << fmt::format("{}{}\n[{}] {} each: H host, D device, B both, . untouched", text,
                            residency.eager ? ", where allocation is eager" : "", map, brief(share));
}

void prefetch(const AnyArray& array, Device device) {
  const graph::View& view = ops::view_of(array, "prefetch");
  runtime::Device& target = detail::Access::device(device);
  const bool to_device = &target == view.node->device;
  if (!to_device && !target.backend().shares_host_memory()) {
    throw Error(
        fmt::format("prefetch: an array on {} can be sent there or to the cpu, but not to {}; to() copies it",
                    view.node->device->name(), target.name()));
  }
  if (!to_device && view.node->memory == Memory::device) {
    throw Error(
        fmt::format("prefetch: device memory cannot leave {}; make the array paged, or copy it with to()",
                    view.node->device->name()));
  }
  exec::prefetch(view, to_device);
}

void advise(const AnyArray& array, Advice advice) {
  const graph::View& view = ops::view_of(array, "advise");
  if (view.node->memory != Memory::managed) {
    throw Error(fmt::format("advise: only managed memory takes advice, but the array is in {} memory",
                            runtime::name_of(view.node->memory)));
  }
  exec::advise(view, advice);
}

// Each write starts on the stream that it was recorded in.
Stream::Stream() noexcept : outer_(runtime::current_stream) {
  exec::start_writes();
  static constinit std::atomic<unsigned> scopes = 0;
  do {
    runtime::current_stream = 1 + static_cast<int>(scopes++ % runtime::stream_count);
  } while (runtime::current_stream == outer_);
}

Stream::~Stream() {
  exec::start_writes();
  runtime::current_stream = outer_;
}

}  // namespace offhand
