"""What an array shares with NumPy's beyond the functions: iteration, views of its bytes, `flat` and flags."""

import io
import pickle
import random

import numpy as np
import pytest
from numpy_cases import assert_alike

import offhand as oh


@pytest.mark.parametrize(
    "program",
    [
        "v = a.view('int64'); v[0, 1] = 0; v[1] += 1 << 52; a[0, 0] = 9; b = v + 0",
        "v = a.view('uint8'); v[:, 7::8] = 64; np.add(v, 1, out=v); b = v.view('float64') + 0",
        "v = a.view('complex128'); v *= 1j; b = v.view('uint16'); b.fill(3); a[0] = 1; b = b + 0",
        "v = a.T.view('int64'); v[v > v[1, 0]] = 0; v.flat[::3] = 0; b = a.view(); b[0] += 1",
        "v = a.view('uint8').reshape(-1, 8).T[7]; v[::2] = 64; a[1] = 0; b = v[1:] + 0; v[4:][1:][0] = 63",
        "v = a[np.argmax(a[:, 0])][1:]; v += 1; a[1, 3] = 0; b = v[::-1].reshape(3, 1); b[1] = 9",
        "b = np.float32(1).view('int32'); b = (b, (a > 2).view('uint8'), a.astype('int8').view(bool))",
        "a.flat[[1, -1]] = [8, 9]; a.T.flat[::3] = [0, -1]; a.T.flat[2] = 7; b = a.T.flat[1:6] + a.flat[0]",
        "a.flat = [1, 2, 3]; b = np.array(a.T.flat); a[:, ::2].flat[3:] = 5",
        "b = a.flat; next(b); next(b); b = (b.index, b.coords, len(b), b.copy(), a.flat == 2)",
        "b = a[:]; a.shape = (4, -1); a[0] = 0",
        "a.resize(3, 3, refcheck=False); a[2, 2] = 1; b = a.copy(); b.resize(2)",
        "a = a * 1j; a.real = 2; a.imag = a.imag + [1, 2, 3, 4]; b = a.byteswap().tobytes()",
        "b = a[:, 0].ravel(), a[0, ::-1].ravel('F'), a[1].ravel(); b[0][0] = b[1][0] = b[2][1] = -1",
        "a = a * 1j; b = np.ascontiguousarray(a.real), a.imag[0].ravel(); b[0][0] = b[1][1] = -1",
        "a = a * (1 + 2j); b = a.real, a.imag[1]; a *= 2; a[1, 0] = 3j",
        "a = a * (1 + 2j); a.imag[0, 1:] = 0; a.real += 1; b = a[1].real; b[b > 7] = -1; a.T.imag[0] *= 2",
        "b = a * 0j; (a * 1j).conjugate(b); b = b, (a > 2).astype(int).choose(a[0], -a[1])",
        "b = a.flat[np.arange(6)[::5].flat], np.trim_zeros([0, 1, 2, 0]) + [3], np.add.types[:3]",
        "b = np.arange(300, dtype='u1'), np.arange(-120, 900, 10, 'i1'), np.arange(9, -300, -7, 'u1')",
        "b = [np.linspace(0, x, 10, endpoint=False) > 0 for x in (2.5e-323, np.asarray(2.5e-323))]",
        "class Box:\n    def __array__(self, dtype=None, copy=None): return np.array([1, 0])\n"
        "b = a[Box()], np.bincount(Box()), np.add(Box(), 1), np.array([Box(), Box()], float)",
        "a.setflags(write=False); b = a.flags.writeable, a[0].flags['W']; a.flags.writeable = True; a += 1",
        "b = [(x.flags.c_contiguous, x.flags.f_contiguous) for x in (a, a.T, a[:, ::2], a[0], a[:0])]",
        "b = a.copy().flags == (a + 1).flags != a.T.flags, np.frombuffer(b'ab', np.dtype('>u2')).tolist()",
        "a = a[:, ::-1]; a.partition(1); b = a[:, 1] + 0; a.sort(); b = b, a.trace(), a.diagonal(1)",
        "v = np.lib.stride_tricks.sliding_window_view(a, 2, 1); a[0] = 0; b = v.sum(-1)",
        "v = np.lib.stride_tricks.as_strided(a, (3, 2), (16, 8)); a[0] = 0; b = v + 0",
        "b = len({*a.flat, a[0, 0], a.sum()}), {2.0: 5}[a[0, 1]]",
        "x = next(iter(a[0])); b = np.reshape(x, 1), np.asarray(x); b[0][0] = b[1][...] = 9; b = *b, x",
        "b = np.broadcast_arrays(a, a[0]); b[0][1] = 0",
        "b = np.float64(1); v = b; b += 1; b = b, v",
        "b = []\nfor i, x in enumerate(v := a[0]):\n    b.append(x)\n    v[(i + 1) % 4] += x",
        "b = []\nfor x in a.T.flat:\n    b.append(float(x))\n    a[1] += 1",
        "b = []\nfor x in (v := a.view('int64')[0] * 0 + a[0]):\n    b.append(float(x))\n    v[::-1].sort()",
    ],
)
def test_as_numpy(program):
    def run(library):
        exec(program, names := {"np": library, "a": library.asarray([[1.0, 2, 3, 4], [5, 6, 7, 8]])})
        return names["a"], names["b"]

    assert_alike(run(oh), run(np))


@pytest.mark.parametrize(
    ("error", "statement"),
    [
        (ValueError, "oh.broadcast_to(a.view('int64'), (2, 2, 3))[0] = 0"),
        (oh.Error, "v = a.view('int64'); oh.for_each(lambda x: x.assign(0), v)"),
        (ValueError, "a.view(bool)[0] = True"),
        (TypeError, "a[a > 0] = None"),
        (ValueError, "z = oh.broadcast_to(a * 1j, (2, 2, 3)); z.real[0] = 0"),
        (IndexError, "a.take([0, 6])"),
        (IndexError, "a.take(-3, 0)"),
        (IndexError, "oh.take_along_axis(a, np.array([[3], [0]]), 1)"),
        (IndexError, "a.flat[True] = 0"),
        (TypeError, "a.sort(None)"),
        (ValueError, "oh.sort(a, kind='bubble')"),
        (TypeError, "oh.searchsorted(a[0], 1, sorter=a[0])"),
        (ValueError, "oh.pad(a, 0, 'maximum', stat_length=0)"),
        (ValueError, "oh.add(a, 1, out=(a, a))"),
        (TypeError, "oh.add(a, a.astype('float32'), casting='no')"),
        (TypeError, "oh.add(a.astype('int8'), 1.5, dtype='float32', casting='equiv')"),
        (ValueError, "oh.broadcast_to(a, (2, 3)).view('int64')[0] = 0"),
        (ValueError, "a.view('complex128')"),
        (TypeError, "a.view('>i8')"),
        (ValueError, "oh.lib.stride_tricks.sliding_window_view(a, 2, 1)[0] = 0"),
        (ValueError, "oh.lib.stride_tricks.as_strided(a, (2,), (8,))[0] = 0"),
        (ValueError, "oh.lib.stride_tricks.as_strided(a, (7,), (8,))"),
        (ValueError, "a.setflags(write=False); a[0] = 0"),
        (ValueError, "v = a[0]; a.resize(9)"),
        (AttributeError, "a.T.shape = 6"),
        (IndexError, "a.flat[6] = 0"),
        (IndexError, "a.T.flat[[6]] = 0"),
        (oh.Error, "a[a > 0].put(0, 5)"),
        (TypeError, "oh.put(np.ones(2), 0, a)"),
        (TypeError, "oh.copyto(a[0, 0], 2)"),
    ],
)
def test_a_write_that_would_not_arrive_is_refused(error, statement):
    a = oh.ones((2, 3))
    with pytest.raises(error):
        exec(statement, {"np": np, "oh": oh, "a": a})
    assert a.tolist() == [[1] * 3] * 2


@pytest.mark.parametrize(
    "consume",
    [
        lambda a: [float(x) for x in a],
        lambda a: [np.asanyarray(x).reshape(-1).tolist() for x in a],
        lambda a: np.array(list(a)).tolist(),
        lambda a: [f"{x:.1f} {x}" for x in a.reshape(2, -1).T.flat],
        lambda a: sorted(map(int, set(a))),
        lambda a: float(sum(a)),
    ],
)
def test_iteration_takes_no_kernel_or_transfer_for_each_element(consume, monkeypatch):
    host = np.arange(3000.0)
    a, reads = oh.asarray(host), []
    for name in ("download", "item_bytes"):
        read = getattr(oh._core, name)
        monkeypatch.setattr(oh._core, name, lambda *given, read=read: reads.append(1) or read(*given))
    before = oh.stats().kernels_launched
    assert consume(a) == consume(host)
    assert oh.stats().kernels_launched - before < 100 and len(reads) < 5


def test_iteration_sees_every_kind_of_write():
    def through_the_host(a):
        with a.write() as host:
            host[3] = 7

    def in_a_function(a):
        oh.for_each(lambda i: a.at(i).assign(7), oh.asarray([3]))

    def through_a_loan(a):
        np.from_dlpack(a)[3] = 7

    writers = [through_the_host, in_a_function, lambda a: oh.add.at(a, [3], 7)]
    for write in writers + [through_a_loan] * (oh.default_device() == "cpu"):
        a, seen = oh.asarray([0] * 5), []
        for x in a:
            seen.append(int(x))
            if len(seen) == 2:
                write(a)
        assert seen == [0, 0, 0, 7, 0]


def test_files(tmp_path):
    a = oh.arange(4, dtype="int16")[::-1]
    a.tofile(tmp_path / "raw")
    a.tofile(tmp_path / "text", ",")
    np.save(tmp_path / "saved", a)
    assert np.load(tmp_path / "saved.npy").tolist() == [3, 2, 1, 0]
    a.dump(tmp_path / "pickle")
    a.dump(opened := io.BytesIO())
    assert (tmp_path / "raw").read_bytes() == a.tobytes() and (tmp_path / "text").read_text() == "3,2,1,0"
    for pickled in (a.dumps(), (tmp_path / "pickle").read_bytes(), opened.getvalue()):
        assert pickle.loads(pickled).tolist() == [3, 2, 1, 0]


def test_piecewise_in_a_step_of_iterate():
    def step(_, x):
        return oh.piecewise(x, [x % 2 == 0], [lambda n, k: n // k, lambda n, k: 3 * n + 1], 2)

    assert oh.iterate(3, step, oh.arange(5, 8)).tolist() == [4, 5, 34]


def test_a_step_of_iterate_checks_its_arguments_when_it_is_read():
    def step(i, x):
        return oh.choose(x > 0, [x, x - 1]) + oh.unravel_index(i, (2, 2))[1]

    assert oh.iterate(4, step, oh.arange(2)).tolist() == [1, 1]
    with pytest.raises(oh.Error, match="from 0 to 3"):
        oh.iterate(5, step, oh.arange(2)).tolist()


@pytest.mark.parametrize(
    "consume",
    [
        "[max(a), min(a)]",
        "sorted(a[:300])",
        "[x for x in a if 0 < x <= 20.5 or x == 40]",
        "(lambda mean: [x for x in a[:30] if mean > x])(a.mean())",
        "list(a)",
        "[(v, u) for u, v in a.reshape(-1, 2) if u < v]",
        "sorted({tuple(row) for row in a.reshape(-1, 3)[:200]})",
    ],
)
def test_comparing_and_collecting_elements_takes_no_kernel_for_each(consume):
    host = np.random.default_rng(0).integers(-50, 50, 3000).astype("float32")
    a = oh.asarray(host)
    before = oh.stats().kernels_launched
    assert_alike(
        oh.asarray(eval(consume, {"np": oh, "a": a})), np.asarray(eval(consume, {"np": np, "a": host}))
    )
    assert oh.stats().kernels_launched - before < 25


def test_a_comparison_of_elements_reads_as_the_device_computes_it():
    vectors = [
        oh.asarray([np.nan, -0.0, 0.1, np.inf, 2.0**24], "float32"),
        oh.asarray([0.1, 2049], "float16"),
        oh.asarray([0.1, 2.0**53]),
        oh.asarray([-1, 2**24 + 1, 2**53 + 1]),
        oh.asarray([0, 255], "uint8"),
        oh.asarray([2**53, 2**64 - 1], "uint64"),
        oh.asarray([True]),
    ]
    elements = [x for vector in vectors for x in vector]
    others = [*elements, 0.1, -1, 300, 2**24 + 1, 1e300, np.float64(0.1), oh.asarray(0.1)]
    for x in elements:
        answers = [each for y in others for each in (x < y, x == y, y <= x)]
        assert [bool(each) for each in answers] == [bool(np.asarray(each)) for each in answers]


@pytest.mark.parametrize(
    "program",
    [
        "t = np.array(0.0); b = [x > t for x in a[0]]; t[...] = 9; b = [bool(x) for x in b]",
        "b = []\nfor x in a[0]:\n    y = x > 2; y |= x < 2; b.append(bool(y))",
        "b = []\nfor row in a:\n    b += list(row); a += 1; b += list(row)",
        "b = list(a); a *= 2; b = [[float(x) for x in row] for row in b[::-1]]",
        "b = []\nfor row in a.T:\n    for x in row:\n        b.append(float(x)); row[1] += x",
        "b = np.array(list(a.flat)); b[0] = 9; a[1] = 0",
        "b = np.array([*a[0], *a[1].astype('float32'), 5]), np.array([list(a[0]), a[1]])",
    ],
)
def test_elements_keep_their_values_and_rows_follow(program):
    test_as_numpy(program)


def test_an_integer_scalar_repeats_a_list():
    n = oh.arange(3).sum()
    grown = [1]
    grown *= n
    assert [0] * n == [0, 0, 0] and n * (7,) == (7, 7, 7) and grown == [1, 1, 1]
    assert ([1, 2] * oh.asarray(3)).tolist() == oh.multiply([1, 2], n).tolist() == [3, 6]


@pytest.mark.parametrize(
    "call", [lambda a: a.sum(2), lambda a: oh.rollaxis(a, 0, 5), lambda a: oh.flip(a, 2)]
)
def test_a_missing_axis_raises_numpys_error(call):
    with pytest.raises(np.exceptions.AxisError, match=r"axis") as caught:
        call(oh.ones(2))
    assert isinstance(caught.value, oh.ShapeError) and isinstance(caught.value, oh.IndexError)
    assert str(pickle.loads(pickle.dumps(caught.value))) == str(caught.value)


@pytest.mark.parametrize("axis", [None, 0, 1])
@pytest.mark.parametrize(
    "name",
    ["sort", "argsort", "min", "max", "argmin", "argmax", "nanmin", "nanmax", "nanargmin", "nanargmax"],
)
def test_complex_numbers_have_numpys_order(name, axis):
    parts = np.random.default_rng(1).choice([-1, 0, 1, 2], (2, 4, 6))
    z = (parts[0] + 1j * parts[1]).astype("complex64")
    options = {"kind": "stable"} if "sort" in name else {}
    for _ in range(2):
        ours, theirs = (
            getattr(oh, name)(oh.asarray(z), axis, **options),
            getattr(np, name)(z, axis, **options),
        )
        assert ours.dtype == theirs.dtype
        np.testing.assert_array_equal(np.asarray(ours), theirs, strict=False)
        z[1, 2], z[2, 4] = complex(5, np.nan), complex(np.nan, 0)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize(
    "expression",
    [
        "np.stack([z[:, None] < z, z[:, None] <= z, z[:, None] > z, z[:, None] >= z])",
        "np.stack([z > 0, 1j >= z, z < z.real, np.less(z.astype('complex64'), 1 + 1j)])",
        "np.stack([f(z[:, None], z) for f in (np.maximum, np.minimum, np.fmax, np.fmin)])",
        "np.stack([np.clip(z, 0, 1 + 1j), np.maximum.accumulate(z), np.minimum(1j, z)])",
        "np.stack([z.max(), z[::-1].min(), z[:5].max(initial=9), np.ptp(z[:5]), np.fmin.reduce(z)])",
        "np.concatenate([z.reshape(2, 4).max(0), z.reshape(2, 4).min(1), np.minimum.reduceat(z, [0, 3, 5])])",
        "np.stack([np.nanmax(z, initial=1), np.nanmin(z, where=z.real > 0, initial=5)])",
        "np.stack([np.searchsorted(np.sort(z), z, side) for side in ('left', 'right')])",
        "np.searchsorted(z, 1, sorter=np.argsort(z))",
        "np.maximum.at(z, [0, 0, 2], z[:3] * 1j) or z",
    ],
)
def test_complex_numbers_compare_as_in_numpy(expression):
    numbers = [1 + 1j, 1 - 1j, -2 + 3j, 1 + 1j, 0.5, complex(0, np.nan), complex(np.nan, 2), np.inf]
    ours, theirs = (eval(expression, {"np": each, "z": each.asarray(numbers)}) for each in (oh, np))
    # Apart, since any complex number with a NaN passes for another.
    assert_alike((ours.real, ours.imag), (theirs.real, theirs.imag))


def test_a_complex_array_compares_with_a_number_on_its_own_device():
    z = oh.asarray([1j, 2], device="cpu")
    assert ((z > 1).tolist(), oh.maximum(1, z).device) == ([False, True], "cpu")


def test_the_parts_of_a_complex_array_work_in_loops_and_gradients():
    def step(_, z):
        z.imag[0] = z.real[1]
        z.real += 1
        return z

    def loss(x):
        z = x * (1 + 2j)
        z.imag[0] = 0
        return (z.real**2 + z.imag**2).sum()

    assert oh.iterate(3, step, oh.asarray([1j, 2j])).tolist() == [3 + 2j, 3 + 2j]
    assert oh.grad(loss)(oh.ones(2)).tolist() == [2, 10]


def test_complex_numbers_sort_downwards():
    z = oh.asarray([1j, np.nan, 2, 1j, 3j])
    assert oh.argsort(z, descending=True).tolist() == [2, 4, 0, 3, 1]
    assert oh.sort(z, descending=True)[:4].tolist() == [2, 3j, 1j, 1j]


def test_a_list_of_scalars_and_numbers_keeps_large_integers():
    key = oh.uint64(2**63 + 1)
    assert oh.array([key, 5], "uint64").tolist() == [2**63 + 1, 5]
    assert oh.array([[oh.int8(1), 2**53 + 1, 0.5]], int).tolist() == [[1, 2**53 + 1, 0]]


def test_vectorize_refuses_a_draw_that_all_elements_would_share():
    def jittered(x):
        return x + random.random()

    def shifted(x):
        return x + np.random.default_rng(0).normal()

    for function in (jittered, shifted):
        with pytest.raises(oh.Error, match="would run once"):
            oh.vectorize(function)(oh.zeros(3))
    assert len(set(oh.map(jittered, oh.zeros(3)).tolist())) == 1
