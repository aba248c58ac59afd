"""Seeds, and the state of a generator."""

from __future__ import annotations

import operator
import os
from collections.abc import Iterable
from typing import Any

from .. import _core, _operations
from .._base import Array, DTypeLike
from .._dtypes import uint32


def _integers_in(seed: Any) -> list[int]:
    if isinstance(seed, Iterable) and not isinstance(seed, (str, bytes)) and getattr(seed, "ndim", 1) > 0:
        parts = seed.tolist() if hasattr(seed, "tolist") else seed
        return [number for part in parts for number in _integers_in(part)]
    if not hasattr(seed, "__index__"):
        raise TypeError(f"random: a seed is an integer or a sequence of them, but got {type(seed).__name__}")
    if (number := operator.index(seed)) < 0:
        raise ValueError(f"random: a seed must not be negative, but is {number}")
    return [number]


def _hashed(purpose: bytes, numbers: Iterable[int]) -> int:
    import hashlib

    text = b" ".join(b"%x" % number for number in numbers)
    return int.from_bytes(hashlib.blake2b(text, digest_size=8, person=purpose).digest(), "little")


class SeedSequence:
    """A seed that has independent children. One integer below 2**64 is the key itself; others are hashed."""

    __module__ = "offhand.random"

    def __init__(
        self,
        entropy: Any = None,
        *,
        spawn_key: Iterable[int] = (),
        pool_size: int = 4,
        n_children_spawned: int = 0,
    ) -> None:
        self.entropy = int.from_bytes(os.urandom(8), "little") if entropy is None else entropy
        self.spawn_key = tuple(spawn_key)
        self.pool_size = pool_size
        self.n_children_spawned = n_children_spawned
        numbers = _integers_in(self.entropy)
        self._key = numbers[0] if len(numbers) == 1 and numbers[0] < 2**64 else _hashed(b"seed", numbers)
        for child in _integers_in(self.spawn_key):
            self._key = _hashed(b"child", (self._key, child))

    def __repr__(self) -> str:
        return f"SeedSequence(entropy={self.entropy!r}, spawn_key={self.spawn_key})"

    def spawn(self, n_children: int) -> list[SeedSequence]:
        """New seeds, independent of this one, of each other and of those that it gave before."""
        if operator.index(n_children) < 0:
            raise ValueError(f"spawn: the count must not be negative, but is {n_children}")
        numbers = range(self.n_children_spawned, self.n_children_spawned + n_children)
        self.n_children_spawned = numbers.stop
        return [SeedSequence(self.entropy, spawn_key=(*self.spawn_key, number)) for number in numbers]

    def generate_state(self, n_words: int, dtype: DTypeLike = uint32) -> Array:
        """Words to seed something else with."""
        return _operations.random_array(dtype, n_words, _hashed(b"state", [self._key]))


class BitGenerator:
    """A key, and the count of arrays that have been drawn with it."""

    __module__ = "offhand.random"

    def __init__(self, seed: Any = None) -> None:
        if not isinstance(seed, SeedSequence) and hasattr(seed, "spawn_key"):  # NumPy's
            seed = SeedSequence(
                seed.entropy, spawn_key=seed.spawn_key, n_children_spawned=seed.n_children_spawned
            )
        self.seed_seq: SeedSequence = seed if isinstance(seed, SeedSequence) else SeedSequence(seed)
        self._key = self.seed_seq._key
        self._streams = _core.StreamCounter(0)

    @property
    def state(self) -> dict[str, Any]:
        """Assign it to go back to where it was read."""
        return {"bit_generator": "Philox4x32", "state": {"key": self._key, "arrays": self._streams.peek()}}

    @state.setter
    def state(self, state: dict[str, Any]) -> None:
        if not isinstance(state, dict) or state.get("bit_generator") != "Philox4x32":
            raise ValueError("random: this is not the state of one of Offhand's generators")
        self._key, self._streams = state["state"]["key"], _core.StreamCounter(state["state"]["arrays"])

    def __getstate__(self) -> tuple[SeedSequence, dict[str, Any]]:
        return self.seed_seq, self.state

    def __setstate__(self, stored: tuple[SeedSequence, dict[str, Any]]) -> None:
        self.seed_seq, self.state = stored

    def spawn(self, n_children: int) -> list[BitGenerator]:
        """New ones, independent of this one and of each other."""
        return [BitGenerator(seed) for seed in self.seed_seq.spawn(n_children)]
