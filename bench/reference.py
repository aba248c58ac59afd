"""The right answers, in float64 NumPy, at the sampled positions of each output."""

import math
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache

import numpy as np
from job import (
    CLUSTERS,
    ESCAPE_LIMIT,
    HEAT_STEPS,
    HISTOGRAM_BINS,
    INTEREST_RATE,
    K_MEANS_ROUNDS,
    VOLATILITY,
    Array,
    Job,
    ripple_angle,
    sample_positions,
    top_bits,
)


def uniform(index: Array, seed: int) -> Array:
    return top_bits(np.asarray(index).astype(np.int32), seed, 23) * 2.0**-23 + 0.5


def by_pieces(size: int, function: Callable[[Array], Array]) -> list[Array]:
    """`function` of the indices below `size`, a cache-sized piece at a time."""
    piece = 1 << 17

    def apply(start: int) -> Array:
        return function(np.arange(start, min(start + piece, size), dtype=np.int32))

    with ThreadPoolExecutor(max(2, len(os.sched_getaffinity(0)) // 2)) as pool:
        return list(pool.map(apply, range(0, size, piece)))


def row_of(job: Job, row: int, seed: int = 1) -> Array:
    return uniform(row * job.columns + np.arange(job.columns), seed)


def column_of(job: Job, column: int, seed: int = 1) -> Array:
    return uniform(np.arange(job.rows) * job.columns + column, seed)


def formula(job: Job, at: Array) -> Array:
    a, b = uniform(at, 1), uniform(at, 2)
    return a * b - 1 / b + b / (a + at)


def black_scholes(job: Job, at: Array) -> Array:
    spot, strike, years = uniform(at, 1), uniform(at, 2), uniform(at, 3)
    normal = np.vectorize(lambda x: math.erfc(-x / math.sqrt(2)) / 2)
    spread = VOLATILITY * np.sqrt(years)
    d1 = (np.log(spot / strike) + INTEREST_RATE * years) / spread + spread / 2
    discounted = strike * np.exp(-INTEREST_RATE * years)
    return [
        spot * normal(d1) - discounted * normal(d1 - spread),
        discounted * normal(spread - d1) - spot * normal(-d1),
    ]


def distance(job: Job, at: Array) -> Array:
    return [sum(by_pieces(job.size, lambda i: np.square(uniform(i, 1) - uniform(i, 2)).sum()))]


def along_rows(function: Callable[[Array], Array]) -> Callable[[Job, Array], Array]:
    return lambda job, at: [function(row_of(job, k // job.columns))[k % job.columns] for k in at]


def branches(job: Job, at: Array) -> Array:
    x = y = uniform(at, 1)
    for k in range(job.columns):
        y = np.where(x > 0.5 + k % 64 / 64, y * 0.5 + x, y)
    return y


def stencil(job: Job, at: Array) -> Array:
    row, column = np.divmod(at, job.columns - 2)
    centre = (row + 1) * job.columns + column + 1
    return sum(uniform(centre + step, 1) for step in (-job.columns, job.columns, -1, 1)) / 4


def transpose_add(job: Job, at: Array) -> Array:
    row, column = np.divmod(at, job.columns)
    return uniform(at, 1) + uniform(column * job.rows + row, 2)


def scan(job: Job, at: Array) -> Array:
    def sums_up_to_each(i: Array) -> Array:
        return np.append(0, np.cumsum(np.square(uniform(i, 1))))[np.clip(at + 1 - i[0], 0, len(i))]

    return sum(by_pieces(job.size, sums_up_to_each))


def column_scan(job: Job, at: Array) -> Array:
    return [np.square(uniform(np.arange(k % job.columns, k + 1, job.columns), 1)).sum() for k in at]


def histogram(job: Job, at: Array) -> Array:
    counts = by_pieces(job.size, lambda i: np.bincount(top_bits(i, 1, 8), minlength=HISTOGRAM_BINS))
    return np.sum(counts, axis=0)[at]


def sort(job: Job, at: Array) -> Array:
    keys = np.concatenate(by_pieces(job.size, lambda i: uniform(i, 1).astype(np.float32)))
    keys.sort()
    return keys[at]


def matmul(job: Job, at: Array) -> Array:
    return [(row_of(job, k // job.columns) * column_of(job, k % job.columns, 2)).sum() for k in at]


def sparse_product(job: Job, at: Array) -> Array:
    def product(row: int) -> float:
        bounds = np.array([row, row + 1])
        k = np.arange(*(bounds * 16 + top_bits(bounds, 3, 3)))
        return float(uniform(k, 1) @ uniform((k // 16 + top_bits(k, 4, 10)) % job.rows, 2))

    return [product(row) for row in at]


def heat(job: Job, at: Array) -> Array:
    """The ripple keeps its shape, and fades by a known factor at each step."""
    angle = ripple_angle(job.rows)
    row, column = np.divmod(at, job.columns)
    return (0.2 + 0.8 * math.cos(angle)) ** HEAT_STEPS * np.sin(angle * row) * np.sin(angle * column)


def k_means(job: Job, at: Array) -> Array:
    points = np.concatenate(by_pieces(job.size, lambda i: uniform(i, 1))).reshape(job.rows, job.columns)
    centres = points[:CLUSTERS]

    def nearest(rows: Array) -> Array:
        return (np.square(centres).sum(1) - 2 * points[rows[0] : rows[-1] + 1] @ centres.T).argmin(1)

    for _ in range(K_MEANS_ROUNDS):
        labels = np.concatenate(by_pieces(job.rows, nearest))
        centres = np.stack([np.bincount(labels, each) for each in points.T], 1) / np.bincount(labels)[:, None]
    return centres.reshape(-1)[at]


def n_body(job: Job, at: Array) -> Array:
    places, masses = np.stack([row_of(job, axis) for axis in range(3)]), row_of(job, 3)

    def acceleration(axis: int, body: int) -> Array:
        gaps = places - places[:, body, None]
        return (masses * gaps[axis] * (np.square(gaps).sum(0) + 0.01) ** -1.5).sum()

    return [acceleration(*divmod(k, job.columns)) for k in at]


def mandelbrot(job: Job, at: Array) -> Array:
    def escape_time(c: complex) -> int:
        z, steps = 0j, 0
        while steps < ESCAPE_LIMIT and abs(z) < 2:
            z, steps = z * z + c, steps + 1
        return steps

    row, column = np.divmod(at, job.columns)
    return [escape_time(c) for c in (column + 1j * row) * 3 / job.rows - (2.25 + 1.5j)]


# The relative and the absolute tolerance.
EXACT = (0.0, 0.0)
ELEMENTWISE = (1e-5, 5e-6)
SUMMED = (1e-4, 0.0)

REFERENCES: dict[str, tuple[Callable[[Job, Array], Array], tuple[float, float]]] = {
    "copy": (lambda job, at: uniform(at, 1), EXACT),
    "formula": (formula, ELEMENTWISE),
    "add_s32": (lambda job, at: top_bits(at, 1, 30) + top_bits(at, 2, 30), EXACT),
    "black_scholes": (black_scholes, ELEMENTWISE),
    "distance": (distance, SUMMED),
    "column_sum": (lambda job, at: [column_of(job, k).sum() for k in at], SUMMED),
    "row_sum": (lambda job, at: [row_of(job, k).sum() for k in at], SUMMED),
    "softmax": (along_rows(lambda row: np.exp(row) / np.exp(row).sum()), SUMMED),
    "normalise": (along_rows(lambda row: (row - row.mean()) / np.sqrt(row.var() + 1e-5)), (1e-4, 1e-4)),
    "stencil": (stencil, ELEMENTWISE),
    "transpose_add": (transpose_add, ELEMENTWISE),
    "scan": (scan, SUMMED),
    "row_scan": (along_rows(lambda row: np.cumsum(np.square(row))), SUMMED),
    "column_scan": (column_scan, SUMMED),
    "row_sort": (along_rows(np.sort), EXACT),
    "histogram": (histogram, EXACT),
    "sort": (sort, EXACT),
    "sort_default": (sort, EXACT),
    "matmul": (matmul, (3e-5, 0.0)),
    "matmul_bf16": (matmul, (6e-3, 0.0)),
    # Every partial sum fits in a double, so the product is what adding step by step gives.
    "callback": (lambda job, at: uniform(at, 1) + job.columns * float(np.float32(5.4321)), EXACT),
    "sparse_product": (sparse_product, SUMMED),
    "heat": (heat, (0.0, 2e-4)),
    "k_means": (k_means, (2e-3, 0.0)),
    "n_body": (n_body, (1e-4, 0.5)),  # of pulls that total about 100,000 and partly cancel
    "mandelbrot": (mandelbrot, EXACT),
    "unrolled": (lambda job, at: 2 + (uniform(at, 1) - 2) * 0.5**job.columns, ELEMENTWISE),
    "branches": (branches, ELEMENTWISE),
    "taps": (lambda job, at: uniform(at[:, None] + np.arange(job.columns), 1).sum(1) * 0.5, SUMMED),
    "chain": (lambda job, at: top_bits(at, 1, 30) + job.columns, EXACT),
}


def output_size(job: Job) -> int:
    sizes = dict.fromkeys(
        ("row_sum", "callback", "sparse_product", "chain", "unrolled", "branches", "taps"), job.rows
    )
    sizes.update(
        distance=1,
        column_sum=job.columns,
        stencil=(job.rows - 2) * (job.columns - 2),
        histogram=HISTOGRAM_BINS,
        k_means=CLUSTERS * job.columns,
        n_body=3 * job.columns,
    )
    return sizes.get(job.workload, job.size)


@cache
def expected(job: Job) -> Array:
    """A row of samples for each output."""
    distinct, order = np.unique(sample_positions(output_size(job)), return_inverse=True)
    return np.atleast_2d(REFERENCES[job.workload][0](job, distinct))[:, order]


def find_mistake(job: Job, outputs: list[tuple[int, list[float]]]) -> str | None:
    """What is wrong with these outputs, each a size and its samples, if anything is."""
    wanted = expected(job)
    sizes, wanted_sizes = [size for size, _ in outputs], [output_size(job)] * len(wanted)
    if sizes != wanted_sizes:
        return f"the outputs have sizes {sizes}, not {wanted_sizes}"
    found = np.array([samples for _, samples in outputs])
    mistakes = np.argwhere(~np.isclose(found, wanted, *REFERENCES[job.workload][1]))
    if len(mistakes) == 0:
        return None
    output, sample = mistakes[0]
    return (
        f"{len(mistakes)} of {found.size} samples differ; element {sample_positions(sizes[0])[sample]} "
        f"is {found[output, sample]:.9g}, not {wanted[output, sample]:.9g}"
    )
