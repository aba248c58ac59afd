"""Looking at where an array's elements are, moving them early, and overlapping independent work."""

from __future__ import annotations

from typing import Literal, NamedTuple, get_args

from . import _core
from ._base import Array, Memory, as_device
from ._core import Device

Advice = Literal["none", "read_mostly", "prefer_host", "prefer_device"]
Place = Literal["nowhere", "host", "device", "both", "unknown"]


class Range(NamedTuple):
    """Bytes, counted from the start of the array that the view is of."""

    begin: int
    end: int
    place: Place


class Residency(NamedTuple):
    """Where the pages under a view were at one moment. It prints as a small map."""

    memory: Memory
    host_bytes: int
    device_bytes: int
    page_bytes: int
    eager: bool
    ranges: tuple[Range, ...]
    text: str

    def __repr__(self) -> str:
        return self.text


def _checked(x: Array, operation: str) -> Array:
    if not isinstance(x, Array):
        raise TypeError(f"{operation}: takes an Array, but got {type(x).__name__}")
    return x


def residency(x: Array, /) -> Residency:
    """Where the pages under `x` are. It computes, moves and waits for nothing."""
    host_bytes, device_bytes, page_bytes, eager, ranges, text = _core.residency(_checked(x, "residency"))
    named = tuple(Range(*each) for each in ranges)
    return Residency(x.memory, host_bytes, device_bytes, page_bytes, eager, named, text)


def prefetch(x: Array, device: Device | str, /) -> None:
    """Computes `x`, and moves the pages under it to `device`: its own, or the CPU."""
    _core.prefetch(_checked(x, "prefetch"), as_device(device) or x.device)


def advise(x: Array, advice: Advice, /) -> None:
    """Tells the driver how managed memory will be used. It changes no result."""
    known = get_args(Advice)
    if advice not in known:
        raise ValueError(f"advise: the advice is one of {known}, but got {advice!r}")
    _core.advise(_checked(x, "advise"), advice)


class Stream:
    """Work that this thread starts in `with Stream():` may overlap with other work. No result changes."""

    def __init__(self) -> None:
        self._scopes: list[object] = []

    def __enter__(self) -> Stream:
        self._scopes.append(_core.open_stream())
        return self

    def __exit__(self, *error: object) -> None:
        self._scopes.pop()
