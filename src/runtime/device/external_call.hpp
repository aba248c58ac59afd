// Work that a device's own library or driver does in place of generated kernels.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "runtime/device/region.hpp"
#include "runtime/device/routines/convolution.hpp"
#include "runtime/device/routines/fourier.hpp"
#include "runtime/device/routines/linear_algebra.hpp"
#include "runtime/device/routines/selection.hpp"
#include "support/types.hpp"

namespace offhand::runtime {

// Each routine is a struct of its attributes, which are plain numbers with no padding.

/// One operand into one result. Both are row-major, and they do not overlap.
struct Copy {};
/// The matrices in the last two axes of two operands, whose other axes are the result's.
struct Matmul {
  bool is_sliced = false;  ///< by `sliced_tiling`, and never by a library
};

using Routine = std::variant<Copy, Matmul, LinearAlgebra, Fourier, Convolution, Selection>;

/// Strides count elements.
struct ArrayDescriptor {
  DType dtype;
  Shape shape;
  Shape strides;
};

struct ExternalCall {
  Routine routine;
  std::vector<ArrayDescriptor> arrays;  ///< the operands, and then the results
};

/// A call that is ready to run on one queue, any number of times.
class Handler {
 public:
  virtual ~Handler() = default;
  virtual std::size_t workspace_bytes() const { return 0; }
  /// Its size, for the log.
  virtual std::string describe() const = 0;
  /// Each region spans one of the call's arrays. Returns the number of launches.
  virtual std::int64_t run(std::span<const Region> arrays, Region workspace) = 0;
};

class Library {
 public:
  virtual ~Library() = default;
  virtual const char* name() const = 0;
  /// Null if the sizes or strides are beyond it.
  virtual std::unique_ptr<Handler> prepare(const ExternalCall& call) = 0;
};

}  // namespace offhand::runtime
