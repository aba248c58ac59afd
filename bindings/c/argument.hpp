#pragma once

#include <cstdint>
#include <optional>

#include <span>
#include <string>
#include "offhand/detail/tracing.hpp"
#include "offhand/detail/type_rules.hpp"
#include "offhand/offhand.h"

namespace offhand::c {

struct Function {
  offhand_callback callback;
  void* context;
};

/// What a call gave for one parameter, if anything. A conversion throws if it is of another kind.
class Argument {
 public:
  Argument(const offhand_argument* given, const char* operation, const char* parameter)
      : given_(given), operation_(operation), parameter_(parameter) {}

  explicit operator bool() const { return given_ != nullptr; }
  bool is(std::int32_t kind) const { return given_ != nullptr && given_->kind == kind; }

  const AnyArray& array() const;
  offhand_value value() const;
  detail::Scalar number() const;
  /// A number, or else an array or, while tracing, a value.
  detail::Operand operand() const;
  detail::Input input() const { return detail::Input(operand()); }
  detail::Input array_input() const { return detail::Input(array()); }
  std::int64_t integer() const;
  double real() const;
  /// One integer is a list of one.
  Shape integers() const;
  const char* text() const;
  DType dtype() const;
  Device device() const;
  Function function() const;
  /// The position of the text among `choices`.
  std::int64_t choice(std::span<const std::string> choices) const;

  /// These also take an argument that was left out: as nothing, false, all axes and the default device.
  std::optional<std::int64_t> optional_integer() const;
  bool flag() const;
  Axes axes() const;
  Placement placement() const;

 private:
  const offhand_argument& expect(std::int32_t kind) const;
  [[noreturn]] void refuse(const char* wanted) const;
  bool is_number() const { return is(OFFHAND_KIND_INT) || is(OFFHAND_KIND_UINT) || is(OFFHAND_KIND_REAL); }

  const offhand_argument* given_;
  const char* operation_;
  const char* parameter_;
};

}  // namespace offhand::c
