"""Times each function of kernels.py under each contestant, and checks it against Python itself."""

import argparse
import importlib
import math
import os
import statistics
import subprocess
import sys
import time
import types
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from job import ESCAPE_LIMIT, Array, sample_positions
from tabulate import tabulate

from functions import kernels

SAMPLES = 16
Call = Callable[[], Any]


class Problem(NamedTuple):
    function: Callable[..., tuple[Any, ...]]
    size: int
    arguments: tuple[Any, ...]
    results: int = 3


def fluid(side: int) -> Problem:
    """A shaken lattice of density 0.8."""
    box = np.float32(side / 0.8 ** (1 / 3))
    cells = int(box / kernels.CUTOFF)
    shaken = np.indices((side,) * 3).reshape(3, -1).T + np.random.default_rng(1).uniform(
        0.4, 0.6, (side**3, 3)
    )
    positions = (shaken * box / side).astype("float32")
    keys = (positions * (np.float32(cells) / box)).astype(int) @ (cells * cells, cells, 1)
    starts = np.searchsorted(np.sort(keys), np.arange(cells**3 + 1)).astype("int32")
    return Problem(kernels.molecular_dynamics, side**3, (positions[np.argsort(keys)], starts, cells, box))


def problems(on_cpu: bool) -> dict[str, Problem]:
    side, view = (1024, 256) if on_cpu else (8192, 1024)
    balls = [
        (
            1.2 * (k % 4) - 1.8,
            -0.55,
            2 + 1.2 * (k // 4),
            0.45,
            0.3 + 0.2 * (k % 4),
            0.9 - 0.2 * (k // 4),
            0.6,
            k % 3 == 0,
        )
        for k in range(16)
    ]
    spheres = np.array([(0, -101, 4, 100, 0.5, 0.5, 0.5, 0), *balls], "float32")
    return {
        "mandelbrot": Problem(kernels.mandelbrot, side * side, (side, np.float32(3 / side)), 1),
        "molecular_dynamics": fluid(40 if on_cpu else 128),
        "path_tracer": Problem(kernels.path_tracer, view * view, (spheres, view, SAMPLES)),
    }


def uploaded(problem: Problem, upload: Callable[[Array], Array]) -> list[Any]:
    return [upload(x) if isinstance(x, np.ndarray) else x for x in problem.arguments]


def with_offhand(problem: Problem) -> tuple[Call, Call, Call]:
    """What starts the work, what waits for it, and what gives the results."""
    oh = importlib.import_module("offhand")
    function, arguments, results = problem.function, uploaded(problem, oh.asarray), list[Array]()

    def start() -> None:
        results[:] = oh.map(lambda i: function(i, *arguments), oh.index(problem.size, oh.int32))
        oh.eval(*results)

    return start, oh.sync, lambda: np.stack(list(map(np.asarray, results)))


def compiled_by(jit: Callable[[Any], Any], function: Any) -> Any:
    scope = dict(vars(kernels))
    for each in (*kernels.HELPERS, function):
        scope[each.__name__] = jit(types.FunctionType(each.__code__, scope))
    return scope[function.__name__]


def with_numba(problem: Problem) -> tuple[Call, Call, Call]:
    numba = importlib.import_module("numba")
    element, results = compiled_by(numba.njit(error_model="numpy"), problem.function), problem.results

    def loop(out: Array, arguments: tuple[Any, ...]) -> None:
        for i in numba.prange(out.shape[1]):
            values = element(np.int32(i), *arguments)
            for k in range(results):
                out[k, i] = values[k]

    compiled = numba.njit(loop, parallel=True, error_model="numpy")
    out = np.empty((results, problem.size), "float32")
    return lambda: compiled(out, problem.arguments), lambda: None, lambda: out


def with_numba_cuda(problem: Problem) -> tuple[Call, Call, Call]:
    cuda = importlib.import_module("numba.cuda")
    element, results = compiled_by(cuda.jit(device=True), problem.function), problem.results

    def kernel(out: Array, arguments: tuple[Any, ...]) -> None:
        i = np.int32(cuda.grid(1))
        if i < out.shape[1]:
            values = element(i, *arguments)
            for k in range(results):
                out[k, i] = values[k]

    launch = cuda.jit(kernel)[math.ceil(problem.size / 128), 128]
    out = cuda.device_array((results, problem.size), "float32")
    arguments = tuple(np.int32(x) if type(x) is int else x for x in uploaded(problem, cuda.to_device))
    return lambda: launch(out, arguments), cuda.synchronize, out.copy_to_host


def by_hand(problem: Problem, *flags: str) -> tuple[Call, Call, Call]:
    cupy = importlib.import_module("cupy")
    source = Path(__file__).with_name("by_hand.cu").read_text()
    options = f"-DESCAPE_LIMIT={ESCAPE_LIMIT}", f"-DBOUNCES={kernels.BOUNCES}", "-std=c++17", *flags
    kernel = cupy.RawKernel(source, problem.function.__name__, options)
    out = cupy.empty((problem.results, problem.size), "float32")
    extents = [len(problem.arguments[0])] if problem.function is kernels.path_tracer else []
    given = [out, problem.size, *uploaded(problem, cupy.asarray), *extents]
    arguments = tuple(np.int32(x) if type(x) is int else x for x in given)
    return (
        lambda: kernel((math.ceil(problem.size / 128),), (128,), arguments),
        cupy.cuda.Device().synchronize,
        out.get,
    )


def median_seconds(start: Call, wait: Call, warm_up: float) -> float:
    def batch(calls: int) -> float:
        began = time.perf_counter()
        for _ in range(calls):
            start()
        wait()
        return (time.perf_counter() - began) / calls

    batch(1)
    until = time.perf_counter() + warm_up
    while time.perf_counter() < until:
        batch(1)
    calls = math.ceil(0.02 / batch(1))
    return statistics.median(batch(calls) for _ in range(7))


def is_right(problem: Problem, results: Array) -> bool:
    """A rounding can send a ray or an orbit another way, so a few elements may differ."""
    at = sample_positions(problem.size)[::4]
    with np.errstate(over="ignore"):
        expected = np.array([problem.function(i, *problem.arguments) for i in at]).T
    return bool(np.isclose(results[:, at], expected, 1e-2, 1e-2).all(axis=0).mean() > 0.9)


def thirty_lines(x: Any, y: Any) -> Any:
    total, n = 0.0, 0
    a = x * 2.0 + y
    b = a * a - x
    if b < 0:
        b = -b
    elif b > 100:
        return 0.0
    c = math.sqrt(b) + 1.0
    d = c / (1.0 + a * a)
    while d < 5.0 and n < 20:
        d = d * 1.5 + 0.1
        n += 1
    for k in range(100):
        t = d - k
        if t < 0:
            break
        total += t * t
    e = d - 0.5 * y
    f = e * e + b
    g = math.exp(-f * f)
    h = g + a if g > 0.5 else g - a
    if h > 1 and x < y:
        h = 1.0
    else:
        h *= 0.5
    low = min(h, total)
    high = max(h, total)
    total = high - low * e
    return total + n


def print_host_times() -> None:
    oh = importlib.import_module("offhand")
    x, numbers = oh.asarray(np.linspace(0, 1, 64)), iter(range(1 << 30))
    same = median_seconds(lambda: oh.map(thirty_lines, x, x), oh.sync, 0.1)
    changed = median_seconds(lambda: oh.map(thirty_lines, x, next(numbers) * 1e-6), oh.sync, 0.1)
    print(f"a map of 30 lines: {same * 1e6:.1f} us of host time; {changed * 1e6:.0f} us if it is traced anew")


def run_functions(options: argparse.Namespace) -> int:
    os.environ["OFFHAND_DEVICE"] = options.device
    os.environ.setdefault("OFFHAND_CPU_TIER", "compiler")  # Numba's compile is not timed either.
    sys.path.insert(0, str(options.build / "python"))
    peers: list[tuple[str, str, Callable[[Problem], tuple[Call, Call, Call]]]] = [
        ("numba", "numba", with_numba)
    ]
    if not options.on_cpu:
        peers = [("numba", "numba_cuda", with_numba_cuda), ("by_hand", "cupy", by_hand)]
        # Offhand rounds `a * b + c` twice.
        peers.append(("by_hand, with no FMA", "cupy", lambda problem: by_hand(problem, "--fmad=false")))
    contestants = {"offhand": with_offhand} | {name: each for name, needs, each in peers if find_spec(needs)}
    rows, is_wrong = [], False
    for name, problem in problems(options.on_cpu).items():
        seconds, means = {}, {}
        for contestant, prepare in contestants.items():
            start, wait, read = prepare(problem)
            seconds[contestant] = median_seconds(start, wait, 1 if options.on_cpu else 0.1)
            means[contestant] = read().mean()
            if not is_right(problem, read()):
                print(f"{contestant}'s {name} is WRONG")
                is_wrong = True
        ours = {name: seconds.pop("offhand")}
        if problem.function is kernels.path_tracer:
            command = [options.build / "examples/path_tracer", *map(str, problem.arguments[1:]), "15"]
            words = subprocess.check_output(command, cwd=options.build, text=True).split()
            ours["path_tracer.cpp"] = float(words[-1])
            is_wrong |= not math.isclose(float(words[4]), means["offhand"], rel_tol=1e-3)
        for row, own in ours.items():
            rows.append(
                [row, f"{own * 1e3:.3f}", *(f"{x * 1e3:.3f} ({x / own:.2f})" for x in seconds.values())]
            )
    headers = ["ms (and Offhand's speed as a ratio)", *contestants]
    print(tabulate(rows, headers, disable_numparse=True, stralign="right"))
    print_host_times()
    return int(is_wrong)
