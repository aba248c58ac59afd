#pragma once

#include "lower/patterns/reduction.hpp"

namespace offhand::lower {

/// Folds a whole row in one thread or lane, from first to last.
class ShortRow {
 public:
  ShortRow(Writer& writer, Body& body, const ReductionKernel& kernel, DType index,
           std::int64_t longest_unrolled);

  /// 0 if it loops.
  std::int64_t unrolled_length() const { return unrolled_length_; }
  /// Does all its passes, and stores its outputs.
  void reduce(const Point& start) const;

 private:
  Writer& writer_;
  Body& body_;
  Space along_;
  std::vector<Pass> passes_;
  std::int64_t unrolled_length_;
};

}  // namespace offhand::lower
