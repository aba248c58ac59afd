#include "weak.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

namespace offhand::python {
namespace {

struct Interval {
  double low;
  double high;

  double magnitude() const { return std::max(-low, high); }
};

Interval interval_of(const Operable& integer) {
  if (integer.weak_value != nullptr) return {integer.weak_value->low, integer.weak_value->high};
  const Scalar number = integer.operand.number;
  const double value = number.dtype == DType::int64 || number.dtype == DType::boolean
                           ? static_cast<double>(static_cast<std::int64_t>(number.real))
                           : HUGE_VAL;
  return {value, value};
}

/// Interval arithmetic. It is infinite where Python would raise, or give a float.
Interval interval_of(Op op, Interval x, Interval y) {
  const auto around_zero = [&](double magnitude) { return Interval{x.low < 0 ? -magnitude : 0, magnitude}; };
  constexpr Interval unknown = {-HUGE_VAL, HUGE_VAL};
  switch (op) {
    case Op::add: return {x.low + y.low, x.high + y.high};
    case Op::subtract: return {x.low - y.high, x.high - y.low};
    case Op::multiply: {
      const auto [low, high] = std::minmax({x.low * y.low, x.low * y.high, x.high * y.low, x.high * y.high});
      return {low, high};
    }
    case Op::floor_divide: return y.low > 0 ? around_zero(x.magnitude()) : unknown;
    case Op::remainder: return y.low > 0 ? Interval{0, y.high} : unknown;
    case Op::bitwise_right_shift: return y.low >= 0 ? around_zero(x.magnitude()) : unknown;
    case Op::bitwise_left_shift: return y.low >= 0 ? around_zero(x.magnitude() * std::exp2(y.high)) : unknown;
    case Op::pow: return y.low >= 0 ? around_zero(std::pow(std::max(x.magnitude(), 1.0), y.high)) : unknown;
    default: {
      const double magnitude = 2 * std::max(x.magnitude(), y.magnitude()) + 1;
      const bool keeps_sign = op != Op::negative && op != Op::bitwise_invert && x.low >= 0 && y.low >= 0;
      return {keeps_sign ? 0 : -magnitude, magnitude};
    }
  }
}

bool fits_in(Scalar number, DType dtype) {
  if (number.dtype == DType::uint64) return dtype == DType::uint64;
  const auto value = static_cast<std::int64_t>(number.real);
  const int bits = 8 * size_of(dtype) - (is_signed(dtype) ? 1 : 0);
  return value < 0 ? is_signed(dtype) && value >> bits == -1 : bits == 64 || value >> bits == 0;
}

/// As `Operable::read`, but it adds nothing to the trace.
std::optional<Operable> peek(nb::handle object) {
  Operable number;
  if (const ValueObject* value = value_object(object.ptr())) {
    number.operand = value->value;
    number.dtype = nominal_type(*value);
    number.plain = value->weak != Weak::no;
    number.weak_value = number.plain ? value : nullptr;
    number.is_wide = value->weak == Weak::wide && is_integer(number.dtype);
  } else if (const AnyArray* array = array_in(object.ptr())) {
    if (!array->shape().empty()) return {};
    number.dtype = array->dtype();
  } else if (PyLong_Check(object.ptr()) || PyFloat_Check(object.ptr()) ||
             nb::cast<bool>(package.is_number(object))) {
    number.read(object.ptr());
  } else {
    return {};
  }
  return number;
}

}  // namespace

nb::object apply_with_weak(Op op, std::span<Operable> operands, bool is_operator) {
  const std::span<Operable> promoted = operands.subspan(op == Op::where ? 1 : 0);
  const auto is_narrow = [](const Operable& x) {
    return !x.plain && kind_of(x.dtype) <= 1 && x.dtype != DType::uint64;
  };
  const bool compares = info(op).yields == Yields::boolean;
  if (std::ranges::any_of(promoted, is_narrow)) {
    for (Operable& x : promoted) x.plain = x.plain && !x.is_wide && !(compares && x.weak_value != nullptr);
  }
  const std::array<Input, 3> inputs = {operands[0], operands[operands.size() / 2], operands.back()};
  nb::object result = wrap(apply_promoted(Promotion::numpy, op, {inputs.data(), operands.size()}));
  ValueObject& made = *value_object(result.ptr());
  if (!is_operator || made.value.dtype == DType::boolean || !std::ranges::all_of(operands, &Operable::plain))
    return result;

  made.on_host = std::ranges::all_of(
      operands, [](const Operable& x) { return x.weak_value == nullptr || x.weak_value->on_host; });
  made.weak =
      !made.on_host && std::ranges::any_of(operands, &Operable::is_wide) ? Weak::wide : Weak::adopting;
  if (!made.on_host || !is_integer(made.value.dtype)) return result;
  const Interval range = interval_of(op, interval_of(operands[0]), interval_of(operands.back()));
  // The loop catches this, and unrolls.
  if (!(range.magnitude() < 0x1p62))
    fail(PyExc_OverflowError, "%s: a Python integer may outgrow 64 bits", info(op).name);
  made.low = range.low;
  made.high = range.high;
  return result;
}

std::optional<Kind> common_kind(nb::handle numbers, nb::handle entry, bool may_be_on_host) {
  std::vector<Operable> all;
  for (const nb::handle object : numbers) {
    std::optional<Operable> number = peek(object);
    if (!number) return {};
    all.push_back(std::move(*number));
  }
  const auto is_typed = [](const Operable& x) { return !x.plain && x.dtype != DType::boolean; };
  Kind kind{common_type(Promotion::numpy, std::vector<Input>(all.begin(), all.end()), "a variable")};
  if (std::ranges::none_of(all, is_typed)) {
    if (kind.dtype == DType::boolean) return kind;
    kind.on_host = may_be_on_host && std::ranges::all_of(all, [](const Operable& x) {
                     return x.plain && (x.weak_value == nullptr || x.weak_value->on_host);
                   });
    kind.weak = kind.on_host ? Weak::adopting : Weak::wide;
    return kind;
  }
  if (!is_integer(kind.dtype)) {
    const bool all_integers =
        std::ranges::all_of(all, [](const Operable& x) { return kind_of(x.dtype) <= 1; });
    return all_integers ? std::nullopt : std::optional(kind);  // No integer holds a signed one and a uint64.
  }
  const ValueObject* first = value_object(entry.ptr());
  const bool starts_as_int = first != nullptr ? first->weak == Weak::wide : PyLong_CheckExact(entry.ptr());
  const auto needs_width = [&](const Operable& x) {
    return x.is_wide || (x.plain && x.is_number() && !fits_in(x.operand.number, kind.dtype));
  };
  if (kind.dtype != DType::uint64 && (starts_as_int || std::ranges::any_of(all, needs_width)))
    kind.dtype = DType::int64;
  return kind;
}

nb::object wrap(AnyValue value, Kind kind) {
  nb::object result = wrap(value);
  ValueObject& made = *value_object(result.ptr());
  made.weak = kind.weak;
  made.on_host = kind.on_host;
  return result;
}

}  // namespace offhand::python
