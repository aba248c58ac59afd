#include "exec/paging/paged_step.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <numeric>

#include "exec/paging/cutting.hpp"
#include "exec/paging/strided.hpp"
#include "runtime/streams/transfers.hpp"

namespace offhand::exec {
namespace {

using runtime::Pages;
using runtime::Span;

/// One slot fills while another is computed and a third empties.
constexpr std::size_t most_slots = 3;
constexpr std::size_t smallest_piece = 4 << 10;

/// The bus is half idle during the first piece and the last, so there are many, but none so small that its
/// launch counts.
std::size_t usual_piece(std::size_t bytes) {
  constexpr std::size_t pieces = 64;
  return std::clamp<std::size_t>(std::bit_floor(bytes / pieces), 16 << 20, 64 << 20);
}

/// A sum of paged floats is cut by its size alone, so that it has the same bits whether or not it fits.
std::size_t piece_for_sum(std::size_t bytes) {
  constexpr std::size_t pieces = 16;
  return std::clamp<std::size_t>(bytes / pieces, 1 << 20, 256 << 20);
}

}  // namespace

PagedStep::PagedStep(runtime::Device& device, const graph::Snapshot& snapshot, const Step& step,
                     std::vector<runtime::Region>& regions)
    : device_(device), allocator_(device.allocator()), snapshot_(snapshot), step_(step), regions_(regions) {
  for (const lower::Launch& launch : step.program.launches) {
    for (const lower::BufferAccess& access : launch.accesses) add_access(access);
  }
  if (step.external) {
    for (const lower::BufferAccess& access : step.external->accesses()) add_access(access);
  }
  for (Operand& operand : operands_) runtime::merge(operand.all, runtime::page_bytes - 1);
}

void PagedStep::add_access(const lower::BufferAccess& access) {
  if (access.value >= std::ssize(snapshot_.values)) return;
  Pages* pages = snapshot_.values[access.value].node->pages.get();
  if (pages == nullptr) return;
  auto operand = std::ranges::find(operands_, access.value, &Operand::value);
  if (operand == operands_.end())
    operand = operands_.insert(operand, {access.value, pages, is_indexed(snapshot_, step_, access.value)});

  const bool is_new = std::ranges::find(step_.results, access.value) != step_.results.end();
  const bool is_lost = is_new || overwrites(snapshot_, step_, access);
  for (const Span span : spans_of(access.layout, access.dtype)) {
    operand->all.push_back(span);
    (is_lost ? operand->overwritten : operand->read).push_back(span);
    if (access.writes) operand->written.push_back(span);
  }
}

std::size_t PagedStep::touched_bytes() const {
  std::size_t bytes = 0;
  for (const Operand& operand : operands_) {
    for (const Span span : operand.all) bytes += operand.is_indexed ? 0 : span.size();
  }
  return bytes;
}

bool PagedStep::fits() const {
  Pages::Cost cost;
  for (const Operand& operand : operands_) {
    const Pages::Cost own = operand.pages->cost_of(operand.all);
    cost = {cost.bytes + own.bytes, cost.missing + own.missing};
  }
  // Asking the driver what is free takes longer than a launch.
  return cost.missing <= allocator_.pool().idle_bytes() || cost.bytes <= allocator_.available();
}

void PagedStep::start_again() {
  claim_.reset();
  scratch_.clear();
  slots_.clear();
  pieces_.reset();
  regions_.resize(snapshot_.values.size());
}

void PagedStep::prepare() {
  if (operands_.empty()) return allocate_scratch();
  const bool is_host = device_.backend().shares_host_memory();
  const std::size_t bytes = touched_bytes();
  const bool is_sum = !is_host && rounds_by_order(snapshot_, step_.group());
  const bool seemed_to_fit = fits();
  if (seemed_to_fit) {
    try {
      bring_to_device();
      if (!is_sum || bytes <= piece_for_sum(bytes)) return allocate_scratch();
      cut(piece_for_sum(bytes));
      return allocate_slots();
    } catch (const OutOfMemory&) {
      if (is_host) throw;
      start_again();
    }
  }

  choose_streamed(seemed_to_fit);
  std::size_t on_host = 0;
  for (const Operand& operand : operands_) {
    for (const Span span : operand.written)
      on_host += operand.is_streamed ? operand.pages->missing_on_host(span) : 0;
  }
  runtime::expect_host_room(on_host);
  bring_to_device();
  const std::size_t share = std::bit_floor(allocator_.available() / (most_slots + 1));
  for (std::size_t piece = is_sum ? piece_for_sum(bytes)
                                  : std::clamp(share, smallest_piece, usual_piece(bytes));
       ;) {
    cut(piece);
    try {
      allocate_slots();
      break;
    } catch (const OutOfMemory&) {
      // Not every device says how much is free.
      if (!can_cut(step_.group()) || (piece /= 4) < smallest_piece) throw;
      scratch_.clear();
      regions_.resize(snapshot_.values.size());
    }
  }
  bring_to_host();
}

// What is indexed must be whole for every piece. Other arrays stay only if they are there, and leave room.
void PagedStep::choose_streamed(bool was_refused) {
  std::size_t room = allocator_.available();
  std::size_t spare = room / 2;
  for (const bool indexed : {true, false}) {
    for (Operand& operand : operands_) {
      if (operand.is_indexed != indexed) continue;
      const Pages::Cost cost = operand.pages->cost_of(operand.all);
      // A device that does not say its size shows only by refusing that an eager array is too large.
      const bool is_too_large =
          cost.bytes > room || (was_refused && operand.pages->is_eager() && cost.missing > 0);
      operand.is_streamed = indexed ? is_too_large : cost.missing > 0 || cost.bytes > spare;
      if (operand.is_streamed) continue;
      room -= std::min(room, cost.bytes);
      spare -= std::min(spare, cost.bytes);
    }
  }
}

void PagedStep::bring_to_device() {
  runtime::PageClaim& claim = claim_.emplace(allocator_);
  for (const Operand& operand : operands_) claim.add(*operand.pages, operand.all, !operand.is_streamed);
  for (const Operand& operand : operands_) {
    if (operand.is_streamed) continue;
    for (const Span span : operand.written) operand.pages->expect_room_to_write(span);
    for (const Span span : operand.read) operand.pages->to_device(span);
    for (const Span span : operand.overwritten) operand.pages->to_device(span, true);
    regions_[operand.value] = operand.pages->region();
  }
}

void PagedStep::allocate_scratch() {
  for (const std::int64_t bytes : pieces_ ? pieces_->partial_bytes : step_.program.scratch_bytes)
    regions_.push_back(scratch_.emplace_back(allocator_.allocate(bytes)).region());
}

void PagedStep::cut(std::size_t piece_bytes) {
  Pieces::Request request;
  for (const Operand& operand : operands_) {
    request.paged.push_back(operand.value);
    if (operand.is_streamed) request.streamed.push_back(operand.value);
  }
  const auto points = static_cast<double>(element_count(step_.group().domain));
  const auto bytes = static_cast<double>(std::max<std::size_t>(touched_bytes(), 1));
  // The pool rounds sizes up.
  const std::size_t budget = request.streamed.empty() ? SIZE_MAX : allocator_.available() / 8 * 7;
  for (;; piece_bytes /= 2) {
    request.points = std::max<std::int64_t>(
        static_cast<std::int64_t>(points * std::min(1.0, static_cast<double>(piece_bytes) / bytes)), 1);
    pieces_ = step_.pieces && step_.pieces->request == request
                  ? step_.pieces
                  : std::make_shared<Pieces>(cut_step(device_, snapshot_, step_, request, budget));
    if (pieces_->least_bytes() <= budget) break;
    if (piece_bytes > smallest_piece && can_cut(step_.group())) continue;
    allocator_.fail(fmt::format(
        "out of memory on {}: {} asked for {} at once, with {} in use. Elementwise work, stencils of views "
        "and "
        "reductions run in pieces, but other operations, and arrays that are indexed, must fit whole",
        device_.name(), step_.group().name, runtime::size_text(pieces_->least_bytes()),
        runtime::size_text(allocator_.pool().bytes_in_use())));
  }
  constexpr std::size_t most_remembered = 1024;
  if (pieces_->all.size() <= most_remembered) step_.pieces = pieces_;
}

void PagedStep::allocate_slots() {
  allocate_scratch();
  slots_.push_back(allocator_.allocate(pieces_->slot_bytes));
  if (pieces_->request.streamed.empty()) return;
  try {
    while (slots_.size() < std::min(most_slots, pieces_->all.size()))
      slots_.push_back(allocator_.allocate(pieces_->slot_bytes));
  } catch (const OutOfMemory&) {
    // With fewer, less overlaps.
  }
}

void PagedStep::bring_to_host() {
  for (const Operand& operand : operands_) {
    if (!operand.is_streamed) continue;
    const bool is_packed = std::ranges::any_of(pieces_->all, [&](const Piece& piece) {
      return std::ranges::any_of(piece.loads, [&](const Transfer& load) {
        return load.value == operand.value && load.is_scattered();
      });
    });
    for (const Span span : operand.all) operand.pages->to_host(span, is_packed);
    for (const Span span : operand.written) operand.pages->move_to_host(span);
  }
}

Pages& PagedStep::pages_of(const Transfer& transfer) const {
  return *std::ranges::find(operands_, transfer.value, &Operand::value)->pages;
}

void PagedStep::load(const Piece& piece) {
  slot_ = slots_[turn_++ % slots_.size()].region();
  regions_.resize(snapshot_.values.size() + scratch_.size());
  for (const Span area : piece.areas) regions_.push_back(slot_.part(area.begin, area.size()));

  for (const Transfer& load : piece.loads) {
    Pages& pages = pages_of(load);
    if (load.is_scattered()) {
      packed_.resize(own_bytes(load.layout, load.dtype));
      pages.wait_for_host_side(span_of(load.layout, load.dtype), false);
      gather(packed_.data(), pages.host(), load.layout, load.dtype);
      runtime::send(device_, slot_.part(load.offset, packed_.size()), packed_.data());
      continue;
    }
    std::size_t offset = load.offset;
    for_each_run(load.layout, load.dtype, [&](Span run) {
      pages.stream_in(slot_.part(std::exchange(offset, offset + run.size()), run.size()), run);
    });
  }
}

void PagedStep::store(const Piece& piece) {
  for (const Transfer& store : piece.stores) {
    Pages& pages = pages_of(store);
    if (store.is_scattered()) {
      packed_.resize(own_bytes(store.layout, store.dtype));
      runtime::fetch(device_, packed_.data(), slot_.part(store.offset, packed_.size()));
      pages.wait_for_host_side(span_of(store.layout, store.dtype), true);
      scatter(pages.host(), packed_.data(), store.layout, store.dtype);
      continue;
    }
    std::size_t offset = store.offset;
    for_each_run(store.layout, store.dtype, [&](Span run) {
      pages.stream_out(run, slot_.part(std::exchange(offset, offset + run.size()), run.size()));
    });
  }
}

void PagedStep::finish() {
  for (const Operand& operand : operands_) {
    for (const Span span : operand.written)
      operand.is_streamed ? operand.pages->host_wrote(span) : operand.pages->device_wrote(span);
  }
}

}  // namespace offhand::exec
