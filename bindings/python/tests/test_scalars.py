"""Where NumPy gives a number, a view or an error, the same code has the same effect."""

import operator
from fractions import Fraction

import numpy as np
import pytest
from support import assert_same, run_script

import offhand as oh


def running_total(xp):
    total, history = 0.0, []
    for k in (1.0, 2.0, 3.0):
        total += xp.asarray([k]).sum()
        history.append(total)
    return history


def halved_error(xp):
    results = []
    a = xp.asarray([4.0, 2.0])
    for error in (a.max(), a[0], a @ a, xp.sqrt(a[0]), a.sum() * 2, a[a.argmin()], a.std()):
        previous = error
        error *= 0.5
        results.append(previous - error)
    return [*results, a[0]]


def zero_dimensional_arrays(xp):
    a, whole = xp.asarray(1.0), xp.zeros(2)
    same, view = a, whole[0, ...]
    a += 1
    view += 3
    return [same, whole[0]]


def row_by_a_computed_index(xp):
    m = xp.asarray([[1.0, 2.0], [7.0, 3.0]])
    i = xp.argmax(m[:, 0])
    m[i][0] = -1
    row = m[i]
    row *= 2
    m[i - 1] += 10
    return [*m[0], *m[1], row[1]]


def row_after_its_source_changes(xp):
    m = xp.asarray([[1.0, 2.0], [4.0, 12.0]])
    pivot = xp.argmax(m[:, 0])
    row = m[pivot]
    m[pivot] *= 2
    row /= row.sum()
    m[0] -= row
    m += 1
    seen = oh.map(lambda i: row[i], [0])[0] if xp is oh else row[0]
    return [*m[0], *m[1], seen, *row]


def real_part_of_a_real_array(xp):
    r = xp.zeros(2)
    np.real(r)[0] = 5
    r.real[1] = 6
    return list(r)


def parts_of_a_complex_array(xp):
    z = xp.zeros(2, complex)
    np.real(z)[0] = 5
    np.imag(z)[1] = 6
    return list(abs(z))


@pytest.mark.parametrize(
    "program",
    [
        running_total,
        halved_error,
        zero_dimensional_arrays,
        row_by_a_computed_index,
        row_after_its_source_changes,
        real_part_of_a_real_array,
        parts_of_a_complex_array,
    ],
)
def test_a_program_ends_as_with_numpy(program):
    assert [float(x) for x in program(oh)] == program(np)


def test_a_helper_cannot_update_its_callers_number():
    def grow(total):
        total += 1

    with pytest.raises(oh.Error, match=r"never used.*assign"):
        grow(oh.ones(2).sum())


@pytest.mark.parametrize(
    ("error", "statement"),
    [
        (ValueError, "np.imag(a)[0] = 5"),
        (ValueError, "a[0] = np.nan"),
        (OverflowError, "a[0] = np.inf"),
        (TypeError, "a[0] += 0.5"),
        (oh.Error, "a[a > 0][0] = 9"),
        (oh.Error, "a[0].assign(9)"),
        (oh.Error, "a[0][...] = 9"),
        (ValueError, "for x in a: x.assign(9)"),
        (TypeError, "np.add(a[1], 4, out=a[0])"),
        (oh.Error, "a[[0, 1]].assign(9)"),
        (TypeError, "np.add(a * 1.7, 0.5, dtype=np.int32)"),
        (ValueError, "oh.random.default_rng(0).choice(3, p=[0.5, np.nan, 0.5])"),
        (ValueError, "oh.random.default_rng(0).choice(3, p=[1.5, -1, 0.5])"),
        (ValueError, "oh.random.default_rng(0).choice(3, p=[0, 0, 0])"),
        (ValueError, "oh.random.default_rng(0).normal(0, -1)"),
        (TypeError, "a == Fraction(1)"),
    ],
)
def test_what_would_go_nowhere_is_refused(error, statement):
    a = oh.arange(3)
    with pytest.raises(error):
        exec(statement, {"np": np, "oh": oh, "Fraction": Fraction, "a": a})
    assert a.tolist() == [0, 1, 2]


@pytest.mark.parametrize(
    "expression",
    [
        "np.equal(a, 2, dtype=bool)",
        "np.isnan(a, dtype=bool)",
        "np.add(a, 0.5, dtype=np.float32)",
        "np.add(a, 0.5, dtype=np.int32, casting='unsafe')",
        "a == None",
        "a != None",
        "a == range(1, 4)",
        "np.roll(a, (1, 3))",
        "np.roll(a[None], (1, 3), 1)",
        "np.round(a, 400)",
    ],
)
@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_expressions_give_numpys_results(expression):
    host = np.array([1.0, 2.0, 3.7])
    assert_same(eval(expression, {"np": np, "a": oh.asarray(host)}), eval(expression, {"np": np, "a": host}))


@pytest.mark.parametrize("compare", [operator.eq, operator.ne, operator.lt])
def test_another_librarys_array_is_compared_by_element(compare):
    class Foreign:
        def __array__(self, dtype=None, copy=None):
            return np.array([1.0, 5.0])

    assert_same(compare(oh.asarray([1.0, 2.0]), Foreign()), compare(np.array([1.0, 2.0]), [1.0, 5.0]))


@pytest.mark.parametrize(
    "host", [np.array([0.0] + [9.0] * 1000), np.arange(100, dtype="float32"), np.array([2.0, 0.5] * 50000)]
)
def test_a_product_does_not_overflow_on_the_way(host):
    assert_same(oh.asarray(host).prod(), host.prod())
    assert_same(oh.asarray(host).cumprod(), host.cumprod())


@pytest.mark.parametrize(
    ("low", "high", "dtype"),
    [
        (np.int16(-20000), np.int16(20000), "float64"),
        (-40000, 40000, "float16"),
        (np.float32([-3e38]), np.float32([3e38]), "float32"),
    ],
)
def test_uniform_spans_a_range_wider_than_its_type(low, high, dtype):
    drawn = np.asarray(oh.random.default_rng(0).uniform(low, high, 1000, dtype=dtype)).astype(float) / high
    assert -1 <= drawn.min() < -0.9 and 0.9 < drawn.max() <= 1


@pytest.mark.parametrize(
    "convert", [lambda z: z.astype(float), lambda z: oh.asarray(z, float), lambda z: z.sum(dtype=float)]
)
def test_dropping_an_imaginary_part_warns_as_in_numpy(convert):
    with pytest.warns(np.exceptions.ComplexWarning) as caught:
        assert convert(oh.asarray([1 + 2j])).item() == 1
    assert caught[0].filename == __file__


@pytest.mark.parametrize("small", ["x.sum()", "x[0]", "x[:2] * 2"])
def test_a_small_result_does_not_keep_its_source(small):
    script = f"""
        import numpy, offhand as oh
        host, kept, most = numpy.ones(60000, "f"), [], 0
        for _ in range(1000):
            x = oh.asarray(host)
            kept.append({small})
            most = max(most, oh.stats().bytes_in_use)
        print(most < 64 << 20, len({{str(each) for each in kept}}))
    """
    assert run_script(script) == "True 1\n"
    assert run_script(script, OFFHAND_MEMORY_LIMIT="64M") == "True 1\n"


def test_load_leaves_a_descriptor_open(tmp_path):
    np.save(tmp_path / "a.npy", [1])
    with open(tmp_path / "a.npy", "rb") as file:
        with pytest.raises(TypeError):
            oh.load(file.fileno())
        assert np.load(file).tolist() == [1]
