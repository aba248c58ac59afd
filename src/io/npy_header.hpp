// The part of a .npy file that comes before its elements.
#pragma once

#include <cstdint>
#include <string>

#include "support/file.hpp"
#include "support/types.hpp"

namespace offhand::npy {

struct Header {
  DType dtype = DType::boolean;
  bool swapped = false;  ///< whether the byte order is not this machine's
  bool fortran_order = false;
  Shape shape;
  std::size_t bytes = 0;       ///< of the header itself
  std::size_t data_bytes = 0;  ///< of the elements that it promises
};

/// Why a file cannot be loaded. The caller names the file.
struct BadFile : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Leaves `file` at the first element.
Header read_header(const File& file);
/// For row-major elements in this machine's byte order. NumPy has no bfloat16.
std::string format_header(DType dtype, const Shape& shape);

}  // namespace offhand::npy
