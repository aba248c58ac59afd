#include "staging.hpp"

#include <algorithm>
#include <bit>

#include "offhand/detail/erased.hpp"

namespace offhand::detail {
namespace {

constexpr std::int64_t most_kept_bytes = 64 << 20;
constexpr std::size_t most_kept_arrays = 256;

std::int64_t bytes_of(const AnyArray& array) { return array.size() * size_of(array.dtype()); }

}  // namespace

AnyArray Staging::take(const AnyArray& like) {
  const std::int64_t size =
      bytes_of(like) > most_kept_bytes ? like.size() : std::bit_ceil(static_cast<std::size_t>(like.size()));
  const auto found = std::ranges::find_if(kept_, [&](const AnyArray& room) {
    return room.size() == size && room.dtype() == like.dtype() && room.device() == like.device();
  });
  if (found == kept_.end()) return make_empty({size}, like.dtype(), {like.device(), Memory::pinned});
  AnyArray room = std::move(*found);
  kept_.erase(found);
  return room;
}

void Staging::give_back(AnyArray room) {
  std::int64_t bytes = bytes_of(room);
  if (bytes > most_kept_bytes) return;
  for (const AnyArray& other : kept_) bytes += bytes_of(other);
  for (; bytes > most_kept_bytes || kept_.size() >= most_kept_arrays; kept_.pop_front())
    bytes -= bytes_of(kept_.front());
  kept_.push_back(std::move(room));
}

}  // namespace offhand::detail
