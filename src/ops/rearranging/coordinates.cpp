#include "ops/rearranging/coordinates.hpp"

#include "exec/exec.hpp"
#include "ops/elementwise/elementwise.hpp"

namespace offhand::ops {

DType coordinate_type(std::int64_t largest) { return largest <= INT32_MAX / 2 ? DType::int32 : DType::int64; }

AnyArray coordinate(const Shape& shape, std::size_t axis, DType type, runtime::Device& device) {
  const AnyArray line = wrap(graph::generate(
      {.name = "index", .domain = shape[axis], .attributes = graph::Index{}}, type, device, true));
  return spread(line, shape, axis);
}

std::vector<AnyArray> coordinates(const Shape& shape, DType type, runtime::Device& device) {
  if (shape.empty())
    return {wrap(graph::generate({.name = "index", .attributes = graph::Index{}}, type, device, true))};
  std::vector<AnyArray> all;
  all.reserve(shape.size());
  for (std::size_t axis = 0; axis < shape.size(); ++axis)
    all.push_back(coordinate(shape, axis, type, device));
  return all;
}

AnyArray spread(const AnyArray& array, const Shape& shape, std::size_t first) {
  graph::Layout layout = view_of(array, "broadcast").layout;
  while (first + layout.shape.size() < shape.size()) {
    layout.shape.push_back(1);
    layout.strides.push_back(0);
  }
  return wrap_view(array, graph::broadcast(layout, shape));
}

AnyArray flattened(const AnyArray& array, const char* operation) {
  return detail::view_reshaped(array, view_of(array, operation).layout.size());
}

AnyArray part_of(const AnyArray& array, std::size_t axis, std::int64_t begin, std::int64_t end) {
  std::vector<detail::Subscript> subscripts(axis + 1, Slice{});
  subscripts[axis] = Slice{begin, end};
  return detail::view_subscripted(array, subscripts);
}

AnyValue load_trusted(const AnyArray& table, AnyValues indices) {
  return load(table, std::vector<Operand>(indices.begin(), indices.end()), trace::Bounds::trusted, "at");
}

}  // namespace offhand::ops
