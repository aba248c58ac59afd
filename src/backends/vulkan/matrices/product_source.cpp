#include "backends/vulkan/matrices/product_source.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace offhand::backends::vulkan {
namespace {

constexpr const char* heading = R"(#version 460
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_control_flow_attributes : require
#extension GL_EXT_shader_16bit_storage : require
#extension GL_EXT_shader_explicit_arithmetic_types_int64 : require
#extension GL_EXT_spirv_intrinsics : require
#extension GL_KHR_memory_scope_semantics : require
#extension GL_KHR_shader_subgroup_basic : require
)";

constexpr const char* common_part = R"(
  uint64_t left_address, right_address, result_address, left_stride, right_stride, result_stride, partial_sums;
  uint left_pitch, right_pitch, result_pitch, count, rows, columns, depth, piece_depth;
};
layout(local_size_x = THREADS) in;
layout(buffer_reference, buffer_reference_align = 16) buffer Vector { uvec4 value; };
layout(buffer_reference, buffer_reference_align = 4) buffer Single { float value; };
layout(buffer_reference, buffer_reference_align = 2) buffer Element { uint16_t value; };

uint parts_of(uint whole, uint part) { return (whole + part - 1) / part; }

// From a float32's bits to the nearest even. Vulkan's own conversions may round towards zero.
uint rounded(uint bits) {
  const uint size = bits & 0x7fffffff, sign = bits >> 16 & 0x8000;
  if (size > 0x7f800000) return sign | 0x7fff;
  if (IS_BFLOAT) return (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
  if (size < 0x38800000) return sign | uint(roundEven(uintBitsToFloat(size) * 16777216.0));
  return sign | min((size - 0x38000000 + 0xfff + (size >> 13 & 1)) >> 13, 0x7c00);
}

uint64_t result_at(uint matrix, uint row, uint column) {
  return result_address + 2 * (matrix * result_stride + uint64_t(row) * result_pitch + column);
}

// `share` counts the pieces of all the matrices.
Single partial_sum(uint share, uint row, uint column) {
  return Single(partial_sums + 4 * ((uint64_t(share) * rows + row) * columns + column));
}
)";

constexpr const char* total_part = R"(
void run() {
  const uint at = (uint(word0) + gl_WorkGroupID.x) * THREADS + gl_LocalInvocationID.x;
  const uint column = at % columns, row = at / columns % rows, matrix = at / columns / rows;
  if (matrix >= count) return;
  const uint pieces = parts_of(depth, piece_depth);
  float sum = 0;
  for (uint piece = 0; piece < pieces; ++piece) sum += partial_sum(matrix * pieces + piece, row, column).value;
  Element(result_at(matrix, row, column)).value = uint16_t(rounded(floatBitsToUint(sum)));
}
)";

constexpr const char* memory_part = R"(
// A slab lies in shared memory as its operand does in global memory, so no transpose is ever made. Its lines are
// padded by one vector, which spreads those of a matrix over the banks.
struct Slab {
  bool runs_deep;  // whether a line goes along the depth
  uint lines, vectors, first;
};
const Slab left_slab = Slab(!LEFT_BY_COLUMNS, LEFT_LINES, LEFT_VECTORS, 0);
const Slab right_slab = Slab(RIGHT_BY_COLUMNS, RIGHT_LINES, RIGHT_VECTORS, LEFT_LINES * (LEFT_VECTORS + 1));
const uint left_rounds = (LEFT_LINES * LEFT_VECTORS + THREADS - 1) / THREADS;
const uint right_rounds = (RIGHT_LINES * RIGHT_VECTORS + THREADS - 1) / THREADS;
const uint stage_vectors = right_slab.first + RIGHT_LINES * (RIGHT_VECTORS + 1);
shared uvec4 staged[SHARED_VECTORS];

// Neighbouring threads take neighbouring vectors. The line and the vector are each a thread's part plus a round's.
uvec2 place_of(Slab slab, uint at) { return uvec2(at / slab.vectors, at % slab.vectors); }
uvec2 own_place(Slab slab, uint round) {
  return place_of(slab, gl_LocalInvocationID.x) + place_of(slab, round * THREADS);
}
bool takes_part(Slab slab) {
  return slab.lines * slab.vectors >= THREADS || gl_LocalInvocationID.x < slab.lines * slab.vectors;
}

struct Operand {
  uint64_t own;  // the address of this thread's first vector, at depth 0
  uint pitch;
  uint extent;   // its rows or columns from the tile's first on
  bool is_aligned;
};

Operand operand_of(Slab slab, uint64_t address, uint pitch, uint first, uint extent) {
  const uvec2 place = own_place(slab, 0);
  const uint64_t corner = address + 2 * uint64_t(first) * (slab.runs_deep ? pitch : 1);
  return Operand(corner + 2 * (uint64_t(place.x) * pitch + 8 * place.y), pitch, extent - first,
                 (uint(corner) | 2 * pitch) % 16 == 0);
}

// A thread's vector of the slab at `start`, and how many of its elements lie within the operand.
uint64_t address_of(Slab slab, Operand operand, uint round, uint start) {
  const uvec2 onward = place_of(slab, round * THREADS) * uvec2(1, 8) + (slab.runs_deep ? uvec2(0, start) : uvec2(start, 0));
  return operand.own + 2 * (uint64_t(onward.x) * operand.pitch + onward.y);
}
uint elements_of(Slab slab, Operand operand, uint round, uint levels) {
  const uvec2 place = own_place(slab, round) * uvec2(1, 8);
  const uvec2 room = slab.runs_deep ? uvec2(operand.extent, levels) : uvec2(levels, operand.extent);
  return takes_part(slab) && place.x < room.x && place.y < room.y ? min(room.y - place.y, 8) : 0;
}

// Without `checks` the vector is whole and aligned. With them, it lies in up to two aligned ones, of which only
// those are loaded that hold an element of the operand.
struct Fetched { uvec4 low, high; };

Fetched fetch(Slab slab, Operand operand, uint round, uint start, uint end, bool checks) {
  const uint64_t address = address_of(slab, operand, round, start);
  Fetched fetched = Fetched(uvec4(0), uvec4(0));
  if (!checks) {
    if (takes_part(slab)) fetched.low = Vector(address).value;
    return fetched;
  }
  const uint elements = elements_of(slab, operand, round, end - start), skipped = uint(address) % 16 / 2;
  if (elements > 0) fetched.low = Vector(address & ~15ul).value;
  if (skipped + elements > 8) fetched.high = Vector((address & ~15ul) + 16).value;
  return fetched;
}

// A funnel shift, and zeros past the operand's edge.
uvec4 extracted(Fetched from, uint skipped, uint elements) {
  if ((skipped & 4) != 0) from = Fetched(uvec4(from.low.zw, from.high.xy), from.high.zwzw);
  if ((skipped & 2) != 0) from = Fetched(uvec4(from.low.yzw, from.high.x), from.high.yyyy);
  if ((skipped & 1) != 0) from.low = from.low >> 16 | uvec4(from.low.yzw, from.high.x) << 16;
  const uvec4 even = uvec4(lessThan(uvec4(0, 2, 4, 6), uvec4(elements)));
  const uvec4 odd = uvec4(lessThan(uvec4(1, 3, 5, 7), uvec4(elements)));
  return from.low & (even | odd << 16) * 0xffff;
}

void publish(Slab slab, Operand operand, uint round, uint start, uint end, bool checks, Fetched fetched, uint stage) {
  const uvec2 place = own_place(slab, round);
  if (checks) {
    fetched.low = extracted(fetched, uint(address_of(slab, operand, round, start)) % 16 / 2,
                            elements_of(slab, operand, round, end - start));
  }
  if (takes_part(slab)) staged[stage + slab.first + place.x * (slab.vectors + 1) + place.y] = fetched.low;
}

// Where the matrix lies that starts at this row or column of the tile, and this level of the slab.
uint matrix_at(Slab slab, uint across, uint level) {
  return slab.first + (slab.runs_deep ? across * (slab.vectors + 1) + level / 8 : level * (slab.vectors + 1) + across / 8);
}

// Stores the eight sums that start at vector `at` of shared memory.
void store_results(uint at, uint matrix, uint share, uint row, uint column) {
  if (row >= rows || column >= columns) return;
  const uint64_t address = result_at(matrix, row, column);
  if (partial_sums == 0 && columns - column >= 8 && uint(address) % 16 == 0) {
    const uvec4 low = staged[at], high = staged[at + 1];
    Vector(address).value = uvec4(rounded(low.x), rounded(low.z), rounded(high.x), rounded(high.z)) |
                            uvec4(rounded(low.y), rounded(low.w), rounded(high.y), rounded(high.w)) << 16;
    return;
  }
  [[dont_unroll]] for (uint next = 0; next < min(columns - column, 8); ++next) {
    const uint bits = staged[at + next / 4][next % 4];
    if (partial_sums == 0) {
      Element(address + 2 * next).value = uint16_t(rounded(bits));
    } else {
      partial_sum(share, row, column + next).value = uintBitsToFloat(bits);
    }
  }
}

#define EACH(index, count) [[unroll]] for (uint index = 0; index < (count); ++index)
)";

constexpr const char* opening_part = R"(
#define FETCH(from) { \
    EACH(round, left_rounds) left_ahead[round] = fetch(left_slab, left, round, from, end, checks); \
    EACH(round, right_rounds) right_ahead[round] = fetch(right_slab, right, round, from, end, checks); }

void run() {
  const uint block = uint(word0) + gl_WorkGroupID.x;
  const uint tiles_down = parts_of(rows, ROWS), tiles_across = parts_of(columns, COLUMNS);
  const uint tile = block % (tiles_down * tiles_across), share = block / (tiles_down * tiles_across);
  const uint top = tile / tiles_across / BAND * BAND, height = min(tiles_down - top, BAND);
  const uint in_band = tile - top * tiles_across;
  const uint first_row = (top + in_band % height) * ROWS, first_column = in_band / height * COLUMNS;
  const uint pieces = parts_of(depth, piece_depth), matrix = share / pieces;
  uint start = share % pieces * piece_depth;
  const uint end = start + min(depth - start, piece_depth);

  const Operand left = operand_of(left_slab, left_address + 2 * (matrix * left_stride), left_pitch, first_row, rows);
  const Operand right =
      operand_of(right_slab, right_address + 2 * (matrix * right_stride), right_pitch, first_column, columns);
  const bool is_inside = left.is_aligned && right.is_aligned && left.extent >= ROWS && right.extent >= COLUMNS;
  const uint unchecked_end = is_inside ? end / DEPTH * DEPTH : start;

  const uint own_rows = ROWS / DOWN, own_columns = COLUMNS / ACROSS;
  const uint own_row = gl_SubgroupID / ACROSS * own_rows, own_column = gl_SubgroupID % ACROSS * own_columns;
  Sums sums[own_rows / M][own_columns / N];
  EACH(i, own_rows / M) EACH(j, own_columns / N) sums[i][j] = no_sums();
  uint stage = 0;
)";

// This stands twice, so that the checks take no registers from the loop that has none.
constexpr const char* loop_part = R"(
    Fetched left_ahead[left_rounds], right_ahead[right_rounds];
    const uint stop = checks ? end : unchecked_end;
    if (start < stop) FETCH(start)
    [[dont_unroll]] for (; start < stop; start += DEPTH) {
      EACH(round, left_rounds) publish(left_slab, left, round, start, end, checks, left_ahead[round], stage);
      EACH(round, right_rounds) publish(right_slab, right, round, start, end, checks, right_ahead[round], stage);
      barrier();
      // The next slab is on its way while this one is multiplied. The last is fetched twice, since a
      // compiler may move a branch behind the products.
      const uint ahead = start + DEPTH < stop ? start + DEPTH : start;
      FETCH(ahead)
      const uint own_left = stage + matrix_at(left_slab, own_row, 0);
      const uint own_right = stage + matrix_at(right_slab, own_column, 0) - right_slab.first;
      EACH(k, DEPTH / K) {
        Left lefts[own_rows / M];
        EACH(i, own_rows / M)
          lefts[i] = load_left(own_left + matrix_at(left_slab, i * M, k * K), LEFT_BY_COLUMNS, LEFT_VECTORS + 1);
        EACH(j, own_columns / N) {
          Right next =
              load_right(own_right + matrix_at(right_slab, j * N, k * K), RIGHT_BY_COLUMNS, RIGHT_VECTORS + 1);
          EACH(i, own_rows / M) sums[i][j] = multiply_add(lefts[i], next, sums[i][j]);
        }
      }
      if (STAGES == 1) barrier(); else stage = stage_vectors - stage;
    }
)";

// No thread knows which sums it holds. So they leave through shared memory, a strip of M rows at a time.
constexpr const char* closing_part = R"(
  const uint strip_pitch = own_columns / 4 + 1, strip = gl_SubgroupID * M * strip_pitch;
  EACH(i, own_rows / M) {
    barrier();
    EACH(j, own_columns / N) store_sums(strip + j * N / 4, strip_pitch, sums[i][j]);
    barrier();
    [[dont_unroll]] for (uint at = 8 * gl_SubgroupInvocationID; at < M * own_columns; at += 8 * SUBGROUP) {
      const uint row = at / own_columns, column = at % own_columns;
      store_results(strip + row * strip_pitch + column / 4, matrix, share, first_row + own_row + i * M + row,
                    first_column + own_column + column);
    }
  }
}
)";

constexpr int vector_elements = 8;

/// A slab's lines, and the vectors in each.
std::array<int, 2> slab_shape(int across, int depth, bool runs_deep) {
  return {runs_deep ? across : depth, (runs_deep ? depth : across) / vector_elements};
}

std::array<std::array<int, 2>, 2> slab_shapes(const ProductForm& form) {
  return {slab_shape(form.tiling.rows, form.tiling.depth, !form.left_by_columns),
          slab_shape(form.tiling.columns, form.tiling.depth, form.right_by_columns)};
}

std::string whole_source(DType dtype, int threads, const ArgumentLayout& layout, const std::string& body) {
  std::string text =
      fmt::format("{}#define IS_BFLOAT {}\n#define THREADS {}\n", heading, dtype == DType::bfloat16, threads);
  text += "layout(push_constant) uniform Arguments {";
  for (int word = 0; word < layout.first_slot_word; ++word) text += fmt::format(" uint64_t word{};", word);
  return text + common_part + body + (layout.alarm_word ? main_with_alarm : "void main() { run(); }\n");
}

}  // namespace

int shared_bytes_of(const MatrixUnit& unit, const ProductForm& form) {
  const runtime::ProductTiling& tiling = form.tiling;
  int slabs = 0;
  for (const auto& [lines, vectors] : slab_shapes(form)) slabs += tiling.stages * lines * (vectors + 1);
  const int strips = tiling.warps() * unit.rows * (tiling.columns / tiling.across / 4 + 1);
  return 16 * std::max(slabs, strips);
}

std::string product_source(const MatrixUnit& unit, const ProductForm& form, int subgroup_size,
                           const ArgumentLayout& layout, const std::string& instructions) {
  const runtime::ProductTiling& tiling = form.tiling;
  const auto [left, right] = slab_shapes(form);
  const std::pair<const char*, int> sizes[] = {{"M", unit.rows},
                                               {"N", unit.columns},
                                               {"K", unit.depth},
                                               {"ROWS", tiling.rows},
                                               {"COLUMNS", tiling.columns},
                                               {"DEPTH", tiling.depth},
                                               {"DOWN", tiling.down},
                                               {"ACROSS", tiling.across},
                                               {"STAGES", tiling.stages},
                                               {"BAND", runtime::tiles_in_a_band},
                                               {"SUBGROUP", subgroup_size},
                                               {"LEFT_LINES", left[0]},
                                               {"LEFT_VECTORS", left[1]},
                                               {"RIGHT_LINES", right[0]},
                                               {"RIGHT_VECTORS", right[1]},
                                               {"SHARED_VECTORS", shared_bytes_of(unit, form) / 16}};
  std::string body = fmt::format("const bool LEFT_BY_COLUMNS = {}, RIGHT_BY_COLUMNS = {};\n",
                                 form.left_by_columns, form.right_by_columns);
  for (const auto& [name, size] : sizes) body += fmt::format("const uint {} = {};\n", name, size);
  body += memory_part + instructions + opening_part;
  for (const bool checks : {false, true})
    body += fmt::format("  {{\n    const bool checks = {};{}  }}\n", checks, loop_part);
  return whole_source(unit.dtype, tiling.warps() * subgroup_size, layout, body + closing_part);
}

std::string total_source(DType dtype, const ArgumentLayout& layout) {
  return whole_source(dtype, total_threads, layout, total_part);
}

}  // namespace offhand::backends::vulkan
