#include "exec/paging/pieces.hpp"

#include <algorithm>
#include <cstdlib>
#include <numeric>

#include "exec/paging/cutting.hpp"
#include "exec/paging/strided.hpp"
#include "lower/lower.hpp"

namespace offhand::exec {
namespace {

using graph::Layout;
using runtime::Span;

constexpr std::size_t alignment = 256;
/// From this length, a transfer of its own for each run costs less than packing them.
constexpr std::size_t long_run = 32 << 10;
/// Value numbers for lowering, far past those of its scratch buffers.
constexpr int first_partial = 1 << 24;
constexpr int first_packed = 1 << 25;

bool has(const std::vector<int>& values, int value) {
  return std::ranges::find(values, value) != values.end();
}

/// An element that fails stores nothing, which only a new array can ignore.
bool loses_old_values(const Step& step, int written) {
  return can_cut(step.group()) && (step.faulting.empty() || has(step.results, written));
}

/// The axes along which a view moves, with the longest strides first.
std::vector<std::size_t> moving_axes(const Layout& layout) {
  std::vector<std::size_t> axes;
  for (std::size_t axis = 0; axis < layout.shape.size(); ++axis) {
    if (layout.strides[axis] != 0 && layout.shape[axis] > 1) axes.push_back(axis);
  }
  std::ranges::stable_sort(axes, std::greater{}, [&](auto axis) { return std::abs(layout.strides[axis]); });
  return axes;
}

/// The strides of the largest paged view, which pieces should follow.
graph::Strides leading_strides(const planning::Group& group, const std::vector<int>& paged) {
  graph::Strides strides = graph::row_major(group.domain).strides;
  std::size_t most = 0;
  const auto consider = [&](int value, DType dtype, const Layout& layout) {
    if (!has(paged, value) || own_bytes(layout, dtype) <= most) return;
    most = own_bytes(layout, dtype);
    strides = layout.strides;
  };
  for (const planning::Output& output : group.outputs)
    consider(output.value, group.fused_values[output.fused].dtype, output.layout);
  for (const planning::FusedValue& fused : group.fused_values) {
    if (fused.operation < 0) consider(fused.value, fused.dtype, fused.layout);
  }
  return strides;
}

class PieceMaker {
 public:
  PieceMaker(runtime::Device& device, const graph::Snapshot& snapshot, const Step& step, const Pieces& pieces)
      : device_(device),
        snapshot_(snapshot),
        step_(step),
        streamed_(pieces.request.streamed),
        values_(static_cast<int>(snapshot.values.size())),
        first_area_(values_ + static_cast<int>(pieces.partial_bytes.size())) {}

  Piece make(planning::Group group) && {
    if (can_cut(group)) pack_sparse_views(group);
    piece_.program = lower::lower(snapshot_, group, device_.backend().target());
    first_scratch_ = first_area_ + static_cast<int>(piece_.areas.size());
    for (const std::int64_t bytes : piece_.program.scratch_bytes) add_area(bytes);
    for (const int value : streamed_) add_windows(value);

    for (int& value : piece_.program.zeroed) value = renumbered(value);
    for (lower::Launch& launch : piece_.program.launches) {
      for (lower::Binding& binding : launch.bindings) {
        if (binding.source == lower::Binding::Source::address) redirect(binding.value, binding.word);
      }
      for (lower::BufferAccess& access : launch.accesses) redirect(access.value, access.offset);
    }
    return std::move(piece_);
  }

 private:
  /// A copy of some of an array's bytes.
  struct OpenView {
    int value;
    Span span;
    int area;
  };

  /// Returns its place in the slot.
  std::size_t add_area(std::size_t bytes) {
    const std::size_t offset = Span{0, piece_.bytes()}.widened(alignment).end;
    piece_.areas.push_back({offset, offset + Span{0, bytes}.widened(alignment).end});
    return offset;
  }

  void pack_sparse_views(planning::Group& group) {
    for (planning::FusedValue& fused : group.fused_values) {
      if (fused.operation < 0) pack_if_sparse(fused.value, fused.dtype, fused.layout, false);
    }
    for (planning::Output& output : group.outputs)
      pack_if_sparse(output.value, group.fused_values[output.fused].dtype, output.layout, true);
  }

  /// Gives a view whose elements lie far apart an area of its own, without the gaps.
  void pack_if_sparse(int& value, DType dtype, Layout& layout, bool writes) {
    if (!has(streamed_, value)) return;
    Transfer transfer{value, dtype, {.offset = layout.offset}};
    const std::vector<std::size_t> axes = moving_axes(layout);
    for (const std::size_t axis : axes) {
      transfer.layout.shape.push_back(layout.shape[axis]);
      transfer.layout.strides.push_back(layout.strides[axis]);
    }
    const std::size_t bytes = own_bytes(layout, dtype);
    if (span_of(layout, dtype).size() <= (transfer.is_scattered() ? 4 * bytes : bytes + bytes / 4)) return;

    value = first_packed + static_cast<int>(piece_.areas.size());
    transfer.offset = add_area(bytes);
    const graph::Strides packed = graph::row_major(transfer.layout.shape).strides;
    for (std::size_t at = 0; at < axes.size(); ++at) layout.strides[axes[at]] = packed[at];
    layout.offset = 0;
    if (!writes || !loses_old_values(step_, transfer.value)) piece_.loads.push_back(transfer);
    if (writes) piece_.stores.push_back(std::move(transfer));
  }

  void add_windows(int value) {
    std::vector<Span> all, loaded, stored;
    for (const lower::Launch& launch : piece_.program.launches) {
      for (const lower::BufferAccess& access : launch.accesses) {
        if (access.value != value || access.bytes == 0) continue;
        const Span span = span_of(access.layout, access.dtype);
        all.push_back(span.widened(alignment));
        if (!overwrites(snapshot_, step_, access)) loaded.push_back(span);
        if (access.writes) stored.push_back(span);
      }
    }
    for (std::vector<Span>* spans : {&all, &loaded, &stored}) runtime::merge(*spans);
    for (const Span open : all) {
      open_views_.push_back({value, open, first_area_ + static_cast<int>(piece_.areas.size())});
      const std::size_t offset = add_area(open.size());
      const auto add_transfers = [&](const std::vector<Span>& spans, std::vector<Transfer>& transfers) {
        for (const Span span : spans) {
          if (!open.holds(span)) continue;
          const Layout bytes{{span.size()}, {1}, static_cast<std::int64_t>(span.begin)};
          transfers.push_back({value, DType::uint8, bytes, offset + span.begin - open.begin});
        }
      };
      add_transfers(loaded, piece_.loads);
      add_transfers(stored, piece_.stores);
    }
  }

  int renumbered(int value) const {
    if (value >= first_packed) return first_area_ + value - first_packed;
    if (value >= first_partial) return values_ + value - first_partial;
    return value >= values_ ? first_scratch_ + value - values_ : value;
  }

  /// Makes a byte of a value one of the area that holds it.
  void redirect(int& value, std::int64_t& byte) const {
    const auto at = static_cast<std::size_t>(byte);
    const auto open = std::ranges::find_if(open_views_, [&](const OpenView& each) {
      return each.value == value && each.span.holds({at, at + 1});
    });
    value = open == open_views_.end() ? renumbered(value) : open->area;
    if (open != open_views_.end()) byte -= static_cast<std::int64_t>(open->span.begin);
  }

  runtime::Device& device_;
  const graph::Snapshot& snapshot_;
  const Step& step_;
  const std::vector<int>& streamed_;
  const int values_;
  const int first_area_;
  int first_scratch_ = 0;
  std::vector<OpenView> open_views_;
  Piece piece_;
};

}  // namespace

bool Transfer::is_scattered() const {
  return !graph::is_row_major(layout) && run_bytes(layout, dtype) < long_run;
}

std::size_t Pieces::least_bytes() const {
  return slot_bytes + std::reduce(partial_bytes.begin(), partial_bytes.end());
}

bool is_indexed(const graph::Snapshot& snapshot, const Step& step, int value) {
  for (const int operation : step.operations) {
    if (snapshot.operation(operation).kind() == graph::Kind::update) continue;
    for (std::size_t table = 0; table < snapshot.operation(operation).indexed.size(); ++table) {
      if (snapshot.indexed(operation, table) == value) return true;
    }
  }
  return false;
}

bool overwrites(const graph::Snapshot& snapshot, const Step& step, const lower::BufferAccess& access) {
  if (!access.writes || own_bytes(access.layout, access.dtype) != static_cast<std::size_t>(access.bytes))
    return false;
  return loses_old_values(step, access.value) && !is_indexed(snapshot, step, access.value);
}

Pieces cut_step(runtime::Device& device, const graph::Snapshot& snapshot, const Step& step,
                const Pieces::Request& request, std::size_t budget) {
  const Cutting cutting(snapshot, step.group(), leading_strides(step.group(), request.paged), request.points,
                        false);
  Pieces pieces{request, cutting.partial_bytes()};
  std::vector<int> partials(pieces.partial_bytes.size());
  std::iota(partials.begin(), partials.end(), first_partial);

  const auto add_all = [&](const Cutting& from, std::span<const int> results) {
    for (std::int64_t number = 0; number < from.count() && pieces.least_bytes() <= budget; ++number) {
      Piece piece = PieceMaker(device, snapshot, step, pieces).make(from.piece(number, results));
      pieces.slot_bytes = std::max(pieces.slot_bytes, piece.bytes());
      if (pieces.least_bytes() > budget) return;
      piece.executables = compile(device, piece.program);
      pieces.all.push_back(std::move(piece));
    }
  };
  add_all(cutting, partials);
  if (!partials.empty()) {
    const planning::Group rest = cutting.rest(partials);
    const std::int64_t points = request.points * planning::extent_along(rest.domain, rest.axes) / 2;
    add_all({snapshot, rest, graph::row_major(rest.domain).strides, points, true}, {});
  }
  return pieces;
}

}  // namespace offhand::exec
