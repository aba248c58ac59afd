// How the parameters of CUDA code meet arrays.
#pragma once

#include <cuda_runtime.h>

#include <type_traits>

#include "offhand/detail/traits.hpp"

struct __half;
struct __nv_bfloat16;

namespace offhand::detail {

/// The element type with the same bits as `T`, or `void`. Thrust's and libcu++'s complex types are their own.
template <class T>
struct ElementLike {
  using type = void;
};
template <Element T>
struct ElementLike<T> {
  using type = T;
};
template <>
struct ElementLike<__half> {
  using type = float16;
};
template <>
struct ElementLike<__nv_bfloat16> {
  using type = bfloat16;
};

template <class P>
struct Parameter {
  using Plain = std::remove_cvref_t<P>;
  using Target =
      std::conditional_t<std::is_pointer_v<P>, std::remove_pointer_t<P>, std::remove_reference_t<P>>;
  using Like = typename ElementLike<std::remove_cv_t<Target>>::type;

  static constexpr bool may_be_array = !std::is_void_v<Like>;
  static constexpr bool writes =
      (std::is_pointer_v<P> || std::is_lvalue_reference_v<P>)&&!std::is_const_v<Target>;
  using Element = std::conditional_t<may_be_array, std::remove_cv_t<Target>, char>;

  template <class X>
  static constexpr bool takes_array() {
    if constexpr (may_be_array && IsArray<X>) {
      return dtype_of<Like> == typed<X>.dtype;
    } else {
      return false;
    }
  }
};

}  // namespace offhand::detail
