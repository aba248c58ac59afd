#include "offhand/detail/embedding.hpp"

#include "exec/headroom.hpp"
#include "ops/handles/arrays.hpp"

namespace offhand::detail {

bool record_without_waiting(std::span<const AnyArray> arrays, std::size_t calls, Callback<void()> record) {
  // A call records its own operation, and a cast or a constant for each of up to three operands.
  constexpr std::size_t operations_per_call = 4;
  std::vector<const graph::Node*> nodes;
  nodes.reserve(arrays.size());
  for (const AnyArray& array : arrays) nodes.push_back(ops::view_of(array, "record").node.get());
  const auto lock = exec::try_lock_with_headroom(nodes, calls * operations_per_call);
  if (lock) record();
  return lock.owns_lock();
}

}  // namespace offhand::detail
