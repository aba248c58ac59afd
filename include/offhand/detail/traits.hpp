// From C++ types to run-time ones and back.
#pragma once

#include <cstdint>
#include <type_traits>

#include "offhand/detail/erased.hpp"
#include "offhand/detail/promotion.hpp"
#include "offhand/detail/tracing.hpp"
#include "offhand/half.hpp"

namespace offhand {

template <class T>
class Array;
template <class T>
class Value;

namespace detail {

template <class...>
inline constexpr bool never = false;

// <complex> is slow to compile, so `std::complex` is known by its members.
template <class T>
concept Complex = std::is_floating_point_v<typename T::value_type> &&
                      sizeof(T) == 2 * sizeof(typename T::value_type) &&
                  sizeof(T) <= 16 && requires(const T number) {
  number.real();
  number.imag();
};

template <class T>
concept HalfFloat = std::is_same_v<T, float16> || std::is_same_v<T, bfloat16>;

template <class T>
concept Element = (std::is_arithmetic_v<T> && sizeof(T) <= 8) || HalfFloat<T> || Complex<T>;

template <Element T>
inline constexpr DType dtype_of = [] {
  if (std::is_same_v<T, bool>) return DType::boolean;
  if (std::is_integral_v<T>) return integer_type(std::is_signed_v<T>, sizeof(T));
  if (HalfFloat<T>) return std::is_same_v<T, float16> ? DType::float16 : DType::bfloat16;
  if (Complex<T>) return sizeof(T) == 8 ? DType::complex64 : DType::complex128;
  return sizeof(T) == 4 ? DType::float32 : DType::float64;
}();

template <class Part, class First, class... Rest>
struct ComplexLike : ComplexLike<Part, Rest...> {};
template <class Part, template <class> class Template, class Old, class... Rest>
requires Complex<Template<Old>>
struct ComplexLike<Part, Template<Old>, Rest...> {
  using type = Template<Part>;
};

template <DType, class... Hints>
struct TypeOf;
#define OFFHAND_TYPE(name, ...)          \
  template <class... Hints>              \
  struct TypeOf<DType::name, Hints...> { \
    using type = __VA_ARGS__;            \
  };
OFFHAND_TYPE(boolean, bool)
OFFHAND_TYPE(int8, std::int8_t)
OFFHAND_TYPE(int16, std::int16_t)
OFFHAND_TYPE(int32, std::int32_t)
OFFHAND_TYPE(int64, std::int64_t)
OFFHAND_TYPE(uint8, std::uint8_t)
OFFHAND_TYPE(uint16, std::uint16_t)
OFFHAND_TYPE(uint32, std::uint32_t)
OFFHAND_TYPE(uint64, std::uint64_t)
OFFHAND_TYPE(float16, float16)
OFFHAND_TYPE(bfloat16, bfloat16)
OFFHAND_TYPE(float32, float)
OFFHAND_TYPE(float64, double)
OFFHAND_TYPE(complex64, typename ComplexLike<float, Hints...>::type)
OFFHAND_TYPE(complex128, typename ComplexLike<double, Hints...>::type)
#undef OFFHAND_TYPE

/// The C++ type of `dtype`. If it is complex, one of `Hints` must be too.
template <DType dtype, class... Hints>
using Type = typename TypeOf<dtype, Hints...>::type;

/// What every `Value` has beneath its type.
class ValueBase {
 public:
  friend AnyValue variable_of(const ValueBase& value) { return value.variable_; }
  /// Makes it name another variable, and assigns nothing.
  friend void rebind(ValueBase& value, AnyValue variable, bool is_place) {
    value.variable_ = variable;
    value.is_place_ = is_place;
  }

 protected:
  explicit ValueBase(AnyValue variable) : variable_(variable) {}

  AnyValue variable_;
  bool is_place_ = false;
};

/// What `Vec` and `Mat` have beneath their types.
struct SmallBase {};

// These look through references.
template <class X>
concept IsPlain = Element<std::remove_cvref_t<X>>;
template <class X>
concept IsValue = std::is_convertible_v < std::remove_cvref_t<X>
*, const ValueBase* > ;
template <class X>
concept IsAnyArray = std::is_convertible_v < std::remove_cvref_t<X>
*, const AnyArray* > ;
template <class X>
concept IsArray = IsAnyArray<X> && requires {
  typename std::remove_cvref_t<X>::value_type;
};
template <class X>
concept IsSmall = std::is_base_of_v<SmallBase, std::remove_cvref_t<X>>;
template <class X>
concept IsScalar = IsPlain<X> || IsValue<X>;
template <class X>
concept IsOperand = IsScalar<X> || IsArray<X>;

template <class X>
struct ElementOfType {
  using type = typename X::value_type;
};
template <Element X>
struct ElementOfType<X> {
  using type = Type<dtype_of<X>, X>;
};
template <class X>
using ElementOf = typename ElementOfType<std::remove_cvref_t<X>>::type;

template <class X>
inline constexpr Typed typed = {dtype_of<ElementOf<X>>, IsPlain<X>};

template <class... Xs>
constexpr DType common_dtype() {
  constexpr Common common = common_of({typed<Xs>...});
  static_assert(common.exists(),
                "offhand: no integer type holds both a signed integer and uint64_t; "
                "convert one of them with cast<std::int64_t>(x) or cast<std::uint64_t>(x)");
  return common.dtype;
}

template <class... Xs>
using CommonElement = Type<common_dtype<Xs...>(), ElementOf<Xs>...>;

/// Refuses to put an `X` in a `T` of a lower kind. A plain 0 or 1 may stand for a bool.
template <class T, class X>
constexpr void expect_storable() {
  constexpr int room = IsPlain<X> && std::is_same_v<T, bool> ? 1 : kind_of(dtype_of<T>);
  static_assert(kind_of(typed<X>.dtype) <= room,
                "offhand: assignment never turns a float into an integer, a complex number into a real one, "
                "or a number into a bool; write cast<T>(x) to convert");
}

template <class T>
std::uint64_t bits_of(T number) {
  return __builtin_bit_cast(Type<integer_type(false, sizeof(T))>, number);
}

template <Element T>
Scalar scalar_of(T number) {
  if constexpr (Complex<T>) {
    return {dtype_of<T>, bits_of(number.real()), bits_of(number.imag())};
  } else {
    return {dtype_of<T>, bits_of(number)};
  }
}

template <class X>
Operand operand_of(X&& operand) {
  if constexpr (IsPlain<X>) {
    return scalar_of(operand);
  } else if constexpr (IsValue<X>) {
    return variable_of(operand);
  } else {
    return Operand(static_cast<X&&>(operand));
  }
}

/// An index and the place where the user wrote it, which a variadic function could not default.
struct Index {
  template <IsScalar X>
  Index(const X& index, const char* file = __builtin_FILE(), int line = __builtin_LINE())
      : operand(checked(index)), position{file, line} {}

  template <class X>
  static Operand checked(const X& index) {
    static_assert(is_integer(typed<X>.dtype), "offhand: an index is an integer; write cast<std::int64_t>(x)");
    return operand_of(index);
  }

  Operand operand;
  SourcePosition position;
};

}  // namespace detail
}  // namespace offhand
