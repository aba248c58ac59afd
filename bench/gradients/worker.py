"""One contestant's process. It keeps each row compiled between its first call and its timing."""

import math
from functools import partial
from typing import Any

import numpy
from contests import Call, enter, leaves_of
from job import sample_positions

from gradients.libraries import LIBRARIES, Differentiator, Function
from gradients.rows import ROWS

library: Differentiator
prepared: dict[str, tuple[Function, Function | None]] = {}


def start(contestant: str, variables: dict[str, str]) -> None:
    global library
    library = LIBRARIES[contestant](enter(variables))


def inputs_of(name: str, size: int) -> list[Any]:
    def made(shape: Any) -> Any:
        if isinstance(shape, list):
            return [made(each) for each in shape]
        return library.upload(generator.random(shape, "float32") + 0.5)

    generator = numpy.random.default_rng(1)
    inputs: list[Any] = made(ROWS[name].shapes(size))
    library.wait(inputs)
    return inputs


def first_call(name: str, size: int) -> tuple[list[list[float]], float | None]:
    """A sample of each result, and for a time loop its memory, in states."""
    row, inputs = ROWS[name], inputs_of(name, size)
    function: Function = partial(row.run, library)
    if not (row.repeats and library.unrolls_loops):
        function = library.compile(function, row.state_bytes is not None)
    forward = row.forward and library.compile(partial(row.forward, library), False)
    prepared[name] = function, forward
    if forward:
        library.wait(forward(*inputs))
    samples = [library.pick(x, sample_positions(math.prod(x.shape))) for x in leaves_of(function(*inputs))]
    peak = row.state_bytes and library.peak_bytes(function, inputs)
    return samples, peak / row.state_bytes(size) if peak and row.state_bytes else None


def steady_call(name: str, size: int, warm_seconds: float) -> list[float]:
    """The time of the gradient, and then of the function alone if the row has that."""
    inputs = inputs_of(name, size)
    calls = [Call(function, inputs, library.wait) for function in prepared[name] if function]
    return [call.median(call.warmed(warm_seconds)) for call in calls]
