// What `array(indices)` takes and returns.
#pragma once

#include <concepts>
#include <cstdint>
#include <memory>
#include <type_traits>
#include <utility>
#include <vector>

#include "offhand/detail/elementwise.hpp"
#include "offhand/detail/picking.hpp"

namespace offhand::detail {

template <class X>
concept IsSubscript = std::is_same_v<X, Slice> ||(std::integral<X> && !std::is_same_v<X, bool>);

template <IsSubscript X>
Subscript subscript_of(const X& subscript) {
  if constexpr (std::is_unsigned_v<X>) {
    // A huge position must not wrap round into one that counts from the end.
    const auto position = static_cast<std::int64_t>(subscript);
    return position < 0 ? INT64_MAX : position;
  } else {
    return subscript;
  }
}

template <class X>
concept IsPick = IsSubscript<X> || IsArray<X>;

/// A pick and the place where the user wrote it, which a variadic function could not default.
struct PlacedPick {
  template <IsPick X>
  PlacedPick(const X& given, const char* file = __builtin_FILE(), int line = __builtin_LINE())
      : pick(pick_of(given)), position{file, line} {}

  template <IsPick X>
  static Pick pick_of(const X& given) {
    if constexpr (IsArray<X>) {
      static_assert(kind_of(typed<X>.dtype) <= 1,
                    "offhand: an index is an integer; write cast<std::int64_t>(x)");
      return static_cast<const AnyArray&>(given);
    } else {
      return subscript_of(given);
    }
  }

  Pick pick;
  SourcePosition position;
};

/// The same elements, through a handle that refuses writes because they would miss the picked array.
OFFHAND_API AnyArray as_selection(AnyArray&& gathered);

/// A copy of the picked elements. Writes to the temporary go to the array that it came from; others throw.
template <class T>
class Selection : public Array<T> {
 public:
  Selection(AnyArray source, std::vector<Pick> picks, SourcePosition position)
      : Array<T>(as_selection(gather_picked(source, picks, position))),
        origin_(std::make_shared<Origin>(Origin{std::move(source), std::move(picks), position})) {}
  Selection(const Selection&) = default;
  Selection(Selection&&) noexcept = default;

  Selection& operator=(const Selection&) & = default;
  Selection& operator=(Selection&&) & noexcept = default;
  template <IsOperand X>
  Selection& operator=(X&& source) & {
    Array<T>::operator=(static_cast<X&&>(source));
    origin_ = {};
    return *this;
  }
  template <IsOperand X>
  void operator=(X&& source) && {
    std::move(*this).scatter(Scatter::set, static_cast<X&&>(source));
  }

  template <IsOperand X>
  void assign(X&& source) const& {
    Array<T>::assign(static_cast<X&&>(source));
  }
  template <IsOperand X>
  void assign(X&& source) && {
    std::move(*this).scatter(Scatter::set, static_cast<X&&>(source));
  }

#define OFFHAND_COMPOUND(symbol, name)                                                              \
  template <IsOperand X>                                                                            \
  const Array<T>& operator symbol(X&& source) const& {                                              \
    return Array<T>::operator symbol(static_cast<X&&>(source));                                     \
  }                                                                                                 \
  template <IsOperand X>                                                                            \
  void operator symbol(X&& source)&& {                                                              \
    std::move(*this).scatter(Scatter::set, elementwise<Op::name>(*this, static_cast<X&&>(source))); \
  }
  OFFHAND_COMPOUND_OPERATORS(OFFHAND_COMPOUND)
#undef OFFHAND_COMPOUND

  template <IsOperand X>
  void scatter(Scatter how, X&& values) && {
    static_assert(!IsValue<X>, "offhand: inside a user function write array.at(i) = x");
    expect_storable<T, X>();
    // While it has a handle, the write would have to compute the copy first.
    { const AnyArray dropped = std::move(*this); }
    if (!origin_) throw Error("scatter: this handle was rebound or moved from; write a(indices) = x");
    const Origin& origin = *origin_;
    expect_lasting(origin.source, "scatter");
    scatter_picked(origin.source, origin.picks, how, operand_of(static_cast<X&&>(values)), origin.position);
  }

 private:
  struct Origin {
    AnyArray source;
    std::vector<Pick> picks;
    SourcePosition position;
  };

  std::shared_ptr<const Origin> origin_;
};

}  // namespace offhand::detail
