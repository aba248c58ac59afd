// Offhand's arrays in your own CUDA code. Build with `nvcc -std=c++20`.
// Offhand's index checks and arithmetic rules do not reach into that code.
#pragma once

#include <cuda_runtime.h>
#include <thrust/system/system_error.h>

#include <memory>
#include <string>
#include <type_traits>
#include <utility>

#include "offhand/detail/cuda/calls.cuh"
#include "offhand/detail/foreign.hpp"
#include "offhand/detail/invoke.hpp"
#include "offhand/offhand.hpp"

namespace offhand::cuda {

template <class Signature>
class DeviceFunction;

/// A pointer to a `__device__` function, as `device_function` makes it. It stands for a kernel with that
/// function inlined, so it works on any card and in any source file.
template <class... Ps>
class DeviceFunction<void(Ps...)> {
 public:
  /// Null, which `for_each` refuses.
  DeviceFunction() = default;
  explicit DeviceFunction(detail::Launcher<Ps...> launcher) : launcher_(launcher) {}

  template <class Raw>
  requires std::is_function_v<Raw> DeviceFunction(Raw*) { detail::refuse_raw_pointer<Raw>(); }

  explicit operator bool() const { return launcher_.start != nullptr; }
  friend bool operator==(const DeviceFunction&, const DeviceFunction&) = default;

 private:
  template <class... Qs, class... Xs>
  friend void for_each(DeviceFunction<void(Qs...)> function, const Xs&... arguments);

  detail::Launcher<Ps...> launcher_;
};

}  // namespace offhand::cuda

namespace offhand::detail {

template <auto function, class... Ps>
constexpr auto pointer_to(List<Ps...>) {
  return cuda::DeviceFunction<void(Ps...)>(Launcher<Ps...>{launch_with_any_arguments<function, Ps...>});
}

}  // namespace offhand::detail

namespace offhand::cuda {

template <auto function>
auto device_function() {
  return detail::pointer_to<function>(typename detail::DeviceSignature<decltype(function)>::Parameters{});
}

/// Calls the `__device__` function once for each element of the broadcast arrays, and does not wait.
///
/// For an `Array<T>`, a parameter `T*` or `T&` updates the element, and `const T*`, `const T&` or `T` reads
/// it. The address may be that of a copy, so it leads to no other element. Other arguments are passed as they
/// are.
template <auto function, class... Xs>
void for_each(const Xs&... arguments) {
  detail::for_each_inlined<function>(typename detail::DeviceSignature<decltype(function)>::Parameters{},
                                     arguments...);
}

/// The same, with a function that was chosen at run time.
template <class... Ps, class... Xs>
void for_each(DeviceFunction<void(Ps...)> function, const Xs&... arguments) {
  if (!function) throw Error("cuda::for_each: the DeviceFunction is null; device_function<f>() makes one");
  if constexpr (detail::check_arguments(detail::List<Ps...>{}, detail::List<Xs...>{}))
    detail::run_for_each(function.launcher_, std::index_sequence_for<Ps...>(), arguments...);
}

template <class Raw, class... Xs>
requires std::is_function_v<Raw>
void for_each(Raw*, const Xs&...) { detail::refuse_raw_pointer<Raw>(); }

/// Calls `body(stream, pointers...)` on the host with the arrays' card current, and returns its result. Each
/// pointer leads to an array's row-major elements: `T*` to write them, `const T*` to read. Work on `stream`
/// or on the legacy default stream is ordered with Offhand's. A launch that fails throws `DeviceError`.
template <class Body, class... Arrays>
auto with_pointers(Body&& body, const Arrays&... arrays) {
  using Parameters = detail::ParametersOf<Body>;
  if constexpr (detail::check_body(static_cast<Parameters*>(nullptr), detail::List<Arrays...>{})) {
    try {
      return detail::run_body(body, Parameters{}, std::index_sequence_for<Arrays...>(), arrays...);
    } catch (const thrust::system_error& error) {
      throw DeviceError(std::string("cuda::with_pointers: Thrust failed: ") + error.what());
    }
  }
}

/// An array over row-major device memory that is not Offhand's, with no copy; read-only if `T` is const. The
/// memory must outlive the array and its views, and `owner`, if given, is kept until they are gone.
template <class T>
auto wrap(T* data, const Shape& shape, std::shared_ptr<void> owner = nullptr) {
  using Element = typename detail::Parameter<T*>::Like;
  static_assert(!std::is_void_v<Element>, "offhand: wrap needs a pointer to numbers, such as a float*");
  const detail::Strided memory = {const_cast<std::remove_const_t<T>*>(data),
                                  detail::dtype_of<Element>,
                                  shape,
                                  {},
                                  detail::card_of(data),
                                  std::is_const_v<T>};
  return Array<Element>(detail::wrap_memory(memory, std::move(owner)));
}

}  // namespace offhand::cuda
