"""Vectors and matrices inside a user function act as NumPy's arrays do."""

import numpy as np
import pytest
from support import assert_same

import offhand as oh

RANDOM = np.random.default_rng(5)
U, V = RANDOM.normal(size=(2, 9, 3))
M = RANDOM.normal(size=(9, 3, 3))
GRAVITY = np.array([0, 0, -9.8])


def arithmetic(u, v, m):
    return np.where(u > v, np.sqrt(abs(u)), 2 * v - 1) + GRAVITY * u[0] + np.clip(m, -0.5, 0.5).sum(axis=0)


def products(u, v, m):
    return np.cross(u, v) * np.dot(u, v) + m @ u + v @ m.T + np.outer(u, v)[:, 1] + (m @ m)[2, ::-1]


def reductions(u, v, m):
    return np.array(
        [u.sum(), v.max(), m.min(), np.argmax(u), m.mean(), np.prod(v), u.std(), (u > 0).any(), len(u)]
    )


def solved(u, v, m):
    return np.linalg.solve(m, u) + np.linalg.inv(m) @ v * np.linalg.det(m) / np.linalg.norm(u)


def written(u, v, m):
    w, same = u.copy(), GRAVITY.copy()
    alias = same
    w[0], w[1:] = v[2], v[:2]
    for k in range(3):
        if m[k, k] > 0:
            alias += m[k]
            w[k] = 0
    w[np.argmin(u)] = m[np.argmax(v), 1]
    return np.stack([w, same])


def written_after_a_return(u, v, m):
    w = u.copy()
    if u[0] > 1:
        return v
    elif u[1] > 0:
        w = w + 1
    if u[2] > 0:
        w[1] = 100
    return w


def viewed(u, v, m):
    state, identity, k = np.linspace(0, 1, 4), np.eye(3), np.argmax(u)
    position, velocity, row = state[:2], state[2:], m[k]
    for _ in range(k):
        position += velocity
    identity[k][1] = 4
    m[k, 0] = 99
    m[[k, 0]] = m[[0, k]]
    v[v < 0] = 0
    return np.concatenate([state, identity.sum(0), row, v])


def ordered(u, v, m):
    return np.sort(u) + np.sort(m, axis=0)[1] + sum(u[k + 1 :] @ v[k + 1 :] + u[:k].sum() for k in range(3))


def swapped(u, v, m):
    previous, current = np.zeros(3), np.zeros(3)
    for _ in range(np.argmax(u) * 2 + 1):
        current[:] = previous + v
        previous, current = current, previous
    return previous - 2 * current


def iterated(u, v, m):
    total, best = 0, u
    while np.linalg.norm(u) < 20:
        u = u * 2 + np.eye(3) @ v * 0.01
        total += u
        if u[0] > best[0]:
            best = u
    x, y, _ = total
    return np.concatenate([best, np.array([x, y], dtype=np.float32)])


@pytest.mark.parametrize(
    "function",
    [
        arithmetic,
        products,
        reductions,
        solved,
        written,
        written_after_a_return,
        viewed,
        ordered,
        swapped,
        iterated,
    ],
)
def test_as_numpy(function):
    ours = oh.map(function, oh.vectors(U), oh.vectors(V), oh.matrices(M))
    assert_same(ours, [function(*each) for each in zip(U.copy(), V.copy(), M.copy(), strict=True)], 1e-11)


def test_offhands_own_makers_keep_the_type():
    def function(x):
        v = oh.array([x, 1, 2 * x])
        return oh.cross(v, oh.ones(3, oh.float32)) + oh.zeros_like(v) + oh.full(3, x), oh.eye(2, dtype=int)

    crossed, identity = oh.map(function, np.float32([1, 2]))
    assert_same(crossed, np.float32([[0, 2, 1], [-1, 4, 3]]))
    assert_same(identity, [np.eye(2, dtype=int)] * 2)


def test_for_each_writes_vectors():
    def step(position, velocity):
        position += velocity
        if position[2] < 0:
            velocity[2] = -velocity[2]

    positions, velocities = oh.asarray(U), oh.asarray(V)
    oh.for_each(step, oh.vectors(positions), oh.vectors(velocities))
    assert_same(positions, U + V)
    assert_same(velocities[:, 2], np.where((U + V)[:, 2] < 0, -V[:, 2], V[:, 2]))


def test_rows_of_a_captured_array_load_store_and_add_up():
    table, totals, copies = oh.asarray(U), oh.zeros((2, 3)), oh.zeros((9, 3))

    def function(i):
        totals[i % 2] += table[i]
        copies[8 - i] = table[i] * 2
        copies[8 - i][0] = sum(oh.dot(row, table[i]) for row in table)

    oh.for_each(function, oh.index(9))
    assert_same(totals, [U[::2].sum(0), U[1::2].sum(0)], 1e-12)
    assert_same(copies[::-1], np.column_stack([U @ U.sum(0), 2 * U[:, 1:]]), 1e-12)


def test_a_row_is_a_view():
    def function(table, i):
        row, other = table[i], table[i + 3]
        table[i] += 10
        for _ in range(i):
            table[i, 0] += row[0]
        row *= 2
        other += 1
        table[i + 6] = other

    ours, expected = oh.asarray(U), U.copy()
    oh.for_each(lambda i: function(ours, i), oh.index(3))
    for i in range(3):
        function(expected, i)
    assert_same(ours, expected, 1e-12)


def test_a_lambda_loop_carries_a_small_array():
    def function(u):
        total = oh.zeros(3)

        def add(k):
            nonlocal total
            total += u * k
            oh.when(k == 1, lambda: total.assign(-total))

        oh.loop(4, add)
        return total

    assert_same(oh.map(function, oh.vectors(U)), 4 * U, 1e-12)


def test_a_singular_matrix_is_numpys_error():
    with pytest.raises(np.linalg.LinAlgError, match="test_small_arrays") as raised:
        oh.map(lambda m: oh.linalg.inv(m), oh.matrices(oh.ones((2, 2, 2)))).tolist()
    assert isinstance(raised.value, oh.LinAlgError) and isinstance(raised.value, oh.Error)


def test_a_change_through_one_of_two_possible_names_is_refused():
    def function(u, v):
        a, b = u.copy(), v.copy()
        chosen = a if u[0] > 0 else b
        chosen[0] = 1
        return a

    with pytest.raises(oh.Error, match="copy it"):
        oh.map(function, oh.vectors(U), oh.vectors(V))


@pytest.mark.parametrize("is_copied", [False, True])
@pytest.mark.parametrize("length", [2, 20])
def test_a_row_stays_where_it_was_taken_when_its_index_is_assigned(length, is_copied):
    table = oh.zeros((2, length))

    def function(_):
        at = oh.Value(0)
        row = table[at]
        at.assign(1)
        row[0] = 5
        if is_copied:
            table[at] = row

    oh.for_each(function, oh.index(1))
    assert table[:, 0].tolist() == [5, 5 if is_copied else 0]
