// A block multiplies slabs of both operands in shared memory, and each thread keeps a rectangle of sums.
// The loop over the slabs checks no bounds: the one partial slab comes first, and lines past an edge repeat
// those before it, for sums that are never stored.
#include "lower/patterns/matmul.hpp"

#include <algorithm>

#include "lower/grid/schedules.hpp"
#include "runtime/device/routines/tiling.hpp"

namespace offhand::lower::grid {
namespace {

using ir::Value;
using runtime::ProductTiling;

/// A thread's rows and columns come in runs of this many neighbours, which it reads in one access.
constexpr int run = 4;
/// A warp's threads, so placed that each read of a slab is a broadcast with no bank conflict.
constexpr int lanes_down = 4;
constexpr int lanes_across = 8;
constexpr int warp_threads = lanes_down * lanes_across;

/// Padded, so that threads that store the same lines at different levels meet in few banks.
int slab_pitch(int lines) { return lines + run; }

int slab_elements(const ProductTiling& tiling, int lines) {
  return tiling.stages * tiling.depth * slab_pitch(lines);
}

/// Both slabs, whose place the slices' sums take at the end.
int shared_count(const ProductTiling& tiling) {
  return std::max(slab_elements(tiling, tiling.rows) + slab_elements(tiling, tiling.columns),
                  tiling.slices > 1 ? tiling.slices * tiling.rows * tiling.columns : 0);
}

ProductTiling tiling_for(const Product& product, const ir::Target& target) {
  if (product.is_sliced) return runtime::sliced_tiling;
  constexpr int bytes_of_a_threads_sums = 256;
  const int size = size_of(summed_in(product.dtype));
  const auto bytes_of = [size](const ProductTiling& tiling) { return shared_count(tiling) * size; };
  const runtime::TilingLimits limits{.processors = target.processors,
                                     .most_warps = block_threads / warp_threads,
                                     .most_sums = warp_threads * bytes_of_a_threads_sums / size,
                                     .shared_bytes = target.shared_bytes,
                                     .bytes_of = bytes_of,
                                     .row_step = lanes_down * run,
                                     .column_step = lanes_across * run,
                                     .depth_step = run};
  return choose_tiling(runtime::scalar_tilings(), limits, product.count(), product.rows, product.columns)
      .value();
}

/// That tile's kernel serves every small product, so it assumes no alignment and is quick to compile.
bool is_smallest(const ProductTiling& tiling) {
  const ProductTiling& smallest = runtime::scalar_tilings().back();
  return tiling.rows * tiling.columns <= smallest.rows * smallest.columns;
}

/// Moves `count` neighbours between a memory and registers, in the widest accesses.
void move_neighbours(ir::Code code, const Elements& memory, Value index, const Elements& local, Value slot,
                     int count) {
  const int parts = count * part_count(memory.dtype);
  const int at_once = std::min(parts, vector_bytes / size_of(memory.memory.type()));
  const bool loads = code == ir::Code::load_vector;
  for (int part = 0; part < parts; part += at_once) {
    const Value there = memory.part_index(index, part);
    const Value here = local.part_index(slot, part);
    if (at_once == 1) {
      loads ? local.memory.store(here, memory.memory.load(there))
            : memory.memory.store(there, local.memory.load(here));
    } else {
      loads ? memory.memory.load_vector(there, local.memory, here, at_once)
            : memory.memory.store_vector(there, local.memory, here, at_once);
    }
  }
}

/// Whether each `count` neighbours along a matrix's rows, or down its columns, are an aligned vector.
bool has_vectors(const ProductWriter& writer, const Product& product, const ProductTiling& tiling,
                 Product::Role role, bool along_rows, int count) {
  constexpr std::int64_t depth_worth_a_kernel = 128;
  if (product.is_sliced ? product.depth <= depth_worth_a_kernel : is_smallest(tiling)) return false;
  const Product::Matrix& matrix = product.matrices[role];
  const Shape& shape = matrix.layout->shape;
  const auto is_whole = [count](std::int64_t elements) { return elements % count == 0; };
  return (along_rows ? matrix.column_stride : matrix.row_stride) == 1 &&
         is_whole(along_rows ? matrix.row_stride : matrix.column_stride) &&
         is_whole(shape[shape.size() - (along_rows ? 1 : 2)]) &&
         std::ranges::all_of(product.batch, [&](const auto& axis) { return is_whole(axis.strides[role]); }) &&
         writer.is_aligned(matrix.value, product.dtype, *matrix.layout,
                           std::min(count * size_of(product.dtype), vector_bytes));
}

/// The part of one operand that a block works on: the tile's rows or columns, here its lines, each a few
/// levels deep. Shared memory holds it level by level, and is only ever accessed in runs of lines. So a
/// thread fetches patches of one run by one or more levels, and transposes them in registers where it must.
class Slab {
 public:
  Slab(ProductWriter& writer, const Product& product, const ProductTiling& tiling, Product::Role role,
       const Elements& shared)
      : writer_(writer),
        role_(role),
        lines_(role == Product::left ? tiling.rows : tiling.columns),
        depth_(tiling.depth),
        threads_(tiling.warps() * warp_threads),
        shared_(shared),
        origin_(role == Product::left ? 0 : slab_elements(tiling, tiling.rows)) {
    const Product::Matrix& matrix = product.matrices[role];
    runs_deep_ = (role == Product::left ? matrix.column_stride : matrix.row_stride) == 1;
    const int widest = runs_deep_ ? std::clamp(lines_ * depth_ / threads_ / run, 1, run) : run;
    if (has_vectors(writer, product, tiling, role, runs_deep_ == (role == Product::left), widest))
      width_ = widest;
    levels_ = runs_deep_ ? width_ : 1;
    for (int first = 0; first < patch_count(); first += threads_) patches_.push_back(patch_at(first));
  }

  /// Starts to load the first slab. It may start below 0, where it holds zeros.
  void fetch_first(Value start) const {
    for (const Patch& patch : patches_) {
      writer_.unroll(run * levels_,
                     [&](Value slot) { patch.fetched.store(slot, writer_.zero(patch.fetched.dtype)); });
      writer_.when(start + patch.level.to(DType::int64) >= 0, [&] { load(patch, start); });
    }
  }

  /// With `is_clamped`, a slab past the end is level 0 again.
  void fetch(Value start, bool is_clamped) const {
    for (const Patch& patch : patches_)
      load(patch,
           is_clamped ? select(start < writer_.depth, start, 0 - patch.level.to(DType::int64)) : start);
  }

  void publish(Value stage) const {
    const auto publish_patches = [&] {
      for (const Patch& patch : patches_) {
        writer_.unroll(levels_, [&](Value level) {
          const Elements lines = writer_.local_elements(writer_.working, run);
          writer_.unroll(run, [&](Value line) {
            lines.store(line, converted(patch.fetched.load(line * levels_ + level), writer_.working));
          });
          move_neighbours(ir::Code::store_vector, shared_, index(stage, patch.level + level, patch.line),
                          lines, level.like(0), run);
        });
      }
    };
    if (patch_count() >= threads_) return publish_patches();
    writer_.when(writer_.thread_index() < patch_count(), publish_patches);
  }

  /// One level of `count` lines, whose runs start at `first` and are `lanes` runs apart.
  Elements read(Value stage, Value level, Value first, int count, int lanes) const {
    const Elements lines = writer_.local_elements(writer_.working, count);
    for (int own = 0; own < count; own += run) {
      move_neighbours(ir::Code::load_vector, shared_, index(stage, level, first + own * lanes), lines,
                      first.like(own), run);
    }
    return lines;
  }

 private:
  struct Patch {
    Value line;
    Value level;
    std::vector<Value> offsets;  ///< of each access, in the slab that starts at 0
    Elements fetched;            ///< line by line, as the operand holds them
  };

  void load(const Patch& patch, Value start) const {
    const Value onward = start * writer_.stride(role_, role_ == Product::right);
    for (int access = 0; access < std::ssize(patch.offsets); ++access) {
      move_neighbours(ir::Code::load_vector, writer_.elements(role_), patch.offsets[access] + onward,
                      patch.fetched, patch.line.like(access * width_), width_);
    }
  }

  int patch_count() const { return lines_ / run * (depth_ / levels_); }

  Value index(Value stage, Value level, Value line) const {
    return stage * (depth_ * slab_pitch(lines_)) + line + level * slab_pitch(lines_) + origin_;
  }

  /// Neighbouring threads take neighbours in memory.
  Patch patch_at(int first) const {
    const Value at = writer_.thread_index() % std::min(patch_count(), threads_) + first;
    const int side = runs_deep_ ? depth_ / levels_ : lines_ / run;
    Patch patch{
        .line = (runs_deep_ ? at / side : at % side) * run,
        .level = (runs_deep_ ? at % side : at / side) * levels_,
        .fetched = writer_.local_elements(writer_.elements(role_).dtype, std::int64_t{run} * levels_)};
    const int lines_at_once = runs_deep_ ? 1 : width_;
    const Value last = (role_ == Product::left ? writer_.rows_left : writer_.columns_left) - lines_at_once;
    for (int own = 0; own < run; own += lines_at_once) {
      const Value line = minimum((patch.line + own).to(DType::int64), last);
      patch.offsets.push_back(role_ == Product::left ? writer_.offset(role_, line, patch.level)
                                                     : writer_.offset(role_, patch.level, line));
    }
    return patch;
  }

  ProductWriter& writer_;
  Product::Role role_;
  int lines_;
  int depth_;
  int threads_;
  Elements shared_;
  int origin_;
  bool runs_deep_ = false;  ///< whether the operand's neighbours in memory are levels, and not lines
  int width_ = 1;           ///< the elements in one access of the operand
  int levels_ = 1;          ///< in a patch
  std::vector<Patch> patches_;
};

/// A thread's part of the tile.
class Sums {
 public:
  Sums(ProductWriter& writer, const ProductTiling& tiling)
      : writer_(writer),
        rows_(tiling.rows / tiling.down / lanes_down),
        columns_(tiling.columns / tiling.across / lanes_across),
        sums_(writer.local_elements(writer.working, std::int64_t{rows_} * columns_)) {
    const Value warp = writer.thread_index() / warp_threads % (tiling.down * tiling.across);
    const Value lane = writer.thread_index() % warp_threads;
    first_row_ = warp / tiling.across * (rows_ * lanes_down) + lane / lanes_across * run;
    first_column_ = warp % tiling.across * (columns_ * lanes_across) + lane % lanes_across * run;
    writer.unroll(rows_ * columns_, [&](Value slot) { sums_.store(slot, writer.zero(writer.working)); });
  }

  void add_level(const Slab& left, const Slab& right, Value stage, Value level) const {
    const Elements rows = left.read(stage, level, first_row_, rows_, lanes_down);
    const Elements columns = right.read(stage, level, first_column_, columns_, lanes_across);
    writer_.unroll(rows_ * columns_, [&](Value slot) {
      sums_.store(slot,
                  add_product(sums_.load(slot), rows.load(slot / columns_), columns.load(slot % columns_)));
    });
  }

  void store(int width) const {
    for_each_part(width,
                  [&](Value slot, Value row, Value column) { store_part(sums_, slot, row, column, width); });
  }

  /// Sliced-K: the sums meet in shared memory, and each thread adds up a run of results, slice by slice.
  void store_totals(const Elements& shared, Value slice) const {
    static constexpr ProductTiling tiling = runtime::sliced_tiling;
    constexpr int results = tiling.rows * tiling.columns;
    static_assert(tiling.stages == 1, "only then has a barrier freed the slabs");
    for_each_part(run, [&](Value slot, Value row, Value column) {
      move_neighbours(ir::Code::store_vector, shared, slice * results + row * tiling.columns + column, sums_,
                      slot, run);
    });
    writer_.statement(ir::Code::barrier);
    static_assert(results == tiling.warps() * warp_threads * run);
    const Value at = writer_.thread_index() * run;
    const Elements total = writer_.local_elements(writer_.working, run);
    move_neighbours(ir::Code::load_vector, shared, at, total, at.like(0), run);
    writer_.unroll(tiling.slices - 1, [&](Value before) {
      const Elements next = writer_.local_elements(writer_.working, run);
      move_neighbours(ir::Code::load_vector, shared, at + (before + 1) * results, next, at.like(0), run);
      writer_.unroll(
          run, [&](Value own) { total.memory.store(own, total.memory.load(own) + next.memory.load(own)); });
    });
    writer_.unroll(
        run, [&](Value own) { store_part(total, own, at / tiling.columns, at % tiling.columns + own, 1); });
  }

 private:
  /// Gives the slot, the row and the column of each `width` neighbours.
  template <class Body>
  void for_each_part(int width, const Body& body) const {
    const auto line_of = [](Value own, int lanes) { return own / run * (run * lanes) + own % run; };
    writer_.unroll(rows_ * columns_ / width, [&](Value access) {
      const Value slot = access * width;
      body(slot, first_row_ + line_of(slot / columns_, lanes_down),
           first_column_ + line_of(slot % columns_, lanes_across));
    });
  }

  void store_part(const Elements& sums, Value slot, Value row, Value column, int width) const {
    const Elements& result = writer_.elements(Product::result);
    writer_.when(
        (row.to(DType::int64) < writer_.rows_left) & (column.to(DType::int64) < writer_.columns_left), [&] {
          const Elements rounded = writer_.local_elements(result.dtype, width);
          writer_.unroll(
              width, [&](Value own) { rounded.store(own, converted(sums.load(slot + own), result.dtype)); });
          move_neighbours(ir::Code::store_vector, result, writer_.offset(Product::result, row, column),
                          rounded, slot.like(0), width);
        });
  }

  ProductWriter& writer_;
  int rows_;
  int columns_;
  Elements sums_;
  Value first_row_;
  Value first_column_;
};

}  // namespace

void lower_matmul(Context& context, const Group& group) {
  const Product product(context.snapshot, group);
  const ProductTiling tiling = tiling_for(product, context.target);
  ProductWriter writer(context, group, product, tiling.warps() * warp_threads, tiling.rows, tiling.columns,
                       runtime::tiles_in_a_band);
  // That leaves each thread 128 registers, which 64 sums of one word just fit.
  constexpr int resident_threads = 512;
  const bool is_roomy =
      tiling.rows * tiling.columns > 64 * writer.kernel().threads || size_of(writer.working) > 4;
  if (!is_roomy) writer.aim_for_resident_blocks(resident_threads / writer.kernel().threads);
  const Elements shared = writer.shared_elements(writer.working, shared_count(tiling));
  const Slab left(writer, product, tiling, Product::left, shared);
  const Slab right(writer, product, tiling, Product::right, shared);
  const Sums sums(writer, tiling);

  const ir::Variable current = writer.variable(writer.literal(DType::uint32, 0));
  const auto publish = [&] {
    for (const Slab* slab : {&left, &right}) slab->publish(current.get());
    writer.statement(ir::Code::barrier);
  };
  const int levels = tiling.depth / tiling.slices;
  const int at_once = !is_smallest(tiling) ? levels : is_complex(writer.working) ? 1 : run;
  const Value slice = product.is_sliced ? writer.thread_index() / (writer.kernel().threads / tiling.slices)
                                        : writer.literal(DType::uint32, 0);
  // NVIDIA's compiler moves loads in a branch behind the arithmetic that is to hide them. With many sums that
  // saves it from spilling, and other blocks hide the loads.
  const bool has_few_sums = tiling.rows * tiling.columns * tiling.slices <= 32 * writer.kernel().threads;
  const Value first = writer.argument(DType::int64, (product.depth - 1) % tiling.depth + 1 - tiling.depth);
  for (const Slab* slab : {&left, &right}) slab->fetch_first(first);
  writer.loop(first, writer.depth, tiling.depth, [&](Value start) {
    publish();
    // The next slab is on its way while this one is multiplied.
    const Value next = start + tiling.depth;
    const auto fetch = [&] {
      for (const Slab* slab : {&left, &right}) slab->fetch(next, has_few_sums);
    };
    has_few_sums ? fetch() : writer.when(next < writer.depth, fetch);
    const Value stage = current.get();
    const auto add_levels = [&](Value top) {
      writer.unroll(at_once,
                    [&](Value level) { sums.add_level(left, right, stage, slice * levels + top + level); });
    };
    at_once == levels ? add_levels(stage.like(0))
                      : writer.loop(0, stage.like(levels), at_once, add_levels, 1);
    tiling.stages == 1 ? writer.statement(ir::Code::barrier) : current.set(stage ^ 1);
  });
  product.is_sliced ? sums.store_totals(shared, slice)
                    : sums.store(has_vectors(writer, product, tiling, Product::result, true, run) ? run : 1);
  writer.launch();
}

}  // namespace offhand::lower::grid
