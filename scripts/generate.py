"""Writes Python's functions and the reference from the registry, and the comparison with NumPy.

With --check, it fails if they are stale. The built package must be on PYTHONPATH.
"""

import keyword
import re
import subprocess
import sys
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby, takewhile
from pathlib import Path

import numpy_page

from offhand import _core

PACKAGE = Path("bindings/python/offhand")
REFERENCE = Path("docs/reference/operations.md")
COMPARISON = Path("docs/reference/numpy.md")
# Python has subscripts, methods or other names for these.
NOT_IN_PYTHON = re.compile(
    r"assign|gather|select|slice|to|truncating_\w+|random_\w+|frexp_\w+|windows|population_count|reduce_segments"
)
IN_SUBMODULES = ("Linear algebra", "Fourier transforms")
TYPES = {
    "array": "ArrayLike",
    "arrays": "ArrayLike",
    "operand": "ArrayLike",
    "number": "ArrayLike",
    "integer": "int",
    "choice": "str",
    "real": "float",
    "flag": "bool",
    "integers": "Shape",
    "axes": "Axes",
    "dtype": "DTypeLike",
    "device": "Placement",
    "text": "str",
}
RESULTS = {"none": "None", "one": "Array", "several": "tuple[Array, ...]"}

MODULE_HEAD = '''"""The registry's operations. `make generate` writes this file."""

# mypy: disable-error-code="no-any-return"
from __future__ import annotations

from typing import Any

from ._base import Array, ArrayLike, Axes, DTypeLike, Placement, Shape, binary, unary
from ._core import operations as _bound
'''

REFERENCE_HEAD = """# Operations by name

[C](../topics/c.md) has all of these, and [Elixir](../topics/elixir.md) those that do not write.
`make generate` writes this page from the [registry](../inside/architecture.md#the-registry).

`=` marks what may be left out. Where no default follows it, that is none, false, all axes or the first
choice. `*` marks any number of arrays. Negative axes count from the end.

In [Python](python-reference.md), the first arrays go by position, `axes` is `axis`, and flags come last, by
keyword. An operation marked † has NumPy's parameters there, which `help` shows. One marked ‡ is no function
of `oh`, which has subscripts, methods and `oh.random` for most of them.
"""


@dataclass
class Parameter:
    text: str
    takes: str
    nullable: bool
    choices: list[str]

    @property
    def name(self) -> str:
        name = self.text.lstrip("*").partition("=")[0]
        return "axis" if self.text == "axes=" else f"{name}_" if keyword.iskeyword(name) else name

    def declaration(self) -> str:
        kind = TYPES[self.takes] + " | None" * (
            self.nullable and self.takes in ("integer", "integers", "real")
        )
        _, optional, default = self.text.partition("=")
        if self.takes == "flag":
            default = str(default == "1")
        default = repr(self.choices[0]) if self.choices else default or "None"
        return f"{'*' * (self.takes == 'arrays')}{self.name}: {kind}{f' = {default}' * bool(optional)}"


@dataclass
class Entry:
    signature: str
    topic: str
    doc: str
    is_elementwise: bool
    results: str
    parameters: list[Parameter]

    @property
    def name(self) -> str:
        return self.signature.partition("(")[0]

    def function(self) -> str:
        """Leading arrays go by position, and flags by keyword."""
        leading = list(
            takewhile(lambda p: p.takes in ("array", "operand") and "=" not in p.text, self.parameters)
        )
        flags = [p for p in self.parameters if p.takes == "flag"]
        others = [p for p in self.parameters[len(leading) :] if p not in flags]
        listed = (
            [p.declaration() for p in leading] + ["/"] * bool(leading) + [p.declaration() for p in others]
        )
        listed += ["*"] * bool(flags) + [p.declaration() for p in flags]
        is_plain = self.is_elementwise and len(leading) == len(self.parameters)
        typed = {1: "@unary\n", 2: "@binary\n"}.get(len(leading), "") * is_plain
        result = "Any" if self.is_elementwise else RESULTS[self.results]
        arguments = ", ".join(p.name for p in self.parameters)
        doc = self.doc if len(self.doc) <= 100 else "\n    ".join([*textwrap.wrap(self.doc, 100), ""])
        return (
            f'{typed}def {self.name}({", ".join(listed)}) -> {result}:\n    """{doc}"""\n'
            f"    return _bound.{self.name}({arguments})\n"
        )

    def row(self, mark: str) -> str:
        choices = (
            f" `{p.name}` is {' or '.join(f'`{c}`' for c in p.choices)}."
            for p in self.parameters
            if p.choices
        )
        return f"| `{self.signature}`{mark} | {self.doc}{''.join(choices)} |"


def entries() -> Iterator[Entry]:
    for signature, topic, doc, is_elementwise, results, kinds in _core.describe_registry():
        texts = signature.partition("(")[2].removesuffix(")").split(", ")
        parameters = [Parameter(text, *kind) for text, kind in zip(texts, kinds, strict=True)]
        yield Entry(signature, topic, doc, is_elementwise, results, parameters)


def mark_of(entry: Entry, by_hand: set[str]) -> str:
    if NOT_IN_PYTHON.fullmatch(entry.name):
        return " ‡"
    return " †" if entry.name in by_hand or entry.topic in IN_SUBMODULES else ""


def in_natural_order(name: str) -> list[int | str]:
    return [int(part) if part.isdigit() else part for part in re.split(r"(\d+)", name)]


def module(listed: list[Entry], by_hand: set[str]) -> str:
    exported = sorted((entry.name for entry in listed if not mark_of(entry, by_hand)), key=in_natural_order)
    text = "\n".join([MODULE_HEAD, f"__all__ = {exported}\n", *(entry.function() for entry in listed)])
    command = [sys.executable, "-m", "ruff", "format", "--stdin-filename", "_operations.py"]
    return subprocess.run(command, input=text, capture_output=True, text=True, check=True).stdout


def reference(listed: list[Entry], by_hand: set[str]) -> str:
    lines = [REFERENCE_HEAD]
    for topic, members in groupby(listed, lambda entry: entry.topic):
        rows = [entry.row(mark_of(entry, by_hand)) for entry in members]
        lines += [f"## {topic}\n", "| Operation | Gives |", "|---|---|", *rows, ""]
    return "\n".join(lines)


def main() -> int:
    listed, by_hand = list(entries()), set(numpy_page.spelled_by_hand())
    files = {PACKAGE / "_operations.py": module(listed, by_hand), REFERENCE: reference(listed, by_hand)}
    files[COMPARISON] = numpy_page.page(entry.name for entry in listed if not mark_of(entry, by_hand))
    stale = [path for path, text in files.items() if not path.exists() or path.read_text() != text]
    for path in stale:
        if "--check" in sys.argv:
            print(f"{path}: it is stale; run make generate", file=sys.stderr)
        else:
            path.write_text(files[path])
    return int(bool(stale) and "--check" in sys.argv)


if __name__ == "__main__":
    sys.exit(main())
