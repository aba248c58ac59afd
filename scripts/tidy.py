"""Runs clang-tidy on each unit of a build folder.

A unity build's sources are pasted into one file, since some checks look at the main file alone.
"""

import json
import re
import shlex
import subprocess
import sys
from bisect import bisect_right
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

# GCC's precompiled header and its own warnings mean nothing to Clang.
GCC_ONLY = re.compile(r" -include \S*cmake_pch\S*| -Winvalid-pch| -Wno-subobject-linkage| -o \S+| -c \S+")


def pasted(sources: list[Path]) -> tuple[str, list[int]]:
    """The text, and the line before each source's first."""
    lines: list[str] = []
    starts = []
    for source in sources:
        earlier = {line for line in lines if line.startswith("#include")}
        starts.append(len(lines))
        lines += ["" if line in earlier else line for line in source.read_text().splitlines()]
    return "\n".join(lines) + "\n", starts


def check(unit: dict[str, str]) -> str:
    """What it found, if that fails the unit."""
    file = Path(unit["file"])
    words = shlex.split(GCC_ONLY.sub("", unit["command"]))
    sources, starts = [file], [0]
    if file.parent.name == "Unity":
        sources = [Path(name) for name in re.findall(r'#include "(.*)"', file.read_text())]
        text, starts = pasted(sources)
        file = file.with_suffix(".tidy.cpp")
        file.write_text(text)
    command: list[str | Path] = [
        "clang-tidy",
        "--quiet",
        "--config-file=.clang-tidy",
        file,
        "--",
        "-iquote",
        sources[0].parent,
        *words[1:],
    ]
    result = subprocess.run(command, capture_output=True, text=True, check=False)

    def original(place: re.Match[str]) -> str:
        which = bisect_right(starts, int(place[1]) - 1) - 1
        return f"{sources[which]}:{int(place[1]) - starts[which]}"

    return (
        re.sub(re.escape(str(file)) + r":(\d+)", original, result.stdout + result.stderr)
        if result.returncode
        else ""
    )


def main() -> int:
    build, jobs = sys.argv[1:]
    listed = json.loads(Path(build, "compile_commands.json").read_text())
    units = {
        unit["file"]: unit
        for unit in listed
        if re.fullmatch(r"(?!.*(/_deps/|cmake_pch)).*\.c(pp|xx)", unit["file"])
    }
    with ThreadPoolExecutor(int(jobs)) as pool:
        findings = "".join(pool.map(check, units.values()))
    print(findings, end="", file=sys.stderr)
    return 1 if findings else 0


if __name__ == "__main__":
    sys.exit(main())
