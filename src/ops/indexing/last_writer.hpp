#pragma once

#include "ops/indexing/picked.hpp"

namespace offhand::ops {

/// Settles which of several equal indices writes: each claims its element with its own row-major number, and
/// the highest claim stands, in whatever order they ran. Time and memory follow the count of indices, not the
/// size of the array.
class LastWriterTable {
 public:
  /// Starts the kernels that make the claims.
  LastWriterTable(const Picked& picked, const char* operation);

  /// The number of each index, in `picked.index_shape`.
  AnyArray numbers;

  /// Inside a trace: false only if a later index names the same element. A bad index goes on to fault.
  AnyValue stands(AnyValues indices, AnyValue number) const;

 private:
  /// An element's row-major position among those that the indices can name.
  struct Key {
    AnyValue value;
    AnyValue is_valid;
  };

  Key key_of(AnyValues indices) const;
  /// Runs `body` for each good index.
  void each(Callback<void(AnyValue key, AnyValue number)> body) const;
  void claim_directly();
  void claim_by_hashing();
  AnyValue first_slot(AnyValue key) const;
  void advance(AnyValue slot) const;
  AnyValue winner(AnyValue key) const;

  const Picked& picked_;
  const char* operation_;
  std::int64_t keys_ = 1;
  int number_bits_ = 0;
  int slot_bits_ = 0;  ///< 0 if there is a slot for each key
  AnyArray slots_;
};

}  // namespace offhand::ops
