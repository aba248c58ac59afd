"""One contestant's process."""

import importlib
import math
import sys
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy
from contests import Call, enter, leaves_of
from job import sample_positions

from science import fourier, linalg, products
from science import statistics as order_statistics

ROWS = {row.name: row for part in (fourier, linalg, products, order_statistics) for row in part.ROWS}
SLOW_SECONDS = 0.5  # a call that takes longer is timed once


class Contestant:
    def __init__(self, name: str, on_cpu: bool) -> None:
        self.name, self.on_cpu = name, on_cpu
        self.module: Any = importlib.import_module({"jax": "jax.numpy"}.get(name, name))
        self.upload: Callable[[Any], Any] = numpy.asarray if name == "scipy" else self.module.asarray
        if name == "jax":
            self.jax = sys.modules["jax"]
            self.jax.config.update("jax_enable_x64", True)
            self.jax.config.update("jax_default_matmul_precision", "highest")
        if name == "torch":
            self.module.backends.cudnn.allow_tf32 = False
            self.upload = partial(self.module.asarray, device="cpu" if on_cpu else "cuda")

    def prepare(self, run: Callable[..., Any]) -> Callable[..., list[Any]]:
        function = (
            self.jax.jit(partial(run, self.module)) if self.name == "jax" else partial(run, self.module)
        )

        def started(*inputs: Any) -> list[Any]:
            results = leaves_of(function(*inputs))
            if self.name == "offhand":
                self.module.eval(*results)
            return results

        return started

    def wait(self, results: list[Any]) -> None:
        if self.name == "offhand":
            self.module.sync()
        elif self.name == "jax":
            self.jax.block_until_ready(results)
        elif self.name == "cupy":
            self.module.cuda.Device().synchronize()
        elif self.name == "torch" and not self.on_cpu:
            self.module.cuda.synchronize()

    def sample(self, result: Any) -> list[complex]:
        positions = self.upload(numpy.array(sample_positions(math.prod(result.shape))))
        return list(result.reshape(-1)[positions].tolist())


contestant: Contestant


def start(name: str, variables: dict[str, str]) -> None:
    global contestant
    contestant = Contestant(name, enter(variables))


def measure(name: str) -> tuple[float, list[list[complex]]] | None:
    """The time of a call, and a sample of each result."""
    row = ROWS[name]
    if (run := row.spelled.get(contestant.name, None if contestant.name == "scipy" else row.run)) is None:
        return None
    function = contestant.prepare(run)
    inputs = [contestant.upload(x) for x in row.inputs(numpy.random.default_rng(1), contestant.on_cpu)]
    call = Call(function, inputs, contestant.wait)
    results = call.timed()[1]
    samples = [contestant.sample(each) for each in row.compared(results)]
    # On the CPU, Offhand interprets a kernel while it compiles it.
    is_tiered = contestant.on_cpu and contestant.name == "offhand"
    seconds = call.warmed(4 if is_tiered else 0.05)
    return call.median(seconds) if seconds < SLOW_SECONDS else seconds, samples
