// The tile sizes of matrix products on a GPU, and the choice among them.
#pragma once

#include <compare>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>

#include "ir/kernel.hpp"

namespace offhand::runtime {

/// A block sums a tile of `rows` by `columns` results, which its warps share out `down` by `across`. The
/// operands pass through shared memory in slabs of `depth`. With 2 `stages` they are double-buffered.
struct ProductTiling {
  int rows;
  int columns;
  int depth;
  int down;
  int across;
  int stages;
  int slices = 1;  ///< so many sets of warps each take a part of every slab's depth, and then add their sums

  constexpr int warps() const { return down * across * slices; }
  auto operator<=>(const ProductTiling&) const = default;
};

/// Consecutive blocks go down this many rows of tiles before they move across, so that those that run
/// together find both operands in the L2 cache.
inline constexpr int tiles_in_a_band = 8;

/// Largest first.
std::span<const ProductTiling> scalar_tilings();
std::span<const ProductTiling> cooperative_tilings();

/// For a product of floats whose tiles are too few to fill a device.
inline constexpr ProductTiling sliced_tiling = {32, 32, 64, 1, 1, 1, 8};
/// Whether that kernel takes about as long as the host does to call a library, or less.
bool suits_slicing(const ir::Target& target, std::int64_t count, std::int64_t rows, std::int64_t columns,
                   std::int64_t depth);

/// What a kernel can do on a device.
struct TilingLimits {
  int processors;
  int most_warps;
  int most_sums;  ///< that the registers of a warp hold
  int shared_bytes;
  std::function<int(const ProductTiling&)> bytes_of;
  /// A warp's part of the tile, and the depth, are multiples of these.
  int row_step;
  int column_step;
  int depth_step;
};

/// What OFFHAND_MATMUL_TILE names, or else the largest that leaves no processor idle, or else the smallest.
/// Nothing if the limits allow none.
std::optional<ProductTiling> choose_tiling(std::span<const ProductTiling> tilings, const TilingLimits& limits,
                                           std::int64_t count, std::int64_t rows, std::int64_t columns);

}  // namespace offhand::runtime
