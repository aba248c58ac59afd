"""What every Python peer shares: its inputs, the timing method and the report. harness.hpp is its twin."""

import fcntl
import inspect
import math
import os
import statistics
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from job import CLUSTERS, Array, Job, ripple_angle, sample_positions, top_bits

# The names of a workload's parameters say which inputs it takes: see `Peer.make_input`.
Workload = Callable[..., Any]


def announce(event: str, *values: object) -> None:
    print(f"@{event} {' '.join(map(str, values))}", flush=True)


def on_cpu() -> bool:
    return os.environ["OFFHAND_DEVICE"].startswith("cpu")


class Turn:
    """The lock whose holder alone may use the device."""

    def __init__(self, path: Path) -> None:
        self.descriptor = os.open(path, os.O_RDONLY)

    def take(self) -> None:
        fcntl.flock(self.descriptor, fcntl.LOCK_EX)

    def give_up(self) -> None:
        fcntl.flock(self.descriptor, fcntl.LOCK_UN)

    def __enter__(self) -> None:
        self.take()

    def __exit__(self, *exception: object) -> None:
        os.close(self.descriptor)


class Peer:
    """A library with NumPy's interface. The others override what differs."""

    def __init__(self, library: Any, workloads: dict[str, Workload]) -> None:
        self.library = library
        self.workloads = workloads
        self.turn = Turn(Path(sys.argv[1]))
        self.queued_seconds = 0.0  # spent waiting for the turn, which is no part of any figure

    def indices(self, size: int) -> Array:
        return self.library.arange(size, dtype=self.library.int32)

    def cast(self, array: Array, type_name: str) -> Array:
        return array.astype(getattr(self.library, type_name))

    def prepare(self, workload: Workload, job: Job) -> Workload:
        return workload

    def wait(self, result: Any) -> None:
        """Returns once the device has finished `result`, and all work before it."""

    def pick(self, output: Array, positions: list[int]) -> list[float]:
        return list(output.reshape(-1)[self.library.asarray(positions)].tolist())

    def release_memory(self) -> None:
        """Leaves the device's memory to the next contestant."""

    def make_input(self, name: str, rows: int, columns: int) -> Array:
        if name == "numbers":
            return self.indices(CLUSTERS)
        if name == "axis":
            return self.cast(self.indices(rows), "float32") * (3 / rows)
        if name == "plate":
            wave = self.library.sin(self.cast(self.indices(rows), "float32") * ripple_angle(rows))
            return wave[:, None] * wave
        index = self.indices(rows * columns)
        if name == "i":
            return self.cast(index, "float32")
        if name in ("p", "q", "bins"):
            return top_bits(index, 2 if name == "q" else 1, 8 if name == "bins" else 30)
        seed = {"a": 1, "b": 2, "c": 3, "b_transposed": 2, "a_bf16": 1, "b_bf16": 2}[name]
        values = self.cast(top_bits(index, seed, 23), "float32") * 2.0**-23 + 0.5
        if name.endswith("_bf16"):
            values = self.cast(values, "bfloat16")
        if rows == 1:
            return values
        return values.reshape((columns, rows) if name == "b_transposed" else (rows, columns))

    def measure(self, workload: Workload, job: Job) -> None:
        inputs = [
            self.make_input(name, job.rows, job.columns) for name in inspect.signature(workload).parameters
        ]
        self.wait(inputs)
        function = self.prepare(workload, job)

        def seconds_per_call(calls: int) -> float:
            start = time.perf_counter() - self.queued_seconds
            for _ in range(calls - 1):
                function(*inputs)
            self.wait(function(*inputs))
            return (time.perf_counter() - self.queued_seconds - start) / calls

        seconds, calls = seconds_per_call(1), job.calls
        announce("figure", "first_seconds", seconds)
        if calls > 0:
            if seconds_per_call(1) > 0.2:
                calls = 1
            else:
                seconds_per_call(calls)
            left = float(os.environ.get("BENCH_WARM_UP_SECONDS", 0))
            while left > 0:
                left -= seconds_per_call(calls) * calls
            seconds = statistics.median(seconds_per_call(calls) for _ in range(5))
        announce("figure", "seconds", seconds)
        announce("figure", "calls", calls)
        result = function(*inputs)
        for output in result if isinstance(result, tuple) else (result,):
            size = math.prod(output.shape)
            announce("samples", size, *self.pick(output, sample_positions(size)))

    @contextmanager
    def off_the_device(self) -> Iterator[None]:
        """Lets another contestant have the device meanwhile."""
        announce("waiting")
        self.turn.give_up()
        try:
            yield
        finally:
            asked = time.perf_counter()
            self.turn.take()
            self.queued_seconds += time.perf_counter() - asked
            announce("working")

    def serve(self) -> None:
        """The whole of a peer's main program. Its arguments are the lock file, then one job each."""
        for job in map(Job.from_argument, sys.argv[2:]):
            announce("job", job.name)
            if job.workload not in self.workloads:
                announce("absent")
                continue
            with self.off_the_device():
                time.sleep(0.001)  # lets a waiting contestant in
            try:
                self.measure(self.workloads[job.workload], job)
                self.release_memory()
            except Exception as error:
                # A device error can stick to the process, so the remaining jobs get a new one.
                announce("failed", *repr(error).split())
                os._exit(1)
            announce("done")
        os._exit(0)  # at once, since the others wait while this process closes the device
