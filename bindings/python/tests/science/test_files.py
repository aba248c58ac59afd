"""Files that NumPy writes and reads, and ones that are damaged."""

import gzip
import io
import os
import random
import resource
import signal
import struct
import tempfile
import zipfile

import numpy as np
import pytest
from support import assert_same, run_script

import offhand as oh

ARRAYS = {
    "table": np.arange(12.0).reshape(3, 4),
    "fortran": np.asfortranarray(np.arange(24, dtype="i2").reshape(2, 3, 4)),
    "scalar": np.array(2 + 1j, "c8"),
    "empty": np.zeros((0, 3), "u1"),
    "flags": np.array([True, False]),
    "nested/name": np.array([np.nan, -0.0], "f2"),
    "long": np.arange(300_000),
}


def npy_of(array=ARRAYS["table"], **header):
    file = io.BytesIO()
    np.lib.format.write_array_header_1_0(file, np.lib.format.header_data_from_array_1_0(array) | header)
    return file.getvalue() + array.tobytes()


def npz_of(content, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(file := io.BytesIO(), "w", method) as archive:
        archive.writestr("x.npy", content)
    return file.getvalue()


def with_directory_field(archive, offset, number):
    at = archive.rindex(b"PK\x01\x02") + offset
    return archive[:at] + struct.pack("<I", number) + archive[at + 4 :]


class Trickle(io.RawIOBase):
    """As a pipe: it cannot seek, and moves a few bytes at a time."""

    def __init__(self, content):
        self.content = io.BytesIO(content)

    def readinto(self, buffer):
        return self.content.readinto(memoryview(buffer)[:5])


@pytest.mark.parametrize("name", ["savez", "savez_compressed"])
def test_archives_in_both_directions(name, tmp_path):
    getattr(np, name)(tmp_path / "theirs", np.array([1, 2 + 3j], ">c16"), **ARRAYS)
    with oh.load(tmp_path / "theirs.npz") as arrays:
        assert arrays.files == [*ARRAYS, "arr_0"] == list(arrays) and "table" in arrays and "x" not in arrays
        assert_same(arrays.f.arr_0, [1, 2 + 3j])
        assert dir(arrays.f) == sorted(arrays.files)
        loaded = {key: arrays[key] for key in ARRAYS}
        with pytest.raises(KeyError, match="absent"):
            arrays["absent"]
    with pytest.raises(ValueError, match="closed"):
        arrays["table"]
    getattr(oh, name)(tmp_path / "ours", loaded["table"].T[::-1], **loaded)
    with np.load(tmp_path / "ours.npz") as arrays:
        np.testing.assert_array_equal(arrays["arr_0"], ARRAYS["table"].T[::-1])
        for key, array in ARRAYS.items():
            assert_same(loaded[key], array)
            assert_same(loaded[key], arrays[key])
    assert ((tmp_path / "ours.npz").stat().st_size < 1e6) == (name == "savez_compressed")
    assert sorted(os.listdir(tmp_path)) == ["ours.npz", "theirs.npz"]


def test_several_arrays_in_one_file_object():
    ours, theirs = io.BytesIO(), io.BytesIO()
    for array in ARRAYS.values():
        oh.save(ours, array)
        np.save(theirs, array)
    ours.seek(0)
    with gzip.open(io.BytesIO(gzip.compress(theirs.getvalue(), 1))) as unpacked:
        for array in ARRAYS.values():
            assert_same(oh.load(unpacked), array)
            assert_same(oh.asarray(np.load(ours)), array)
        with pytest.raises(EOFError):
            oh.load(unpacked)


def test_file_objects_of_other_kinds():
    oh.savez(file := io.BytesIO(), x=[1, 2])
    assert_same(oh.load(Trickle(file.getvalue()))["x"], [1, 2])
    assert_same(oh.load(Trickle(npy_of())), ARRAYS["table"])
    assert oh.load(io.BytesIO(npy_of(np.array([0, 2, 255], "u1"), descr="|b1"))).sum() == 2
    with pytest.raises(ValueError, match="truncated"):
        oh.load(Trickle(npy_of()[:-1]))
    with pytest.raises(TypeError, match="binary"):
        oh.save(io.StringIO(), [1])
    with tempfile.NamedTemporaryFile(suffix=".npz") as held:
        oh.savez(held.name, x=3)
        assert oh.load(held)["x"] == 3 and not held.closed


def test_save_adds_no_suffix_and_an_earlier_release_s_file_opens(tmp_path):
    header = b"{'descr': '<i2', 'fortran_order': False, 'shape': (2,), }"
    stored = b"\x93NUMPY\x01\x00\x76\x00" + header.ljust(117) + b"\n\x01\x00\xfe\xff"
    oh.save(tmp_path / "plain", oh.asarray([1, -2], oh.int16))
    assert (tmp_path / "plain").read_bytes() == stored
    for source in (tmp_path / "plain", io.BytesIO(stored)):
        assert_same(oh.load(source), np.array([1, -2], "i2"))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (npz_of(npy_of())[:-30], "damaged or truncated"),
        (npz_of(npy_of()[:-8]), "needs 96 bytes of data, but it has 88"),
        (npz_of(npy_of()[:40]), "ends inside its .npy header"),
        (npz_of(npy_of(shape=(2**40,))), "needs 8796093022208 bytes"),
        (npz_of(npy_of(shape=(2**40, 2**40))), "impossible"),
        (npz_of(npy_of(shape=(-3, -4))), "impossible"),
        (npz_of(npy_of() + bytes(10**7)), "oversized"),
        (npz_of(npy_of(descr="|O")), "pickled"),
        (npz_of(npy_of(descr="<U2")), "dtype <U2 is not supported"),
        (npz_of(npy_of().replace(b"{", b"(", 1)), "header is damaged"),
        (npz_of(b"\x93NUMPY\x02\x00\xff\xff\xff\xff"), "header claims"),
        (npz_of(b"1,2,3\n4,5,6"), "not a .npy file"),
        (npz_of(npy_of(), zipfile.ZIP_BZIP2), "compression method"),
        (with_directory_field(npz_of(npy_of()), 16, 0), "CRC"),
        (with_directory_field(npz_of(npy_of()), 20, 10**9), "claims 1000000000 bytes"),
        (with_directory_field(npz_of(npy_of(shape=(2**28,))), 24, 2**31 + 128), "unpack to 2147483776"),
    ],
    ids=lambda x: x if isinstance(x, str) else "",
)
def test_a_bad_archive_names_its_file_and_the_cause(content, cause, tmp_path):
    (tmp_path / "bad.npz").write_bytes(content)
    with (
        pytest.raises(ValueError, match=rf"bad\.npz.*{cause}"),
        oh.load(tmp_path / "bad.npz", allow_pickle=True) as arrays,
    ):
        arrays["x"]


@pytest.mark.parametrize("method", [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED])
def test_a_changed_byte_gives_an_error_or_the_same_array(method):
    whole, choose = npz_of(npy_of(), method), random.Random(0)
    for at in range(len(whole)):
        changed = whole[:at] + bytes([whole[at] ^ choose.randrange(1, 256)]) + whole[at + 1 :]
        try:
            loaded = oh.load(io.BytesIO(changed))["x"]
        except (ValueError, KeyError):
            continue
        assert_same(loaded, ARRAYS["table"])


def test_an_array_that_cannot_fit_is_not_unpacked(tmp_path):
    # Had it been, the checksum would have failed first.
    (tmp_path / "bomb.npz").write_bytes(with_directory_field(npz_of(npy_of(np.zeros(2**21))), 16, 0))
    source = f"""
        import offhand as oh
        try:
            oh.load({str(tmp_path / "bomb.npz")!r})["x"]
        except MemoryError as error:
            print(error)
    """
    assert 'bomb.npz" is too large' in run_script(source, OFFHAND_MEMORY_LIMIT="8M")


def test_a_failed_save_loses_nothing(tmp_path):
    path = tmp_path / "kept.npz"
    oh.savez(path, x=[1])
    path.chmod(0o640)
    stored = path.read_bytes()
    with pytest.raises(IndexError):
        oh.savez(path, fine=[1], faulty=oh.arange(3)[oh.arange(5)])
    with pytest.raises(TypeError):
        oh.savez(path, fine=[1], text=["a"])
    with pytest.raises(ValueError, match="fmt"):
        oh.savetxt(path, oh.ones((2, 3)), fmt="%d %d")
    large = oh.asarray(ARRAYS["long"])
    limits, handler = resource.getrlimit(resource.RLIMIT_FSIZE), signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (2_000_000, limits[1]))
    try:
        with pytest.raises(OSError, match="too large"):
            oh.savez(path, x=large)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, handler)
    assert path.read_bytes() == stored and os.listdir(tmp_path) == ["kept.npz"]

    (tmp_path / "link.npz").symlink_to(path)
    oh.savez(tmp_path / "link", x=[2])
    with oh.load(path) as arrays:
        assert arrays["x"] == 2 and path.stat().st_mode & 0o777 == 0o640


def test_text_and_raw_elements(tmp_path):
    table = ARRAYS["table"] / 7
    oh.savetxt(tmp_path / "table.csv.gz", oh.asarray(table), delimiter=",", header="a,b,c,d")
    assert_same(oh.loadtxt(tmp_path / "table.csv.gz", delimiter=","), table)
    first, second = oh.loadtxt(["1 2.5", "3 4"], dtype=[("a", "i4"), ("b", "f4")], unpack=True)
    assert_same(first, np.array([1, 3], "i4"))
    assert_same(second, np.array([2.5, 4], "f4"))
    assert_same(oh.genfromtxt(["1,,3"], oh.float32, delimiter=","), np.array([1, np.nan, 3], "f4"))
    assert_same(oh.fromstring("1 2", int, sep=" "), [1, 2])
    assert_same(oh.frombuffer(b"\0\1\0\2", ">u2"), np.array([1, 2], "u2"))
    table.tofile(tmp_path / "raw")
    assert_same(oh.fromfile(tmp_path / "raw", dtype=oh.float64, offset=32), table.ravel()[4:])
    with pytest.raises(TypeError, match="usecols"):
        oh.genfromtxt(["a,b", "1,2"], delimiter=",", names=True)
