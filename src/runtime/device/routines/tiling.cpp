#include "runtime/device/routines/tiling.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <charconv>
#include <cstdlib>
#include <string_view>

#include "offhand/errors.hpp"

namespace offhand::runtime {
namespace {

// Rows, columns, depth, warps down, warps across, stages.
constexpr ProductTiling scalar_table[] = {{128, 128, 16, 4, 2, 2},  // Each thread has 8 by 8 sums.
                                          {128, 64, 16, 4, 1, 2},   //
                                          {64, 64, 16, 2, 2, 2},    // 8 by 4
                                          {128, 32, 16, 4, 1, 2},   //
                                          {32, 128, 16, 1, 4, 2},   //
                                          {64, 64, 16, 4, 2, 2},    // 4 by 4
                                          {32, 32, 16, 2, 1, 2}};

constexpr ProductTiling cooperative_table[] = {{128, 128, 64, 2, 2, 1},  // Each warp has 64 by 64 sums.
                                               {128, 128, 32, 2, 2, 2},  //
                                               {128, 128, 32, 2, 4, 2},  // 64 by 32
                                               {128, 128, 32, 4, 4, 2},  // 32 by 32
                                               {64, 64, 32, 2, 2, 2},    //
                                               {32, 32, 64, 2, 2, 2}};   // 16 by 16

int sums_of_a_warp(const ProductTiling& tiling) { return tiling.rows * tiling.columns / tiling.warps(); }

bool is_possible(const ProductTiling& tiling, const TilingLimits& limits) {
  return tiling.rows % (tiling.down * limits.row_step) == 0 &&
         tiling.columns % (tiling.across * limits.column_step) == 0 &&
         tiling.depth % limits.depth_step == 0 && tiling.warps() <= limits.most_warps &&
         limits.bytes_of(tiling) <= limits.shared_bytes;
}

ProductTiling shrunk_to_fit(ProductTiling tiling, const TilingLimits& limits) {
  if (limits.bytes_of(tiling) > limits.shared_bytes) tiling.stages = 1;
  if (limits.bytes_of(tiling) > limits.shared_bytes) tiling.depth /= 2;
  return tiling;
}

std::optional<ProductTiling> parse_tiling(std::string_view text) {
  constexpr unsigned longest_side = 256;
  constexpr int most_sums = 8192;
  ProductTiling tiling{};
  const char* at = text.data();
  const char* end = at + text.size();
  for (int* size :
       {&tiling.rows, &tiling.columns, &tiling.depth, &tiling.down, &tiling.across, &tiling.stages}) {
    if (size != &tiling.rows && (at == end || *at++ != ',')) return std::nullopt;
    unsigned number = 0;
    at = std::from_chars(at, end, number).ptr;
    if (!std::has_single_bit(number) || number > longest_side) return std::nullopt;
    *size = static_cast<int>(number);
  }
  if (at != end || tiling.stages > 2 || sums_of_a_warp(tiling) > most_sums) return std::nullopt;
  return tiling;
}

std::optional<ProductTiling> tiling_setting(const TilingLimits& limits) {
  const char* setting = std::getenv("OFFHAND_MATMUL_TILE");
  const std::string_view text = setting != nullptr ? setting : "";
  if (text.empty()) return std::nullopt;
  const std::optional<ProductTiling> tiling = parse_tiling(text);
  if (!tiling) {
    throw DeviceError(
        fmt::format("OFFHAND_MATMUL_TILE must be rows,columns,depth,down,across,stages, as in "
                    "128,128,16,4,2,2: powers of "
                    "two up to 256, with at most 8192 results for each warp and 2 stages. It is {:?}",
                    text));
  }
  if (is_possible(*tiling, limits)) return tiling;
  throw DeviceError(fmt::format(
      "OFFHAND_MATMUL_TILE={} does not suit this product: each warp needs a multiple of {} by {} results and "
      "a "
      "depth of {}, and a block may have {} warps and {} bytes of shared memory, where this takes {}",
      text, limits.row_step, limits.column_step, limits.depth_step, limits.most_warps, limits.shared_bytes,
      limits.bytes_of(*tiling)));
}

}  // namespace

std::span<const ProductTiling> scalar_tilings() { return scalar_table; }
std::span<const ProductTiling> cooperative_tilings() { return cooperative_table; }

bool suits_slicing(const ir::Target& target, std::int64_t count, std::int64_t rows, std::int64_t columns,
                   std::int64_t depth) {
  // In the time that a block takes for one level of the depth.
  constexpr std::int64_t library_call = 1280;
  constexpr std::int64_t block_overhead = 64;
  constexpr std::int64_t shortest_block = 192;
  constexpr ProductTiling tiling = sliced_tiling;
  const int partial_sums = tiling.slices * tiling.rows * tiling.columns;
  if (target.model != ir::Model::grid || target.shared_bytes < partial_sums * size_of(DType::float32))
    return false;
  const std::int64_t tiles = count * ceil_divide(rows, tiling.rows) * ceil_divide(columns, tiling.columns);
  return std::max(depth + block_overhead, shortest_block) <=
         library_call / ceil_divide(tiles, target.processors);
}

std::optional<ProductTiling> choose_tiling(std::span<const ProductTiling> tilings, const TilingLimits& limits,
                                           std::int64_t count, std::int64_t rows, std::int64_t columns) {
  if (const std::optional<ProductTiling> named = tiling_setting(limits)) return named;
  constexpr int fewest_tiles = 16;  // A smaller product is not worth a kernel of its own.
  std::optional<ProductTiling> chosen;
  for (const ProductTiling& listed : tilings) {
    const ProductTiling tiling = shrunk_to_fit(listed, limits);
    if (!is_possible(tiling, limits) || sums_of_a_warp(tiling) > limits.most_sums) continue;
    chosen = tiling;
    if (count * (rows / tiling.rows) * (columns / tiling.columns) >=
        std::max(limits.processors, fewest_tiles))
      break;
  }
  return chosen;
}

}  // namespace offhand::runtime
