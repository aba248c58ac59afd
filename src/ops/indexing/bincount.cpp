#include <fmt/format.h>

#include <algorithm>

#include "ops/elementwise/elementwise.hpp"
#include "ops/indexing/histogram.hpp"
#include "ops/indexing/picked.hpp"

namespace offhand::detail {
namespace {

constexpr const char* name = "bincount";

/// At least 1 unless there are no elements, so that negative ones still reach the check.
std::int64_t length_for(const AnyArray& bins) {
  if (bins.size() == 0) return 0;
  Scalar largest{bins.dtype()};
  read_item(reduce_array(Reduction::max, bins, largest.dtype, {}), largest.dtype, &largest.real);
  const ops::WideInteger length = std::max<ops::WideInteger>(ops::integer_of(largest), 0) + 1;
  if (length <= INT64_MAX) return static_cast<std::int64_t>(length);
  throw ShapeError(fmt::format("bincount: needs fewer than 2^63 bins, but an element is {}", largest.real));
}

/// The bins as signed indices below `length`. A bad one faults, and gives 0.
AnyArray checked(const Operand& bins, std::int64_t length, SourcePosition position) {
  // Nothing uses what is loaded from this, so only the check of the index is left.
  const AnyArray stand_in = view_broadcast(make_empty({}, DType::uint8, {bins.array->device()}), length);
  const auto body = [&](AnyValues bin) {
    const Operand index = bin[0];
    ops::load(stand_in, {&index, 1}, trace::Bounds::checked, name, position);
    return std::vector{new_variable(index, ops::coordinate_type(length))};
  };
  return std::move(ops::map({&bins, 1}, body, name)[0]);
}

}  // namespace

AnyArray count_bins(const Operand& bins, const AnyArray* weights, std::optional<std::int64_t> length,
                    DType result, SourcePosition position) {
  const Shape shape = ops::index_view_of(bins, name).layout.shape;
  if (weights != nullptr) ops::check_broadcast(ops::view_of(*weights, name).layout.shape, shape, name);
  if (length && *length < 0)
    throw ShapeError(fmt::format("bincount: the length cannot be negative, but is {}", *length));
  if (length == 0 && element_count(shape) > 0) {
    throw IndexError(
        fmt::format("bincount: a length of 0 leaves no bin for any of {} elements", element_count(shape)));
  }
  const std::int64_t count = length ? *length : length_for(*bins.array);
  ops::check_shape(count, DType::complex128, name);

  // The weights may be the very handle that the bins give up.
  const AnyArray held = weights != nullptr ? *weights : AnyArray();
  const AnyArray good = checked(bins, count, position);
  if (weights == nullptr) return ops::histogram(good, nullptr, count, result, name);
  if (!is_complex(result)) return ops::histogram(good, &held, count, result, name);
  const auto count_part = [&](Op part) {
    const AnyArray parts = ops::apply(part, result, {held}, name);
    return ops::histogram(good, &parts, count, real_type(result), name);
  };
  return ops::apply(Op::make_complex, real_type(result), {count_part(Op::real), count_part(Op::imag)}, name);
}

}  // namespace offhand::detail
