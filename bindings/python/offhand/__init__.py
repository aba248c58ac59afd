"""Arrays that stay on the GPU, with NumPy's interface, and your own functions run over them as kernels.

>>> import offhand as oh
>>> a = oh.arange(4.0)
>>> oh.map(lambda x: x * x + 1, a).tolist()
[1.0, 2.0, 5.0, 10.0]
"""

# ruff: noqa: I001, RUF022
from math import e, inf, nan, pi

# fmt: off
from . import _core, _start, random
from ._array import Array
from ._control import (
    Stats, __array_namespace_info__, cmake_dir, load, plan, save, set_default_device, stats,
)
from ._control_flow import dispatch, loop, loop_while, when
from ._core import Device, default_device, devices, eval, sync
from ._dtypes import (
    DType, bfloat16, bool, can_cast, complex128, complex64, finfo, float16, float32, float64, iinfo, int16,
    int32, int64, int8, isdtype, result_type, uint16, uint32, uint64, uint8,
)
from ._elementwise import (
    abs, acos, acosh, add, asin, asinh, atan, atan2, atanh, bitwise_and, bitwise_invert, bitwise_left_shift,
    bitwise_or, bitwise_right_shift, bitwise_xor, ceil, clip, conj, copysign, cos, cosh, divide, equal, erf,
    exp, expm1, floor, floor_divide, fma, greater, greater_equal, hypot, imag, isclose, isfinite, isinf,
    isnan, less, less_equal, log, log10, log1p, log2, logaddexp, logical_and, logical_not, logical_or,
    logical_xor, maximum, minimum, multiply, negative, nextafter, not_equal, positive, pow, real, reciprocal,
    remainder, round, rsqrt, sign, signbit, sin, sinh, sqrt, square, subtract, tan, tanh, trunc, where,
)
from ._errors import DeviceError, Error, IndexError, OutOfMemory, ShapeError
from ._indexing import bincount, scatter, scatter_add, scatter_max, scatter_min, take, take_along_axis
from ._making import (
    arange, array, asarray, astype, cast, copy, empty, empty_like, eye, full, full_like, index, linspace,
    meshgrid, ones, ones_like, zeros, zeros_like,
)
from ._manipulation import (
    broadcast_arrays, broadcast_shapes, broadcast_to, concat, diff, expand_dims, flip, matrix_transpose,
    moveaxis, pad, permute_dims, ravel, repeat, reshape, roll, squeeze, stack, swapaxes, tile, tril, triu,
    unstack,
)
from ._memory import Residency, Stream, advise, prefetch, residency
from ._products import dot, matmul, tensordot, vecdot
from ._reductions import (
    all, allclose, any, argmax, argmin, array_equal, count_nonzero, cumprod, cumsum, cumulative_prod,
    cumulative_sum, max, mean, min, prod, std, sum, var,
)
from ._searching import (
    argsort, isin, nonzero, searchsorted, sort, unique_all, unique_counts, unique_inverse, unique_values,
)
from ._sharing import from_dlpack
from ._tracing import atomic_add, check, for_each, map, print, reduce, scan
from ._values import Local, Value

__all__ = [
    "Array", "DType", "Device", "DeviceError", "Error", "IndexError", "Local", "OutOfMemory", "ShapeError",
    "Residency", "Stats", "Stream", "Value", "advise", "prefetch", "residency", "__array_namespace_info__",
    "abs", "acos", "acosh", "add", "all", "allclose", "any", "arange", "argmax", "argmin",
    "argsort", "array", "array_equal", "asarray", "asin", "asinh", "astype", "atan", "atan2", "atanh",
    "atomic_add", "bfloat16", "bincount", "bitwise_and", "bitwise_invert", "bitwise_left_shift", "bitwise_or",
    "bitwise_right_shift", "bitwise_xor", "bool", "broadcast_arrays", "broadcast_shapes", "broadcast_to",
    "can_cast", "cast", "ceil", "check", "clip", "cmake_dir", "complex128", "complex64", "concat",
    "concatenate", "conj", "copy", "copysign", "cos", "cosh", "count_nonzero", "cumprod", "cumsum",
    "cumulative_prod", "cumulative_sum", "default_device", "devices", "diff", "dispatch", "divide", "dot",
    "e", "empty", "empty_like", "equal", "erf", "eval", "exp", "expand_dims", "expm1", "eye", "finfo", "flip",
    "float16", "float32", "float64", "floor", "floor_divide", "fma", "for_each", "from_dlpack", "full",
    "full_like", "greater", "greater_equal", "hypot", "iinfo", "imag", "index", "inf", "int16", "int32",
    "int64", "int8", "isclose", "isdtype", "isfinite", "isin", "isinf", "isnan", "less", "less_equal",
    "linspace", "load", "log", "log10", "log1p", "log2", "logaddexp", "logical_and", "logical_not",
    "logical_or", "logical_xor", "loop", "loop_while", "map", "matmul", "matrix_transpose", "max", "maximum",
    "mean", "meshgrid", "min", "minimum", "moveaxis", "multiply", "nan", "negative", "newaxis", "nextafter",
    "nonzero", "not_equal", "ones", "ones_like", "pad", "permute_dims", "pi", "plan", "positive", "pow",
    "print", "prod", "random", "ravel", "real", "reciprocal", "reduce", "remainder", "repeat", "reshape",
    "result_type", "roll", "round", "rsqrt", "save", "scan", "scatter", "scatter_add", "scatter_max",
    "scatter_min", "searchsorted", "set_default_device", "sign", "signbit", "sin", "sinh", "sort", "sqrt",
    "square", "squeeze", "stack", "stats", "std", "stddev", "subtract", "sum", "swapaxes", "sync", "take",
    "take_along_axis", "tan", "tanh", "tensordot", "tile", "transpose", "tril", "triu", "trunc", "uint16",
    "uint32", "uint64", "uint8", "unique_all", "unique_counts", "unique_inverse", "unique_values", "unstack",
    "var", "vecdot", "when", "where", "zeros", "zeros_like",
]
# fmt: on

__version__ = _core.version
__array_api_version__ = "2025.12"

newaxis = None
concatenate = concat
stddev = std
transpose = permute_dims

# Tracebacks and help show the name that a program would write.
for _name in __all__:
    if isinstance(_public := globals()[_name], type) and _public.__module__.startswith("offhand._"):
        _public.__module__ = __name__

_start.start()
