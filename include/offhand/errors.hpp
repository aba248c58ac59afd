#pragma once

#include <stdexcept>

#include "offhand/detail/export.hpp"

namespace offhand {

/// The base of everything that Offhand throws.
class OFFHAND_API Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Shapes or axes that do not fit the operation.
class OFFHAND_API ShapeError : public Error {
 public:
  using Error::Error;
};

/// An index outside its axis, on the host or in a kernel.
class OFFHAND_API IndexError : public Error {
 public:
  using Error::Error;
};

/// A singular or indefinite matrix, or a solver that did not converge.
class OFFHAND_API LinAlgError : public Error {
 public:
  using Error::Error;
};

/// An allocation that failed. Every array is still whole.
class OFFHAND_API OutOfMemory : public Error {
 public:
  using Error::Error;
};

/// A device that is absent, or whose driver or compiler failed.
class OFFHAND_API DeviceError : public Error {
 public:
  using Error::Error;
};

}  // namespace offhand
