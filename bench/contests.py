"""What the contests of whole programs, science and gradients share. Each contestant has its own process."""

import argparse
import math
import os
import statistics
import sys
import time
from collections.abc import Callable
from concurrent.futures import Future, ProcessPoolExecutor
from dataclasses import dataclass
from multiprocessing import get_context
from typing import Any

import numpy

BATCHES = 5
BATCH_SECONDS = 0.02
MET = 0.98  # of a target


def new_process() -> ProcessPoolExecutor:
    return ProcessPoolExecutor(1, get_context("spawn"))


def variables_for(options: argparse.Namespace) -> dict[str, str]:
    return {
        "OFFHAND_DEVICE": options.device,
        "BENCH_PACKAGE": str(options.build / "python"),
        "XLA_PYTHON_CLIENT_PREALLOCATE": "false",
    }


def enter(variables: dict[str, str]) -> bool:
    """Sets up a contestant's process, and says whether it runs on the CPU."""
    os.environ.update(variables)
    sys.path.insert(0, variables["BENCH_PACKAGE"])
    return variables["OFFHAND_DEVICE"] == "cpu"


def outcome(future: "Future[Any]", label: str) -> Any:
    try:
        return future.result()
    except Exception as error:
        print(f"{label} failed: {str(error)[:300]!r}", file=sys.stderr)


def leaves_of(results: Any) -> list[Any]:
    return list(results) if isinstance(results, (list, tuple)) else [results]


def agrees(found: list[Any], expected: list[Any], tolerance: float) -> bool:
    """To within that part of each result's largest element."""
    pairs = zip(map(numpy.array, found), map(numpy.array, expected), strict=True)
    return all(abs(ours - theirs).max() <= tolerance * abs(theirs).max() for ours, theirs in pairs)


@dataclass
class Call:
    """A call to time. Each time is in seconds per call, the wait for the last results included."""

    function: Callable[..., Any]
    inputs: list[Any]
    wait: Callable[[Any], Any]

    def timed(self, calls: int = 1) -> tuple[float, Any]:
        function, inputs = self.function, self.inputs
        start = time.perf_counter()
        for _ in range(calls):
            results = function(*inputs)
        self.wait(results)
        return (time.perf_counter() - start) / calls, results

    def warmed(self, seconds: float) -> float:
        """Calls it for that long, and at least once. Gives the last time."""
        until = time.perf_counter() + seconds
        last = self.timed()[0]
        while time.perf_counter() < until:
            last = self.timed()[0]
        return last

    def median(self, estimate: float) -> float:
        calls = math.ceil(BATCH_SECONDS / estimate)
        return statistics.median(self.timed(calls)[0] for _ in range(BATCHES))
