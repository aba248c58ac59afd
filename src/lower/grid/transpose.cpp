#include <algorithm>
#include <bit>

#include "lower/grid/batch.hpp"
#include "lower/grid/schedules.hpp"

namespace offhand::lower::grid {

void write_tiled(Writer& writer, Body& body, const Transposition& transposition) {
  const Group& group = writer.group;
  const DType index = body.narrowest_index;
  constexpr int bytes_for_six_large_tiles = 6 * 64 * 65 * 4;
  const bool has_room = writer.context.target.pooled_shared_bytes >= bytes_for_six_large_tiles;
  const int points = has_room && transposition.bytes <= 4 && body.accesses.size() <= 4 ? 4096 : 1024;
  const int side = points == 4096 ? 64 : 32;
  const int cross_size = static_cast<int>(
      std::min<std::uint64_t>(std::bit_ceil<std::uint64_t>(transposition.cross.size()), side));
  const int inner_size = points / cross_size;
  // The odd pitch spreads a column of the tile over the banks.
  const int pitch = inner_size + 1;
  const Tile tile(writer, index, transposition, inner_size, cross_size);
  const ir::Value thread = writer.thread_index();
  const auto place_at = [&](ir::Value along, ir::Value across) {
    return Batch::Place{tile.at(along.to(index), across.to(index)),
                        (along.to(index) < tile.inner_left) & (across.to(index) < tile.cross_left)};
  };

  constexpr int wide = 4;
  Axes others = transposition.outer;
  for (std::size_t access = 0; access < others.strides.size(); ++access) {
    others.strides[access].push_back(transposition.cross.inner_stride(static_cast<int>(access)));
  }
  const int first_output = body.output_access(0);
  const bool packed =
      tile.inner.size() % wide == 0 && first_output < std::ssize(body.accesses) &&
      patterns_of(writer, body, wide, tile.inner, &others)[first_output].is == Pattern::Is::vector;
  const int width = packed ? wide : 1;
  const auto position = [&](ir::Value run, ir::Value step) {
    return (run * block_threads + thread) * width + step;
  };
  Batch storing(writer, body,
                {points / block_threads / width, width, false,
                 patterns_of(writer, body, width, tile.inner, &others), [&](ir::Value run, ir::Value step) {
                   return place_at(position(run, step) % inner_size, position(run, step) / inner_size);
                 }});
  const auto crossing = [&](ir::Value run) { return run * block_threads + thread; };
  Batch loading(writer, body,
                {points / block_threads, 1, false, std::vector<Pattern>(body.accesses.size()),
                 [&](ir::Value run, ir::Value) {
                   return place_at(crossing(run) / cross_size, crossing(run) % cross_size);
                 }});

  std::vector<Elements> tiles(group.fused_values.size());
  Known tiled = body.nothing_known();
  for (const int fused : transposition.fused_values) {
    tiles[fused] = writer.shared_elements(group.fused_values[fused].dtype, std::int64_t{cross_size} * pitch);
    tiled[fused] = writer.zero(group.fused_values[fused].dtype);
  }
  const std::vector<int> roots = body.all_roots();
  loading.load(transposition.fused_values, body.nothing_known());
  storing.load(roots, tiled);

  const auto fill_tiles = [&](Known& known, ir::Value run, ir::Value) {
    const ir::Value cell = crossing(run) % cross_size * pitch + crossing(run) / cross_size;
    for (const int fused : transposition.fused_values) tiles[fused].store(cell, known[fused]);
  };
  loading.visit(body.nothing_known(), {transposition.fused_values, {}, {}, fill_tiles});
  writer.statement(ir::Code::barrier);
  const auto read_tiles = [&](Known& known, ir::Value run, ir::Value step) {
    const ir::Value cell = position(run, step) / inner_size * pitch + position(run, step) % inner_size;
    for (const int fused : transposition.fused_values) known[fused] = tiles[fused].load(cell);
  };
  storing.visit(tiled, {roots, body.all_outputs(), read_tiles});
  writer.launch(tile.blocks, body.work());
}

}  // namespace offhand::lower::grid
