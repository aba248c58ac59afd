// The kernel that runs a plain `__device__` function over arrays.
#pragma once

#include <cuda_runtime.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "offhand/detail/cuda/parameters.cuh"

namespace offhand::detail {

/// What a parameter is given. With `either`, the kernel asks at run time.
enum class Supply : std::uint8_t { array, plain, either };

template <class P, Supply how>
struct Supplied {
  using type = P;
  static constexpr Supply supply = how;
};

/// One parameter's argument, as the kernel gets it.
template <class P>
struct Feed {
  typename Parameter<P>::Element* elements;  ///< null if it is `plain`
  typename Parameter<P>::Plain plain;
};

inline constexpr unsigned threads_per_block = 256;

/// A thread's copies of one argument's elements: `rounds` runs of `width`, a block's reach apart. They stay
/// in registers, and the compiler drops the load of any that the function only writes.
template <class S, int width, int rounds>
class Lanes {
  using P = typename S::type;
  using Element = typename Parameter<P>::Element;
  struct alignas(sizeof(Element) * width) Run {
    Element lanes[width];
  };
  // A pointer that might lead to the copy would push it out of the registers.
  static constexpr bool is_direct = S::supply == Supply::either && std::is_pointer_v<P>;

 public:
  __device__ __forceinline__ Lanes(const Feed<P>& feed, std::size_t first) : feed_(feed), first_(first) {
    if constexpr (!is_direct && S::supply != Supply::plain) {
      if (!is_array()) return;
#pragma unroll
      for (int round = 0; round < rounds; ++round) runs_[round] = *in_memory(round);
    }
  }

  __device__ __forceinline__ P operator[](int which) {
    Element& copy = runs_[which / width].lanes[which % width];
    if constexpr (S::supply == Supply::plain) {
      return feed_.plain;
    } else if constexpr (is_direct) {
      return is_array() ? in_memory(which / width)->lanes + which % width : feed_.plain;
    } else if constexpr (std::is_pointer_v<P>) {
      return &copy;
    } else {
      if (!is_array()) copy = feed_.plain;
      return copy;
    }
  }

  __device__ __forceinline__ void store(int round) const {
    if constexpr (Parameter<P>::writes && S::supply == Supply::array) *in_memory(round) = runs_[round];
  }

 private:
  __device__ __forceinline__ bool is_array() const {
    return S::supply == Supply::either ? feed_.elements != nullptr : S::supply == Supply::array;
  }
  __device__ __forceinline__ Run* in_memory(int round) const {
    return reinterpret_cast<Run*>(feed_.elements + first_) + round * threads_per_block;
  }

  const Feed<P>& feed_;
  std::size_t first_;
  Run runs_[rounds];
};

// Each round is stored at once: a result that is held across later calls can cost their loops a move.
template <auto function, int width, int rounds, class... AllLanes>
__device__ __forceinline__ void call_on_lanes(AllLanes&&... lanes) {
#pragma unroll
  for (int round = 0; round < rounds; ++round) {
#pragma unroll
    for (int lane = 0; lane < width; ++lane) function(lanes[round * width + lane]...);
    (lanes.store(round), ...);
  }
}

template <auto function, int width, int rounds, class... Ss>
__global__ void __launch_bounds__(threads_per_block)
    for_each_kernel(std::size_t count, const Feed<typename Ss::type>... feeds) {
  constexpr std::size_t per_block = threads_per_block * width * rounds;
  const std::size_t start = blockIdx.x * per_block;
  if constexpr (width * rounds == 1) {
    if (start + threadIdx.x < count)
      call_on_lanes<function, 1, 1>(Lanes<Ss, 1, 1>(feeds, start + threadIdx.x)...);
  } else if (start + per_block <= count) {
    call_on_lanes<function, width, rounds>(Lanes<Ss, width, rounds>(feeds, start + threadIdx.x * width)...);
  } else {
#pragma unroll 1
    for (std::size_t at = start + threadIdx.x; at < count; at += threads_per_block)
      call_on_lanes<function, 1, 1>(Lanes<Ss, 1, 1>(feeds, at)...);
  }
}

/// Starts the kernel on the legacy default stream, as a plain `<<<blocks, threads>>>` would.
template <auto function, int width, int rounds, class... Ss>
cudaError_t launch_kernel(std::size_t count, Feed<typename Ss::type>... feeds) {
  constexpr std::size_t per_block = threads_per_block * width * rounds;
  const std::size_t blocks = std::min<std::size_t>((count + per_block - 1) / per_block, UINT32_MAX);
  void* arguments[] = {&count, &feeds...};
  const auto* kernel = reinterpret_cast<const void*>(&for_each_kernel<function, width, rounds, Ss...>);
  return cudaLaunchKernel(kernel, static_cast<unsigned>(blocks), threads_per_block, arguments, 0,
                          cudaStreamLegacy);
}

template <auto function, class... Ss>
cudaError_t launch_for_each(std::size_t count, Feed<typename Ss::type>... feeds) {
  // Several elements a thread reach the memory's rate, but a job that cannot fill the card needs all its
  // threads.
  constexpr std::size_t fewest_to_share = std::size_t{1} << 20;
  constexpr int widest =
      std::max({std::size_t{1}, Ss::supply == Supply::plain ? 1 : sizeof(*feeds.elements)...});
  // Rounds load as fast as one wide run, and keep a warp on neighbours, which tend to branch alike.
  constexpr int width = std::max(4 / widest, 1);
  constexpr int rounds = 16 / (widest * width);
  const bool aligned =
      ((reinterpret_cast<std::uintptr_t>(feeds.elements) % (width * sizeof(*feeds.elements)) == 0) && ...);
  return aligned && count >= fewest_to_share ? launch_kernel<function, width, rounds, Ss...>(count, feeds...)
                                             : launch_kernel<function, 1, 1, Ss...>(count, feeds...);
}

/// What a parameter can be given, if its pointers can be given `pointers`.
template <class P, Supply pointers>
constexpr Supply possible_supply() {
  if (!Parameter<P>::may_be_array) return Supply::plain;
  if (std::is_pointer_v<P>) return pointers;
  return Parameter<P>::writes ? Supply::array : Supply::either;
}

/// For a function whose arguments are not known where it is compiled.
template <auto function, class... Ps>
cudaError_t launch_with_any_arguments(std::size_t count, Feed<Ps>... feeds) {
  if (((std::is_pointer_v<Ps> && Parameter<Ps>::may_be_array && feeds.elements == nullptr) || ...))
    return launch_kernel<function, 1, 1, Supplied<Ps, possible_supply<Ps, Supply::either>()>...>(count,
                                                                                                 feeds...);
  return launch_for_each<function, Supplied<Ps, possible_supply<Ps, Supply::array>()>...>(count, feeds...);
}

}  // namespace offhand::detail
