#include "runtime/streams/stager.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <cstring>
#include <exception>
#include <mutex>
#include <utility>

#include "offhand/device.hpp"

namespace offhand::runtime {
namespace {

constexpr int most_threads = 8;
constexpr std::size_t smallest_piece = 512 << 10;
constexpr std::size_t largest_piece = 2 << 20;

}  // namespace

Stager::Stager(Backend& backend)
    : backend_(backend), threads_(std::min(chosen_threads(), most_threads)), seats_(threads_.size()) {}

template <class Move>
void Stager::share(std::size_t bytes, Move move) {
  const std::size_t even_share = bytes / seats_.size() / smallest_piece * smallest_piece;
  const std::size_t piece = std::clamp(even_share, smallest_piece, largest_piece);
  const std::size_t pieces = (bytes + piece - 1) / piece;
  std::exception_ptr failure;
  threads_.run(static_cast<int>(std::min(seats_.size(), pieces)), static_cast<std::int64_t>(pieces),
               [&](int seat, std::size_t first, std::size_t last) {
                 try {
                   move(seats_[seat], first * piece, std::min(last * piece, bytes), piece);
                 } catch (...) {
                   const std::lock_guard lock(backend_lock_);
                   failure = std::current_exception();
                 }
               });
  if (failure) std::rethrow_exception(failure);
}

Stager::Slot* Stager::next_slot(Seat& seat) {
  Slot& slot = seat.slots[seat.turn++ % seat.slots.size()];
  if (slot.done) slot.done->wait();
  if (slot.memory) return &slot;
  const std::lock_guard lock(backend_lock_);
  slot.memory = backend_.allocate_mapped(Memory::pinned, largest_piece);
  return slot.memory ? &slot : nullptr;
}

void Stager::start_copy(Queue& queue, Slot& slot, Region to, Region from) {
  const std::lock_guard lock(backend_lock_);
  queue.copy(to, from);
  slot.done = queue.mark();
}

void Stager::upload(Queue& queue, Region to, const std::byte* from) {
  share(to.bytes, [&](Seat& seat, std::size_t begin, std::size_t end, std::size_t piece) {
    for (std::size_t at = begin; at < end; at += piece) {
      const Region part = to.part(at, std::min(piece, end - at));
      if (Slot* slot = next_slot(seat)) {
        std::memcpy(slot->memory->host, from + at, part.bytes);
        start_copy(queue, *slot, part, slot->memory->region.part(0, part.bytes));
      } else {
        const std::lock_guard lock(backend_lock_);
        queue.upload(part, from + at);
      }
    }
  });
}

void Stager::download(Queue& queue, std::byte* to, Region from) {
  share(from.bytes, [&](Seat& seat, std::size_t begin, std::size_t end, std::size_t piece) {
    const auto request = [&](std::size_t at) -> Slot* {
      if (at >= end) return nullptr;
      const Region part = from.part(at, std::min(piece, end - at));
      Slot* slot = next_slot(seat);
      if (slot != nullptr) {
        start_copy(queue, *slot, slot->memory->region.part(0, part.bytes), part);
      } else {
        const std::lock_guard lock(backend_lock_);
        queue.download(to + at, part);
      }
      return slot;
    };
    Slot* next = request(begin);
    for (std::size_t at = begin; at < end; at += piece) {
      const Slot* slot = std::exchange(next, request(at + piece));
      if (slot == nullptr) continue;
      slot->done->wait();
      std::memcpy(to + at, slot->memory->host, std::min(piece, end - at));
    }
  });
}

void Stager::copy_on_host(std::byte* to, const std::byte* from, std::size_t bytes) {
  share(bytes, [&](Seat&, std::size_t begin, std::size_t end, std::size_t) {
    std::memcpy(to + begin, from + begin, end - begin);
  });
}

void Stager::populate(std::byte* pages, std::size_t bytes) {
  const std::size_t count = (bytes + page_bytes - 1) / page_bytes;
  threads_.run(static_cast<int>(std::min(seats_.size(), count)), static_cast<std::int64_t>(count),
               [&](int, std::size_t first, std::size_t last) {
                 // A kernel before Linux 5.14 refuses, and then the first touch does it.
                 constexpr int populate_write = 23;
                 madvise(pages + first * page_bytes, std::min(last * page_bytes, bytes) - first * page_bytes,
                         populate_write);
               });
}

}  // namespace offhand::runtime
