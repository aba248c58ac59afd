// The host's side of a call into CUDA code: it checks the arguments, opens the arrays and raises failures.
#pragma once

#include <cuda_runtime.h>

#include <cstddef>
#include <string>
#include <type_traits>
#include <utility>

#include "offhand/detail/cuda/kernel.cuh"
#include "offhand/detail/device_arguments.hpp"
#include "offhand/detail/invoke.hpp"

namespace offhand::detail {

inline void check_cuda(cudaError_t status, const char* operation, const char* step) {
  if (status == cudaSuccess) return;
  cudaGetLastError();  // It is reported here, so the program's own next check must not find it.
  throw DeviceError(std::string(operation) + ": " + step + " failed with " + cudaGetErrorName(status) + ": " +
                    cudaGetErrorString(status));
}

/// Makes a card the runtime's current one for a scope.
class CurrentCard {
 public:
  CurrentCard(int number, const char* operation) : number_(number) {
    check_cuda(cudaGetDevice(&before_), operation, "cudaGetDevice");
    if (before_ != number) check_cuda(cudaSetDevice(number), operation, "cudaSetDevice");
  }
  CurrentCard(const CurrentCard&) = delete;
  ~CurrentCard() {
    if (before_ != number_) cudaSetDevice(before_);
  }

 private:
  int number_;
  int before_ = 0;
};

inline cudaPointerAttributes attributes_of(const void* pointer, const char* operation) {
  cudaPointerAttributes attributes{};
  check_cuda(cudaPointerGetAttributes(&attributes, pointer), operation, "cudaPointerGetAttributes");
  return attributes;
}

/// The card that holds this memory. If none does, the current one, which will refuse it.
inline Device card_of(const void* pointer) {
  int number = attributes_of(pointer, "cuda::wrap").device;
  if (number < 0) check_cuda(cudaGetDevice(&number), "cuda::wrap", "cudaGetDevice");
  return "cuda:" + std::to_string(number);
}

template <class Raw>
constexpr void refuse_raw_pointer() {
  static_assert(never<Raw>,
                "offhand: in host code a function's address is the host's, which a kernel cannot call; write "
                "cuda::for_each<f>(arrays...), or pass cuda::device_function<f>() to choose at run time");
}

template <class Pointer>
struct DeviceSignature {
  static_assert(
      never<Pointer>,
      "offhand: the template argument is a __device__ function that returns void; give it a pointer "
      "parameter for each result");
  using Parameters = List<>;
};
template <class... Ps, bool quiet>
struct DeviceSignature<void (*)(Ps...) noexcept(quiet)> {
  using Parameters = List<Ps...>;
};

template <class P, class X>
constexpr bool check_argument() {
  if constexpr (IsAnyArray<X>) {
    constexpr bool matches = Parameter<P>::template takes_array<X>();
    static_assert(
        matches,
        "offhand: the parameter for an Array<T> is T*, T&, const T*, const T& or T; write cast<T>(a) to "
        "convert an array");
    return matches;
  } else if constexpr (std::is_function_v<std::remove_pointer_t<X>>) {
    refuse_raw_pointer<X>();
    return false;
  } else {
    using Plain = typename Parameter<P>::Plain;
    constexpr bool is_lost = std::is_reference_v<P> && Parameter<P>::writes;
    constexpr bool converts = std::is_convertible_v<const X&, Plain> && std::is_trivially_copyable_v<Plain>;
    static_assert(!is_lost, "offhand: only an Array can be written; take a plain argument by value");
    static_assert(
        converts,
        "offhand: a plain argument must convert to its parameter, which must be trivially copyable");
    return !is_lost && converts;
  }
}

template <class... Ps, class... Xs>
constexpr bool check_arguments(List<Ps...>, List<Xs...>) {
  static_assert(sizeof...(Ps) == sizeof...(Xs),
                "offhand: give the __device__ function one argument for each parameter");
  static_assert((IsAnyArray<Xs> || ...),
                "offhand: cuda::for_each needs an Array; index(shape) numbers the elements");
  if constexpr (sizeof...(Ps) == sizeof...(Xs) && (IsAnyArray<Xs> || ...)) {
    return (check_argument<Ps, Xs>() && ...);
  } else {
    return false;
  }
}

template <class P, class X>
DeviceArgument argument_for(const X& argument) {
  if constexpr (IsAnyArray<X>) {
    return {&argument, Parameter<P>::writes};
  } else {
    return {nullptr, false};
  }
}

inline constexpr const char* cuda_for_each = "cuda::for_each";

template <class P, class X>
Feed<P> feed_for(const X& argument, void* elements, std::size_t position) {
  if constexpr (IsAnyArray<X>) {
    return {static_cast<typename Parameter<P>::Element*>(elements), {}};
  } else {
    const typename Parameter<P>::Plain plain = argument;
    if constexpr (std::is_pointer_v<P>) {
      if (plain != nullptr && attributes_of(plain, cuda_for_each).type == cudaMemoryTypeUnregistered) {
        throw Error(std::string(cuda_for_each) + ": argument " + std::to_string(position + 1) +
                    " is a host pointer, which a kernel cannot follow; pass an Array, or device memory");
      }
    }
    return {nullptr, plain};
  }
}

template <class... Ps>
struct Launcher {
  cudaError_t (*start)(std::size_t, Feed<Ps>...) = nullptr;

  friend bool operator==(const Launcher&, const Launcher&) = default;
};

template <class... Ps, std::size_t... positions, class... Xs>
void run_for_each(Launcher<Ps...> launcher, std::index_sequence<positions...>, const Xs&... arguments) {
  const DeviceArgument listed[] = {argument_for<Ps>(arguments)...};
  const auto opened = open_for_cuda(listed, true, cuda_for_each);
  if (opened->size == 0) return;
  const CurrentCard card(opened->device_number, cuda_for_each);
  check_cuda(launcher.start(opened->size, feed_for<Ps>(arguments, opened->data[positions], positions)...),
             cuda_for_each, "the launch");
}

template <auto function, class... Ps, class... Xs>
void for_each_inlined(List<Ps...>, const Xs&... arguments) {
  if constexpr (check_arguments(List<Ps...>{}, List<Xs...>{})) {
    const Launcher<Ps...> launcher = {
        launch_for_each<function, Supplied<Ps, IsAnyArray<Xs> ? Supply::array : Supply::plain>...>};
    run_for_each(launcher, std::index_sequence_for<Ps...>(), arguments...);
  }
}

template <class Parameters, class Arrays>
inline constexpr bool takes_pointers = false;
template <class... Ps, class... Xs>
requires(sizeof...(Ps) == sizeof...(Xs) &&
         sizeof...(Xs) > 0) inline constexpr bool takes_pointers<List<cudaStream_t, Ps...>, List<Xs...>> =
    ((std::is_pointer_v<Ps> && Parameter<Ps>::template takes_array<Xs>()) && ...);

template <class Parameters, class Arrays>
constexpr bool check_body(Parameters*, Arrays) {
  static_assert(
      takes_pointers<Parameters, Arrays>,
      "offhand: the body of with_pointers takes a cudaStream_t, and then for each Array<T> a T* to write "
      "it or a const T* to read it; write these types out, and not auto");
  return takes_pointers<Parameters, Arrays>;
}

template <class Body, class... Ps, std::size_t... positions, class... Arrays>
auto run_body(Body& body, List<cudaStream_t, Ps...>, std::index_sequence<positions...>,
              const Arrays&... arrays) {
  constexpr const char* name = "cuda::with_pointers";
  const DeviceArgument listed[] = {argument_for<Ps>(arrays)...};
  const auto opened = open_for_cuda(listed, false, name);
  const CurrentCard card(opened->device_number, name);
  cudaGetLastError();  // An earlier call's error is not the body's.
  const auto run = [&] { return body(opened->stream, static_cast<Ps>(opened->data[positions])...); };
  if constexpr (std::is_void_v<decltype(run())>) {
    run();
    check_cuda(cudaGetLastError(), name, "a launch or a call in the body");
  } else {
    auto result = run();
    check_cuda(cudaGetLastError(), name, "a launch or a call in the body");
    return result;
  }
}

}  // namespace offhand::detail
