"""Polynomials, as their coefficients with the highest power first."""

from __future__ import annotations

import operator
import warnings
from collections.abc import Iterator
from typing import Any

from .. import _core, _operations
from .._base import Array, ArrayLike, namespace
from .._dtypes import finfo, int64, result_type
from .._errors import ShapeError
from .._making import arange, as_operand, as_operands, eye, ones, zeros, zeros_like
from .arguments import typed
from .arranging.editing import trim_zeros

__all__ = [
    "poly", "poly1d", "polyadd", "polyder", "polydiv", "polyfit", "polyint", "polymul", "polysub", "polyval",
    "roots", "vander",
]  # fmt: skip


def _coefficients(p: Any, operation: str) -> Array:
    x = p.coeffs if isinstance(p, poly1d) else as_operand(p)
    if x.ndim > 1:
        raise ShapeError(f"{operation}: coefficients have one axis, but their shape is {x.shape}")
    return x if x.ndim else x[None]


def _like(coefficients: Array, *given: Any) -> Any:
    return poly1d(coefficients) if any(isinstance(p, poly1d) for p in given) else coefficients


def _inexact(x: Array) -> Array:
    return x + 0.0


def vander(x: ArrayLike, N: int | None = None, increasing: bool = False) -> Array:
    """A row with `N` powers of each element, from the highest down unless `increasing`."""
    line = as_operand(x)
    if line.ndim != 1:
        raise ShapeError(f"vander: needs a vector, but the shape is {line.shape}")
    count, dtype = len(line) if N is None else N, result_type(line, int64)
    if count == 0:
        return zeros((len(line), 0), dtype, device=line.device)
    factors = _operations.broadcast_to(line[:, None], (len(line), count - 1))
    powers = _operations.cumulative_prod(factors, 1, dtype, include_initial=True)
    return powers if increasing else powers[:, ::-1].copy()


def polyval(p: Any, x: Any) -> Any:
    """The polynomial at each element of `x`, by Horner's rule."""
    coefficients = p.coeffs if isinstance(p, poly1d) else as_operand(p, x if isinstance(x, Array) else None)
    point = x if isinstance(x, poly1d) else typed(x)
    result: Any = 0 if isinstance(x, poly1d) else zeros_like(point)
    for at in range(len(coefficients)):
        result = result * point + coefficients[at]
    return result


def _aligned(a1: Any, a2: Any, operation: str) -> list[Array]:
    parts = [_coefficients(p, operation) for p in (a1, a2)]
    return [_operations.pad(p, max(map(len, parts)) - len(p), 0) for p in parts]


def polyadd(a1: Any, a2: Any) -> Any:
    """The sum of two polynomials."""
    return _like(operator.add(*_aligned(a1, a2, "polyadd")), a1, a2)


def polysub(a1: Any, a2: Any) -> Any:
    """The difference of two polynomials."""
    return _like(operator.sub(*_aligned(a1, a2, "polysub")), a1, a2)


def polymul(a1: Any, a2: Any) -> Any:
    """The product of two polynomials. It waits to drop their leading zeros."""
    return _like(namespace().convolve(poly1d(a1).coeffs, poly1d(a2).coeffs), a1, a2)


def polydiv(u: Any, v: Any) -> tuple[Any, Any]:
    """The quotient and the remainder. It waits to drop the remainder's leading zeros."""
    rest, divisor = (_inexact(_coefficients(p, "polydiv")) for p in (u, v))
    rest = rest.astype(result_type(rest, divisor))
    steps = len(rest) - len(divisor) + 1
    quotient = zeros(max(steps, 1), rest.dtype, device=rest.device)
    for at in range(steps):
        quotient[at] = factor = rest[at] * (1 / divisor[0])
        rest[at : at + len(divisor)] -= factor * divisor
    dropped = len(rest) - max(len(trim_zeros(~(abs(rest) <= 1e-8), "f")), 1)
    return _like(quotient, u, v), _like(rest[dropped:], u, v)


def _order(m: int, operation: str) -> int:
    if m < 0:
        raise ShapeError(f"{operation}: the order cannot be negative, but is {m}")
    return int(m)


def polyder(p: Any, m: int = 1) -> Any:
    """The derivative of order `m`."""
    x = _coefficients(p, "polyder")
    for _ in range(_order(m, "polyder")):
        x = x[:-1] * arange(len(x) - 1, 0, -1, device=x.device)
    return _like(x, p)


def polyint(p: Any, m: int = 1, k: ArrayLike = None) -> Any:
    """The antiderivative of order `m`, with the constant of each integration from `k`."""
    x, count = _coefficients(p, "polyint"), _order(m, "polyint")
    constants = _coefficients(0.0 if k is None else k, "polyint")
    if len(constants) != 1 and len(constants) < count:
        raise ShapeError(f"polyint: needs one constant or {count}, but got {len(constants)}")
    for at in range(count):
        x = _operations.concat(
            x / arange(len(x), 0, -1, device=x.device), constants[at % len(constants), None]
        )
    return _like(x, p)


def roots(p: Any) -> Array:
    """The zeros, as the eigenvalues of the companion matrix. It waits to see if they are all real."""
    whole = trim_zeros(_coefficients(p, "roots"), "f")
    x = _inexact(trim_zeros(whole, "b"))
    found = zeros(0, device=x.device)
    if len(x) > 1:
        companion = eye(len(x) - 1, k=-1, dtype=x.dtype, device=x.device)
        companion[0] = -x[1:] / x[0]
        found = namespace().linalg.eigvals(companion)
        if x.dtype.kind != "c" and not _operations.imag(found).any():
            found = _operations.real(found)
    return _operations.pad(found, 0, len(whole) - len(x))


def poly(seq_of_zeros: ArrayLike) -> Any:
    """The polynomial with these zeros, or a square matrix's characteristic one.

    It is real if the zeros come in conjugate pairs, which it waits to see.
    """
    x = as_operand(seq_of_zeros)
    if x.ndim == 2 and x.shape[0] == x.shape[1] != 0:
        x = namespace().linalg.eigvals(x)
    x = _inexact(_coefficients(x, "poly"))
    if len(x) == 0:
        return 1.0
    result = zeros(len(x) + 1, x.dtype, device=x.device)
    result[0] = 1
    for at in range(len(x)):
        result[1:] -= x[at] * result[:-1]
    if x.dtype.kind == "c" and ((x[:, None] == x).sum(1) == (x[:, None] == x.conj()).sum(1)).all():
        return _operations.real(result)
    return result


def polyfit(
    x: ArrayLike,
    y: ArrayLike,
    deg: int,
    rcond: float | None = None,
    full: bool = False,
    w: ArrayLike = None,
    cov: bool | str = False,
) -> Any:
    """The polynomial of a degree that fits the points by least squares, or one for each column of `y`.

    `full` adds the residuals, the rank, the singular values and `rcond`, and `cov` the covariance.
    """
    count, linalg = _order(deg, "polyfit") + 1, namespace().linalg
    points, values = map(_inexact, as_operands(x, y))
    weights = ones(points.shape, points.dtype, device=points.device) if w is None else as_operand(w, points)
    if (
        points.ndim != 1
        or not points.size
        or values.ndim > 2
        or not values.shape[:1] == weights.shape == points.shape
    ):
        raise TypeError(
            f"polyfit: needs a vector x, and a row of y and a weight for each of its elements, but the "
            f"shapes are {points.shape}, {values.shape} and {weights.shape}"
        )
    rcond = len(points) * finfo(points).eps if rcond is None else rcond
    by_row = (..., *[None] * (values.ndim - 1))
    design = vander(points, count) * weights[:, None]
    # Columns of one length keep the problem well conditioned.
    lengths = _operations.sqrt((design * design).sum(0))
    design = design / lengths
    solution, residuals, rank, singular = linalg.lstsq(design, values * weights[by_row], rcond)
    solution = solution / lengths[by_row]
    if full:
        return solution, residuals, rank, singular, rcond
    if not _core.is_recording_step() and rank != count:
        warnings.warn("Polyfit may be poorly conditioned", namespace().exceptions.RankWarning, stacklevel=2)
    if not cov:
        return solution
    if cov != "unscaled" and len(points) <= count:
        raise ShapeError(f"polyfit: scaling the covariance needs more than {count} points")
    covariance = linalg.inv(design.T @ design) / _operations.outer(lengths, lengths)
    return solution, covariance[by_row] * (1 if cov == "unscaled" else residuals / (len(points) - count))


class poly1d:
    """A polynomial that can be called, added, multiplied and divided. With `r`, it is given by its zeros."""

    __hash__ = None  # type: ignore[assignment]
    __array_ufunc__ = None  # NumPy's operators then leave it to these.

    def __init__(self, c_or_r: Any, r: bool = False, variable: str | None = None) -> None:
        given = _coefficients(poly(c_or_r) if r else c_or_r, "poly1d")
        kept = trim_zeros(given, "f")
        self.coeffs: Array = kept if len(kept) else zeros(1, given.dtype, device=given.device)
        self.variable: str = variable or getattr(c_or_r, "variable", "x")

    c = coef = coefficients = property(lambda self: self.coeffs)
    o = order = property(lambda self: len(self.coeffs) - 1)
    r = roots = property(lambda self: roots(self.coeffs))

    def __call__(self, val: Any) -> Any:
        return polyval(self, val)

    def deriv(self, m: int = 1) -> Any:
        """See `polyder`."""
        return polyder(self, m)

    def integ(self, m: int = 1, k: ArrayLike = 0) -> Any:
        """See `polyint`."""
        return polyint(self, m, k)

    def __len__(self) -> int:
        return len(self.coeffs) - 1

    def __iter__(self) -> Iterator[Array]:
        return iter(self.coeffs)

    def __getitem__(self, power: int) -> Any:
        return self.coeffs[len(self) - power] if 0 <= power <= len(self) else self.coeffs.dtype(0)

    def __setitem__(self, power: int, coefficient: ArrayLike) -> None:
        self.coeffs = _operations.pad(self.coeffs, max(_order(power, "poly1d") - len(self), 0), 0)
        self.coeffs[len(self) - power] = coefficient

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        return self.coeffs.__array__(dtype, copy)

    def _on_host(self) -> Any:
        import numpy as np

        return np.poly1d(np.asarray(self), variable=self.variable)

    def __repr__(self) -> str:
        return repr(self._on_host())

    def __str__(self) -> str:
        return str(self._on_host())

    def __eq__(self, other: object) -> bool:
        return isinstance(other, poly1d) and namespace().array_equal(self.coeffs, other.coeffs)

    def __pos__(self) -> poly1d:
        return self

    def __neg__(self) -> poly1d:
        return poly1d(-self.coeffs)

    def __add__(self, other: Any) -> Any:
        return polyadd(self, other)

    def __sub__(self, other: Any) -> Any:
        return polysub(self, other)

    def __rsub__(self, other: Any) -> Any:
        return polysub(other, self)

    def __mul__(self, other: Any) -> Any:
        return polymul(self, other)

    __radd__, __rmul__ = __add__, __mul__

    def __truediv__(self, other: Any) -> Any:
        return poly1d(self.coeffs / other) if namespace().isscalar(other) else polydiv(self, other)

    def __pow__(self, exponent: int) -> poly1d:
        result = poly1d([1])
        for _ in range(_order(operator.index(exponent), "poly1d")):
            result = result * self
        return result
