// What the libraries of the routine `LinearAlgebra` share.
#pragma once

#include <fmt/format.h>

#include <algorithm>

#include "runtime/device/external_call.hpp"

namespace offhand::runtime {

/// Up to this many rows, a batch of eigenproblems or SVDs is one call on a GPU. Such an SVD gives all of U.
inline constexpr int longest_for_batched_jacobi = 32;
/// Past this order one matrix fills the card, and cuBLAS's batched forms are the slower.
inline constexpr int longest_batched = 512;

/// The sizes of one call.
struct MatrixBatch {
  explicit MatrixBatch(const ExternalCall& call)
      : routine(std::get<LinearAlgebra>(call.routine)),
        arrays(call.arrays),
        dtype(arrays[0].dtype),
        count(arrays[0].shape[0]),
        rows(static_cast<int>(arrays[0].shape[2])),
        columns(columns_of(0)),
        order(std::min(rows, columns)) {}

  int columns_of(std::size_t array) const { return static_cast<int>(arrays[array].shape[1]); }

  /// Of one matrix's share of an array.
  std::size_t bytes_of(std::size_t array) const {
    return static_cast<std::size_t>(element_count(arrays[array].shape) / count *
                                    size_of(arrays[array].dtype));
  }

  /// Whether the results that may be left out are wanted.
  bool wants_vectors() const { return arrays.size() > 3; }

  /// As LAPACK names a routine for this type, from its names for real and for complex numbers.
  std::string typed(const char* for_real, const char* for_complex = nullptr) const {
    const bool is_double = real_type(dtype) == DType::float64;
    if (!is_complex(dtype)) return (is_double ? "d" : "s") + std::string(for_real);
    return (is_double ? "z" : "c") + std::string(for_complex != nullptr ? for_complex : for_real);
  }

  std::string describe() const { return fmt::format("{} matrices of {} by {}", count, rows, columns); }

  LinearAlgebra routine;
  std::vector<ArrayDescriptor> arrays;
  DType dtype;
  std::int64_t count;
  int rows;
  int columns;
  int order;  ///< the lesser of the two
};

/// Lays the parts of a workspace one after another.
class WorkspaceLayout {
 public:
  /// Returns the part's offset.
  std::size_t add(std::size_t bytes) {
    constexpr std::size_t alignment = 256;
    const std::size_t offset = bytes_;
    bytes_ += (bytes + alignment - 1) / alignment * alignment;
    return offset;
  }

  std::size_t bytes() const { return bytes_; }

 private:
  std::size_t bytes_ = 0;
};

}  // namespace offhand::runtime
