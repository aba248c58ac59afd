#include "lower/grid/stencil.hpp"

#include <algorithm>
#include <bit>

#include "lower/grid/batch.hpp"
#include "lower/grid/schedules.hpp"

namespace offhand::lower::grid {
namespace {

constexpr int tile_rows = 8;
constexpr int tile_columns = block_threads;
constexpr int widest_halo = 8;
/// Of an image whose channels lie side by side.
constexpr int widest_interleaved_halo = 32;
/// Each row of a tile starts up to this many points early, so that its stores fill whole cache lines.
constexpr int line_points = 32;
/// A thread keeps to one row, so that its points lie at fixed distances from addresses that it finds once.
constexpr int thread_points = tile_columns / line_points;
static_assert(tile_rows * line_points == block_threads);

/// The room that a neighbourhood takes in shared memory, which is the same for a whole class of them.
struct Room {
  Room(DType dtype, const Neighbourhood& of)
      : length(vector_bytes / size_of(dtype)),
        rows(tile_rows + static_cast<int>(std::bit_ceil<unsigned>(std::max(of.extra_rows, 2)))),
        vectors(static_cast<int>(ceil_divide(
            tile_columns + line_points +
                (of.extra_columns > widest_halo ? widest_interleaved_halo : widest_halo) + length - 2,
            length))) {}

  int elements() const { return rows * (vectors + 1) * length; }

  int length;  ///< of a vector
  int rows;
  int vectors;  ///< in each row
};

/// The loads among `candidates` that lie near the first one.
Neighbourhood neighbours_of_first(const Writer& writer, const Body& body, const Axes& axes,
                                  std::span<const int> candidates) {
  const FusedValue& first = writer.group.fused_values[candidates[0]];
  const graph::Strides& strides = axes.strides[body.access_of(candidates[0])];
  Neighbourhood found{.row_stride = strides[axes.rank() - 2]};
  std::int64_t top = 0, bottom = 0, left = 0, right = 0;
  graph::Reach reach = graph::reach_of(first.layout);
  for (const int at : candidates) {
    const FusedValue& fused = writer.group.fused_values[at];
    if (fused.value != first.value || axes.strides[body.access_of(at)] != strides) continue;
    const std::int64_t distance = fused.layout.offset - first.layout.offset;
    const std::int64_t row = (distance + (distance < 0 ? -1 : 1) * found.row_stride / 2) / found.row_stride;
    const std::int64_t column = distance - row * found.row_stride;
    if (std::max(bottom, row) - std::min(top, row) > widest_halo ||
        std::max(right, column) - std::min(left, column) > widest_interleaved_halo)
      continue;
    top = std::min(top, row);
    bottom = std::max(bottom, row);
    left = std::min(left, column);
    right = std::max(right, column);
    const graph::Reach own = graph::reach_of(fused.layout);
    reach = {std::min(reach.begin, own.begin), std::max(reach.end, own.end)};
    found.members.push_back({at, static_cast<int>(row), static_cast<int>(column)});
  }
  for (Neighbourhood::Member& member : found.members) {
    member.row -= static_cast<int>(top);
    member.column -= static_cast<int>(left);
  }
  found.extra_rows = static_cast<int>(bottom - top);
  found.extra_columns = static_cast<int>(right - left);
  const std::int64_t begin = reach.begin - reach.begin % (vector_bytes / size_of(first.dtype));
  found.stretch = {{reach.end - begin}, {1}, begin};
  found.corner = first.layout.offset + top * found.row_stride + left - begin;
  return found;
}

/// A block's copy of what a neighbourhood reads. Its pitch is the array's row stride modulo a vector, so an
/// aligned vector of the array lands on an aligned one here, whatever the shape.
class Window {
 public:
  /// Starts the loads. `tile_corner` is the offset of the tile's first point in any of the members.
  Window(Writer& writer, const Neighbourhood& neighbourhood, ir::Value tile_corner, int slack)
      : writer_(writer),
        neighbourhood_(neighbourhood),
        fused_(writer.group.fused_values[neighbourhood.members[0].fused]),
        room_(fused_.dtype, neighbourhood),
        rounds_(static_cast<int>(ceil_divide(room_.rows * room_.vectors, block_threads))),
        cells_(writer.shared_elements(fused_.dtype, room_.elements())),
        staged_(writer.local_elements(fused_.dtype, std::int64_t{rounds_} * room_.length)) {
    const DType index = tile_corner.type();
    const int length = room_.length;
    const std::int64_t pitch = room_.vectors * length + neighbourhood.row_stride % length;
    const ir::Value start = tile_corner + writer.argument(index, neighbourhood.corner - slack);
    lead_ = (start & (length - 1)).to(DType::uint32);
    pitch_ = writer.argument(DType::uint32, pitch);
    // With many members, those of a row share an origin, since each origin takes a register.
    const bool shares_origins = neighbourhood.members.size() > 9;
    for (const Neighbourhood::Member& member : neighbourhood.members) {
      origins_.push_back(shares_origins
                             ? lead_ + pitch_ * member.row + member.column
                             : lead_ + writer.argument(DType::uint32, member.row * pitch + member.column));
    }

    const Elements source = writer.elements_of(fused_.value, fused_.dtype, neighbourhood.stretch, false);
    const ir::Value count = writer.argument(index, neighbourhood.stretch.size());
    const ir::Value stride = writer.argument(index, neighbourhood.row_stride);
    const ir::Value rows = writer.argument(DType::uint32, tile_rows + neighbourhood.extra_rows);
    const ir::Value vectors = writer.argument(
        DType::uint32, ceil_divide(tile_columns + slack + neighbourhood.extra_columns + length - 1, length));
    const auto load = [&](bool is_inside) {
      each_vector([&](ir::Value slot, ir::Value row, ir::Value vector) {
        writer.unroll(length, [&](ir::Value step) { staged_.store(slot + step, writer.zero(fused_.dtype)); });
        const ir::Value first = ((start + row.to(index) * stride) & -length) + vector.to(index) * length;
        const ir::Value in_window = (row < rows) & (vector < vectors);
        const auto load_whole = [&] {
          source.memory.load_vector(source.part_index(first), staged_.memory, staged_.part_index(slot),
                                    length * part_count(fused_.dtype));
        };
        const auto load_last = [&] {
          writer.unroll(length, [&](ir::Value step) {
            staged_.store(slot + step, source.load(minimum(first + step.to(index), count - 1)));
          });
        };
        if (is_inside) return writer.when(in_window, load_whole);
        const ir::Value wanted = in_window & (first >= 0);
        writer.when(wanted & (first + length <= count), load_whole,
                    [&] { writer.when(wanted & (first < count), load_last); });
      });
    };
    // Nearly every window lies clear of the array's ends, and without their branches its loads go together.
    const ir::Value beyond = start + (rows - 1).to(index) * stride + vectors.to(index) * length;
    writer.when((start >= 0) & (beyond <= count), [&] { load(true); }, [&] { load(false); });
  }

  void fill() const {
    each_vector([&](ir::Value slot, ir::Value row, ir::Value vector) {
      const ir::Value cell = ((lead_ + row * pitch_) / room_.length + vector) * room_.length;
      writer_.when(row < room_.rows, [&] {
        writer_.unroll(room_.length,
                       [&](ir::Value step) { cells_.store(cell + step, staged_.load(slot + step)); });
      });
    });
  }

  /// `column` counts from the earliest start of a row. `further` becomes a constant, and so is added last.
  void read(Known& known, ir::Value row, ir::Value column, ir::Value further) const {
    for (std::size_t at = 0; at < origins_.size(); ++at)
      known[neighbourhood_.members[at].fused] = cells_.load(origins_[at] + (column + row * pitch_) + further);
  }

 private:
  void each_vector(const std::function<void(ir::Value slot, ir::Value row, ir::Value vector)>& body) const {
    writer_.unroll(rounds_, [&](ir::Value round) {
      const ir::Value number = round * block_threads + writer_.thread_index();
      body(round * room_.length, number / room_.vectors, number % room_.vectors);
    });
  }

  Writer& writer_;
  const Neighbourhood& neighbourhood_;
  const FusedValue& fused_;
  Room room_;
  int rounds_;
  Elements cells_;
  Elements staged_;
  ir::Value lead_;  ///< the cells before the window's first element
  ir::Value pitch_;
  std::vector<ir::Value> origins_;  ///< of each member
};

}  // namespace

std::vector<Neighbourhood> find_neighbourhoods(const Writer& writer, const Body& body, const Axes& axes) {
  // Narrower rows waste much of a tile, and a plain block spans several of them anyway.
  constexpr std::int64_t shortest_row = 3 * tile_columns;
  constexpr std::int64_t fewest_points = 1 << 19;
  const Group& group = writer.group;
  if (axes.rank() < 2 || axes.inner_extent() < shortest_row || axes.extents[axes.rank() - 2] < tile_rows ||
      axes.size() < fewest_points || group.outputs.empty() || body.loops() || group.effects >= 0)
    return {};

  std::vector<int> candidates;
  for (int at = 0; at < std::ssize(group.fused_values); ++at) {
    const FusedValue& fused = group.fused_values[at];
    if (fused.operation >= 0 || std::ranges::count(group.outputs, fused.value, &Output::value) > 0) continue;
    const graph::Strides& strides = axes.strides[body.access_of(at)];
    if (strides.back() == 1 && strides[axes.rank() - 2] >= axes.inner_extent()) candidates.push_back(at);
  }

  std::vector<Neighbourhood> all;
  int spare_bytes = writer.context.target.shared_bytes;
  while (!candidates.empty()) {
    const FusedValue& first = group.fused_values[candidates[0]];
    Neighbourhood found = neighbours_of_first(writer, body, axes, candidates);
    for (const Neighbourhood::Member& member : found.members) std::erase(candidates, member.fused);
    const int bytes = Room(first.dtype, found).elements() * size_of(first.dtype);
    if (found.extra_rows == 0 || bytes > spare_bytes ||
        !writer.is_aligned(first.value, first.dtype, found.stretch, vector_bytes))
      continue;
    spare_bytes -= bytes;
    all.push_back(std::move(found));
  }
  return all;
}

void write_stencil(Writer& writer, Body& body, const Axes& axes,
                   std::span<const Neighbourhood> neighbourhoods) {
  const bool overshoot_fits = std::ranges::all_of(neighbourhoods, [](const Neighbourhood& each) {
    return each.stretch.size() + 2 * (tile_rows + widest_halo) * each.row_stride < INT32_MAX / 2;
  });
  const DType index = overshoot_fits ? body.narrowest_index : DType::int64;
  const int output = body.output_access(0);
  const std::int64_t output_lead = body.accesses[output].layout->offset % line_points;
  const bool lined_up =
      axes.inner_stride(output) != 1 || (output_lead == 0 && axes.steps_by(output, line_points, true));
  const int slack = lined_up ? 0 : line_points - 1;

  const std::size_t inner = axes.rank() - 1;
  Tiling tiling{axes.only(inner), axes.only(inner - 1), axes.without(inner).without(inner - 1)};
  tiling.inner.extents[0] += slack;
  const Tile tile(writer, index, tiling, tile_columns, tile_rows);
  const ir::Value most_early = writer.argument(index, slack);
  const ir::Value lead = writer.argument(index, output_lead);
  const ir::Value row = (writer.thread_index() / line_points).to(index);
  const ir::Value early = (tile.at(row.like(0), row).offsets[output] + lead) & most_early;
  const ir::Value first_column = (writer.thread_index() % line_points).to(index) - early;
  // As an unsigned number, a position before the row's start is past its end.
  const DType bits = index == DType::int32 ? DType::uint32 : DType::uint64;
  const ir::Value first_position = (tile.inner.count() - tile.inner_left + first_column).to(bits);
  const ir::Value length = select(row < tile.cross_left, tile.inner.count() - most_early, 0).to(bits);
  const auto place = [&](ir::Value run, ir::Value) {
    const ir::Value further = run * line_points;
    return Batch::Place{tile.at(first_column + further.to(index), row),
                        first_position + further.to(bits) < length};
  };
  Batch batch(writer, body, {thread_points, 1, false, std::vector<Pattern>(body.accesses.size()), place});

  std::vector<Window> windows;
  Known windowed = body.nothing_known();
  for (const Neighbourhood& each : neighbourhoods) {
    windows.emplace_back(writer, each, tile.corner.offsets[body.access_of(each.members[0].fused)], slack);
    for (const Neighbourhood::Member& member : each.members)
      windowed[member.fused] = writer.zero(writer.group.fused_values[member.fused].dtype);
  }
  const std::vector<int> roots = body.all_roots();
  batch.load(roots, windowed);
  for (const Window& window : windows) window.fill();
  writer.statement(ir::Code::barrier);
  const auto read_windows = [&](Known& known, ir::Value run, ir::Value) {
    for (const Window& window : windows)
      window.read(known, row.to(DType::uint32), (first_column + most_early).to(DType::uint32),
                  run * line_points);
  };
  batch.visit(windowed, {roots, body.all_outputs(), read_windows});
  writer.launch(tile.blocks, body.work());
}

}  // namespace offhand::lower::grid
