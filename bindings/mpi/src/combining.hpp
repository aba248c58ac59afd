// What reductions and scans share.
#pragma once

#include <string>
#include <vector>

#include "partials.hpp"

namespace offhand::detail {

inline DType working_type_of(DType result) { return is_half(result) ? DType::float32 : result; }

inline std::vector<Operand> operands_of(const Arrays& arrays) { return {arrays.begin(), arrays.end()}; }

/// The local parts of arrays that are combined together. Adds what the ranks must agree on to `step`.
inline Arrays locals_of(Distributeds arrays, const char* operation, std::string& step) {
  Arrays locals;
  for (const Distributed* array : arrays) {
    expect_same_split(*arrays[0]->split, split_of(*array, operation), operation);
    if (array->shape != arrays[0]->shape) {
      throw ShapeError(
          fmt::format("{}: distributed arrays in a tuple must have one shape, but two have {} and {}",
                      operation, text_of(arrays[0]->shape), text_of(array->shape)));
    }
    step += ", " + describe(*array);
    locals.push_back(array->local);
  }
  return locals;
}

inline bool multiplies_floats(Reduction reduction, DType type) {
  return reduction == Reduction::prod && kind_of(type) > 1;
}

/// Calls `combine` with the array as `split_scaled` gives it, so that no rank's partial product overflows.
template <class Work>
AnyArray with_scaled(const char* operation, const Distributed& array, DType type, const Work& combine) {
  const Arrays parts =
      split_scaled(as_type(local_of(array), type), array.shape[0] * row_size(array.shape), operation);
  const Distributed significands{array.split, array.shape, parts[0]},
      exponents{array.split, array.shape, parts[1]};
  const Distributed* const both[] = {&significands, &exponents};
  return join_scaled(combine([](AnyValues pairs) { return multiply_scaled(pairs); }, both), operation);
}

/// For a rank with no rows, one to stand in for them. It gives partials their shape and is never sent.
inline Arrays with_a_row(Arrays locals) {
  for (AnyArray& local : locals) {
    if (local.shape()[0] == 0)
      local = make_full(with_rows(local.shape(), 1), scalar_of(false), local.dtype(), local.device());
  }
  return locals;
}

}  // namespace offhand::detail
