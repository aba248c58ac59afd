#include "argument.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "handles.hpp"
#include "offhand/detail/traits.hpp"
#include "trace.hpp"

namespace offhand::c {
namespace {

const char* name_of_kind(std::int32_t kind) {
  switch (kind) {
    case OFFHAND_KIND_ARRAY: return "an array";
    case OFFHAND_KIND_VALUE: return "a value";
    case OFFHAND_KIND_INT:
    case OFFHAND_KIND_UINT: return "an integer";
    case OFFHAND_KIND_REAL: return "a real number";
    case OFFHAND_KIND_INTS: return "a list of integers";
    case OFFHAND_KIND_TEXT: return "text";
    case OFFHAND_KIND_DTYPE: return "a dtype";
    case OFFHAND_KIND_DEVICE: return "a device";
    case OFFHAND_KIND_FUNCTION: return "a function";
    default: return "of no known kind";
  }
}

}  // namespace

void Argument::refuse(const char* wanted) const {
  throw Error(fmt::format("{}: `{}` must be {}, but is {}", operation_, parameter_, wanted,
                          given_ != nullptr ? name_of_kind(given_->kind) : "missing"));
}

const offhand_argument& Argument::expect(std::int32_t kind) const {
  if (!is(kind)) refuse(name_of_kind(kind));
  return *given_;
}

const AnyArray& Argument::array() const {
  return checked(expect(OFFHAND_KIND_ARRAY).as.array, operation_, parameter_).array;
}

offhand_value Argument::value() const { return expect(OFFHAND_KIND_VALUE).as.value; }

detail::Scalar Argument::number() const {
  if (!is_number()) refuse("a number");
  if (is(OFFHAND_KIND_REAL)) return detail::scalar_of(given_->as.real);
  return is(OFFHAND_KIND_INT) ? detail::scalar_of(given_->as.integer)
                              : detail::scalar_of(given_->as.unsigned_integer);
}

detail::Operand Argument::operand() const {
  if (is_number()) return number();
  if (const Trace* trace = Trace::current()) {
    if (!is(OFFHAND_KIND_VALUE)) refuse("a value or a number (\"at\" loads from an array)");
    return trace->variable(value(), operation_);
  }
  if (!is(OFFHAND_KIND_ARRAY)) refuse("an array or a number");
  return array();
}

std::int64_t Argument::integer() const {
  if (!is(OFFHAND_KIND_UINT)) return expect(OFFHAND_KIND_INT).as.integer;
  const std::uint64_t number = given_->as.unsigned_integer;
  if (number <= INT64_MAX) return static_cast<std::int64_t>(number);
  throw Error(fmt::format("{}: `{}` must be below 2^63, but is {}", operation_, parameter_, number));
}

double Argument::real() const {
  if (!is_number()) refuse("a number");
  if (is(OFFHAND_KIND_UINT)) return static_cast<double>(given_->as.unsigned_integer);
  return is(OFFHAND_KIND_REAL) ? given_->as.real : static_cast<double>(given_->as.integer);
}

Shape Argument::integers() const {
  if (is(OFFHAND_KIND_INT) || is(OFFHAND_KIND_UINT)) return {integer()};
  const auto [items, count] = expect(OFFHAND_KIND_INTS).as.integers;
  return shape_of(items, count, operation_, parameter_);
}

const char* Argument::text() const {
  return &required(expect(OFFHAND_KIND_TEXT).as.text, operation_, parameter_);
}

DType Argument::dtype() const { return dtype_of(expect(OFFHAND_KIND_DTYPE).as.dtype, operation_); }

Device Argument::device() const {
  return checked(expect(OFFHAND_KIND_DEVICE).as.device, operation_, parameter_).device;
}

Function Argument::function() const {
  const auto [callback, context] = expect(OFFHAND_KIND_FUNCTION).as.function;
  if (callback == nullptr) refuse_null(operation_, parameter_);
  return {callback, context};
}

std::optional<std::int64_t> Argument::optional_integer() const {
  return given_ != nullptr ? std::optional(integer()) : std::nullopt;
}

bool Argument::flag() const {
  const std::int64_t set = optional_integer().value_or(0);
  if (set == 0 || set == 1) return set == 1;
  throw Error(fmt::format("{}: `{}` must be 0 or 1, but is {}", operation_, parameter_, set));
}

Axes Argument::axes() const { return given_ != nullptr ? Axes(integers()) : Axes::all(); }

Placement Argument::placement() const {
  return placement_of(given_ != nullptr ? expect(OFFHAND_KIND_DEVICE).as.device : nullptr, operation_);
}

std::int64_t Argument::choice(std::span<const std::string> choices) const {
  const auto found = std::ranges::find(choices, text());
  if (found != choices.end()) return found - choices.begin();
  throw Error(fmt::format("{}: `{}` must be one of {}, but is \"{}\"", operation_, parameter_,
                          fmt::join(choices.begin(), choices.end(), ", "), text()));
}

}  // namespace offhand::c
