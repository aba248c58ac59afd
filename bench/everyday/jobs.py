"""The jobs. `np` is the contestant's library. A job may write to its inputs, and returns what it computed."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from job import Array

np: Any = None


@dataclass(frozen=True)
class Integers:
    """An input of int32 below `limit`. A tuple stands for float32 in [0.5, 1.5), and a list for several."""

    shape: tuple[int, ...]
    limit: int


@dataclass(frozen=True)
class Job:
    function: Callable[..., Any]
    inputs: Callable[[int], list[Any]]
    on_gpu: int
    on_cpu: int


JOBS: dict[str, Job] = {}
VELOCITIES = [(0, 0), (1, 0), (0, 1), (-1, 0), (0, -1), (1, 1), (-1, 1), (-1, -1), (1, -1)]
WEIGHTS = [4 / 9] + [1 / 9] * 4 + [1 / 36] * 4
OPPOSITE = [0, 3, 4, 1, 2, 7, 8, 5, 6]


def job(inputs: Callable[[int], list[Any]], **sizes: tuple[int, int]) -> Callable[[Any], Any]:
    """Each keyword names a row, and gives the argument of `inputs` on a GPU and on the CPU."""

    def register(function: Any) -> Any:
        JOBS.update({name: Job(function, inputs, *pair) for name, pair in sizes.items()})
        return function

    return register


@job(lambda n: [(n,), (n,)], long_formula=(65536, 65536))
def long_formula(x: Array, y: Array) -> Array:
    for k in range(100):
        x = (x * 0.75 + y) * (0.5 + k / 1000) - y * 0.25
    return x


@job(lambda n: [(n, n), (n, n)], solver_256=(256, 256), solver_4096=(4096, 1024))
def solver(p: Array, b: Array) -> Array:
    for _ in range(10):
        old = np.copy(p)
        p[1:-1, 1:-1] = (old[1:-1, 2:] + old[1:-1, :-2] + old[2:, 1:-1] + old[:-2, 1:-1]) / 4 - 1e-4 * b[
            1:-1, 1:-1
        ]
        p[:, -1] = p[:, -2]
        p[0, :] = p[1, :]
        p[:, 0] = p[:, 1]
        p[-1, :] = 0
    return p


def equilibrium(weight: float, cx: int, cy: int, rho: Array, ux: Array, uy: Array) -> Array:
    along = cx * ux + cy * uy
    return rho * weight * (1 + 3 * along + 4.5 * along**2 - 1.5 * (ux**2 + uy**2))


@job(lambda n: [(n, n, 9), (9,), (9,)], boltzmann_256=(256, 256), boltzmann_2048=(2048, 512))
def boltzmann(f: Array, cxs: Array, cys: Array) -> Array:
    f = np.stack([np.roll(f[:, :, i], c, axis=(0, 1)) for i, c in enumerate(VELOCITIES)], axis=-1)
    rho = f.sum(axis=2)
    ux, uy = (f * (cxs - 1)).sum(axis=2) / rho, (f * (cys - 1)).sum(axis=2) / rho
    settled = np.stack([equilibrium(WEIGHTS[i], *VELOCITIES[i], rho, ux, uy) for i in range(9)], axis=-1)
    return f - (f - settled) / 0.6


@job(lambda n: [(n, n, 9), (9,), (9,), (n, n)], boltzmann_in_place=(512, 256))
def boltzmann_in_place(f: Array, cxs: Array, cys: Array, ground: Array) -> Array:
    for i, (cx, cy) in enumerate(VELOCITIES):
        f[:, :, i] = np.roll(f[:, :, i], cx, axis=1)
        f[:, :, i] = np.roll(f[:, :, i], cy, axis=0)
    bounced = f[:, :, OPPOSITE]
    rho = f.sum(axis=2)
    ux, uy = (f * (cxs - 1)).sum(axis=2) / rho / 8, (f * (cys - 1)).sum(axis=2) / rho / 8
    settled = np.zeros_like(f)
    for i, (cx, cy) in enumerate(VELOCITIES):
        settled[:, :, i] = equilibrium(WEIGHTS[i], cx, cy, rho, ux, uy)
    f += (settled - f) / 1.5
    f[...] = np.where(ground[:, :, None] > 1.4, bounced, f)
    return f


@job(lambda n: [(n,), (n,), (n, 2)], join_columns=(1 << 24, 1 << 20))
def join_columns(x: Array, y: Array, pairs: Array) -> Array:
    return np.concatenate([np.stack([x, y, x * y, x * x, y * y, np.log(x)], axis=1), pairs], axis=1)


@job(lambda n: [(n, 16), (n, 16)], nearest=(8192, 1024))
def nearest(points: Array, others: Array) -> Array:
    return np.min(np.sqrt(((points[:, None, :] - others[None, :, :]) ** 2).sum(axis=2)), axis=1)


@job(lambda n: [(n, 3), (n,)], forces=(8192, 1024))
def forces(positions: Array, masses: Array) -> Array:
    gaps = positions[None, :, :] - positions[:, None, :]
    distances = np.sqrt((gaps**2).sum(axis=2) + 0.01)
    return (gaps * (masses / (distances * distances * distances))[:, :, None]).sum(axis=1)


@job(lambda n: [(n, 4), (64, 4)], assign_clusters=(1 << 21, 1 << 16))
def assign_clusters(points: Array, centres: Array) -> Array:
    return np.argmin(((points[:, None] - centres) ** 2).sum(axis=2), axis=1)


def adam(
    weights: list[Array], gradients: list[Array], means: list[Array], squares: list[Array]
) -> list[Array]:
    for i, gradient in enumerate(gradients):
        means[i] *= 0.9
        means[i] += 0.1 * gradient
        squares[i] *= 0.999
        squares[i] += 0.001 * gradient * gradient
        weights[i] -= 1e-5 * means[i] / (np.sqrt(squares[i]) + 1e-8)
    return weights + means + squares


@job(lambda n: [[(n + 16 * i, 64) if i % 2 else (n + i,) for i in range(40)]] * 4, small_tensors=(64, 64))
def small_tensors(
    weights: list[Array], gradients: list[Array], means: list[Array], squares: list[Array]
) -> Any:
    return adam(weights, gradients, means, squares)


LAYERS = [(784, 512), (512,), (512, 256), (256,), (256, 10), (10,)]


@job(lambda n: [(n, 784), (n, 10), LAYERS, LAYERS, LAYERS], training_step=(256, 256))
def training_step(x: Array, labels: Array, w: list[Array], means: list[Array], squares: list[Array]) -> Any:
    first = np.maximum(x @ w[0] / 784 - w[1], 0)
    second = np.maximum(first @ w[2] / 64 - w[3], 0)
    scores = second @ w[4] / 256 + w[5]
    odds = np.exp(scores - np.max(scores, axis=1, keepdims=True))
    error = (odds / odds.sum(axis=1, keepdims=True) - labels / 10) / len(x)
    at_second = error @ w[4].T * (second > 0) / 256
    at_first = at_second @ w[2].T * (first > 0) / 64
    gradients = [x.T @ at_first, -at_first.sum(axis=0), first.T @ at_second, -at_second.sum(axis=0)]
    return adam(w, [*gradients, second.T @ error, error.sum(axis=0)], means, squares)


def normalised(x: Array) -> Array:
    centred = x - x.mean(axis=-1, keepdims=True)
    return centred / np.sqrt((centred * centred).mean(axis=-1, keepdims=True) + 1e-5)


@job(lambda n: [(n, 256, 512), (512, 1536), (512, 512), (512, 2048), (2048, 512)], transformer=(16, 1))
def transformer(x: Array, mixing: Array, merging: Array, widening: Array, narrowing: Array) -> Array:
    mixed = (normalised(x) @ mixing).reshape(len(x), 256, 3, 8, 64)
    q, k, v = (np.swapaxes(mixed[:, :, part], 1, 2) for part in range(3))
    scores = q @ np.swapaxes(k, 2, 3) / 512
    odds = np.exp(scores - np.max(scores, axis=-1, keepdims=True))
    heads = odds / odds.sum(axis=-1, keepdims=True) @ v
    x = x + np.swapaxes(heads, 1, 2).reshape(x.shape) @ merging / 512
    wide = normalised(x) @ widening / 8
    return x + 0.5 * wide * (1 + np.tanh(0.7978846 * (wide + 0.044715 * wide**3))) @ narrowing / 2048


@job(lambda n: [(n, 64), Integers((2 * n,), n)], gather_rows=(1 << 20, 1 << 16))
def gather_rows(table: Array, rows: Array) -> Array:
    return table[rows] * 8


@job(lambda n: [(n // 8, 64), Integers((n,), n // 8), (n, 64)], add_into_rows=(1 << 21, 1 << 15))
def add_into_rows(table: Array, rows: Array, updates: Array) -> Array:
    np.add.at(table, rows, updates * 1e-3)
    return table


@job(lambda n: [(n, n, 3), (5, 5)], image_filter=(4096, 1024))
def image_filter(image: Array, kernel: Array) -> Array:
    padded, out, n = np.pad(image, ((2, 2), (2, 2), (0, 0))), np.zeros_like(image), len(image)
    for i in range(5):
        for j in range(5):
            out += kernel[i, j] * padded[i : i + n, j : j + n]
    return out


@job(lambda n: [(n + 120,)], taps_121=(1 << 24, 1 << 20))
def taps_121(signal: Array) -> Array:
    out = np.zeros_like(signal[120:])
    for k in range(121):
        out += signal[k : k + len(out)] * (1 / (1 + abs(k - 60)))
    return out


def laplacian(a: Array) -> Array:
    return (
        np.roll(a, 1, axis=0)
        + np.roll(a, -1, axis=0)
        + np.roll(a, 1, axis=1)
        + np.roll(a, -1, axis=1)
        - 4 * a
    )


@job(lambda n: [(n, n), (n, n)], reaction_diffusion=(4096, 1024))
def reaction_diffusion(u: Array, v: Array) -> Any:
    reacted = u * v * v
    return u + 0.16 * laplacian(u) - reacted + 0.035 * (1 - u), v + 0.08 * laplacian(v) + reacted - 0.1 * v


@job(lambda n: [Integers((n, n), 2)], life=(4096, 1024))
def life(cells: Array) -> Array:
    for _ in range(4):
        around = sum(np.roll(cells, (i, j), axis=(0, 1)) for i in (-1, 0, 1) for j in (-1, 0, 1) if i or j)
        cells = np.where((around == 3) | (around + cells == 3), cells * 0 + 1, cells * 0)
    return cells


@job(lambda n: [(n, n), (n, n)], wave=(1024, 256))
def wave(before: Array, now: Array) -> Array:
    for _ in range(20):
        later = np.zeros_like(now)
        bend = now[2:, 1:-1] + now[:-2, 1:-1] + now[1:-1, 2:] + now[1:-1, :-2] - 4 * now[1:-1, 1:-1]
        later[1:-1, 1:-1] = 2 * now[1:-1, 1:-1] - before[1:-1, 1:-1] + 0.25 * bend
        before, now = now, later
    return now


@job(lambda n: [(n, n)], conjugate_gradient=(512, 256))
def conjugate_gradient(b: Array) -> Array:
    x, residual, direction = np.zeros_like(b), b, b
    size = (b * b).sum()
    for _ in range(10):
        product = direction - laplacian(direction)
        step = size / (direction * product).sum()
        x, residual = x + step * direction, residual - step * product
        size, earlier = (residual * residual).sum(), size
        direction = residual + size / earlier * direction
    return x


@job(lambda n: [(n, n, n), (n, n, n)], stencil_3d=(384, 128))
def stencil_3d(a: Array, out: Array) -> Array:
    inner = slice(1, -1)
    faces = a[2:, inner, inner] + a[:-2, inner, inner] + a[inner, 2:, inner] + a[inner, :-2, inner]
    out[inner, inner, inner] = 0.4 * a[inner, inner, inner] + 0.1 * (
        faces + a[inner, inner, 2:] + a[inner, inner, :-2]
    )
    return out


@job(lambda n: [(n, 1024), (1024,), (1024,)], layer_norm=(1 << 16, 1 << 12))
def layer_norm(x: Array, gain: Array, bias: Array) -> Array:
    return normalised(x) * gain + bias


@job(lambda n: [(n, 56, 56, 128)], batch_norm=(128, 8))
def batch_norm(x: Array) -> Array:
    centred = x - x.mean(axis=(0, 1, 2))
    return np.maximum(centred / np.sqrt((centred * centred).mean(axis=(0, 1, 2)) + 1e-5), 0)


@job(lambda n: [(n, 112, 112, 64)], pooling=(64, 4))
def pooling(x: Array) -> Array:
    return np.max(x.reshape(len(x), 56, 2, 56, 2, 64), axis=(2, 4))


@job(lambda n: [(n, 4096), Integers((n,), 4096), Integers((n,), n)], cross_entropy=(1 << 14, 1 << 10))
def cross_entropy(scores: Array, labels: Array, rows: Array) -> Array:
    shifted = scores - np.max(scores, axis=1, keepdims=True)
    return -(shifted - np.log(np.exp(shifted).sum(axis=1, keepdims=True)))[rows, labels].mean()


@job(lambda n: [(n, 1024)], trimmed_mean=(1 << 14, 1 << 10))
def trimmed_mean(x: Array) -> Array:
    return np.sort(x, axis=1)[:, 100:-100].mean(axis=1)


@job(lambda n: [(n, 4096)], moving_average=(1 << 14, 1 << 10))
def moving_average(x: Array) -> Array:
    totals = np.cumsum(x - 1, axis=1)
    return (totals[:, 32:] - totals[:, :-32]) / 32


@job(lambda n: [Integers((n,), 1000), (n,)], group_means=(1 << 26, 1 << 22))
def group_means(keys: Array, values: Array) -> Array:
    return np.bincount(keys, weights=values, minlength=1000) / np.bincount(keys, minlength=1000)


@job(lambda n: [(n, 128), (n,), (128,)], logistic_regression=(1 << 19, 1 << 15))
def logistic_regression(x: Array, y: Array, w: Array) -> Array:
    for _ in range(3):
        w = w - 0.1 * (x.T @ (1 / (1 + np.exp(1 - x @ w / 128)) - y / 2)) / len(x)
    return w
