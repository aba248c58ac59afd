"""Fourier transforms, beside NumPy."""

import itertools

import numpy as np
import pytest
from support import assert_same, needs_real_device, on_cpu, run_script

import offhand as oh

LINES = ["fft", "ifft", "rfft", "irfft", "hfft", "ihfft"]
GRIDS = ["fftn", "ifftn", "rfftn", "irfftn"]
FROM_REAL = ("rfft", "ihfft", "rfftn", "rfft2")


def noise(name, shape, dtype="float64"):
    """Not Hermitian, even for a transform that expects it."""
    real, imaginary = np.random.default_rng(shape).standard_normal((2, *shape)).astype(dtype)
    return real if name in FROM_REAL else real + 1j * imaginary


def check(name, host, array=None, **options):
    array = oh.asarray(host) if array is None else array
    ours = np.asarray(getattr(oh.fft, name)(array, **options))
    expected = getattr(np.fft, name)(host.astype(np.result_type(host, np.float64)), **options)
    assert (ours.shape, ours.real.dtype) == (expected.shape, host.real.dtype)
    assert ours.dtype.kind == expected.dtype.kind
    assert np.linalg.norm(ours - expected) <= 8 * np.finfo(ours.dtype).eps * np.linalg.norm(expected)
    assert_same(array, host)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("name", LINES[:4])
def test_every_short_length(name, dtype):
    for n in [*range(1, 36), 49, 61, 64, 67, 121, 134, 169, 256, 360]:
        for shape, axis in ((n,), 0), ((19, n), 1), ((2, n, 37), 1), ((21, n, 2), 1):
            check(name, noise(name, shape, dtype), n=n, axis=axis)


@needs_real_device
@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("n", [1000, 4096, 67 * 64, 67 * 71, 10_007, 2 * 10_007, 3**9, 44_100, 2**16])
def test_long_lines(n, dtype):
    for name, (shape, axis) in itertools.product(
        LINES[:4], [((n,), 0), ((9, n), 1), ((2, n, 3), 1), ((n, 9), 0)]
    ):
        check(name, noise(name, shape, dtype), n=n, axis=axis)


@pytest.mark.parametrize(
    "environment", [{"OFFHAND_BLAS": "0"}, {"OFFHAND_THREADS": "1"}, {"OFFHAND_THREADS": "5"}], ids=str
)
@needs_real_device
def test_other_settings(environment):
    script = """
        import numpy as np, offhand as oh
        for shape in (1, 1), (3, 17), (30, 14), (2, 4099), (300, 360):
            x = np.random.default_rng(0).random(shape)
            spectrum = oh.fft.rfft2(oh.asarray(x))
            np.testing.assert_allclose(np.asarray(spectrum), np.fft.rfft2(x), atol=1e-10)
            np.testing.assert_allclose(np.asarray(oh.fft.irfft2(spectrum, shape)), x, atol=1e-13)
    """
    run_script(script, **environment)


@pytest.mark.parametrize("norm", [None, "backward", "ortho", "forward"])
@pytest.mark.parametrize("name", LINES)
def test_lengths_and_norms(name, norm):
    for n, axis in itertools.product([None, 1, 4, 7, 20], [0, -1]):
        check(name, noise(name, (6, 9)), n=n, axis=axis, norm=norm)


@pytest.mark.parametrize("name", GRIDS)
def test_axes_in_any_order_and_repeated(name):
    x = noise(name, (4, 6, 1, 5))
    check(name, x)
    check(name.replace("n", "2"), x, norm="ortho")
    for axes in (0, 1, 3), (3, 0), (0, -1), (1, 1), (3, 1, 3), (0, 3, 1), (2, 0), (0, 1, 2, 3):
        check(name, x, axes=axes)
        check(name, x, axes=axes, s=(7, -1, 2, 3)[: len(axes)], norm="forward")
    assert getattr(oh.fft, name)(x, (3, 2)).shape[:3] == (4, 6, 3)
    check(name, noise(name, (3000, 1)), axes=(0, 1), s=(3000, 1))


@pytest.mark.parametrize("name", LINES + GRIDS)
def test_views(name):
    x = noise(name, (8, 12), "float32")
    a = oh.asarray(x)
    for view in (
        lambda y: y.T,
        lambda y: y[::-1, ::2],
        lambda y: y[2:],
        lambda y: y.reshape(-1)[1:17],
        lambda y: y[:, 3:9],
    ):
        check(name, view(x), view(a))
    check(name, np.broadcast_to(x[0], (3, 12)), oh.broadcast_to(a[0], (3, 12)))


@pytest.mark.parametrize("dtype", ["bool", "int8", "uint64", "float16", "float32", "float64"])
@pytest.mark.parametrize("name", LINES + GRIDS)
def test_types(name, dtype):
    x = np.array([[1, 0, 1], [1, 1, 0]], dtype)
    assert_same(getattr(oh.fft, name)(oh.asarray(x)), getattr(np.fft, name)(x), rtol=2e-3)


@pytest.mark.parametrize("n", [8, 9, 74, 512, 513])
def test_irfft_ignores_the_imaginary_ends(n):
    x = noise("irfft", (2, n // 2 + 1))
    x.imag[:, [0, -1] if n % 2 == 0 else 0] = np.nan
    check("irfft", x, n=n)
    assert not np.asarray(oh.fft.rfft(x.real, n)).imag[:, [0, -1] if n % 2 == 0 else 0].any()


@pytest.mark.parametrize("n", [16, 67, 300])
@pytest.mark.parametrize("name", LINES)
def test_a_nan_spoils_its_own_line_alone(name, n):
    x = noise(name, (5, n))
    x[2, 1] = np.nan
    ours = np.asarray(getattr(oh.fft, name)(x))
    assert np.isnan(ours[2]).all()
    np.testing.assert_allclose(ours[[0, 1, 3, 4]], getattr(np.fft, name)(x[[0, 1, 3, 4]]), atol=1e-11)


@pytest.mark.parametrize("name", LINES)
def test_empty(name):
    ours, theirs = getattr(oh.fft, name), getattr(np.fft, name)
    assert_same(ours(oh.zeros((0, 4))), theirs(np.zeros((0, 4))))
    assert_same(ours(oh.zeros((2, 0)), 4), theirs(np.zeros((2, 1)), 4))
    with pytest.raises(ValueError, match=f"^{name}: needs at least one point"):
        ours(oh.zeros((2, 0)))


def test_no_axes_leave_the_values():
    assert oh.fft.fftn(oh.arange(3.0), axes=()).tolist() == [0, 1, 2]
    assert oh.fft.fftshift(oh.asarray(2)).item() == 2


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda x: oh.fft.fft(x, 0), ValueError, "at least one point"),
        (lambda x: oh.fft.fft(x, -1), ValueError, "at least one point"),
        (lambda x: oh.fft.irfft(x[:, :1]), ValueError, "at least one point"),
        (lambda x: oh.fft.fft(x, 2**62), ValueError, "fft"),
        (lambda x: oh.fft.fft(x, 2.5), TypeError, "integer"),
        (lambda x: oh.fft.fft(x, axis=2), IndexError, "axis 2"),
        (lambda x: oh.fft.fft(x[0, 0]), IndexError, "axis -1"),
        (lambda x: oh.fft.fft(x, norm="unit"), ValueError, "ortho"),
        (lambda x: oh.fft.fftn(x, (2, 2), (0,)), ValueError, "one length for each axis"),
        (lambda x: oh.fft.rfftn(x, axes=()), IndexError, "at least one axis"),
        (lambda x: oh.fft.rfft(x * 1j), TypeError, "real numbers"),
        (lambda x: oh.fft.fft(x, out=x), TypeError, "complex"),
        (lambda x: oh.fft.fft(x[0], out=x * 1j), ValueError, "wrong shape"),
        (lambda x: oh.fft.fftfreq(0), ValueError, "at least one point"),
        (lambda x: oh.fft.fftfreq(4, 0), ValueError, "spacing"),
        (lambda x: oh.fft.fftfreq(4, dtype=oh.int32), TypeError, "float"),
    ],
)
def test_refusals(call, error, message):
    with pytest.raises(error, match=message):
        call(oh.ones((3, 4)))


def test_arguments_have_numpys_names():
    x = noise("rfft", (3, 4))
    for name in LINES + GRIDS + [name.replace("n", "2") for name in GRIDS]:
        assert_same(getattr(oh.fft, name)(a=x), getattr(np.fft, name)(a=x), 1e-13)
    for name in "fftfreq", "rfftfreq":
        assert_same(getattr(oh.fft, name)(n=4, d=0.5), getattr(np.fft, name)(n=4, d=0.5))
    for name in "fftshift", "ifftshift":
        assert_same(getattr(oh.fft, name)(x=x), getattr(np.fft, name)(x=x))


@pytest.mark.parametrize("function", [oh.fft.fft, oh.fft.fftshift, lambda x: oh.tile(x, 2)])
def test_a_value_of_a_user_function_is_refused(function):
    with pytest.raises(TypeError, match="needs an array, but got a Value"):
        oh.map(lambda x: function(x), oh.ones(3))


def test_generated_kernels_whose_blocks_end_in_a_partial_warp(monkeypatch):
    monkeypatch.setenv("OFFHAND_BLAS", "0")
    for n in 40, 45, 343:
        check("fft", noise("fft", (3, n)))


def test_out_may_be_the_input():
    x = noise("fft", (6, 6))
    a = oh.asarray(x)
    assert oh.fft.fft2(a.T, out=a) is a
    assert_same(a, np.fft.fft2(x.T), rtol=1e-12)
    assert np.fft.ifft2(a, out=a) is a
    assert_same(a, x.T, rtol=1e-12)


def test_a_part_of_a_dropped_result_can_be_written():
    spectrum = oh.fft.fft(oh.ones((2, 4)))
    for _ in range(100):  # Python specialises a line that it runs often.
        signal, rest = oh.fft.ifft(spectrum).real, oh.fft.ifft(spectrum).imag
        signal -= 1
        rest[0] = 3
        kept = spectrum.copy()
        kept.real[0, 1] = kept.imag[0, 1] = kept[0].real[2] = kept[oh.asarray(1)].real[3] = 1
        assert kept.tolist() == [[4, 1 + 1j, 1, 0], [4, 0, 0, 1]]
    assert (signal + rest).tolist() == [[3] * 4, [0] * 4]
    total = spectrum[0, 0].real
    total += 1
    assert (total.item(), spectrum[0, 0].item()) == (5, 4)


def test_a_later_write_is_not_seen():
    a = oh.ones(4, dtype=oh.complex64)
    oh.eval(a)
    spectrum = oh.fft.fft(a)
    a[0] = 5
    assert spectrum.tolist() == [4, 0, 0, 0]


@pytest.mark.parametrize("n", [1, 2, 9, 10])
def test_frequencies(n):
    for name in "fftfreq", "rfftfreq":
        assert_same(getattr(oh.fft, name)(n, 0.3), getattr(np.fft, name)(n, 0.3))
        single = getattr(oh.fft, name)(n, dtype=oh.float32)
        assert_same(single, getattr(np.fft, name)(n).astype("float32"), rtol=1e-6)


@pytest.mark.parametrize("axes", [None, 0, -1, (0, 1), (1, 1), ()])
def test_shifts(axes):
    x = np.arange(20).reshape(4, 5)
    for name in "fftshift", "ifftshift":
        assert_same(getattr(oh.fft, name)(x, axes), getattr(np.fft, name)(x, axes) if axes != () else x)


def test_in_iterate():
    x = noise("rfft2", (12, 10))
    ours = oh.iterate(5, lambda _, y: oh.fft.irfft2(oh.fft.rfft2(y) ** 2 / 50) + 1, oh.asarray(x))
    for _ in range(5):
        x = np.fft.irfft2(np.fft.rfft2(x) ** 2 / 50) + 1
    assert_same(ours, x, rtol=1e-9)


def test_scaling_costs_no_kernel_before_a_reader():
    a = oh.asarray(noise("ifft", (4, 16)))
    assert len(oh.plan(abs(oh.fft.ifft(a))).strip().splitlines()) == 2


@pytest.mark.skipif(not on_cpu(), reason="it counts the CPU's compiles")
def test_the_cpu_compiles_nothing():
    a = oh.asarray(noise("fft", (3, 1234)))
    before = oh.stats().kernels_compiled
    oh.eval(oh.fft.ifft2(a))
    assert oh.stats().kernels_compiled == before
