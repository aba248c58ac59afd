"""The type of `add`, `exp` and their kind."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, overload

from ... import _operations
from ..._base import NUMBERS, Array, ArrayLike, Axes, DTypeLike, Ufunc, Value
from ..._dtypes import DType, as_dtype, bfloat16, result_type
from ..._making import as_operand, as_operands, cast, zeros_like
from ..arguments import as_mask, destination, expect_castable, into, is_foreign, typed
from ..dispatch import has_own_dispatch


def _methods() -> Any:
    from . import methods  # on demand, to keep the package's import quick

    return methods


class _Signature:
    """That of an instance, for `inspect`, which is slow to import."""

    def __get__(self, function: ufunc | None, _: type) -> Any:
        import inspect

        def of_one(x: ArrayLike, /, out: Any = None, **options: Any) -> Any: ...
        def of_two(x1: ArrayLike, x2: ArrayLike, /, out: Any = None, **options: Any) -> Any: ...

        return function and inspect.signature(of_one if function.nin == 1 else of_two)


class ufunc(Ufunc):
    """A function of single elements, with NumPy's options and methods.

    Its options are `out`, which may also follow the operands, `where`, `dtype` and `casting`.
    """

    signature = None

    def __init__(
        self, name: str, function: Callable[..., Any], doc: str | None, identity: Any = None
    ) -> None:
        super().__init__(function, self.nin)
        self.__name__ = self.__qualname__ = name
        self.__doc__ = doc
        self.__module__ = "offhand"
        self.identity = identity
        self._function = function

    @property
    def nargs(self) -> int:
        """How many operands and results it has."""
        return self.nin + self.nout

    @property
    def types(self) -> list[str]:
        """Those of NumPy's loops, such as "ff->f", whose types a device holds."""
        return [loop for loop in self._numpys.types if not set(loop) & set("gGmMO")]

    @property
    def _numpys(self) -> Any:
        import numpy as np

        return getattr(np, self.__name__)

    def __repr__(self) -> str:
        return f"<ufunc {self.__name__!r}>"

    def __reduce__(self) -> str:
        return self.__name__

    __signature__ = _Signature()

    def _call(self, /, *given: Any, **options: Any) -> Any:
        """The compiled base hands over any call that is not plain."""
        if not self.nin <= len(given) <= self.nargs:
            raise TypeError(
                f"{self.__name__}: takes from {self.nin} to {self.nargs} arguments, but got {len(given)}"
            )
        if outs := given[self.nin :]:
            return self._with_options(
                given[: self.nin], (*outs, *[None] * (self.nargs - len(given))), **options
            )
        return self._with_options(given, **options)

    def _with_options(
        self,
        inputs: tuple[Any, ...],
        out: Any = None,
        *,
        where: ArrayLike = True,
        casting: str = "same_kind",
        order: str | None = "K",
        dtype: DTypeLike = None,
        subok: bool = True,
    ) -> Any:
        if any(map(is_foreign, inputs)):
            if any(map(has_own_dispatch, map(type, inputs))):
                changed = {"out": out, "dtype": dtype, "where": None if where is True else where}
                return self._numpys(*inputs, **{name: x for name, x in changed.items() if x is not None})
            inputs = tuple(as_operand(x) if is_foreign(x) else x for x in inputs)
        outs = out if isinstance(out, tuple) else (out,) * (self.nout if out is None or out is ... else 1)
        if len(outs) != self.nout:
            error = ValueError if isinstance(out, tuple) else TypeError
            raise error(f"{self.__name__}: `out` needs an entry for each of its {self.nout} results")
        if dtype is not None:
            inputs = self._converted(inputs, as_dtype(dtype), casting)
        elif casting in ("no", "equiv"):
            inputs = self._converted(inputs, None, casting)
        made = self._function(*inputs)
        mask = None if where is True else as_mask(where, self.__name__, made)
        results = tuple(
            self._delivered(result, target, mask, casting)
            for result, target in zip(made if self.nout > 1 else (made,), outs, strict=True)
        )
        return results if self.nout > 1 else results[0]

    def _delivered(self, result: Any, target: Any, mask: Any, casting: str) -> Any:
        if target is None or target is ...:
            return into(
                target, result if mask is None else _operations.where(mask, result, zeros_like(result))
            )
        expect_castable(result.dtype, destination(target, "out").dtype, casting, self.__name__)
        if result.dtype is not target.dtype:
            result = cast(result, target.dtype)
        return into(
            target, result if mask is None else _operations.where(mask, result, target), broadcasts=True
        )

    def _converted(self, inputs: tuple[Any, ...], wanted: DType | None, casting: str) -> tuple[Any, ...]:
        """`dtype` names the result, and NumPy finds the loop that gives it, or refuses."""
        import numpy as np

        def stand_in(own: DType) -> Any:
            return np.dtype("float16" if own is bfloat16 else own.name)

        operands = [x if type(x) in NUMBERS else typed(x) for x in inputs]
        given = [type(x) if type(x) in (int, float, complex) else stand_in(result_type(x)) for x in operands]
        result = None if wanted is None else stand_in(wanted)
        signature = (None,) * self.nin + (result,) * self.nout
        # NumPy 2.4 crashes on a Python number with "equiv".
        rule = "no" if casting == "equiv" else casting
        loop = self._numpys.resolve_dtypes((*given, *[None] * self.nout), signature=signature, casting=rule)
        if wanted is None:
            return inputs
        needed = [wanted if each == result else as_dtype(each) for each in loop]
        return tuple(cast(x, each) for x, each in zip(operands, needed, strict=False))

    def _expect_pairwise(self, method: str) -> None:
        if (self.nin, self.nout) != (2, 1):
            raise ValueError(f"{self.__name__}.{method}: needs a function of two operands with one result")

    def reduce(
        self,
        array: ArrayLike,
        axis: Axes = 0,
        dtype: DTypeLike = None,
        out: Any = None,
        keepdims: bool = False,
        initial: ArrayLike = None,
        where: ArrayLike = True,
    ) -> Any:
        """Combines the elements along the axes."""
        self._expect_pairwise("reduce")
        return into(out, _methods().reduce(self, array, axis, dtype, keepdims, initial, where))

    def accumulate(self, array: ArrayLike, axis: int = 0, dtype: DTypeLike = None, out: Any = None) -> Any:
        """As `reduce`, but element i of the result combines the elements up to and including i."""
        self._expect_pairwise("accumulate")
        return into(out, _methods().accumulate(self, array, axis, dtype))

    def reduceat(
        self, array: ArrayLike, indices: ArrayLike, axis: int = 0, dtype: DTypeLike = None, out: Any = None
    ) -> Any:
        """Combines the elements from each index to just before the next, or to the end."""
        self._expect_pairwise("reduceat")
        return into(out, _methods().reduceat(self, array, indices, axis, dtype))

    def outer(self, A: ArrayLike, B: ArrayLike, /, **options: Any) -> Any:
        """The function of each element of `A` with each of `B`."""
        if self.nin != 2:
            raise ValueError(f"{self.__name__}.outer: needs a function of two operands")
        left, right = as_operands(A, B)
        if getattr(left, "ndim", 0):
            left = left[(..., *[None] * getattr(right, "ndim", 0))]
        return self(left, right, **options)

    def at(self, a: Array, indices: Any, b: ArrayLike = None, /) -> None:
        """Applies the function in place to `a[indices]`, as often as an index occurs."""
        if self.nout != 1 or (b is None) != (self.nin == 1):
            raise ValueError(f"{self.__name__}.at: needs one result, and `b` just if there are two operands")
        _methods().at(self, destination(a, f"{self.__name__}.at"), indices, b)


class OneOperand(ufunc):
    nin, nout = 1, 1

    if TYPE_CHECKING:

        @overload
        def __call__(self, x: Value, /, out: Any = None, **options: Any) -> Value: ...
        @overload
        def __call__(self, x: ArrayLike, /, out: Any = None, **options: Any) -> Array: ...
        def __call__(self, /, *given: Any, **options: Any) -> Any: ...


class TwoOperands(ufunc):
    nin, nout = 2, 1

    if TYPE_CHECKING:

        @overload
        def __call__(self, x1: Value, x2: ArrayLike, /, out: Any = None, **options: Any) -> Value: ...
        @overload
        def __call__(self, x1: ArrayLike, x2: Value, /, out: Any = None, **options: Any) -> Value: ...
        @overload
        def __call__(self, x1: ArrayLike, x2: ArrayLike, /, out: Any = None, **options: Any) -> Array: ...
        def __call__(self, /, *given: Any, **options: Any) -> Any: ...


class TwoResults(ufunc):
    nout = 2

    def __init__(self, name: str, function: Callable[..., Any], nin: int) -> None:
        self.nin = nin
        super().__init__(name, function, function.__doc__)
