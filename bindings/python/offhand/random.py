"""Counter-based random numbers: each is a pure function of a seed and two counters.

A seed gives the same uniforms and integers on every device, and in C++, but not NumPy's.
"""

from __future__ import annotations

import operator
import os
from typing import Any

from . import _core, _operations
from ._base import (
    NUMBERS,
    PICKLE_VERSION,
    Array,
    ArrayLike,
    DeviceLike,
    DTypeLike,
    Shape,
    Value,
    as_device,
    as_integers,
    expect_pickle_version,
)
from ._dtypes import DType, as_dtype, finfo, float64, int64, result_type, uint64
from ._functions.tracing import check, for_each
from ._making import arange, as_operand, as_operands
from ._numpy.manipulation import broadcast_shapes
from ._operations import isfinite, log1p, where
from ._searching import argsort, searchsorted

__all__ = ["Generator", "bits", "default_rng", "integers", "normal", "uniform"]

_KINDS = {"bits": "u", "uniform": "f", "normal": "f", "integers": "iu", "closed_integers": "iu"}


def _checked(distribution: str, dtype: DTypeLike) -> DType:
    wanted = as_dtype(dtype)
    if wanted.kind not in _KINDS[distribution]:
        raise TypeError(f"random: this distribution cannot give {wanted}")
    return wanted


def _draw(distribution: str, dtype: DTypeLike, *operands: Any) -> Any:
    if not any(isinstance(x, (Array, Value)) for x in operands):
        raise TypeError(
            "random: these functions take a seed and counters, which are Arrays or Values; for NumPy's "
            "arguments, use the methods of default_rng(seed)"
        )
    return getattr(_operations, f"random_{distribution}")(_checked(distribution, dtype), *operands)


def uniform(seed: Any, i: Any, j: Any = 0, /, *, dtype: DTypeLike = float64) -> Any:
    """In [0, 1). Draws that differ in the seed or a counter are independent."""
    return _draw("uniform", dtype, seed, i, j)


def normal(seed: Any, i: Any, j: Any = 0, /, *, dtype: DTypeLike = float64) -> Any:
    """With mean 0 and variance 1."""
    return _draw("normal", dtype, seed, i, j)


def integers(low: Any, high: Any, seed: Any, i: Any, j: Any = 0, /, *, dtype: DTypeLike = int64) -> Any:
    """In [low, high)."""
    return _draw("integers", dtype, low, high, seed, i, j)


def bits(seed: Any, i: Any, j: Any = 0, /, *, dtype: DTypeLike = uint64) -> Any:
    """Any value of an unsigned type."""
    return _draw("bits", dtype, seed, i, j)


def _shape_for(size: Shape | None, *parameters: Any) -> tuple[int, ...]:
    shapes = [x.shape for x in parameters if isinstance(x, Array)]
    if size is None:
        return broadcast_shapes(*shapes)
    if broadcast_shapes(size, *shapes) != as_integers(size):
        raise ValueError(f"random: parameters of shapes {shapes} do not broadcast to size {size}")
    return as_integers(size)


def _scaled(draws: Array, scale: Array | float, offset: Array | float) -> Array:
    """In the type of the draws, whatever that of the parameters."""
    return (draws * scale + offset).astype(draws.dtype, copy=False)


def _spanning(draws: Array, low: Array | float, high: Array | float) -> Array:
    """For bounds whose difference would overflow."""
    return _scaled(draws, high / 2 - low / 2, low / 2) * 2


def _expect_scale(scale: Array | float, operation: str) -> None:
    if not isinstance(scale, Array) and scale < 0:
        raise ValueError(f"{operation}: the scale must not be negative, but is {scale}")


class Generator:
    """Makes whole arrays, each independent of the last, with NumPy's arguments. They are lazy, and fuse."""

    def __init__(self, seed: int | None = None, *, device: DeviceLike = None) -> None:
        self._seed = int.from_bytes(os.urandom(8), "little") if seed is None else operator.index(seed)
        if not 0 <= self._seed < 2**64:
            raise ValueError(f"random: a seed is from 0 to 2**64 - 1, but got {seed}")
        self._device = as_device(device)
        self._streams = _core.StreamCounter(0)

    def __getstate__(self) -> tuple[Any, ...]:
        return PICKLE_VERSION, self._seed, self._device, self._streams.peek()

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        expect_pickle_version(state[0])
        self._seed, self._device, upcoming = state[1:]
        self._streams = _core.StreamCounter(upcoming)

    def _next(self, distribution: str, dtype: DTypeLike, size: Shape | None, *bounds: Any) -> Array:
        wanted, shape = _checked(distribution, dtype), _shape_for(size, *bounds)
        low, high = bounds or (None, None)
        stream = self._streams.take()
        return _operations.random_array(
            wanted, shape, self._seed, stream, distribution, low, high, self._device
        )

    def _parameters(self, *given: ArrayLike) -> list[Any]:
        near = _operations.index(int64, (), self._device)
        return [x if type(x) in NUMBERS else as_operand(x, near) for x in given]

    def random(self, size: Shape | None = None, dtype: DTypeLike = float64) -> Array:
        """In [0, 1)."""
        return self._next("uniform", dtype, size)

    def standard_normal(self, size: Shape | None = None, dtype: DTypeLike = float64) -> Array:
        """With mean 0 and variance 1."""
        return self._next("normal", dtype, size)

    def bits(self, size: Shape | None = None, dtype: DTypeLike = uint64) -> Array:
        """Any values of an unsigned type."""
        return self._next("bits", dtype, size)

    def uniform(
        self,
        low: ArrayLike = 0.0,
        high: ArrayLike = 1.0,
        size: Shape | None = None,
        dtype: DTypeLike = float64,
    ) -> Array:
        """From `low` to `high`."""
        low, high = self._parameters(low, high)
        draws = self.random(_shape_for(size, low, high), dtype)
        low, high = (
            x.astype(result_type(x, draws), copy=False) if isinstance(x, Array) else x for x in (low, high)
        )
        if isinstance(low, Array) or isinstance(high, Array):
            chosen: Array = where(
                isfinite(high - low), _scaled(draws, high - low, low), _spanning(draws, low, high)
            )
            return chosen
        largest = finfo(draws.dtype).max
        if not (abs(low) <= largest and abs(high) <= largest):
            raise OverflowError(f"uniform: {draws.dtype} cannot hold the range from {low} to {high}")
        return _scaled(draws, high - low, low) if abs(high - low) <= largest else _spanning(draws, low, high)

    def normal(
        self,
        loc: ArrayLike = 0.0,
        scale: ArrayLike = 1.0,
        size: Shape | None = None,
        dtype: DTypeLike = float64,
    ) -> Array:
        """With mean `loc` and standard deviation `scale`."""
        loc, scale = self._parameters(loc, scale)
        _expect_scale(scale, "normal")
        return _scaled(self.standard_normal(_shape_for(size, loc, scale), dtype), scale, loc)

    def exponential(
        self, scale: ArrayLike = 1.0, size: Shape | None = None, dtype: DTypeLike = float64
    ) -> Array:
        """With mean `scale`."""
        (scale,) = self._parameters(scale)
        _expect_scale(scale, "exponential")
        return _scaled(-log1p(-self.random(_shape_for(size, scale), dtype)), scale, 0)

    def integers(
        self,
        low: ArrayLike,
        high: ArrayLike = None,
        size: Shape | None = None,
        dtype: DTypeLike = int64,
        endpoint: bool = False,
    ) -> Array:
        """From `low` to just below `high`, or to it if `endpoint`. With one bound, from 0."""
        low, high = self._parameters(*((0, low) if high is None else (low, high)))
        if type(high) is int and not endpoint:
            high, endpoint = high - 1, True
        if type(low) is int and type(high) is int and low > high:
            raise ValueError(f"integers: there is none from {low} to {high}")
        return self._next("closed_integers" if endpoint else "integers", dtype, size, low, high)

    def permutation(self, x: ArrayLike, axis: int = 0) -> Array:
        """`x` in a random order along the axis; for an integer, `arange(x)`."""
        source = self._population(x)
        return source.take(argsort(self.bits(source.shape[axis])), axis)

    def shuffle(self, x: Array, axis: int = 0) -> None:
        """The same, in place."""
        x.assign(self.permutation(x, axis))

    def choice(
        self, a: ArrayLike, size: Shape | None = None, replace: bool = True, p: ArrayLike = None
    ) -> Array:
        """Draws from the first axis of `a`, or from `arange(a)`, evenly or with the weights `p`."""
        source = self._population(a)
        shape = _shape_for(size)
        weights = None if p is None else as_operands(source, p)[1]
        if weights is not None and weights.shape != source.shape[:1]:
            raise ValueError(f"choice: needs {len(source)} weights, but their shape is {weights.shape}")
        if weights is not None:
            are_valid = (isfinite(weights) & (weights >= 0)).all() & (weights > 0).any()
            rule = "choice: the weights must be finite and not negative, and not all zero"
            if _core.is_recording_step():
                for_each(lambda holds: check(holds, rule), are_valid)
            elif not are_valid:
                raise ValueError(rule)
        if replace and weights is None:
            return source.take(self.integers(len(source), size=shape), 0)
        if replace and weights is not None:
            bounds = weights.cumsum(dtype=float64)
            return source.take(searchsorted(bounds / bounds[-1], self.random(shape), "right"), 0)
        count = _operations.index(int64, shape).size
        if count > (len(source) if weights is None else int((weights > 0).sum())):
            raise ValueError(f"choice: cannot draw {count} without replacement from fewer")
        # Each waits an exponential time, which its weight shortens, and the first to arrive are drawn.
        times = self.exponential(size=len(source)) / (1 if weights is None else weights)
        return source.take(argsort(times)[:count].reshape(shape), 0)

    def _population(self, x: ArrayLike) -> Array:
        is_count = getattr(x, "ndim", 0) == 0 and hasattr(x, "__index__")
        return arange(x, device=self._device) if is_count else as_operand(self._parameters(x)[0])


def default_rng(seed: int | Generator | None = None, *, device: DeviceLike = None) -> Generator:
    """A Generator. With no seed, the system gives one."""
    return seed if isinstance(seed, Generator) else Generator(seed, device=device)
