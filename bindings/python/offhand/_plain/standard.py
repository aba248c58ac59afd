"""Python's built-in functions, `math` and `cmath`, for Values."""

from __future__ import annotations

import bisect
import cmath
import functools
import math
import operator
from collections.abc import Callable
from typing import Any

from .. import _core, _dtypes, _operations
from .._base import Value
from .._functions.changes import expect_unshared, fresh
from .._functions.counted import Counted, is_traced
from .._functions.user_function import Unrolls
from . import folds, texts
from .branches import select, truth
from .calls import REPLACEMENTS, callee, rewritten
from .loops import counted_of

Function = Callable[..., Any]

_PYTHON_TYPES = {"b": bool, "i": int, "u": int, "f": float, "c": complex}


def _for_values(original: Function, replacement: Function) -> Function:
    def call(*given: Any, **options: Any) -> Any:
        for x in given:
            if is_traced(x):
                return replacement(*given, **options)
        return original(*given, **options)

    return call


# Numbers.


def _int(x: Any) -> Any:
    if _core.host_range(x) is not None:
        if x.dtype.kind != "i":
            raise Unrolls  # The host may need the result.
        return x
    return _core.as_weak(_core.new_variable(x, _dtypes.int64), True)


def _weak(x: Any, dtype: _dtypes.DType) -> Any:
    return _core.as_weak(_core.new_variable(x, dtype), False)


def _is_typed(x: Any) -> bool:
    return is_traced(x) and not (isinstance(x, Value) and _core.is_weak(x)) and x.dtype.kind in "fc"


def _real(operate: Function, kind: _dtypes.DType = _dtypes.float64) -> Function:
    """A float keeps its precision. Anything else gives a Python float, which takes that of what it meets."""

    def apply(*given: Any) -> Any:
        if kind is _dtypes.float64 and len(given) == 1 and _is_typed(given[0]):
            return operate(given[0])
        typed = [x for x in given if _is_typed(x)]
        dtype = _dtypes.result_type(*typed, 1j if kind.kind == "c" else 1.0)
        result = operate(
            *(x if _is_typed(x) and x.dtype is dtype else _core.new_variable(x, dtype) for x in given)
        )
        return result if typed or result.dtype is _dtypes.bool else _core.as_weak(result, False)

    return apply


def _rounding(operate: Function) -> Function:
    return lambda x: _int(_real(operate)(x) if x.dtype.kind == "f" else x)


def _round(x: Any, ndigits: int | None = None) -> Any:
    return _rounding(_operations.round)(x) if ndigits is None else _operations.around(x, ndigits)


def _log(x: Any, base: Any = None) -> Any:
    return _operations.log(x) if base is None else _operations.log(x) / _operations.log(base)


def _hypot(*sides: Any) -> Any:
    return functools.reduce(_operations.hypot, sides[1:], abs(sides[0]))


def _isclose(a: Any, b: Any, *, rel_tol: float = 1e-9, abs_tol: float = 0.0) -> Any:
    gap = abs(a - b)
    is_near = (gap <= rel_tol * abs(a)) | (gap <= rel_tol * abs(b)) | (gap <= abs_tol)
    return (a == b) | (is_near & _operations.isfinite(gap))


def _modf(x: Any) -> tuple[Any, Any]:
    whole = _real(_operations.trunc)(x)
    return _operations.copysign(select(_operations.isinf(x), 0.0, x - whole), x), whole


def _frexp(x: Any) -> tuple[Any, Any]:
    x = _real(_operations.positive)(x)
    return _real(_core.operations.frexp_mantissa)(x), _int(_core.operations.frexp_exponent(x))


def _remainder(x: Any, y: Any) -> Any:
    """IEEE's: a tie goes to the even multiple."""
    size = abs(y)
    rest = _operations.truncating_remainder(abs(x), 2 * size)
    is_odd = rest >= size
    rest = _operations.where(is_odd, rest - size, rest)
    goes_up = (2 * rest > size) | ((2 * rest == size) & is_odd)
    return _operations.copysign(1.0, x) * _operations.where(goes_up, rest - size, rest)


def _gcd(*integers: Any) -> Any:
    result = 0
    for each in integers:
        other = abs(int(each))
        while other:
            result, other = other, result % other
    return result


def _lcm(*integers: Any) -> Any:
    result = 1
    for each in integers:
        result = abs(result // math.gcd(result, each) * int(each)) if result and each else 0
    return result


def _isqrt(n: Any) -> Any:
    if n < 0:
        raise ValueError("isqrt() of a negative number")
    root = min(int(math.sqrt(int(n))), 3037000499)
    return root - (root * root > n)


def _perm(n: Any, k: Any = None) -> Any:
    if n < 0 or (k is not None and k < 0):
        raise ValueError("factorial(), perm() and comb() take no negative number")
    result = 1
    for factor in range(int(n), max(int(n - (n if k is None else k)), -1), -1):
        result *= factor
    return result


def _comb(n: Any, k: Any) -> Any:
    if n < 0 or k < 0:
        raise ValueError("factorial(), perm() and comb() take no negative number")
    result = int(k <= n)
    for step in range(1, min(int(k), int(n - k)) + 1):
        common = math.gcd(result, step)  # Nothing on the way is larger than the result.
        result = result // common * ((n - step + 1) // (step // common))
    return result


def _pow(base: Any, exp: Any, mod: Any = None) -> Any:
    if mod is None:
        return base**exp
    if exp < 0 or not 0 < abs(mod) <= 3037000499:
        raise ValueError(
            "pow() on a device needs an exponent of at least 0, and a modulus whose square fits int64"
        )
    result, factor, rest = 1 % int(mod), int(base) % mod, int(exp)
    while rest:
        if rest & 1:
            result = result * factor % mod
        factor, rest = factor * factor % mod, rest >> 1
    return result


def _bisect(goes_right: Function, a: Any, x: Any, lo: Any = 0, hi: Any = None, *, key: Any = None) -> Any:
    hi = len(a) if hi is None else hi
    while lo < hi:
        middle = (lo + hi) // 2
        if goes_right(a[middle] if key is None else key(a[middle]), x):
            lo = middle + 1
        else:
            hi = middle
    return lo


def _isinstance(x: Any, kinds: Any) -> bool:
    """A Value is also the Python number that it stands for."""
    return isinstance(x, kinds) or (isinstance(x, Value) and issubclass(_PYTHON_TYPES[x.dtype.kind], kinds))


def _plain(function: Function) -> Function:
    return lambda *given, **options: rewritten(function)(*given, **options)


def _complex(real: Any, imag: Any = 0.0) -> Any:
    if any(getattr(x, "dtype", _dtypes.bool).kind == "c" or isinstance(x, complex) for x in (real, imag)):
        return real + imag * 1j
    return _real(_operations.make_complex)(real, imag)


def _phase(z: Any) -> Any:
    return _operations.atan2(z.imag, z.real)


_SHARED = "acos acosh asin asinh atan atanh cos cosh exp isfinite isinf isnan log10 sin sinh sqrt tan tanh"
_ONLY_REAL = "atan2 cbrt copysign erf erfc exp2 expm1 gamma lgamma log1p log2 nextafter pow"
_MATH: dict[str, Function] = {
    **{name: _real(getattr(_core.operations, name)) for name in f"{_SHARED} {_ONLY_REAL}".split()},
    **{name: _rounding(getattr(_core.operations, name)) for name in ("ceil", "floor", "trunc")},
    "comb": _plain(_comb),
    "degrees": _real(lambda x: x * (180 / math.pi)),
    "fabs": _real(abs),
    "factorial": _plain(_perm),
    "fmod": _real(_operations.truncating_remainder),
    "frexp": _frexp,
    "gcd": _plain(_gcd),
    "hypot": _real(_hypot),
    "isclose": _isclose,
    "isqrt": _plain(_isqrt),
    "lcm": _plain(_lcm),
    "ldexp": lambda x, i: _real(lambda x: _operations.ldexp(x, i))(x),
    "log": _real(_log),
    "modf": _modf,
    "perm": _plain(_perm),
    "radians": _real(lambda x: x * (math.pi / 180)),
    "remainder": _real(_remainder),
    "ulp": _real(lambda x: _operations.nextafter(abs(x), math.inf) - abs(x)),
}
_CMATH: dict[str, Function] = {
    **{name: _real(getattr(_core.operations, name), _dtypes.complex128) for name in _SHARED.split()},
    "isclose": _isclose,
    "log": _real(_log, _dtypes.complex128),
    "phase": _real(_phase, _dtypes.complex128),
    "polar": lambda z: (abs(z), _real(_phase, _dtypes.complex128)(z)),
    "rect": _real(
        lambda r, phi: _operations.make_complex(r * _operations.cos(phi), r * _operations.sin(phi))
    ),
}


def _dist(p: Any, q: Any) -> Any:
    sides = [x - y for x, y in zip(p, q, strict=True)]
    return _MATH["hypot"](*sides) if any(map(is_traced, sides)) else math.dist(p, q)


# Iterables. Where the device knows the length, or the items are a table's, they stay fit for a loop of the
# kernel.


def _range(*bounds: Any) -> Counted:
    if any(is_traced(x) and x.dtype.kind not in "iub" for x in bounds):
        raise TypeError("range: the bounds must be integers; write int(x)")
    start, stop, step = (0, *bounds, 1)[len(bounds) > 1 :][:3]
    return Counted(start, stop, step)


def _all_counted(iterables: tuple[Any, ...]) -> list[Counted]:
    found = [each for x in iterables if (each := counted_of(x)) is not None]
    return found if len(found) == len(iterables) and not all(type(x) is range for x in iterables) else []


def _zip(*iterables: Any, strict: bool = False) -> Any:
    if not (parts := _all_counted(iterables)):
        return fresh(zip(*map(expect_unshared, iterables), strict=strict))
    counts = [part.count() for part in parts]
    if strict:
        rewritten(_expect_equal)(counts)
    return Counted(0, folds.min(*counts, counts[0]), 1, lambda k: tuple(part.at(k) for part in parts))


def _expect_equal(counts: list[Any]) -> None:
    if any(count != counts[0] for count in counts):
        raise ValueError("zip() of arguments whose lengths differ")


def _enumerate(iterable: Any, start: Any = 0) -> Any:
    if parts := _all_counted((iterable,)):
        return Counted(0, parts[0].count(), 1, lambda k: (k + start, parts[0].at(k)))
    return fresh((k + start, x) for k, x in enumerate(expect_unshared(iterable)))


def _reversed(iterable: Any) -> Any:
    if parts := _all_counted((iterable,)):
        return Counted(parts[0].count() - 1, -1, -1, parts[0].at)
    return fresh(reversed(iterable))


def _map(function: Any, *iterables: Any) -> Any:
    if _all_counted(iterables):
        return _zip(*iterables).mapped(lambda given: callee(function)(*given))
    return fresh(map(callee(function), *map(expect_unshared, iterables)))


def install() -> None:
    Counted.folds.update({name: getattr(folds, name) for name in ("all", "any", "max", "min", "prod", "sum")})
    Counted.folds["mean"] = lambda x: folds.sum(x) / x.count()
    for_values: dict[Any, Function] = {
        bool: truth,
        complex: _complex,
        float: lambda x: _weak(x, _dtypes.float64),
        int: _int,
        pow: _plain(_pow),
        range: _range,
        round: _round,
        **{getattr(math, name): x for name, x in _MATH.items() if hasattr(math, name)},
        **{getattr(cmath, name): x for name, x in _CMATH.items()},
    }
    always: dict[Any, Function] = {
        **{original: _for_values(original, x) for original, x in for_values.items()},
        all: folds.all,
        any: folds.any,
        bisect.bisect_left: functools.partial(_plain(_bisect), operator.lt),
        bisect.bisect_right: functools.partial(_plain(_bisect), operator.le),
        enumerate: _enumerate,
        isinstance: _isinstance,
        functools.reduce: folds.reduce,
        len: lambda x: x.count() if type(x) is Counted else len(x),
        map: _map,
        math.dist: _dist,
        math.fsum: folds.fsum,
        math.prod: folds.prod,
        max: folds.max,
        min: folds.min,
        print: texts.print,
        reversed: _reversed,
        sorted: folds.sorted,
        sum: folds.sum,
        zip: _zip,
    }
    REPLACEMENTS.update({id(original): x for original, x in always.items()})
