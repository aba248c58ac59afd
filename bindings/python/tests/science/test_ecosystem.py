"""What other libraries ask of an array. Each test asks as one of them does, with a stand-in for it."""

import ctypes
import math
import sys
from types import SimpleNamespace

import numpy as np
import pytest
from support import assert_same, run_script

import offhand as oh


def test_a_dtype_passes_for_numpys_as_xarray_needs():
    dtype = oh.ones(1, oh.int16).dtype
    assert isinstance(dtype, np.dtype) and isinstance(dtype, oh.DType) and dtype is oh.int16
    assert np.isdtype(dtype, "integral") and np.issubdtype(dtype, np.signedinteger)
    assert dtype.metadata is None and dtype.newbyteorder(">") == ">i2"
    assert not isinstance(oh.bfloat16, np.dtype) and not hasattr(oh.bfloat16, "metadata")


def test_an_array_is_a_sequence_to_c_code_as_pandas_needs():
    assert ctypes.pythonapi.PySequence_Check(ctypes.py_object(oh.ones(3))) == 1
    # NumPy asks the same, and must still take a 0-d one for a number.
    three, host = oh.arange(3).sum(), np.zeros(4)
    host[three] = three
    assert np.zeros(three).shape == (3,) and host.tolist() == [0, 0, 0, 3]
    assert np.array([three, three]).tolist() == [3, 3] and host.reshape(three + 1, 1).shape == (4, 1)


def test_what_matplotlib_needs():
    host = oh.eye(2, 3).to_numpy()
    assert type(host) is np.ndarray and host.tolist() == [[1, 0, 0], [0, 1, 0]]
    heights, width, hatches = np.broadcast_arrays(oh.arange(2), 0.8, [None])
    assert_same(heights, [0, 1])
    assert_same(width, [0.8, 0.8])
    assert hatches.tolist() == [None, None]


@pytest.mark.parametrize("imports", ["offhand, einops._backends", "einops._backends, offhand"])
def test_einops_finds_a_back_end_whichever_is_imported_first(imports, tmp_path):
    (tmp_path / "einops").mkdir()
    (tmp_path / "einops/__init__.py").touch()
    (tmp_path / "einops/_backends.py").write_text("class NumpyBackend: pass")
    source = f"""
        import gc, sys
        sys.path.insert(0, {str(tmp_path)!r})
        import {imports}
        gc.collect()
        (backend,) = (kind() for kind in einops._backends.NumpyBackend.__subclasses__())
        print(backend.framework_name, backend.np is offhand, backend.is_float_type(offhand.ones(1)))
    """
    assert run_script(source) == "offhand True True\n"


def special(name, function, monkeypatch):
    """Calls as a ufunc of `scipy.special` does, which computes `function` on the host."""
    ufunc = np.vectorize(function, otypes=[float])
    ufunc.__name__ = name
    monkeypatch.setitem(sys.modules, "scipy.special", SimpleNamespace(**{name: ufunc}))
    return lambda x, *rest, **options: x.__array_ufunc__(ufunc, "__call__", x, *rest, **options)


@pytest.mark.parametrize(
    ("name", "function", "points"),
    [
        ("entr", lambda x: -x * math.log(x) if x > 0 else -math.inf if x else 0, [[-1, 0, 0.3]]),
        ("expit", lambda x: math.exp(x) / (1 + math.exp(x)), [[-700, 0, 30]]),
        ("gammaln", math.lgamma, [[1, 5, 300]]),
        ("log_expit", lambda x: -math.log1p(math.exp(-x)), [[-700, 0.5, 50]]),
        ("logit", lambda p: math.log1p((2 * p - 1) / (1 - p)), [[0.1, 0.5 + 1e-12, 0.99]]),
        ("ndtr", lambda x: math.erfc(-x / math.sqrt(2)) / 2, [[-20, 0, 2]]),
        ("xlogy", lambda x, y: x and x * math.log(y), [[0, 2], [0, 3]]),
    ],
)
def test_scipys_common_special_functions_stay_on_the_device(name, function, points, monkeypatch):
    ours = special(name, lambda *_: pytest.fail("it ran on the host"), monkeypatch)(*map(oh.asarray, points))
    assert isinstance(ours, oh.Array)
    np.testing.assert_allclose(np.asarray(ours), list(map(function, *points)), rtol=1e-12)


def test_its_others_run_scipys_code(monkeypatch):
    assert_same(special("beta", math.hypot, monkeypatch)(oh.asarray([3.0, 0.0]), 4), [5.0, 4.0])


def test_numpys_as_strided_never_reads_outside_its_copy():
    strided, a = np.lib.stride_tricks.as_strided, oh.arange(6.0)
    assert strided(a[1:], (2, 2), (8, 16)).tolist() == [[1, 3], [2, 4]]
    assert strided(a[::2], (2,), (16,)).tolist() == [0, 2]
    # As Matplotlib's plot_surface cuts a grid into patches.
    grid = oh.arange(20.0).reshape(4, 5)[:-1:2, :-1]
    assert strided(grid, (2, 2, 2), (80, 16, 8)).tolist() == [[[0, 1], [2, 3]], [[10, 11], [12, 13]]]
    # The first is how scipy.linalg.toeplitz calls it.
    for given in [
        (a[2:], (3, 3), (-8, 8)),
        (a[:2], (3,), (8,)),
        (a[:2], (3,)),
        (a[::2], (2,), (8,)),
        (a[::-1], (2,), (8,)),
    ]:
        with pytest.raises(TypeError, match="do not fit"):
            strided(*given)
    with pytest.raises(ValueError, match="read-only"):
        strided(a, (2,), (8,))[0] = 9


def test_an_output_of_ndimage_is_refused():
    names = {"__name__": "scipy.ndimage._ni_support", "np": np}
    exec("def _get_output(output, input): return np.asarray(input), np.asarray(output)", names)
    assert names["_get_output"](np.ones(1), oh.ones(1)) == (1, 1)
    with pytest.raises(TypeError, match="assign the result"):
        names["_get_output"](oh.ones(1), np.ones(1))


@pytest.mark.parametrize(
    "name",
    [
        "sum",
        "prod",
        "min",
        "max",
        "any",
        "all",
        "argmin",
        "argmax",
        "mean",
        "var",
        "std",
        "cumsum",
        "cumprod",
    ],
)
def test_a_labelled_array_reduces_itself_as_in_numpy(name):
    series = type("Series", (), {"isnull": None, name: lambda _, **options: options})()
    assert getattr(oh, name)(series, axis=0) == getattr(np, name)(series, axis=0)
