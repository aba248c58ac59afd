import itertools
import os
import pickle

import numpy as np
import pytest
from matrices import INEXACT, adjoint, assert_stable, conditioned, random, size, unitary_error, wide
from support import assert_same, on_cpu

import offhand as oh
from offhand import linalg

LinAlgError = np.linalg.LinAlgError
IS_EMULATED = os.environ.get("OFFHAND_TEST_SMALL") == "1"
# A plan keeps its library, so the run with none needs a process of its own.
HAS_LIBRARIES = os.environ.get("OFFHAND_BLAS") != "0"
TYPES = ["float32", "complex128"] if IS_EMULATED else INEXACT
# In registers, in one panel, and in several.
SQUARES = [(3, 3), (2, 70, 70)] + [
    (1, 1),
    (5, 2, 2),
    (4, 4),
    (2, 3, 9, 9),
    (300, 6, 6),
    (33, 33),
    (150, 150),
] * (not IS_EMULATED)
OBLONGS = [(3, 9, 5), (70, 140), (6, 2, 3)] + [
    (5, 9),
    (1, 4),
    (4, 1),
    (20, 40, 3),
    (230, 110),
    (130, 100),
] * (not IS_EMULATED)


@pytest.fixture
def rng():
    return np.random.default_rng(7)


def close(ours, expected, ulps=200):
    expected = np.asarray(expected)
    assert (ours.shape, ours.dtype.name) == (expected.shape, expected.dtype.name)
    np.testing.assert_allclose(
        np.asarray(ours), expected, rtol=0, atol=ulps * np.finfo(expected.dtype).eps * (size(expected) or 1)
    )


@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize("shape", SQUARES)
def test_residuals_are_lapacks_on_ill_conditioned_matrices(rng, shape, dtype):
    condition = 1e-3 / np.finfo(dtype).eps
    a = conditioned(rng, shape, dtype, condition)
    assert_stable(oh, "solve", a, random(rng, (*shape[:-1], 2), dtype))
    for name in ("inv", "qr", "svd", "eig"):
        assert_stable(oh, name, a)
    hermitian = conditioned(rng, shape, dtype, condition, hermitian=True)
    for name in ("cholesky", "eigh"):
        assert_stable(oh, name, (hermitian + adjoint(hermitian)) / 2)


@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize("shape", OBLONGS)
def test_oblong_factors(rng, shape, dtype):
    a = conditioned(rng, shape, dtype, 30)
    for name in ("qr", "svd"):
        assert_stable(oh, name, a)
    tolerance = 300 * np.finfo(dtype).eps
    q, r = map(wide, linalg.qr(a, "complete"))
    u, s, vh = map(wide, linalg.svd(a))
    assert [x.shape[-2:] for x in (q, u, vh)] == [(shape[-2],) * 2, (shape[-2],) * 2, (shape[-1],) * 2]
    order = min(shape[-2:])
    assert size(u[..., :order] * s[..., None, :] @ vh[..., :order, :] - a) < tolerance
    assert max(size(q @ r - a), *map(unitary_error, (q, u, vh))) < tolerance
    close(linalg.qr(a, "r"), np.linalg.qr(a, "r"), 1000)
    for ours, theirs in zip(linalg.qr(a, "raw"), np.linalg.qr(a, "raw"), strict=True):
        close(ours, theirs, 10000)
    close(linalg.svdvals(a), np.linalg.svdvals(a))
    close(linalg.pinv(a), np.linalg.pinv(a), 3000)

    p, lower, upper = map(wide, linalg.lu(a))
    assert size(p @ lower @ upper - a) < tolerance and size(lower) <= 1.5
    assert size(np.triu(lower, 1)) == size(np.tril(upper, -1)) == 0
    assert size(wide(linalg.lu(a, permute_l=True)[0]) - p @ lower) == 0
    assert_same(linalg.lu(a, p_indices=True)[0], p.argmax(-1))


@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize("shape", SQUARES)
def test_determinants_and_triangles(rng, shape, dtype):
    a = conditioned(rng, shape, dtype, 4) * np.dtype(dtype).type(2)
    close(linalg.det(a), np.linalg.det(a), 2000)
    sign, logarithm = linalg.slogdet(a)
    close(sign, np.linalg.slogdet(a).sign, 2000)
    assert size(wide(logarithm) - np.linalg.slogdet(wide(a)).logabsdet) < 2000 * np.finfo(dtype).eps

    b = random(rng, (*shape[:-1], 3), dtype)
    a += 3 * np.eye(shape[-1], dtype=dtype)
    for lower, unit, trans in [(True, False, "N"), (False, True, "N"), (False, False, "C"), (True, True, 1)]:
        triangle = np.tril(a) if lower else np.triu(a)
        triangle = np.where(np.eye(shape[-1], dtype=bool) & unit, 1, triangle)
        triangle = {"N": triangle, "C": adjoint(triangle), 1: triangle.mT}[trans]
        close(linalg.solve_triangular(a, b, trans, lower, unit), np.linalg.solve(triangle, b), 1000)


@pytest.mark.parametrize("order", [3, 12])
def test_only_one_triangle_is_read(rng, order):
    a = conditioned(rng, (order, order), "complex128", 10, hermitian=True)
    below, above = (np.where(keep(np.ones_like(a)) == 0, np.nan, a) for keep in (np.tril, np.triu))
    close(linalg.cholesky(below), np.linalg.cholesky(a))
    close(linalg.cholesky(above, upper=True), np.linalg.cholesky(a, upper=True))
    close(linalg.eigvalsh(below), np.linalg.eigvalsh(a))
    values, vectors = map(wide, linalg.eigh(above, "U"))
    assert size(a @ vectors - vectors * values) < 1e-13
    close(linalg.solve_triangular(below, a, lower=True), np.linalg.solve(np.tril(a), a))


@pytest.mark.parametrize("order", [3, 12])
def test_solve_broadcasts(rng, order):
    for left, right in [
        ((), (order,)),
        ((4,), (order,)),
        ((), (2, 5, order, 6)),
        ((2, 1), (3, order, 1)),
        ((1,), (2, order, 2)),
    ]:
        a, b = conditioned(rng, (*left, order, order), "float64", 10), random(rng, right, "float32")
        close(linalg.solve(a, b), np.linalg.solve(a, b))


@pytest.mark.parametrize("order", [2, 12, 70])
def test_a_failure_raises_at_the_call_and_names_the_matrix(rng, order):
    batch = conditioned(rng, (2, 3, order, order), "float64", 10, hermitian=True)
    batch[1, 1, -1] = batch[1, 1, :, -1] = 0
    b = np.ones(order)
    calls = [
        linalg.inv,
        linalg.cholesky,
        lambda a: linalg.solve(a, b),
        lambda a: linalg.solve_triangular(a, b),
        lambda a: linalg.matrix_power(a, -2),
    ]
    for call in calls:
        with pytest.raises(
            LinAlgError,
            match=r"(singular|definite); for matrix 4 \(at \(1, 1\) of \(2, 3\)\), at .*test_linalg.py",
        ):
            call(batch)
        with pytest.raises(oh.LinAlgError, match=r"(singular|definite), at "):
            call(batch[1, 1])
        assert np.isfinite(np.asarray(call(batch[0]))).all()
    assert float(linalg.det(batch[1, 1])) == 0
    assert tuple(map(float, linalg.slogdet(batch[1, 1]))) == (0, -np.inf)
    assert float(linalg.cond(batch[1, 1], 1)) == np.inf
    assert linalg.matrix_rank(batch).tolist() == [[order] * 3, [order, order - 1, order]]
    oh.sync()


@pytest.mark.parametrize("order", [3, 12])
def test_nan_and_infinity_behave_as_in_numpy(order):
    a = np.eye(order) * 3 + 1
    a[1, 0] = a[0, 1] = np.nan
    for function in (linalg.inv, linalg.det, linalg.cholesky, lambda a: linalg.qr(a).R):
        assert np.isnan(np.asarray(function(a))).any()
    for function in (
        linalg.eigh,
        linalg.eigvalsh,
        linalg.eig,
        linalg.svd,
        linalg.pinv,
        linalg.matrix_rank,
        linalg.cond,
        lambda a: linalg.lstsq(a, a[2]),
    ):
        with pytest.raises(LinAlgError, match="NaN"):
            function(a)
    a[1, 0] = a[0, 1] = np.inf
    both = np.stack([a, np.eye(order)])
    for function in (linalg.eigvalsh, linalg.svdvals):
        assert_same(function(both), [[np.nan] * order, [1] * order], 1e-14)
    for function in (linalg.eigvals, linalg.cholesky):
        with pytest.raises(LinAlgError):
            function(a)
    oh.sync()


@pytest.mark.parametrize("order", [3, 12])
@pytest.mark.parametrize(
    ("dtype", "scale"), [("float32", 1e30), ("float32", 1e-30), ("complex128", 1e250), ("complex128", 1e-250)]
)
def test_extreme_scales(rng, order, dtype, scale):
    a = conditioned(rng, (2, order, order), dtype, 10, hermitian=True) * np.dtype(dtype).type(scale)
    for name in ("qr", "svd", "eigh", "eig", "cholesky"):
        assert_stable(oh, name, (a + adjoint(a)) / 2)
    diagonal = np.diag([scale, scale, 1 / scale] + [1] * (order - 3)).astype(dtype)
    close(linalg.det(diagonal), np.dtype(dtype).type(scale), 2000)


@pytest.mark.parametrize("order", [3, 7, 100])
def test_degenerate_spectra(rng, order):
    cycle = np.roll(np.eye(order), 1, 0)
    low_rank = random(rng, (order, 2), "float64") @ random(rng, (2, order), "float64")
    for a in (
        np.zeros((order, order)),
        np.eye(order),
        np.ones((order, order)),
        cycle,
        np.eye(order, k=1),
        low_rank,
    ):
        for name in ("qr", "svd", "eig"):
            assert_stable(oh, name, a)
        assert_stable(oh, "eigh", a + a.T)
    assert int(linalg.matrix_rank(low_rank)) == 2
    close(linalg.pinv(low_rank), np.linalg.pinv(low_rank, 1e-12))
    values = np.asarray(linalg.eigvals(random(rng, (order, order), "float64")))
    assert np.array_equal(np.sort(values), np.sort(values.conj()))


@pytest.mark.parametrize("order", [5, 40])
def test_lu_goes_on_past_a_pivot_of_zero(rng, order):
    full = random(rng, (order, order), "float64")
    batch = np.stack([full * (np.arange(order) != column) for column in (0, 2, order - 1)])
    p, lower, upper = map(np.asarray, linalg.lu(batch))
    close(oh.asarray(p @ lower @ upper), batch)
    assert linalg.det(batch).tolist() == [0, 0, 0]


@pytest.mark.parametrize("order", [4, 6, 40])
def test_a_determinant_whose_partial_products_leave_the_range(order):
    for pivots in set(itertools.permutations([1e200, 1e200, 1e-200, 1e-200])):
        assert float(linalg.det(np.diag([*pivots, *[1] * (order - 4)]))) == pytest.approx(1)
    assert float(linalg.det(np.diag([*[1e200] * (order - 1), 0]))) == 0


def test_least_squares(rng):
    deficient = random(rng, (8, 2), "float64") @ random(rng, (2, 4), "float64")
    for a in (
        random(rng, (90, 4), "float32"),
        random(rng, (3, 5), "complex128"),
        deficient,
        np.zeros((3, 0)),
        np.zeros((0, 3)),
    ):
        for columns in ((), (2,)):
            b = random(rng, (len(a), *columns), a.dtype)
            ours, theirs = linalg.lstsq(a, b), np.linalg.lstsq(a, b)
            assert int(ours[2]) == theirs[2]
            for at in (0, 1, 3):
                close(ours[at], theirs[at])


@pytest.mark.parametrize("dtype", ["int32", "float32", "complex128"])
def test_norms(rng, dtype):
    x = (random(rng, (3, 4, 4), "float64" if dtype == "int32" else dtype) * 9).astype(dtype)
    close(linalg.norm(x), np.linalg.norm(x))
    for order in (None, 0, 1, 2, 3, -1, 0.5, np.inf, -np.inf):
        with np.errstate(divide="ignore"):
            close(linalg.norm(x, order, 1, True), np.linalg.norm(x, order, 1, True))
            close(
                linalg.vector_norm(x, axis=(0, 2), ord=order),
                np.linalg.vector_norm(x, axis=(0, 2), ord=order),
            )
    for order in ("fro", "nuc", 1, -1, 2, -2, np.inf, -np.inf):
        close(linalg.norm(x, order, (2, 0), True), np.linalg.norm(x, order, (2, 0), True))
        close(linalg.matrix_norm(x, ord=order), np.linalg.matrix_norm(x, ord=order))
        close(linalg.cond(x, order), np.linalg.cond(x, order), 5000)


def test_norms_of_small_matrices_are_those_of_arrays(rng):
    x = random(rng, (5, 2, 3), "float64")
    for order in (None, "fro", 1, -1, np.inf, -np.inf):
        close(
            oh.map(lambda m, order=order: linalg.norm(m, order), oh.matrices(oh.asarray(x))),
            np.linalg.norm(x, order, (1, 2)),
        )
    with pytest.raises(TypeError, match="SVD"):
        oh.map(lambda m: linalg.norm(m, 2), oh.matrices(oh.asarray(x)))


def test_products_and_diagonals(rng):
    x = rng.integers(-3, 4, (2, 3, 4, 3))
    square = x[:, :, :3]
    for offset in (-5, -1, 0, 2):
        assert_same(linalg.diagonal(x, offset=offset), np.linalg.diagonal(x, offset=offset))
        assert_same(oh.diagonal(x, offset, 3, 1), np.diagonal(x, offset, 3, 1))
        assert_same(linalg.trace(x, offset=offset), np.linalg.trace(x, offset=offset))
        assert_same(oh.trace(x, offset, dtype="float32"), np.trace(x, offset, dtype="float32"))
    assert_same(linalg.cross(x, x[0, ::-1], axis=-3), np.cross(x, x[:1, ::-1], axis=-3))
    assert_same(oh.cross(x, x[0, 0, 0], 1, 0, 0), np.cross(x, x[0, 0, 0], 1, 0, 0))
    assert (oh.cross([1, 2], [3, 4]).item(), oh.cross([1, 2], [3, 4, 5]).tolist()) == (-2, [10, -5, -2])
    for power in (0, 1, 2, 13):
        assert_same(linalg.matrix_power(square, power), np.linalg.matrix_power(square, power))
    assert_same(linalg.matrix_power([[0, 1], [-1, 0]], 2**100 + 3), [[0, -1], [1, 0]])
    close(linalg.matrix_power([[2, 1], [1, 3]], -3), np.linalg.matrix_power([[2, 1], [1, 3]], -3))
    chain = [rng.integers(5, size=shape) for shape in [(4,), (4, 9), (9, 2), (2, 7), (7,)]]
    for part in (chain, chain[1:], chain[:-1], chain[1:3]):
        assert_same(linalg.multi_dot(part), np.linalg.multi_dot(part))
    tensor = conditioned(rng, (6, 6), "float64", 3).reshape(2, 3, 6)
    close(linalg.tensorinv(tensor), np.linalg.tensorinv(tensor))
    close(linalg.tensorsolve(tensor, x[..., 0, 0]), np.linalg.tensorsolve(tensor, x[..., 0, 0]))
    hermitian = square[0, 0] + square[0, 0].T
    u, s, vh = linalg.svd(hermitian, hermitian=True)
    close(s, np.linalg.svdvals(hermitian))
    close(u * s @ vh, hermitian * 1.0)
    close(linalg.pinv(hermitian, hermitian=True), np.linalg.pinv(hermitian))


def test_a_chain_is_multiplied_in_its_best_order():
    column = oh.ones((100_000, 1), oh.float32)
    assert linalg.multi_dot([column, column.T, column])[5].item() == 100_000
    assert oh.stats().peak_bytes < 2**33


@pytest.mark.parametrize("shape", [(0, 0), (2, 0, 0), (0, 3, 3), (0, 12, 12), (3, 0), (2, 0, 3)])
def test_empty_matrices(shape):
    a = np.zeros(shape, "float32")
    names = ["qr", "svd", "svdvals", "pinv"] + ["inv", "det", "slogdet", "cholesky", "eigh", "eigvalsh"] * (
        shape[-1] == shape[-2]
    )
    for name in names:
        ours, theirs = (getattr(library.linalg, name)(a) for library in (oh, np))
        for found, expected in (
            zip(ours, theirs, strict=True) if isinstance(theirs, tuple) else [(ours, theirs)]
        ):
            assert_same(found, expected)
    p, lower, upper = linalg.lu(a)
    assert_same(p @ lower @ upper, a)
    assert_same(linalg.matrix_rank(a), np.zeros(shape[:-2], int))


def test_wrong_shapes_are_refused_at_the_call():
    oblong, square = oh.ones((2, 3)), oh.eye(3)
    calls = [
        *(lambda f=f: f(oblong) for f in (linalg.inv, linalg.det, linalg.cholesky, linalg.eigh, linalg.eig)),
        *(
            lambda f=f: f(square[0])
            for f in (linalg.qr, linalg.svd, linalg.lu, linalg.pinv, linalg.matrix_norm)
        ),
        lambda: linalg.solve(square, oblong),
        lambda: linalg.solve(oh.ones((2, 3, 3)), oh.ones((4, 3, 1))),
        lambda: linalg.lstsq(oblong, square),
        lambda: linalg.multi_dot([square, oblong]),
    ]
    for call in calls:
        with pytest.raises(oh.ShapeError, match=r"shapes? (is|are)? ?\(") as caught:
            call()
        assert isinstance(pickle.loads(pickle.dumps(caught.value)), LinAlgError)


def test_results_are_arrays_of_their_own_and_inputs_do_not_change(rng):
    host = conditioned(rng, (12, 12), "float64", 10, hermitian=True)
    a = oh.asarray(host).T
    results = [
        linalg.inv(a),
        linalg.cholesky(a),
        *linalg.qr(a),
        *linalg.lu(a),
        *linalg.eigh(a),
        *linalg.svd(a),
        *linalg.eig(a),
        linalg.matrix_power(a, 1),
    ]
    for result in results:
        result.reshape(-1)[:] = 7
        assert bool((result == 7).all())
    assert_same(a, host.T)
    assert isinstance(np.linalg.solve(a, a), oh.Array)


@pytest.mark.parametrize("order", [3, 12])
def test_inside_iterate(rng, order):
    a = conditioned(rng, (order, order), "float64", 3, hermitian=True)
    start = random(rng, (order, 2), "float64")

    def step(np, x):
        x = np.linalg.solve(np.linalg.cholesky(np.asarray(a) + x @ x.T), x)
        return x / np.linalg.svdvals(x)[0] + np.linalg.eigvalsh(x @ x.T)[-1]

    expected = start
    for _ in range(3):
        expected = step(np, expected)
    a = oh.asarray(a)
    close(oh.iterate(3, lambda i, x: step(oh, x), oh.asarray(start)), expected, 10000)
    failed = oh.iterate(3, lambda i, x: linalg.solve(a * (i - 1), x), oh.asarray(start))
    with pytest.raises(LinAlgError, match="singular"):
        failed.tolist()


def test_a_plan_keeps_its_library_in_another_stream(rng):
    a = conditioned(rng, (13, 13), "float64", 3, hermitian=True)
    for _ in range(2):
        with oh.Stream():
            close(linalg.eigvalsh(a), np.linalg.eigvalsh(a))


def test_a_loop_orders_the_trips_to_the_host(rng):
    """A large transfer has a stream of its own."""
    start = random(rng, (1500, 5, 5), "float64")

    def step(xp, a):
        return xp.sin(a + abs(xp.linalg.eigvals(a)).max(-1)[:, None, None])

    expected = step(np, step(np, step(np, start)))
    assert_same(oh.iterate(3, lambda a: step(oh, a), oh.asarray(start)), expected, 1e-8)


@pytest.mark.parametrize(("order", "dtype"), [(3, "float32"), (8, "float32"), (7, "float64")])
def test_tiny_batches_fuse(rng, order, dtype):
    host = random(rng, (9000, order, order), dtype) + 9 * np.eye(order, dtype=dtype)
    a = oh.asarray(host)
    oh.eval(a)
    before = oh.stats().kernels_launched
    oh.eval(sizes := abs(linalg.det(a * 2 + 1)) + 1)
    inverses = linalg.inv(a + 1)
    assert oh.stats().kernels_launched - before == 2
    close(sizes, abs(np.linalg.det(host * 2 + 1)) + 1)
    close(inverses, np.linalg.inv(host + 1))


def test_only_eigenproblems_go_to_the_host_and_the_plan_says_so(rng):
    a = oh.asarray(conditioned(rng, (40, 40), "float64", 3, hermitian=True))
    before = oh.stats().bytes_to_host
    oh.eval(linalg.inv(a), linalg.cholesky(a), *linalg.qr(a), *linalg.lu(a))
    assert oh.stats().bytes_to_host - before < 100
    has_solver = on_cpu() or (oh.default_device().name.startswith("cuda") and HAS_LIBRARIES)
    assert ("through the host" in oh.plan(oh._operations.svdvals(a))) != has_solver
