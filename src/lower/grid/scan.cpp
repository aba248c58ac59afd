// A block brings a tile into shared memory in the order that suits the bus, scans it there, and takes it out
// again. So one schedule serves rows and columns of every length, and alignment never changes a result.
#include <algorithm>
#include <bit>
#include <optional>

#include "lower/grid/batch.hpp"
#include "lower/grid/look_back.hpp"
#include "lower/grid/schedules.hpp"
#include "lower/grid/team.hpp"

namespace offhand::lower::grid {
namespace {

constexpr int widest_run = 4;
constexpr int most_columns = 32;
constexpr int longest_segment = 32;
constexpr int shared_bytes_per_thread = 128;
/// Of loads, for each thread. More take so many registers that fewer tiles fit a multiprocessor.
constexpr int scan_bytes_in_flight = 64;

int ceil_power_of_two(std::int64_t number, int limit) {
  return static_cast<int>(std::bit_ceil<std::uint64_t>(std::min<std::int64_t>(number, limit)));
}

/// A tile's slots are numbered as an array of `bands` x `depth` x `columns`, with rows running along the
/// middle axis. Each thread scans `segment` slots that follow each other in a column. All are powers of two.
struct ScanGeometry {
  int threads = block_threads;
  int segment = longest_segment;
  int columns = 1;
  int depth = 1;
  int columns_used = 1;
  std::int64_t pieces = 1;
  bool looks_back = false;

  int slots() const { return threads * segment; }
  int bands() const { return slots() / (depth * columns); }
  /// The threads that share a row.
  int team() const { return std::max(depth / segment, 1); }
};

ScanGeometry scan_geometry(const ScanShape& shape, const ir::Target& target) {
  // Beside its segment, a thread needs a slot of padding, one for its seed and one for its subgroup's total.
  constexpr int spare_slots = 3;
  constexpr int spare_bytes = 1024;
  ScanGeometry geometry;
  const auto is_too_large = [&] {
    return geometry.threads * (geometry.segment + spare_slots) * shape.tuple_bytes + spare_bytes >
           target.shared_bytes;
  };
  while (geometry.segment > 2 &&
         (geometry.segment * shape.tuple_bytes > shared_bytes_per_thread || is_too_large()))
    geometry.segment /= 2;
  while (geometry.threads > target.subgroup_size && is_too_large()) geometry.threads /= 2;

  geometry.columns = ceil_power_of_two(shape.columns, std::min(most_columns, geometry.threads));
  geometry.columns_used = static_cast<int>(std::min<std::int64_t>(shape.columns, geometry.columns));
  const int deepest = geometry.slots() / geometry.columns;
  geometry.depth = shape.rows == 1 ? deepest : ceil_power_of_two(shape.length, deepest);
  geometry.pieces = ceil_divide(shape.length, geometry.depth);
  geometry.looks_back =
      geometry.pieces > 1 && geometry.columns == 1 && LookBack::is_possible(target, geometry.threads);
  return geometry;
}

class TiledScan {
 public:
  TiledScan(Context& context, const ScanKernel& kernel, const ScanGeometry& geometry)
      : kernel_(kernel),
        geometry_(geometry),
        writer_(context, kernel, geometry.threads),
        body_(writer_.body),
        fold_(writer_.fold),
        index_(body_.narrowest_index),
        rows_(writer_, index_, body_.axes(~kernel.group.axes)),
        along_(writer_, index_, body_.axes(kernel.group.axes)),
        thread_(writer_.thread_index()),
        tile_(fold_.shared(geometry.slots() + geometry.threads)),
        columns_used_(geometry.columns == 1 ? writer_.literal(index_, 1)
                                            : writer_.argument(index_, geometry.columns_used)) {}

  void write() {
    std::optional<LookBack> look_back;
    if (geometry_.looks_back) look_back.emplace(writer_, fold_, kernel_.shape.rows, geometry_.pieces);

    // Blocks that follow each other take the same piece of different rows, which need not wait for each
    // other.
    const std::int64_t strips =
        ceil_divide(kernel_.shape.rows, std::int64_t{geometry_.bands()} * geometry_.columns_used);
    const IndexDivisor by_strips(writer_, index_, strips);
    const ir::Value block = (look_back ? look_back->take_ticket() : writer_.block_index()).to(index_);
    piece_ = by_strips.quotient(block);
    first_row_ = (block - piece_ * by_strips.divisor()) * columns_used_ * geometry_.bands();

    load_tile();
    writer_.statement(ir::Code::barrier);
    const Tuple own = scan_segment();
    Tuple before = scan_team(own);
    const Tuple total = fold_.combine(before, own);
    const Slot first = slot_of({first_of_segment()});
    if (writer_.only_totals()) {
      writer_.when(first.row_exists & (thread_ / geometry_.columns == geometry_.team() - 1),
                   [&] { writer_.store_total(first.row, piece_, total); });
    } else {
      if (kernel_.pieces > 1)
        before = fold_.combine(writer_.seed(minimum(first.row, rows_.count() - 1), piece_), before);
      const TupleMemory seeds = fold_.shared(geometry_.threads);
      if (geometry_.team() > 1 || geometry_.pieces > 1) seeds.store(thread_, before);
      std::optional<Tuple> carry;
      if (look_back) {
        carry = look_back->exchange(first_row_, piece_, total);
      } else {
        writer_.statement(ir::Code::barrier);
      }
      store_tile(seeds, carry);
    }
    writer_.launch(strips * geometry_.pieces, body_.work());
  }

 private:
  struct Slot {
    ir::Value row;
    ir::Value position;
    ir::Value row_exists;
    ir::Value owner;   ///< the thread that scans it
    ir::Value padded;  ///< its place in shared memory
  };

  /// The slot's number is the sum of `parts`, which have no bit in common. Taking them apart one by one lets
  /// the compiler fold those that unrolling makes constant.
  Slot slot_of(std::initializer_list<ir::Value> parts) const {
    const int columns = geometry_.columns;
    ir::Value number = thread_.like(0);
    ir::Value column = number, level = number, band = number, padding = number;
    for (const ir::Value part : parts) {
      number = number + part;
      column = column + part % columns;
      level = level + part / columns % geometry_.depth;
      band = band + part / (columns * geometry_.depth);
      padding = padding + part / (columns * geometry_.segment) * columns;
    }
    const ir::Value row = first_row_ + band.to(index_) * columns_used_ + column.to(index_);
    // With a slot of padding after each segment, neighbouring threads use different banks.
    return {row, piece_ * geometry_.depth + level.to(index_),
            (row < rows_.count()) & (column.to(index_) < columns_used_), padding + column, number + padding};
  }

  ir::Value first_of_segment() const {
    const int columns = geometry_.columns;
    return thread_ / columns * (columns * geometry_.segment) + thread_ % columns;
  }

  /// How many neighbours a thread moves at once: several only if every access can use vectors.
  int run_width(std::span<const int> accesses) const {
    int width = geometry_.columns > 1 ? 1 : std::min({widest_run, geometry_.depth, geometry_.segment});
    for (const int at : accesses) width = std::min(width, vector_bytes / size_of(body_.accesses[at].dtype));
    const std::vector<Pattern> patterns = patterns_of(writer_, body_, width, along_, &rows_);
    const auto is_scattered = [&](int at) { return patterns[at].is == Pattern::Is::scattered; };
    return body_.is_bulky() || std::ranges::any_of(accesses, is_scattered) ? 1 : width;
  }

  using Locate = std::function<Slot(ir::Value run, ir::Value step)>;

  /// Covers the tile with batches that make these accesses.
  void each_batch(std::span<const int> accesses, const std::function<void(Batch::Form, const Locate&)>& use) {
    int point_bytes = 0;
    for (const int at : accesses) point_bytes += size_of(body_.accesses[at].dtype);
    const int width = run_width(accesses);
    int points = geometry_.segment;
    while (points > width && points * point_bytes > scan_bytes_in_flight) points /= 2;

    const auto run_round = [&](ir::Value round) {
      const Locate locate = [&](ir::Value run, ir::Value step) {
        return slot_of(
            {round * (geometry_.threads * points), run * (geometry_.threads * width), thread_ * width, step});
      };
      const auto place = [&](ir::Value run, ir::Value step) {
        const Slot slot = locate(run, step);
        return Batch::Place{rows_.at(slot.row) + along_.at(slot.position),
                            slot.row_exists & (slot.position < along_.count())};
      };
      const bool ragged = kernel_.shape.rows == 1 || kernel_.shape.length % width != 0;
      use({points / width, width, ragged, patterns_of(writer_, body_, width, along_, &rows_), place}, locate);
    };
    const ir::Value rounds = writer_.argument(DType::uint32, geometry_.segment / points);
    points == geometry_.segment ? run_round(thread_.like(0)) : writer_.loop(0, rounds, 1, run_round, 1);
  }

  void load_tile() {
    std::vector<int> accesses = body_.loads(writer_.feeding_roots, body_.nothing_known());
    for (const int output : writer_.feeding_outputs) accesses.push_back(body_.output_access(output));
    const Slot last = slot_of({thread_.like(geometry_.slots() - 1)});
    each_batch(accesses, [&](Batch::Form form, const Locate& locate) {
      const int runs = form.runs, width = form.width;
      Batch batch(writer_, body_, std::move(form));
      batch.load(writer_.feeding_roots, body_.nothing_known());
      // The operator must never meet what is not a value of the user's.
      writer_.when(~last.row_exists | (last.position >= along_.count()), [&] {
        writer_.unroll(runs * width, [&](ir::Value at) {
          tile_.store(locate(at / width, at % width).padded, fold_.identity());
        });
      });
      const auto keep = [&](Known& known, ir::Value run, ir::Value step) {
        tile_.store(locate(run, step).padded, fold_.take_inputs(known));
      };
      batch.visit(body_.nothing_known(), {writer_.feeding_roots, writer_.feeding_outputs, {}, keep});
    });
  }

  /// Scans the thread's slots in place, and returns their total. They may hold several short rows.
  Tuple scan_segment() {
    const int chain = std::min(geometry_.depth, geometry_.segment);
    const ir::Value first = slot_of({first_of_segment()}).padded;
    const auto each = [&](int begin, int end, const ir::Builder::IndexedBody& body) {
      if (begin == end) return;
      if (body_.is_bulky()) return writer_.loop(begin, writer_.argument(DType::uint32, end), 1, body, 1);
      writer_.loop(begin, thread_.like(end), 1, body, end);
    };
    const TupleVariable sum(fold_.identity());
    each(0, geometry_.segment / chain, [&](ir::Value row) {
      const ir::Value start = first + row * (chain * geometry_.columns);
      sum.set(tile_.load(start));
      each(1, chain, [&](ir::Value step) {
        const ir::Value at = start + step * geometry_.columns;
        sum.set(fold_.combine(sum.get(), tile_.load(at)));
        if (!writer_.only_totals()) tile_.store(at, sum.get());
      });
    });
    return sum.get();
  }

  /// The segments before this thread's in its row, combined. A team's threads are `columns` apart.
  Tuple scan_team(const Tuple& own) {
    const int columns = geometry_.columns, team = geometry_.team();
    const int squad =
        std::clamp(writer_.context.target.subgroup_size / columns, 1, team);  // within a subgroup
    const ir::Value member = thread_ / columns;
    const TupleVariable through(own);
    Tuple before = fold_.identity();
    if (squad > 1) {
      writer_.unroll(std::countr_zero(static_cast<unsigned>(squad)), [&](ir::Value level) {
        const ir::Value gap = thread_.like(1) << level;
        const Tuple left = shuffle(through.get(), thread_ - gap * columns);
        writer_.when(member % squad >= gap, [&] { through.set(fold_.combine(left, through.get())); });
      });
      before = select(member % squad == 0, before, shuffle(through.get(), thread_ - columns));
    }
    if (squad == team) return before;

    const TupleMemory totals = fold_.shared(geometry_.threads / squad);
    const auto total_of = [&](ir::Value which) { return which * columns + thread_ % columns; };
    writer_.when(member % squad == squad - 1, [&] { totals.store(total_of(member / squad), through.get()); });
    writer_.statement(ir::Code::barrier);
    const TupleVariable earlier(fold_.identity());
    const auto add = [&](ir::Value which) {
      earlier.set(fold_.combine(earlier.get(), totals.load(total_of(which))));
    };
    writer_.loop(member / team * (team / squad), member / squad, 1, add, 1);
    return fold_.combine(earlier.get(), before);
  }

  void store_tile(const TupleMemory& seeds, const std::optional<Tuple>& carry) {
    std::vector<int> accesses;
    for (const int output : writer_.result_outputs) accesses.push_back(body_.output_access(output));
    each_batch(accesses, [&](Batch::Form form, const Locate& locate) {
      const auto supply = [&](Known& known, ir::Value run, ir::Value step) {
        const Slot slot = locate(run, step);
        Tuple result = tile_.load(slot.padded);
        if (geometry_.team() > 1 || geometry_.pieces > 1)
          result = fold_.combine(seeds.load(slot.owner), result);
        writer_.give_results(known, carry ? fold_.combine(*carry, result) : result);
      };
      Batch(writer_, body_, std::move(form))
          .visit(body_.nothing_known(),
                 {body_.fused_values_of(writer_.result_outputs), writer_.result_outputs, supply});
    });
    if (writer_.includes_initial()) store_initials();
  }

  void store_initials() {
    const int columns = geometry_.columns;
    const auto store = [&](ir::Value row) {
      const Slot slot = slot_of({row / columns * (columns * geometry_.depth), row % columns});
      writer_.when(slot.row_exists, [&] { writer_.write_initial(rows_.at(slot.row), piece_); });
    };
    writer_.loop(thread_, thread_.like(geometry_.bands() * columns), geometry_.threads, store, 1);
  }

  const ScanKernel& kernel_;
  ScanGeometry geometry_;
  ScanWriter writer_;
  Body& body_;
  const Fold& fold_;
  DType index_;
  Space rows_;
  Space along_;
  ir::Value thread_;
  TupleMemory tile_;
  ir::Value columns_used_;
  ir::Value piece_;
  ir::Value first_row_;
};

}  // namespace

ScanSchedule choose_scan(const ScanShape& shape, const ir::Target& target) {
  const ScanGeometry geometry = scan_geometry(shape, target);
  if (geometry.pieces > 1 && geometry.columns == 1 && !target.forward_progress &&
      shape.tuple_bytes <= vector_bytes)
    return scan_by_subgroups(shape, target);
  return {geometry.looks_back ? 1 : geometry.pieces, [geometry](Context& context, const ScanKernel& kernel) {
            TiledScan(context, kernel, geometry).write();
          }};
}

}  // namespace offhand::lower::grid
