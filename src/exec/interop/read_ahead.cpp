#include "exec/interop/read_ahead.hpp"

#include <algorithm>
#include <cstring>

#include "exec/interop/host_reach.hpp"
#include "runtime/streams/transfers.hpp"

namespace offhand::exec {
namespace {

using graph::Node;
using graph::View;

/// It takes no longer to fetch than one element.
constexpr std::int64_t block_bytes = 4 << 10;
constexpr int reads_before_blocks = 4;

/// Where the element is stored, or null.
const View* place_of(const View& view) {
  const Node& node = *view.node;
  if (!is_plain(node)) return nullptr;
  if (node.stored) return &view;
  if (node.size != 1 || !node.producer || !node.producer->is_elementwise(Op::positive)) return nullptr;
  const View& source = node.producer->inputs[0];
  return source.node->stored && is_plain(*source.node) ? &source : nullptr;
}

}  // namespace

ReadAhead::Entry& ReadAhead::entry_for(const std::shared_ptr<Node>& node) {
  auto* entry = std::ranges::find_if(entries_, [&](const Entry& each) { return each.node.lock() == node; });
  if (entry != entries_.end() && entry->writes == node->writes) return *entry;
  if (entry == entries_.end()) entry = &entries_[added_++ % entries_.size()];
  return *entry = {node, node->writes};
}

bool ReadAhead::read(DeviceLock& lock, const View& view, void* to) {
  const View* place = place_of(view);
  if (place == nullptr || lock->prints.has_lines_due() || lock->device.was_reset()) return false;
  graph::observe(*view.node);
  const std::shared_ptr<Node> node = place->node;
  const std::int64_t position = place->layout.offset, size = size_of(node->dtype);
  const auto copy_from = [&](const Entry& entry) {
    const std::int64_t offset = (position - entry.first) * size;
    if (offset < 0 || offset >= std::ssize(entry.block)) return false;
    std::memcpy(to, &entry.block[offset], size);
    return true;
  };

  std::int64_t count = 1;
  if (node->size > 1) {
    Entry& known = entry_for(node);
    if (lock->device.is_open() && copy_from(known)) return true;
    known.reads = std::min(known.reads + 1, reads_before_blocks);
    if (known.reads == reads_before_blocks) count = block_bytes / size;
  }
  const std::int64_t first = position / count * count;
  const View wanted{node, {{std::min(count, node->size - first)}, {1}, first}};
  finish_for_fetch(lock, wanted);
  // Another thread may have written during the wait.
  if (place = place_of(view); place == nullptr || place->node != node) return false;
  if (count == 1) {
    fetch(lock->device, to, region_of(wanted));
    return true;
  }
  std::vector<std::byte> block(bytes_of(wanted).size());
  fetch(lock->device, block.data(), region_of(wanted));
  Entry& entry = entry_for(node);
  entry.first = first;
  entry.block = std::move(block);
  return copy_from(entry);
}

}  // namespace offhand::exec
