#include "lower/body.hpp"

#include <algorithm>
#include <cstdlib>
#include <numeric>

#include "lower/lower.hpp"

namespace offhand::lower {
namespace {

using graph::Kind;

/// Blocks may overshoot the domain by this much.
constexpr std::int64_t index_margin = 1 << 21;
constexpr std::int64_t cache_bytes = 64 << 20;

}  // namespace

Body::Body(Writer& writer) : writer_(writer) {
  const Group& group = writer.group;
  if (element_count(group.domain) > INT32_MAX - index_margin) narrowest_index = DType::int64;
  for (const FusedValue& fused : group.fused_values) {
    const int access = [&] {
      if (fused.operation < 0) return add_access(Access::Use::load, fused.value, fused.dtype, fused.layout);
      if (fused.leader >= 0) return -1;
      const graph::Operation& operation = writer.context.operation(fused.operation);
      cost += TargetCosts(writer.context.target).cost_of(operation);
      const bool calls = operation.kind() == Kind::map;
      const bool faults = calls && operation.function()->can_fault();
      needs_guard |= calls && (faults || !operation.indexed.empty() || operation.function()->loops() ||
                               !operation.function()->locals.empty() || operation.function()->prints());
      const bool numbered = operation.kind() == Kind::index || faults;
      return numbered ? add_access(Access::Use::position, fused.value, fused.dtype, fused.layout) : -1;
    }();
    access_of_.push_back(access);
  }
  first_output_ = static_cast<int>(accesses.size());
  for (const Output& output : group.outputs) {
    add_access(Access::Use::store, output.value, group.fused_values[output.fused].dtype, output.layout);
  }
  cost += static_cast<double>(accesses.size());
}

int Body::add_access(Access::Use use, int value, DType dtype, const graph::Layout& layout) {
  Access access{use, value, dtype, &layout};
  const graph::Reach reach = graph::reach_of(layout);
  const bool is_position = use == Access::Use::position;
  const bool small = (is_position ? reach.end : (reach.end - reach.begin) * part_count(dtype)) <= INT32_MAX;
  if (!small) narrowest_index = DType::int64;
  if (is_position) {
    access.origin = writer_.argument(small ? DType::int32 : DType::int64, layout.offset);
  } else {
    const auto reads_it = [value](const FusedValue& fused) {
      return fused.operation < 0 && fused.value == value;
    };
    const bool streams = use == Access::Use::store && writer_.context.target.model == ir::Model::tasks &&
                         (reach.end - reach.begin) * size_of(dtype) >= cache_bytes &&
                         std::ranges::none_of(writer_.group.fused_values, reads_it);
    access.elements =
        writer_.elements_of(value, dtype, layout, use == Access::Use::store, streams ? ir::streaming : 0);
  }
  accesses.push_back(access);
  return static_cast<int>(accesses.size()) - 1;
}

bool Body::loops() const { return cost >= planning::loop_cost; }

bool Body::is_bulky() const {
  constexpr double bulky_cost = 600;
  constexpr std::size_t many_accesses = 24;
  return cost > bulky_cost || accesses.size() > many_accesses;
}

double Body::work() const {
  // However few the elements, a user's loop may run for long.
  return loops() ? runtime::unbounded_work : cost * static_cast<double>(element_count(writer_.group.domain));
}

Axes Body::axes(std::span<const int> order) const {
  std::vector<const graph::Layout*> layouts(accesses.size());
  std::ranges::transform(accesses, layouts.begin(), &Access::layout);
  return {writer_.group.domain, order, layouts};
}

Axes Body::axes(std::uint64_t mask) const { return axes(axes_in(writer_.group.domain, mask)); }

Axes Body::axes_in_store_order() const {
  const Group& group = writer_.group;
  std::vector<int> order = axes_in(group.domain, ~std::uint64_t{0});
  if (!group.outputs.empty()) {
    const graph::Strides& strides = group.outputs[0].layout.strides;
    std::ranges::stable_sort(order, std::greater{}, [&](int axis) { return std::abs(strides[axis]); });
  }
  return axes(order);
}

std::vector<int> Body::fused_values_of(std::span<const int> outputs) const {
  std::vector<int> fused_values(outputs.size());
  std::ranges::transform(outputs, fused_values.begin(),
                         [&](int output) { return writer_.group.outputs[output].fused; });
  return fused_values;
}

bool Body::combines(int fused) const {
  const int operation = writer_.group.fused_values[fused].operation;
  if (operation < 0) return false;
  return !is_pointwise(writer_.context.operation(operation).kind());
}

std::vector<int> Body::cone(std::span<const int> roots, const Known& known) const {
  const std::vector<FusedValue>& fused_values = writer_.group.fused_values;
  std::vector<bool> needed(fused_values.size());
  for (const int root : roots) needed[root] = true;
  std::vector<int> cone;
  for (int fused = static_cast<int>(fused_values.size()); fused-- > 0;) {
    if (!needed[fused] || known[fused].real || combines(fused)) continue;
    cone.push_back(fused);
    if (fused_values[fused].leader >= 0) needed[fused_values[fused].leader] = true;
    for (const int input : fused_values[fused].inputs) needed[input] = true;
  }
  std::ranges::reverse(cone);
  return cone;
}

std::vector<int> Body::loads(std::span<const int> roots, const Known& known) const {
  std::vector<int> loads;
  for (const int fused : cone(roots, known)) {
    if (writer_.group.fused_values[fused].operation < 0) loads.push_back(access_of_[fused]);
  }
  return loads;
}

ir::Value Body::position(int fused, const Point& point) const {
  const int access = access_of_[fused];
  if (access < 0) return {};
  const ir::Value origin = accesses[access].origin;
  return point.offsets[access].to(origin.type()) + origin;
}

void Body::compute_fused(Known& known, int at, const Point& point) {
  const std::vector<FusedValue>& fused_values = writer_.group.fused_values;
  const FusedValue& fused = fused_values[at];
  const Context& context = writer_.context;
  const graph::Operation& operation = context.operation(fused.operation);

  std::vector<Argument> arguments;
  for (const int input : fused.inputs) {
    Argument& argument = arguments.emplace_back(Argument{known[input]});
    const int source = fused_values[input].operation;
    if (source >= 0 && context.operation(source).kind() == Kind::constant)
      argument.constant = ConstantId{source};
  }

  if (operation.kind() == Kind::constant) {
    known[at] = writer_.constant({fused.operation}, fused.dtype);
  } else if (operation.kind() == Kind::index) {
    const ir::Value number = position(at, point);
    known[at] = apply(Op::cast, fused.dtype, std::array{Number{number.type(), number}});
  } else if (operation.kind() == Kind::elementwise) {
    known[at] = apply_to(writer_, operation.as<graph::Elementwise>().op, fused.dtype, arguments);
  } else {
    const std::vector<Number> results =
        inline_function(writer_, fused.operation, arguments, position(at, point));
    const int first_value = context.snapshot.operations[fused.operation].first_value;
    for (int other = at; !results.empty() && other < std::ssize(fused_values); ++other) {
      if (other == at || fused_values[other].leader == at)
        known[other] = results[fused_values[other].value - first_value];
    }
  }
}

void Body::compute(Known& known, std::span<const int> roots, const Point& point, const Loader& loader) {
  for (const int at : cone(roots, known)) {
    const FusedValue& fused = writer_.group.fused_values[at];
    const int access = access_of_[at];
    if (fused.operation < 0) {
      if (loader) known[at] = loader(access);
      if (!known[at].real) known[at] = accesses[access].elements.load(point.offsets[access]);
    } else if (fused.leader < 0) {
      compute_fused(known, at, point);
    }
  }
}

std::vector<int> Body::all_roots() const {
  std::vector<int> roots;
  for (const Output& output : writer_.group.outputs) roots.push_back(output.fused);
  if (writer_.group.effects >= 0) roots.push_back(writer_.group.effects);
  return roots;
}

std::vector<int> Body::all_outputs() const {
  std::vector<int> outputs(writer_.group.outputs.size());
  std::iota(outputs.begin(), outputs.end(), 0);
  return outputs;
}

void Body::store(const Known& known, int output, const Point& point) const {
  const int access = output_access(output);
  accesses[access].elements.store(point.offsets[access], known[writer_.group.outputs[output].fused]);
}

void Body::finish(Known& known, std::span<const int> outputs, const Point& point) {
  compute(known, fused_values_of(outputs), point);
  for (const int output : outputs) store(known, output, point);
}

void Body::run(const Point& point, const Loader& loader) {
  Known known = nothing_known();
  compute(known, all_roots(), point, loader);
  for (int output = 0; output < std::ssize(writer_.group.outputs); ++output) store(known, output, point);
}

}  // namespace offhand::lower
