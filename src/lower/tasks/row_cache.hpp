#pragma once

#include <span>
#include <vector>

#include "lower/patterns/fold.hpp"

namespace offhand::lower::tasks {

/// Keeps the costly fused values that one pass over a row computes for the later passes that need them, such
/// as the exponentials of a softmax.
class RowCache {
 public:
  RowCache() = default;
  RowCache(Writer& writer, const Body& body, std::span<const Pass> passes, std::int64_t length);

  /// Fills in what the passes before this one kept.
  void recall(const Pass& pass, ir::Value position, Known& known) const;
  void keep(const Pass& pass, ir::Value position, const Known& known) const;

 private:
  struct Entry {
    int fused;
    const Pass* maker;
    Elements row;
  };

  std::vector<Entry> entries_;
};

}  // namespace offhand::lower::tasks
