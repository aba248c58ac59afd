// Plain numbers with run-time types.
#pragma once

#include "offhand/detail/traits.hpp"
#include "support/types.hpp"

namespace offhand::ops {

using detail::scalar_of;

/// Holds every value of every integer type.
__extension__ using WideInteger = __int128;

/// For bools and integers.
WideInteger integer_of(Scalar number);
/// For any type; of a complex number, the real part.
double real_of(Scalar number);

/// Converts as `cast` does.
Scalar cast_number(Scalar number, DType dtype);
/// False only for an integer that an integer type, or bool, cannot hold.
bool fits(Scalar number, DType dtype);
/// Converts, and throws unless it fits.
Scalar adopt_number(Scalar number, DType dtype, const char* operation);

/// The least and the greatest value of an ordered type: infinities, for floats.
Scalar lowest_of(DType dtype);
Scalar highest_of(DType dtype);

}  // namespace offhand::ops
