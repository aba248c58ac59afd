// Extended-range multiplication. A tree multiplies runs that a running product never meets alone, such as
// the factors after a zero, so it needs more range than the type has.
#include <cmath>

#include "ops/functions/tracing.hpp"
#include "ops/numbers.hpp"
#include "ops/reductions/reductions.hpp"

namespace offhand::detail {
namespace {

/// A significand stays within 2^±band, so that a product of two is a normal number. The exponent counts
/// steps, each of which is a little more than that, so that one brings such a product back.
struct Scale {
  explicit Scale(DType dtype) : band(real_type(dtype) == DType::float32 ? 50 : 400), step(band + band / 5) {}

  int band;
  int step;
};

AnyValue compute(Op op, std::initializer_list<Operand> operands) {
  return ops::compute(op, operands.begin()->value.dtype, operands);
}

Scalar power_of_two(int exponent) { return scalar_of(std::ldexp(1.0, exponent)); }

/// Takes one step up or down, or none. The parts of a complex number are scaled apart, lest inf meet 0.
void rescale(AnyValue& number, AnyValue& exponent, AnyValue up, AnyValue down) {
  const DType type = real_type(number.dtype);
  const int step = Scale(type).step;
  const AnyValue factor = ops::compute(
      Op::where, type,
      {up, power_of_two(step), ops::compute(Op::where, type, {down, power_of_two(-step), power_of_two(0)})});
  const auto scaled_part = [&](Op part) { return compute(Op::multiply, {compute(part, {number}), factor}); };
  if (is_complex(number.dtype)) {
    const AnyValue real = scaled_part(Op::real);
    number = compute(Op::make_complex, {real, scaled_part(Op::imag)});
  } else {
    number = compute(Op::multiply, {number, factor});
  }
  exponent = compute(Op::subtract, {compute(Op::add, {exponent, down}), up});
}

void normalise(AnyValue& number, AnyValue& exponent) {
  const auto size_of_part = [&](Op part) { return compute(Op::abs, {compute(part, {number})}); };
  AnyValue size = size_of_part(Op::real);
  if (is_complex(number.dtype)) size = compute(Op::maximum, {size, size_of_part(Op::imag)});
  const int band = Scale(number.dtype).band;
  const AnyValue is_small = compute(Op::less, {size, power_of_two(-band)});
  rescale(number, exponent, is_small, compute(Op::greater, {size, power_of_two(band)}));
}

}  // namespace

std::vector<AnyArray> split_scaled(const Operand& array, std::int64_t count, const char* operation) {
  // Each element and each product moves the exponent by up to three steps in all.
  const DType type = count <= INT32_MAX / 4 ? DType::int32 : DType::int64;
  const auto body = [&](AnyValues element) {
    AnyValue number = element[0], exponent = new_variable(scalar_of(0), type);
    for (int round = 0; round < 2; ++round) normalise(number, exponent);
    return std::vector{number, exponent};
  };
  return ops::map({&array, 1}, body, operation);
}

std::vector<AnyValue> multiply_scaled(AnyValues operands) {
  AnyValue number = compute(Op::multiply, {operands[0], operands[2]});
  AnyValue exponent = compute(Op::add, {operands[1], operands[3]});
  normalise(number, exponent);
  return {number, exponent};
}

AnyArray join_scaled(std::vector<AnyArray> parts, const char* operation) {
  const auto body = [](AnyValues both) {
    AnyValue number = both[0], exponent = both[1];
    // Four steps take any significand to zero or infinity.
    for (int round = 0; round < 4; ++round) {
      const AnyValue up = compute(Op::greater, {exponent, scalar_of(0)});
      rescale(number, exponent, up, compute(Op::less, {exponent, scalar_of(0)}));
    }
    return std::vector{number};
  };
  const Operand operands[] = {std::move(parts[0]), std::move(parts[1])};
  return std::move(ops::map(operands, body, operation)[0]);
}

}  // namespace offhand::detail

offhand::ops::Combination offhand::ops::scaled_product(const AnyArray& array, std::int64_t count,
                                                       const char* operation) {
  const std::vector<AnyArray> parts = detail::split_scaled(array, count, operation);
  const Operand operands[] = {parts[0], parts[1]};
  ops::Combination combination =
      traced_combination([](AnyValues pairs) { return detail::multiply_scaled(pairs); },
                         detail::scaled_identities, operands, operation);
  combination.combiner.commutative = true;
  return combination;
}
