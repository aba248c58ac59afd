"""Everyday NumPy programs take few kernels."""

import numpy as np
from support import assert_same

import offhand as oh

VELOCITIES = [(0, 0), (1, 0), (0, 1), (-1, 0), (0, -1), (1, 1), (-1, 1), (-1, -1), (1, -1)]


def kernels_of(program, *shapes):
    """It also checks the results, and the inputs afterwards."""
    generator = np.random.default_rng(0)
    hosts = [generator.random(shape) + 0.5 for shape in shapes]
    arrays = [oh.asarray(host) for host in hosts]
    before = oh.stats().kernels_launched
    results = program(oh, *arrays)
    oh.eval(*results, *arrays)
    count = oh.stats().kernels_launched - before
    for ours, expected in zip([*results, *arrays], [*program(np, *hosts), *hosts], strict=True):
        assert_same(ours, expected, rtol=1e-9)
    return count


def test_lattice_boltzmann_in_place():
    def step(xp, f, ground):
        for i, (cx, cy) in enumerate(VELOCITIES):
            f[:, :, i] = xp.roll(f[:, :, i], cx, axis=1)
            f[:, :, i] = xp.roll(f[:, :, i], cy, axis=0)
        wall = ground > 1.4
        bounced = f[wall, :][:, [0, 3, 4, 1, 2, 7, 8, 5, 6]]
        rho = f.sum(axis=2)
        ux = (f * xp.asarray([cx for cx, _ in VELOCITIES])).sum(axis=2) / rho
        settled = xp.zeros_like(f)
        for i, (cx, _) in enumerate(VELOCITIES):
            settled[:, :, i] = rho * (1 + 3 * cx * ux + 4.5 * (cx * ux) ** 2 - 1.5 * ux**2) / 9
        f += (settled - f) / 0.6
        f[wall, :] = bounced
        return []

    assert kernels_of(step, (100, 120, 9), (100, 120)) <= 20


def test_a_training_step_with_adam():
    def step(xp, x, y, *state):
        w, means, squares = state[:6], state[6:12], state[12:]
        first = xp.maximum(x @ w[0] / 40 - w[1], 0)
        second = xp.maximum(first @ w[2] - w[3], 0)
        error = (second @ w[4] + w[5] - y) / len(x)
        at_second = error @ w[4].T * (second > 0)
        at_first = at_second @ w[2].T * (first > 0)
        gradients = [
            x.T @ at_first,
            at_first.sum(0),
            first.T @ at_second,
            at_second.sum(0),
            second.T @ error,
            error.sum(0),
        ]
        for weight, gradient, mean, square in zip(w, gradients, means, squares, strict=True):
            mean += 0.1 * (gradient - mean)
            square += 0.001 * (gradient * gradient - square)
            weight -= 1e-3 * mean / (xp.sqrt(square) + 1e-8)
        return []

    assert kernels_of(step, (64, 40), (64, 20), *[(40, 48), 48, (48, 32), 32, (32, 20), 20] * 3) <= 18


def test_rearrangements_of_computed_values_fuse():
    def program(xp, a, b):
        joined = xp.concat([xp.roll(a * 2, 1, 0), xp.flip(b + 1, 1)], axis=0)
        return [xp.pad(joined - 1, 1) * 3]

    assert kernels_of(program, (300, 200), (100, 200)) == 1


def test_a_filter_over_a_padded_image():
    def program(xp, image, weights):
        padded, out = xp.pad(image, ((2, 2), (2, 2), (0, 0))), xp.zeros_like(image)
        for i in range(5):
            for j in range(5):
                out += weights[i, j] * padded[i : i + 600, j : j + 310]
        return [out]

    assert kernels_of(program, (600, 310, 3), (5, 5)) <= 2


def test_a_repeated_product_runs_once():
    def program(xp, a):
        return [(a @ a.T) * xp.exp(-(a @ a.T))]

    assert kernels_of(program, (50, 40)) == 2
