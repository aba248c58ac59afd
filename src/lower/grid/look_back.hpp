// How the blocks of one launch pass totals along a row, so that a scan reads its input once.
#pragma once

#include "lower/patterns/fold.hpp"

namespace offhand::lower::grid {

/// Each tile posts its total, the last of every 32 tiles posts theirs, and so on up a tree. What precedes a
/// tile is put together from the tree's nodes in one fixed order, so timing never changes a bit of it, and no
/// tile waits for another's wait.
class LookBack {
 public:
  static bool is_possible(const ir::Target& target, int threads);

  LookBack(Writer& writer, const Fold& fold, std::int64_t rows, std::int64_t pieces);

  /// The block's rank in the order of starting. It may wait only for those of a lower one.
  ir::Value take_ticket() const;
  /// All that precedes the block's tile, whose `total` the last thread holds. The whole block must call it.
  Tuple exchange(ir::Value row, ir::Value piece, const Tuple& total) const;

 private:
  ir::Value first_word(ir::Value row, ir::Value level, ir::Value node) const;
  void post(ir::Value first_word, const Tuple& tuple) const;
  Tuple await(ir::Value first_word, ir::Value wanted) const;

  Writer& writer_;
  const Fold& fold_;
  std::int64_t words_ = 0;  ///< for each node
  ir::Memory board_;
  ir::Value nodes_per_row_;
  ir::Value levels_;
};

}  // namespace offhand::lower::grid
