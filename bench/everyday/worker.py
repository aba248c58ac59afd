"""One contestant's process. It keeps each job compiled between its first call and its timing."""

import math
import statistics
import time
from collections.abc import Callable
from typing import Any

import numpy
from contests import BATCH_SECONDS, Call, enter, leaves_of
from job import sample_positions

from everyday.jobs import JOBS, Integers
from everyday.libraries import LIBRARIES, Library

HOST_BOUND = 0.7  # of the time, spent before the last call returns
library: Library
prepared: dict[str, Callable[..., Any]] = {}


def start(contestant: str, variables: dict[str, str]) -> None:
    global library
    library = LIBRARIES[contestant](enter(variables))
    # The device, the compiler and the library of matrices are open before anything is timed.
    square = library.upload(numpy.ones((64, 64), "float32"))
    library.wait(library.prepare(JOBS["logistic_regression"].function)(square, square[0], square[1]))


def inputs_of(name: str) -> list[Any]:
    generator = numpy.random.default_rng(1)

    def made(kind: Any) -> Any:
        if isinstance(kind, list):
            return [made(each) for each in kind]
        if isinstance(kind, Integers):
            return library.upload(generator.integers(kind.limit, size=kind.shape, dtype="int32"))
        return library.upload(generator.random(kind, "float32") + 0.5)

    job = JOBS[name]
    inputs: list[Any] = made(job.inputs(job.on_cpu if library.on_cpu else job.on_gpu))
    library.wait(inputs)
    return inputs


def first_call(name: str) -> tuple[float, list[list[float]]]:
    """The time, and a sample of each result."""
    prepared[name] = library.prepare(JOBS[name].function)
    seconds, results = Call(prepared[name], inputs_of(name), library.wait).timed()
    return seconds, [
        library.pick(each, sample_positions(math.prod(each.shape))) for each in leaves_of(results)
    ]


def steady_call(name: str) -> float:
    call = Call(prepared[name], inputs_of(name), library.wait)
    call.timed()
    # On the CPU, Offhand compiles a small kernel only once it has run for a while.
    return call.median(call.warmed(3 if library.on_cpu else 0.1))


def iterated_call(name: str) -> float | None:
    """The time of a round of `iterate`, recording included, if the host is what bounds the plain job."""
    inputs, calls = inputs_of(name), 10
    start = time.perf_counter()
    for _ in range(calls):
        results = prepared[name](*inputs)
    returned = time.perf_counter() - start
    library.wait(results)
    if returned < HOST_BOUND * (time.perf_counter() - start) and not library.on_cpu:
        return None

    def advanced(state: Any) -> Any:
        given = {id(leaf) for each in state[0] for leaf in leaves_of(each)}
        return state[0], [each for each in leaves_of(JOBS[name].function(*state[0])) if id(each) not in given]

    def seconds_per_round(rounds: int) -> float:
        start = time.perf_counter()
        library.wait(library.module.iterate(rounds, advanced, state))
        return (time.perf_counter() - start) / rounds

    state = advanced((inputs, None))
    library.module.eval(*state[1])
    try:
        seconds_per_round(2)
    except library.module.Error:  # The job reads a result on the host, which a recorded step cannot.
        return None
    rounds = math.ceil(5 * BATCH_SECONDS / seconds_per_round(32))
    return statistics.median(seconds_per_round(rounds) for _ in range(3))
