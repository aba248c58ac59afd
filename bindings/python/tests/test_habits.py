"""What NumPy's users do without thinking."""

import copy
import inspect
import pickle

import numpy as np
import pytest
from support import assert_same

import offhand as oh

HOST = np.array([[3.0, -1.5, 2.0], [0.5, 4.0, -1.5]])

# Each runs on a NumPy array and on an Offhand one.
EXPRESSIONS = """
a.sum(axis=0) ; a.mean(1, keepdims=True) ; a.std(ddof=1) ; a.argmax() ; a.cumsum() ; a.prod(dtype="float32")
a.reshape(3, 2) ; a.reshape((-1,)) ; a.T ; a.transpose(1, 0) ; a.flatten() ; a[None].squeeze() ; a.mT
a.astype(int) ; a.clip(0, 2) ; (a / 7).round(2) ; (a * 99).astype(int).round(-1) ; a.dot(a.T)
a + HOST ; HOST[0] * a ; np.float32(2) - a ; a * [1, 2, 3] ; HOST @ a.T ; (a * 1j).imag ; a[[1, 0], [2, 2]]
np.sqrt(abs(a)) ; np.arctan2(a, 2) ; np.power(a, 2) ; np.add.reduce(a) ; np.multiply.accumulate(a, 1)
np.amax(a, 1) ; np.stack([a, HOST], -1) ; np.pad(a, ((1, 0), (0, 2)), "wrap")
np.isin(a, [2, 4]) ; np.isin(a * 1j, [2j]) ; np.diff(a, prepend=0) ; np.repeat(a, [1, 2], 0) ; np.tile(a, 2)
np.argsort(a, None, "stable") ; np.searchsorted(a[0, 1:], a, "right") ; np.unique_counts(a).counts
np.bincount(a.ravel() > 0, a.ravel(), 4) ; np.take(a, [4, -1]) ; np.nonzero(a > 1)[1]
np.tensordot(a, a, ([0], [0])) ; np.vecdot(a, a) ; np.moveaxis(a, 0, 1) ; np.full_like(a, 3, "int8")
np.meshgrid(a[0], a[:, 0])[0] ; np.take_along_axis(a, a.argsort(), 1) ; np.count_nonzero(a > 0, 0)
divmod(a, 2)[1] ; np.pad(a, 1, constant_values=7) ; np.triu(a, 1) ; np.isclose(a, a + 1e-7)
np.std(a, 0, None) ; np.clip(a, a_min=0, a_max=1) ; np.tile(a, reps=2) ; np.reshape(a, (3, 2), order="C")
np.sum(a=a, out=None) ; np.moveaxis(a, source=0, destination=1) ; np.where(a > 0)[1] ; np.ptp(a, 1)
np.unique(np.where(a > 0, a, np.nan)) ; np.vstack([a, a[0]]) ; np.hstack([a, HOST]) ; np.append(a, 1)
np.outer(a, [1, 2]) ; np.divmod(a, 2)[0] ; np.fabs(a.astype(int)) ; np.rint(a.astype("int8")) ; a.conjugate()
np.reciprocal(a.astype(int) * 2 - 1) ; next(reversed(a)) ; a * a.item(4) * a.item(0, 2) + np.size(a, 1)
a[np.zeros(0, bool)] ; a[np.zeros((2, 0), bool)] ; np.tril(a, 2**40)
"""


@pytest.mark.parametrize("expression", [e.strip() for e in EXPRESSIONS.strip().replace("\n", ";").split(";")])
def test_expressions_give_numpys_results(expression):
    names = {"np": np, "HOST": HOST}
    assert_same(
        eval(expression, names | {"a": oh.asarray(HOST)}), eval(expression, names | {"a": HOST}), 1e-14
    )


@pytest.mark.parametrize(
    "expression",
    [
        "xp.arange(2, 9, 3)",
        "xp.arange(1, step=0.25)",
        "xp.linspace(0, 1 + 1j, 4)",
        "xp.linspace(-3, 3, 5, dtype=int)",
        "xp.eye(2, 3, 1, 'int8')",
        "xp.full((2, 2), [1, 2])",
        "xp.ones(np.int32(2), bool)",
        "xp.asarray([xp.arange(2), xp.ones(2)])",
        "xp.asarray(np.arange(4, dtype='>i2')[::-1]).astype('int16')",
        "xp.array(2**63)",
        "xp.where(xp.eye(2, 3, 1))[1]",
    ],
)
def test_makers_give_numpys_results(expression):
    assert_same(eval(expression, {"np": np, "xp": oh}), eval(expression, {"np": np, "xp": np}), 1e-15)


def test_numpys_functions_run_on_the_device_or_raise():
    a = oh.ones(3)
    before = oh.stats().kernels_launched
    for function in (np.isnat, np.emath.sqrt, lambda x: np.add(x, 1, out=np.ones(3))):
        with pytest.raises(TypeError):
            function(a)
    assert oh.stats().kernels_launched == before
    assert np.add(a, 1, out=a) is a
    np.add.at(a, [0, 0, 2], 5)
    assert a.tolist() == [12, 2, 7] and np.shape(a) == (3,)


def test_an_infinite_dividend_stays_infinite_as_in_the_standard():
    a = oh.asarray([np.inf, -np.inf, 1, 1])
    divisors = oh.asarray([2, 2, 0.1, -np.inf])
    expected = [np.inf, -np.inf, 9, -1]
    assert (a // divisors).tolist() == oh.map(oh.floor_divide, a, divisors).tolist() == expected
    a //= divisors
    assert a.tolist() == expected


def test_a_diagonal_may_be_any_distance_away():
    ones = oh.ones((2, 2))
    assert not oh.eye(2, k=2**70).any() and oh.tril(ones, 2**70).all() and oh.triu(ones, -(2**70)).all()


def test_a_type_with_its_own_dispatch_goes_first():
    class Labelled:
        def __array_ufunc__(self, ufunc, method, *inputs):
            return "theirs"

    assert np.add(oh.ones(1), Labelled()) == "theirs"


def test_elements_are_copies_and_slices_are_views():
    a = oh.arange(4)
    a[0], a[1] = a[1], a[0]
    tail = a[2:]
    tail *= 10
    a[np.int64(-1)] += 1
    assert [int(x) for x in a] == [1, 0, 20, 31]
    assert len(a) == 4 and 20 in a and f"{a[2] / 3:.2f}" == "6.67" and list(range(a[0])) == [0]


def test_an_update_through_a_slice_is_one_kernel():
    a = oh.asarray([1, 2, 3])
    before = oh.stats().kernels_launched
    a[1:] += 1
    assert oh.stats().kernels_launched == before + 1 and a.tolist() == [1, 3, 4]


def test_printing():
    device = oh.default_device()
    assert repr(oh.asarray([1.5, 2], "float32")) == f"Array([1.5, 2. ], dtype=float32, device='{device}')"
    large = np.arange(3000).reshape(2, 30, 50)
    assert str(oh.asarray(large)) == str(large) and str(oh.asarray(0.1, "float32")) == "0.1"
    assert "shape=(0, 3)" in repr(oh.ones((0, 3)))
    assert str(oh.broadcast_to(oh.ones(()), 10**12)) == "[1. 1. 1. ... 1. 1. 1.]"


@pytest.mark.parametrize("duplicate", [copy.copy, copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))])
@pytest.mark.parametrize("dtype", [oh.bfloat16, oh.complex64])
def test_copies_are_distinct(duplicate, dtype):
    a = oh.asarray(HOST, dtype).T
    b = duplicate(a)
    a[...] = 0
    assert (b.tolist(), b.dtype, b.device) == (HOST.T.tolist(), dtype, a.device)


def test_host_views():
    a = oh.arange(3)
    with a[::-1].write() as host:
        host += 1
        with pytest.raises(oh.Error, match="host view"):
            a + 1
    with a.read() as host:
        assert host.tolist() == a.to_vector() == [1, 2, 3] and not host.flags.writeable


def test_files(tmp_path):
    oh.save(tmp_path / "a.npy", oh.asarray(HOST).T)
    assert_same(oh.load(tmp_path / "a.npy"), HOST.T)
    assert oh.asarray(HOST).T.tobytes() == HOST.T.tobytes()
    np.testing.assert_array_equal(np.load(tmp_path / "a.npy"), HOST.T)
    (tmp_path / "text").write_text("not an array")
    with pytest.raises(ValueError, match="text"):
        oh.load(tmp_path / "text")
    with pytest.raises(FileNotFoundError):
        oh.load(tmp_path / "missing")
    with pytest.raises(OSError):
        oh.save(tmp_path, HOST)


@pytest.mark.parametrize(
    ("error", "statement"),
    [
        (ValueError, "a + oh.ones(4)"),
        (ValueError, "a.reshape(4)"),
        (ValueError, "bool(a)"),
        (ValueError, "oh.broadcast_to(a, (2, 2, 3))[0] = 1"),
        (ValueError, "a.T.reshape(-1)[0] = 1"),
        (ValueError, "a.imag[0] = 1"),
        (ValueError, "a.astype(int) ** -1"),
        (ValueError, "oh.zeros(-1)"),
        (ValueError, "oh.zeros(2**70)"),
        (ValueError, "a.sum(2)"),
        (IndexError, "a.sum(2)"),
        (IndexError, "a[2]"),
        (IndexError, "a[0, 0, 0]"),
        (IndexError, "a[[0, 5]]"),
        (IndexError, "a[1.0]"),
        (IndexError, "a[oh.ones(3, bool)]"),
        (TypeError, "a + 'text'"),
        (TypeError, "oh.sqrt(None)"),
        (TypeError, "a << 1"),
        (TypeError, "a[0] = 1j"),
        (TypeError, "float(a)"),
        (TypeError, "hash(a)"),
        (TypeError, "oh.Array()"),
        (TypeError, "oh.asarray(np.ma.array([1], mask=[True]))"),
        (TypeError, "oh.random.integers(0, 9, 1, 100)"),
        (MemoryError, "oh.empty(2**50)"),
        (oh.DeviceError, "oh.ones(1, device='abacus')"),
    ],
)
def test_errors_have_the_usual_types(error, statement):
    with pytest.raises(error):
        exec(statement, {"np": np, "oh": oh, "a": oh.asarray(HOST)})


def test_random_numbers():
    rng = oh.random.default_rng(7)
    first, resumed = rng.random(1000), pickle.loads(pickle.dumps(rng))
    assert oh.array_equal(first, oh.random.uniform(7, oh.index(1000)))
    assert oh.array_equal(rng.random(9), resumed.random(9)) and not oh.array_equal(first, rng.random(1000))
    normal = rng.normal(3, [1, 2], (20_000, 2))
    assert oh.allclose(normal.mean(0), 3, atol=0.06) and oh.allclose(normal.std(0), [1, 2], atol=0.06)
    assert oh.unique_values(rng.integers(254, 256, 99, "uint8")).tolist() == [254, 255]
    order = rng.permutation(50).tolist()
    assert order != sorted(order) == list(range(50))
    assert abs(rng.choice([0, 5, 1], 20_000, p=[0.75, 0, 0.25]).mean() - 0.25) < 0.02
    assert sorted(rng.choice(4, 2, False, [0, 0.5, 0, 0.5]).tolist()) == [1, 3]


def test_a_dtype_equals_its_other_names_and_nothing_else():
    assert all(oh.float32 == same for same in ("float32", "f4", np.float32, np.dtype("float32")))
    assert not any(oh.float32 == other for other in ("any, text", "(,f4", "U3", float, None, 3))


def test_the_namespace():
    assert oh.ones(1).__array_namespace__(api_version="2024.12") is oh
    assert oh.default_device() in oh.__array_namespace_info__().devices()
    assert oh.plan(oh.exp(oh.ones(3)) + 1).count("kernel") == 1
    undocumented = [
        name for name in oh.__all__ if callable(getattr(oh, name)) and not inspect.getdoc(getattr(oh, name))
    ]
    assert undocumented == []


def test_rounding_keeps_the_finite_part_of_a_complex_number():
    numbers = np.array([complex(1.26, np.inf), complex(np.nan, 1.26)])
    np.testing.assert_equal(np.asarray(oh.round(numbers, 1)), numbers.round(1))


def test_isin_does_not_round_a_number_into_a_match():
    halves = oh.asarray([2048, np.inf], "float16")
    assert not oh.isin(halves, 2049).any() and not oh.isin(1e5, halves)
    assert oh.isin(halves, 2048).tolist() == [True, False]
