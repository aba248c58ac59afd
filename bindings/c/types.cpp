#include "types.hpp"

#include <fmt/format.h>

#include "offhand/detail/promotion.hpp"

namespace offhand::c {

using detail::Operand;

DType type_of(const Operand& operand) {
  if (operand.is == Operand::Is::array) return operand.array->dtype();
  return operand.is == Operand::Is::value ? operand.value.dtype : operand.number.dtype;
}

DType common_type(detail::Operands operands, const char* operation) {
  detail::Common typed;
  detail::Common plain;
  for (const Operand& operand : operands)
    (operand.is == Operand::Is::number ? plain : typed).include(type_of(operand));
  // C has no plain complex numbers, so one of a higher kind keeps its own type.
  const detail::Common& common =
      typed.present && detail::kind_of(plain.dtype) <= detail::kind_of(typed.dtype) ? typed : plain;
  if (common.exists()) return common.dtype;
  throw Error(fmt::format(
      "{}: no integer type holds both a signed integer and a uint64; \"cast\" converts one of them",
      operation));
}

void expect_storable(DType target, const Operand& source, const char* operation) {
  const bool stands_for_bool = source.is == Operand::Is::number && target == DType::boolean;
  if (detail::kind_of(type_of(source)) <= (stands_for_bool ? 1 : detail::kind_of(target))) return;
  throw Error(fmt::format("{}: cannot store {} in {}; \"cast\" converts", operation,
                          detail::name_of(type_of(source)), detail::name_of(target)));
}

}  // namespace offhand::c
