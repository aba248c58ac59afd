#include "graph/operation.hpp"

#include <algorithm>

namespace offhand::graph {

template <Kind kind, class Typed>
constexpr bool is_named =
    std::is_same_v<std::variant_alternative_t<static_cast<std::size_t>(kind), Attributes>, Typed>;

static_assert(is_named<Kind::elementwise, Elementwise> && is_named<Kind::constant, Constant> &&
              is_named<Kind::index, Index> && is_named<Kind::map, Map> && is_named<Kind::reduce, Reduce> &&
              is_named<Kind::scan, Scan> && is_named<Kind::sort, Sort> &&
              is_named<Kind::histogram, Histogram> && is_named<Kind::external, External> &&
              is_named<Kind::update, Update>);

std::uint64_t Operation::axes() const {
  switch (kind()) {
    case Kind::reduce: return as<Reduce>().axes;
    case Kind::scan: return std::uint64_t{1} << as<Scan>().axis;
    case Kind::sort: return std::uint64_t{1} << (domain.size() - 1);
    default: return 0;
  }
}

Shape Operation::result_shape(int result) const {
  if (kind() == Kind::histogram) return {as<Histogram>().bins};
  if (kind() == Kind::external) return as<External>().shapes[result];
  if (kind() == Kind::update) return {as<Update>().size};
  Shape shape = domain;
  if (kind() == Kind::scan && as<Scan>().include_initial) ++shape[as<Scan>().axis];
  for (std::size_t axis = 0; kind() == Kind::reduce && axis < shape.size(); ++axis) {
    if ((axes() >> axis & 1) != 0) shape[axis] = 1;
  }
  return shape;
}

Operation copy_operation(const char* name, View view) {
  Operation copy{name, view.layout.shape};
  copy.inputs.push_back(std::move(view));
  return copy;
}

bool have_same_numbers(const Operation& left, const Operation& right) {
  const auto same = [](const Scalar& first, const Scalar& second) {
    return first.real == second.real && first.imag == second.imag;
  };
  if (left.kind() == Kind::constant) return same(left.as<Constant>().value, right.as<Constant>().value);
  if (left.combiner() && !std::ranges::equal(left.combiner()->identities, right.combiner()->identities, same))
    return false;
  return !left.function() ||
         std::ranges::equal(left.function()->constants, right.function()->constants, same);
}

}  // namespace offhand::graph
