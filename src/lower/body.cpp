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
  for (const Term& term : group.terms) {
    const int access = [&] {
      if (term.operation < 0) return add_access(Access::Use::load, term.value, term.dtype, term.layout);
      if (term.leader >= 0) return -1;
      const graph::Recipe& recipe = writer.context.recipe(term.operation);
      cost += cost_of(recipe);
      const bool calls = recipe.kind == Kind::call;
      const bool faults = calls && recipe.function->can_fault();
      needs_guard |= calls && (faults || !recipe.tables.empty() || recipe.function->loops() ||
                               !recipe.function->locals.empty() || recipe.function->prints());
      const bool numbered = recipe.kind == Kind::index || faults;
      return numbered ? add_access(Access::Use::position, term.value, term.dtype, term.layout) : -1;
    }();
    access_of_.push_back(access);
  }
  first_output_ = static_cast<int>(accesses.size());
  for (const Output& output : group.outputs) {
    add_access(Access::Use::store, output.value, group.terms[output.term].dtype, output.layout);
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
    const auto reads_it = [value](const Term& term) { return term.operation < 0 && term.value == value; };
    const bool streams = use == Access::Use::store && writer_.context.target.model == ir::Model::tasks &&
                         (reach.end - reach.begin) * size_of(dtype) >= cache_bytes &&
                         std::ranges::none_of(writer_.group.terms, reads_it);
    access.elements =
        writer_.elements_of(value, dtype, layout, use == Access::Use::store, streams ? ir::streaming : 0);
  }
  accesses.push_back(access);
  return static_cast<int>(accesses.size()) - 1;
}

bool Body::loops() const { return cost >= loop_cost; }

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

std::vector<int> Body::terms_of(std::span<const int> outputs) const {
  std::vector<int> terms(outputs.size());
  std::ranges::transform(outputs, terms.begin(),
                         [&](int output) { return writer_.group.outputs[output].term; });
  return terms;
}

bool Body::combines(int term) const {
  const int operation = writer_.group.terms[term].operation;
  if (operation < 0) return false;
  return writer_.context.recipe(operation).kind >= Kind::reduce;
}

std::vector<int> Body::cone(std::span<const int> roots, const Known& known) const {
  const std::vector<Term>& terms = writer_.group.terms;
  std::vector<bool> needed(terms.size());
  for (const int root : roots) needed[root] = true;
  std::vector<int> cone;
  for (int term = static_cast<int>(terms.size()); term-- > 0;) {
    if (!needed[term] || known[term].real || combines(term)) continue;
    cone.push_back(term);
    if (terms[term].leader >= 0) needed[terms[term].leader] = true;
    for (const int input : terms[term].inputs) needed[input] = true;
  }
  std::ranges::reverse(cone);
  return cone;
}

std::vector<int> Body::loads(std::span<const int> roots, const Known& known) const {
  std::vector<int> loads;
  for (const int term : cone(roots, known)) {
    if (writer_.group.terms[term].operation < 0) loads.push_back(access_of_[term]);
  }
  return loads;
}

ir::Value Body::position(int term, const Point& point) const {
  const int access = access_of_[term];
  if (access < 0) return {};
  const ir::Value origin = accesses[access].origin;
  return point.offsets[access].to(origin.type()) + origin;
}

void Body::compute_term(Known& known, int at, const Point& point) {
  const std::vector<Term>& terms = writer_.group.terms;
  const Term& term = terms[at];
  const Context& context = writer_.context;
  const graph::Recipe& recipe = context.recipe(term.operation);

  std::vector<Argument> arguments;
  for (const int input : term.inputs) {
    Argument& argument = arguments.emplace_back(Argument{known[input]});
    const int source = terms[input].operation;
    if (source >= 0 && context.recipe(source).kind == Kind::constant) argument.constant = ConstantId{source};
  }

  if (recipe.kind == Kind::constant) {
    known[at] = writer_.constant({term.operation}, term.dtype);
  } else if (recipe.kind == Kind::index) {
    const ir::Value number = position(at, point);
    known[at] = apply(Op::cast, term.dtype, std::array{Number{number.type(), number}});
  } else if (recipe.kind == Kind::elementwise) {
    known[at] = apply_to(writer_, recipe.op, term.dtype, arguments);
  } else {
    const std::vector<Number> results =
        inline_function(writer_, term.operation, arguments, position(at, point));
    const int first_value = context.snapshot.operations[term.operation].first_value;
    for (int other = at; !results.empty() && other < std::ssize(terms); ++other) {
      if (other == at || terms[other].leader == at) known[other] = results[terms[other].value - first_value];
    }
  }
}

void Body::compute(Known& known, std::span<const int> roots, const Point& point, const Loader& loader) {
  for (const int at : cone(roots, known)) {
    const Term& term = writer_.group.terms[at];
    const int access = access_of_[at];
    if (term.operation < 0) {
      if (loader) known[at] = loader(access);
      if (!known[at].real) known[at] = accesses[access].elements.load(point.offsets[access]);
    } else if (term.leader < 0) {
      compute_term(known, at, point);
    }
  }
}

std::vector<int> Body::all_roots() const {
  std::vector<int> roots;
  for (const Output& output : writer_.group.outputs) roots.push_back(output.term);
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
  accesses[access].elements.store(point.offsets[access], known[writer_.group.outputs[output].term]);
}

void Body::finish(Known& known, std::span<const int> outputs, const Point& point) {
  compute(known, terms_of(outputs), point);
  for (const int output : outputs) store(known, output, point);
}

void Body::run(const Point& point, const Loader& loader) {
  Known known = nothing_known();
  compute(known, all_roots(), point, loader);
  for (int output = 0; output < std::ssize(writer_.group.outputs); ++output) store(known, output, point);
}

}  // namespace offhand::lower
