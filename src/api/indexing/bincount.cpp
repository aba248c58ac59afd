#include <fmt/format.h>

#include <algorithm>

#include "api/elementwise.hpp"
#include "api/indexing/picked.hpp"
#include "api/indexing/tally.hpp"

namespace offhand::detail {
namespace {

constexpr const char* name = "bincount";

/// At least 1 unless there are no elements, so that negative ones still reach the check.
std::int64_t length_for(const AnyArray& bins) {
  if (bins.size() == 0) return 0;
  Scalar largest{bins.dtype()};
  read_item(reduce_array(Reduction::max, bins, largest.dtype, {}), largest.dtype, &largest.real);
  const api::WideInteger length = std::max<api::WideInteger>(api::integer_of(largest), 0) + 1;
  if (length <= INT64_MAX) return static_cast<std::int64_t>(length);
  throw ShapeError(fmt::format("bincount: needs fewer than 2^63 bins, but an element is {}", largest.real));
}

/// The bins as signed indices below `length`. A bad one faults, and gives 0.
AnyArray checked(const Operand& bins, std::int64_t length, SourcePosition position) {
  // Nothing uses what is loaded from this, so only the check of the index is left.
  const AnyArray stand_in = view_broadcast(make_empty({}, DType::uint8, {bins.array->device()}), length);
  const auto body = [&](AnyValues bin) {
    const Operand index = bin[0];
    api::load(stand_in, {&index, 1}, graph::Bounds::checked, name, position);
    return std::vector{new_variable(index, api::coordinate_type(length))};
  };
  return std::move(api::map({&bins, 1}, body, name)[0]);
}

}  // namespace

AnyArray count_bins(const Operand& bins, const AnyArray* weights, std::optional<std::int64_t> length,
                    DType result, SourcePosition position) {
  const Shape shape = api::index_view_of(bins, name).layout.shape;
  if (weights != nullptr) api::check_broadcast(api::view_of(*weights, name).layout.shape, shape, name);
  if (length && *length < 0)
    throw ShapeError(fmt::format("bincount: the length cannot be negative, but is {}", *length));
  if (length == 0 && element_count(shape) > 0) {
    throw IndexError(
        fmt::format("bincount: a length of 0 leaves no bin for any of {} elements", element_count(shape)));
  }
  const std::int64_t count = length ? *length : length_for(*bins.array);
  api::check_shape(count, DType::complex128, name);

  // The weights may be the very handle that the bins give up.
  const AnyArray held = weights != nullptr ? *weights : AnyArray();
  const AnyArray good = checked(bins, count, position);
  if (weights == nullptr) return api::tally(good, nullptr, count, result, name);
  if (!is_complex(result)) return api::tally(good, &held, count, result, name);
  const auto tally_part = [&](Op part) {
    const AnyArray parts = api::apply(part, result, {held}, name);
    return api::tally(good, &parts, count, real_type(result), name);
  };
  return api::apply(Op::make_complex, real_type(result), {tally_part(Op::real), tally_part(Op::imag)}, name);
}

}  // namespace offhand::detail
