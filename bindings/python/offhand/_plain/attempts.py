"""Traces a user function, and starts again where a failure shows that more of it must be rewritten.

A property or an operator of a captured object is called by Python itself, and another package's function is
at first left alone."""

from __future__ import annotations

import gc
import traceback
from collections.abc import Callable
from types import FunctionType
from typing import Any, TypeVar
from weakref import WeakSet

from .. import _core
from .._errors import CodeError, Error, NotOnHostError
from .._functions.bytecode import ORIGINALS, ByCode
from .._functions.heap import NOTHING
from .._functions.user_function import UserFunction, code_of, thread
from . import standard
from .branches import Call
from .calls import callee, package_of, rewritten_code, swap_code
from .joins import Site

T = TypeVar("T")

standard.install()


class _Lessons:
    """What the earlier traces of a function showed."""

    def __init__(self) -> None:
        self.functions: WeakSet[FunctionType] = WeakSet()
        self.has_small_numpy = False

    def learn_from(self, error: BaseException, traced: UserFunction) -> bool:
        cause: BaseException | None = error
        while cause is not None and not isinstance(cause, (NotOnHostError, AttributeError)):
            cause = cause.__cause__
        frames = [frame for frame, _ in traceback.walk_tb(cause.__traceback__)] if cause else []
        codes = [frame.f_code for frame in frames if id(frame.f_code) not in ORIGINALS]
        found = [
            each
            for each in (gc.get_referrers(*codes) if codes else ())
            if type(each) is FunctionType and package_of(each) not in ("offhand", "numpy")
        ]
        if new := [each for each in found if each not in self.functions and rewritten_code(each)]:
            self.functions.update(new)
            return True
        if traced.made_numpy_array and not self.has_small_numpy:
            self.has_small_numpy = True
            return True
        return False


_LESSONS = ByCode[_Lessons]()
_RESULT = Site("return_if", ("the result",))


def _refuse_recursion(error: RecursionError) -> CodeError:
    calls = [each for each in traceback.walk_tb(error.__traceback__) if id(each[0].f_code) in ORIGINALS]
    frame, line = calls[len(calls) // 2]
    return CodeError(
        f"{frame.f_code.co_filename}:{line}: `{frame.f_code.co_name}` calls itself to a depth that only the "
        "device knows, and a kernel has no stack; write a loop, with an oh.Local for what it must remember"
    )


def _attempt(traced: UserFunction, lessons: _Lessons | None) -> Any:
    if lessons is not None:
        traced.has_small_numpy = lessons.has_small_numpy
        for each in lessons.functions:
            swap_code(traced, each)
    try:
        whole = Call()
        return whole.finish(_RESULT, True, callee(traced.function)(*traced.arguments))
    finally:
        for function, code in traced.swapped:
            function.__code__ = code


def run(
    function: Callable[..., Any], arguments: Callable[[UserFunction], list[Any]], finish: Callable[[Any], T]
) -> T:
    """`finish(function(*arguments(...)))`, inside a trace."""
    start, constructs, code = _core.mark(), _core.count_constructs(), code_of(function)
    lessons = _LESSONS.get(id(code))
    try:
        while True:
            traced = thread.traced = UserFunction(function, code, callee)
            traced.arguments = arguments(traced)
            try:
                return finish(_attempt(traced, lessons))
            except RecursionError as error:
                if traced.since < 0 and not traced.was_left():
                    raise
                raise _refuse_recursion(error) from None
            except (AttributeError, Error, TypeError, ValueError) as error:
                lessons = lessons or _Lessons()
                if not lessons.learn_from(error, traced):
                    raise
            _core.take_back(start, constructs)
            traced.restore(NOTHING)
            if code is not None:
                _LESSONS.put(code, lessons)
    finally:
        thread.traced = None
