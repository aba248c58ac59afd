#include "offhand/detail/device_arguments.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <deque>

#include "exec/exec.hpp"
#include "ops/handles/arrays.hpp"
#include "runtime/device/device.hpp"

namespace offhand::detail {
namespace {

struct Opening {
  AnyArray array;
  bool writes;
  std::size_t position;

  const graph::View& view() const { return Access::impl(array)->handle.view(); }
};

struct Opened {
  ~Opened() {
    while (!accesses.empty()) accesses.pop_back();
  }

  std::deque<exec::DeviceAccess> accesses;
  DeviceArguments arguments{};
};

/// Whether it is an `index` or the like, which joins the device of what it meets.
bool is_unplaced(const Opening& opening) {
  const graph::Node& node = *opening.view().node;
  const std::scoped_lock lock(node.device->mutex());
  return node.unplaced && !opening.writes;
}

runtime::Device& bring_together(std::vector<Opening>& openings, const char* operation) {
  const auto placed = std::ranges::find_if_not(openings, is_unplaced);
  runtime::Device& device = *(placed != openings.end() ? *placed : openings.at(0)).view().node->device;
  if (!device.name().starts_with("cuda")) {
    throw DeviceError(
        fmt::format("{}: CUDA code needs arrays on a CUDA device, but got one on {}; move it with to()",
                    operation, device.name()));
  }
  for (Opening& opening : openings) {
    const runtime::Device& own = *opening.view().node->device;
    if (&own != &device && is_unplaced(opening)) opening.array = opening.array.to(Access::device(device));
    exec::check_same_device(operation, device, *opening.view().node->device);
  }
  return device;
}

void broadcast(std::vector<Opening>& openings, const char* operation) {
  Shape shape;
  for (const Opening& opening : openings) ops::broadcast_together(shape, opening.array.shape(), operation);
  ops::check_shape(shape, DType::boolean, operation);
  for (Opening& opening : openings) {
    if (opening.array.size() == element_count(shape)) continue;
    if (opening.writes) {
      throw ShapeError(fmt::format(
          "{}: a written argument cannot be broadcast, but argument {} has shape {} and the call has {}",
          operation, opening.position + 1, to_string(opening.array.shape()), to_string(shape)));
    }
    opening.array = view_broadcast(opening.array, shape);
  }
}

void separate(std::vector<Opening>& openings, const char* operation) {
  for (const Opening& written : openings) {
    if (!written.writes) continue;
    for (Opening& other : openings) {
      if (&other == &written || !exec::share_memory(written.view(), other.view())) continue;
      if (other.writes) {
        throw Error(
            fmt::format("{}: what a function writes must not overlap, but arguments {} and {} share elements",
                        operation, written.position + 1, other.position + 1));
      }
      other.array = other.array.copy();
    }
  }
}

}  // namespace

std::shared_ptr<const DeviceArguments> open_for_cuda(std::span<const DeviceArgument> arguments,
                                                     bool elementwise, const char* operation) {
  std::vector<Opening> openings;
  openings.reserve(arguments.size());
  for (std::size_t position = 0; position < arguments.size(); ++position) {
    const auto [array, writes] = arguments[position];
    if (array == nullptr) continue;
    const graph::View& view =
        writes ? ops::writable_view_of(*array, operation) : ops::view_of(*array, operation);
    openings.push_back({ops::wrap(graph::Handle(view)), writes, position});
  }
  const runtime::Device& device = bring_together(openings, operation);
  if (elementwise) broadcast(openings, operation);
  separate(openings, operation);

  // Those that are pending may share kernels.
  graph::Views views;
  views.reserve(openings.size());
  for (const Opening& opening : openings) views.push_back(opening.view());
  exec::evaluate(views);

  const auto opened = std::make_shared<Opened>();
  DeviceArguments& result = opened->arguments;
  result.data.resize(arguments.size());
  result.size = static_cast<std::size_t>(openings.back().array.size());
  result.device_number = device.ordinal();
  // NOLINTBEGIN(performance-no-int-to-ptr)
  for (const Opening& opening : openings) {
    const auto& access =
        opened->accesses.emplace_back(opening.view(), opening.writes, &opening == &openings.back());
    result.data[opening.position] = reinterpret_cast<void*>(access.address());
  }
  result.stream = reinterpret_cast<CUstream_st*>(opened->accesses.back().stream());
  // NOLINTEND(performance-no-int-to-ptr)
  return {opened, &result};
}

}  // namespace offhand::detail
