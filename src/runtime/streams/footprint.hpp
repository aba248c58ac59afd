#pragma once

#include <vector>

#include "runtime/memory/span.hpp"

namespace offhand::runtime {

/// The addresses that some work reads and writes. To stay small it may grow to cover others.
class Footprint {
 public:
  bool empty() const { return reads_.empty() && writes_.empty(); }
  void clear() {
    reads_.clear();
    writes_.clear();
  }

  void add(Span span, bool writes);
  void add(const Footprint& other);
  /// Whether an access to `span` and this work must keep their order.
  bool conflicts(Span span, bool writes) const;

 private:
  std::vector<Span> reads_;
  std::vector<Span> writes_;
};

}  // namespace offhand::runtime
