"""The .npz format: a zip archive of .npy files."""

from __future__ import annotations

import os
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import IO, Any

from .._base import Array, Placement
from .._errors import OutOfMemory
from .streams import read_array, read_up_to, write_array

# No stream of these methods unpacks to more than so many times its size. The others have no such bound.
_MOST_GROWTH = {zipfile.ZIP_STORED: 1, zipfile.ZIP_DEFLATED: 1032}


@contextmanager
def _naming(subject: str) -> Iterator[None]:
    try:
        yield
    except OutOfMemory as error:
        raise OutOfMemory(f"load: {subject} is too large: {error}") from None
    except (
        zipfile.BadZipFile,
        zlib.error,
        EOFError,
        NotImplementedError,
        UnicodeError,
        OverflowError,
    ) as error:
        cause = str(error) or "it ends too soon"
        raise ValueError(
            f"load: cannot read {subject}: the archive is damaged or truncated: {cause}"
        ) from None
    except ValueError as error:
        raise ValueError(f"load: cannot read {subject}: {error}") from None


class NpzFile(Mapping[str, Array]):
    """The arrays of a .npz file by name. Each is read when it is asked for, until `close`."""

    def __init__(self, file: str | IO[bytes], name: str, placement: Placement) -> None:
        self._name, self._placement = name, placement
        self._size = os.path.getsize(file) if isinstance(file, str) else file.seek(0, os.SEEK_END)
        with _naming(name):
            self._zip = zipfile.ZipFile(file)
        members = (member for member in self._zip.infolist() if not member.filename.endswith("/"))
        self._members = {member.filename.removesuffix(".npy"): member for member in members}
        self.files = list(self._members)

    def __getitem__(self, key: str) -> Array:
        if key not in self:
            raise KeyError(f"{key} is not a file in the archive")
        member = self._members.get(key) or self._members[key.removesuffix(".npy")]
        with _naming(f"{key!r} in {self._name}"):
            self._expect_plausible(member)
            with self._zip.open(member) as file:
                return read_array(file, read_up_to(file, 6), self._placement, member.file_size, is_whole=True)

    def _expect_plausible(self, member: zipfile.ZipInfo) -> None:
        if member.flag_bits & 1:
            raise ValueError("it is encrypted; unzip it first")
        if member.compress_type not in _MOST_GROWTH:
            raise ValueError(
                f"it has compression method {member.compress_type}, and not deflate; unzip it first"
            )
        if not 0 <= member.header_offset <= self._size - member.compress_size:
            raise zipfile.BadZipFile(
                f"it claims {member.compress_size} bytes at {member.header_offset} of {self._size}"
            )
        if member.file_size > member.compress_size * _MOST_GROWTH[member.compress_type]:
            raise zipfile.BadZipFile(
                f"it claims that {member.compress_size} bytes unpack to {member.file_size}"
            )

    def __contains__(self, key: object) -> bool:
        return isinstance(key, str) and (key in self._members or key.removesuffix(".npy") in self._members)

    def __iter__(self) -> Iterator[str]:
        return iter(self._members)

    def __len__(self) -> int:
        return len(self._members)

    def __repr__(self) -> str:
        return f"NpzFile {self._name} with keys: {', '.join(self.files[:5])}{'...' * (len(self) > 5)}"

    def __enter__(self) -> NpzFile:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Closes the file, unless it was given open. The arrays that were read stay."""
        self._zip.close()

    @property
    def f(self) -> Any:
        """The arrays as attributes."""
        return _Attributes(self)


class _Attributes:
    def __init__(self, arrays: NpzFile) -> None:
        self.__arrays = arrays

    def __dir__(self) -> list[str]:
        return list(self.__arrays)

    def __getattr__(self, name: str) -> Array:
        if name.startswith("__") or name not in self.__arrays:
            raise AttributeError(name)
        return self.__arrays[name]


def write_archive(file: str | IO[bytes], arrays: dict[str, Array], compresses: bool) -> None:
    """The host holds one array at a time."""
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED if compresses else zipfile.ZIP_STORED) as archive:
        for name, x in arrays.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                write_array(member, x)
