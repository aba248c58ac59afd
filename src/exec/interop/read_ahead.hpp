// Reading one element on the host. The copy that `a[i]` records needs no kernel, and a loop that reads an
// unchanging array gets a block of it with each transfer.
#pragma once

#include <array>
#include <vector>

#include "graph/node.hpp"

namespace offhand::exec {

class DeviceLock;

class ReadAhead {
 public:
  /// For a view of one element. False, with nothing read, unless that lies in a stored array that has not
  /// failed, and that only the library can write. It may let go of the lock.
  bool read(DeviceLock& lock, const graph::View& view, void* to);

 private:
  struct Entry {
    std::weak_ptr<graph::Node> node;
    std::uint64_t writes = 0;
    int reads = 0;
    std::int64_t first = 0;  ///< the element that `block` starts with
    std::vector<std::byte> block;
  };

  /// A new one if the node has none, or has been written since.
  Entry& entry_for(const std::shared_ptr<graph::Node>& node);

  std::array<Entry, 8> entries_;
  std::size_t added_ = 0;
};

}  // namespace offhand::exec
