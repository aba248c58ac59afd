#include "lower/body.hpp"

#include <algorithm>
#include <cstdlib>
#include <numeric>

#include <map>
#include "lower/lower.hpp"

namespace offhand::lower {
namespace {

using graph::Kind;

/// Blocks may overshoot the domain by this much.
constexpr std::int64_t index_margin = 1 << 21;
constexpr std::int64_t cache_bytes = 64 << 20;
constexpr std::int64_t fewest_points_to_bundle = 256;
/// Fewer loads from one line do as well apart, and then their distances stay arguments.
constexpr int fewest_taps = 4;

double arithmetic_cost(const Context& context, const Group& group) {
  double cost = 0;
  for (const FusedValue& fused : group.fused_values) {
    if (fused.operation < 0 || fused.leader >= 0) continue;
    const graph::Operation& operation = context.operation(fused.operation);
    const std::size_t times =
        operation.combiner() != nullptr ? fused.inputs.size() / operation.inputs.size() : 1;
    cost += static_cast<double>(times) * TargetCosts(context.target).cost_of(operation);
  }
  for (const Group& table : group.tables) cost += arithmetic_cost(context, table);
  return cost;
}

}  // namespace

Body::Body(Writer& writer, const Group& group) : group(group), writer_(writer) {
  if (element_count(group.domain) > INT32_MAX - index_margin) narrowest_index = DType::int64;
  for (const FusedValue& fused : group.fused_values) {
    const int access = [&] {
      if (fused.operation < 0) return add_access(Access::Use::load, fused.value, fused.dtype, fused.layout);
      if (fused.leader >= 0) return -1;
      const graph::Operation& operation = writer.context.operation(fused.operation);
      const bool calls = operation.kind() == Kind::map;
      const bool faults = operation.can_fault();
      needs_guard |= calls && (faults || !operation.indexed.empty() || operation.function()->loops() ||
                               !operation.function()->locals.empty() || operation.function()->prints());
      const bool numbered = operation.kind() == Kind::index || faults;
      return numbered ? add_access(Access::Use::position, fused.value, fused.dtype, fused.layout) : -1;
    }();
    access_of_.push_back(access);
  }
  first_output_ = static_cast<int>(accesses.size());
  for (const Output& output : group.outputs) {
    if (output.value >= 0)
      add_access(Access::Use::store, output.value, group.fused_values[output.fused].dtype, output.layout);
  }
  cost = arithmetic_cost(writer.context, group) + static_cast<double>(accesses.size());

  if (!writer.context.is_flexible && !writer.context.snapshot.is_paged) find_bundles();
  for (Access& access : accesses) {
    if (access.bundle < 0 || &access == &accesses[bundles[access.bundle].members[0]]) bind(access);
  }
  for (const Bundle& bundle : bundles) {
    for (int skip = 1; skip < std::ssize(bundle.members); ++skip) {
      Access& access = accesses[bundle.members[skip]];
      access.elements = {access.dtype, accesses[bundle.members[0]].elements.memory, skip};
      writer.note_access(access.value, access.dtype, *access.layout, bundle.stores);
    }
  }
}

int Body::add_access(Access::Use use, int value, DType dtype, const graph::Layout& layout) {
  const graph::Reach reach = graph::reach_of(layout);
  const bool is_uniform =
      use == Access::Use::load && reach.end - reach.begin == 1 && !writer_.context.is_flexible;
  accesses.push_back(
      {.use = use, .value = value, .dtype = dtype, .layout = &layout, .is_uniform = is_uniform});
  return static_cast<int>(accesses.size()) - 1;
}

void Body::find_bundles() {
  // In a small kernel it gains nothing, and each run of neighbours would be a compile of its own.
  if (element_count(group.domain) < fewest_points_to_bundle) return;
  const auto strides_of = [&](const Access& access) {
    Shape strides = access.layout->strides;
    for (std::size_t axis = 0; axis < strides.size(); ++axis)
      strides[axis] *= group.domain[axis] == 1 ? 0 : 1;
    return std::vector(strides.begin(), strides.end());
  };
  std::map<std::tuple<Access::Use, int, std::vector<std::int64_t>>, std::map<std::int64_t, int>> alike;
  for (int at = 0; at < std::ssize(accesses); ++at) {
    const Access& access = accesses[at];
    if (access.use != Access::Use::position)
      alike[{access.use, access.value, strides_of(access)}].emplace(access.layout->offset, at);
  }

  for (const auto& [key, by_offset] : alike) {
    const bool has_unit_stride = std::ranges::count(std::get<2>(key), 1) > 0;
    for (auto next = by_offset.begin(); next != by_offset.end();) {
      Bundle bundle{.stores = std::get<0>(key) == Access::Use::store};
      for (std::int64_t offset = next->first; next != by_offset.end() && next->first == offset; ++offset)
        bundle.members.push_back(next++->second);
      if (std::ssize(bundle.members) < (has_unit_stride ? fewest_taps : 2)) continue;
      for (const int member : bundle.members) accesses[member].bundle = static_cast<int>(bundles.size());
      bundles.push_back(std::move(bundle));
    }
  }
}

void Body::bind(Access& access) {
  const graph::Layout& layout = *access.layout;
  const graph::Reach reach = graph::reach_of(layout);
  const bool is_position = access.use == Access::Use::position;
  const std::int64_t extra = access.bundle < 0 ? 0 : std::ssize(bundles[access.bundle].members);
  const bool small =
      (is_position ? reach.end : (reach.end - reach.begin + extra) * part_count(access.dtype)) <= INT32_MAX;
  if (!small) narrowest_index = DType::int64;
  if (is_position) {
    access.origin = writer_.argument(small ? DType::int32 : DType::int64, layout.offset,
                                     Dependent::On::offset, 0, &layout);
    return;
  }
  const auto reads_it = [&](const FusedValue& fused) {
    return fused.operation < 0 && fused.value == access.value;
  };
  const bool stores = access.use == Access::Use::store;
  const bool streams = stores && access.bundle < 0 && writer_.context.target.model == ir::Model::tasks &&
                       (reach.end - reach.begin) * size_of(access.dtype) >= cache_bytes &&
                       std::ranges::none_of(group.fused_values, reads_it);
  access.elements =
      writer_.elements_of(access.value, access.dtype, layout, stores, streams ? ir::streaming : 0);
}

bool Body::loops() const {
  return cost >= planning::loop_cost && std::ranges::any_of(group.fused_values, [&](const FusedValue& fused) {
           const trace::Function* function =
               fused.operation < 0 ? nullptr : writer_.context.operation(fused.operation).function();
           return function != nullptr && function->loops();
         });
}

bool Body::is_bulky() const {
  constexpr std::size_t many_accesses = 24;
  constexpr std::size_t many_bytes = 640;
  std::size_t apart = accesses.size(), bundled_bytes = 0;
  for (const Access& access : accesses) apart -= access.is_uniform && access.bundle < 0 ? 1 : 0;
  for (const Bundle& bundle : bundles) {
    apart -= bundle.members.size() - 1;
    bundled_bytes += bundle.members.size() * size_of(accesses[bundle.members[0]].dtype);
  }
  return is_costly() || apart > many_accesses || bundled_bytes > many_bytes;
}

double Body::work() const {
  // However few the elements, a user's loop may run for long.
  return loops() ? runtime::unbounded_work : cost * static_cast<double>(element_count(group.domain));
}

Axes Body::axes(std::span<const int> order, bool may_merge) const {
  std::vector<const graph::Layout*> layouts(accesses.size());
  std::ranges::transform(accesses, layouts.begin(), &Access::layout);
  Axes axes(group.domain, order, layouts, may_merge && !writer_.context.is_flexible);
  for (const Bundle& bundle : bundles) {
    const std::int64_t stride = axes.inner_stride(bundle.members[0]);
    if (stride > 1 && stride <= longest_pitch && axes.literal_strides.size() < max_axes)
      axes.literal_strides.push_back(stride);
  }
  return axes;
}

Axes Body::axes(std::uint64_t mask) const { return axes(axes_in(group.domain, mask)); }

Axes Body::axes_in_store_order() const {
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
                         [&](int output) { return group.outputs[output].fused; });
  return fused_values;
}

std::vector<int> Body::cone(std::span<const int> roots, const Known& known) const {
  const std::vector<FusedValue>& fused_values = group.fused_values;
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
    if (group.fused_values[fused].operation < 0) loads.push_back(access_of_[fused]);
  }
  return loads;
}

ir::Value Body::position(int fused, const Point& point) const {
  const int access = access_of_[fused];
  if (access < 0) return {};
  const ir::Value origin = accesses[access].origin;
  return point.offsets[access].to(origin.type()) + origin;
}

// From the identity on, as the schedules of short rows go.
std::vector<Number> Body::combine_unrolled(int operation, std::span<const Argument> points) {
  const std::size_t members = writer_.context.operation(operation).inputs.size();
  std::vector<Number> total;
  for (std::size_t member = 0; member < members; ++member) {
    const ConstantId identity{operation, ConstantId::List::identities, static_cast<int>(member)};
    total.push_back(writer_.constant(identity, points[member].number.dtype));
  }
  for (; !points.empty(); points = points.subspan(members)) {
    std::vector<Argument> arguments;
    for (const Number& number : total) arguments.push_back({number});
    for (const Argument& next : points.first(members)) arguments.push_back({next.number});
    total = apply_combiner(writer_, operation, arguments);
  }
  return total;
}

void Body::compute_fused(Known& known, int at, const Point& point) {
  const std::vector<FusedValue>& fused_values = group.fused_values;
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
  } else if (operation.kind() == Kind::update) {
    known[at] = arguments[0].number;
  } else {
    const std::vector<Number> results =
        operation.kind() == Kind::reduce ? combine_unrolled(fused.operation, arguments)
                                         : inline_function(writer_, fused.operation, arguments,
                                                           position(at, point), {group.tables, fused.tables});
    const int first_value = context.snapshot.operations[fused.operation].first_value;
    for (int other = at; !results.empty() && other < std::ssize(fused_values); ++other) {
      if (other == at || fused_values[other].leader == at)
        known[other] = results[fused_values[other].value - first_value];
    }
  }
}

void Body::compute(Known& known, std::span<const int> roots, const Point& point, const Loader& loader) {
  for (const int at : cone(roots, known)) {
    const FusedValue& fused = group.fused_values[at];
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
  for (const Output& output : group.outputs) roots.push_back(output.fused);
  if (group.effects >= 0) roots.push_back(group.effects);
  return roots;
}

std::vector<int> Body::all_outputs() const {
  std::vector<int> outputs(group.outputs.size());
  std::iota(outputs.begin(), outputs.end(), 0);
  return outputs;
}

void Body::store(const Known& known, int output, const Point& point) const {
  const int access = output_access(output);
  accesses[access].elements.store(point.offsets[access], known[group.outputs[output].fused]);
}

void Body::finish(Known& known, std::span<const int> outputs, const Point& point) {
  compute(known, fused_values_of(outputs), point);
  for (const int output : outputs) store(known, output, point);
}

void Body::run(const Point& point, const Loader& loader) {
  Known known = nothing_known();
  compute(known, all_roots(), point, loader);
  for (int output = 0; output < std::ssize(group.outputs); ++output) store(known, output, point);
}

}  // namespace offhand::lower
