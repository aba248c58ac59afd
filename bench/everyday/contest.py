"""Runs the jobs on every contestant, checks that they agree, and prints the table."""

import argparse
import json
import os
import statistics
import sys
from concurrent.futures import ProcessPoolExecutor
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from chart import draw
from contests import agrees, new_process, outcome, variables_for
from tabulate import tabulate

from everyday import worker
from everyday.jobs import JOBS

# The first of each is eager, and its results are what the others must match.
PEERS_ON_GPU = ["cupy", "jax", "torch.compile"]
PEERS_ON_CPU = ["numpy", "jax"]
TOLERANCE = 2e-3  # of a result's largest element: float32 sums differ in their order

Figures = dict[str, dict[str, dict[str, Any]]]


def measure(options: argparse.Namespace, names: list[str], contestants: list[str], scratch: Path) -> Figures:
    """First calls run side by side where there are cores for that, and then one job is timed at a time."""
    caches = ("OFFHAND_CACHE_DIR", "TORCHINDUCTOR_CACHE_DIR", "CUPY_CACHE_DIR")
    variables = variables_for(options) | {cache: str(scratch / cache) for cache in caches}
    cores = len(os.sched_getaffinity(0))
    pools: dict[tuple[str, str], ProcessPoolExecutor] = {}
    starts = []
    for contestant in contestants:
        count = max(cores // 3, 1) if contestant == "torch.compile" else 1
        own = [new_process() for _ in range(count)]
        starts += [(pool.submit(worker.start, contestant, variables), contestant) for pool in own]
        pools |= {(name, contestant): own[at % count] for at, name in enumerate(names)}

    for future, contestant in starts:
        outcome(future, contestant)

    started = {}
    for (name, contestant), pool in pools.items():
        started[name, contestant] = pool.submit(worker.first_call, name)
        if options.on_cpu:
            started[name, contestant].exception()
    firsts = {key: outcome(future, " on ".join(key)) for key, future in started.items()}
    figures: Figures = {name: {} for name in names}
    for (name, contestant), first in firsts.items():
        if first and (seconds := outcome(pools[name, contestant].submit(worker.steady_call, name), name)):
            figures[name][contestant] = {"seconds": seconds, "first_seconds": first[0], "samples": first[1]}
            print(f"{name} on {contestant}: {seconds * 1e6:,.0f} us", file=sys.stderr)
            if contestant == "offhand":
                iterated = outcome(pools[name, contestant].submit(worker.iterated_call, name), name)
                figures[name][contestant]["iterated_seconds"] = iterated
    for pool in pools.values():
        pool.shutdown()
    return figures


def table(figures: Figures, contestants: list[str]) -> str:
    rows, ratios, plain_ratios, sooner = [], [], [], 0
    for name, cells in figures.items():
        right = {contestant: cell for contestant, cell in cells.items() if not cell.get("wrong")}
        row: list[Any] = [name]
        for each in contestants:
            row.append(
                f"{right[each]['seconds'] * 1e6:,.0f}"
                if each in right
                else "WRONG"
                if each in cells
                else "failed"
            )
        ours = right.pop("offhand", {})
        iterated = ours.get("iterated_seconds")
        row.append(f"{iterated * 1e6:,.0f}" if iterated else "")
        if ours and right:
            best = min(cell["seconds"] for cell in right.values())
            plain_ratios.append(best / ours["seconds"])
            ratios.append(best / min(ours["seconds"], iterated or ours["seconds"]))
            compiled = [right[each]["first_seconds"] for each in ("jax", "torch.compile") if each in right]
            sooner += ours["first_seconds"] < min(compiled, default=0)
            row += [
                f"{ratios[-1]:.2f}",
                f"{ours['first_seconds'] * 1e3:,.0f}",
                f"{min(compiled, default=0) * 1e3:,.0f}",
            ]
        rows.append(row)
    headers = [
        "job",
        *(f"{each}, us" for each in contestants),
        "in iterate, us",
        "x best peer",
        "first, ms",
        "soonest compiler",
    ]
    text = tabulate(rows, headers, disable_numparse=True, stralign="right")
    if not ratios:
        return str(text)
    return (
        f"{text}\nmean {statistics.geometric_mean(ratios):.2f} x the best peer, least {min(ratios):.2f}; "
        f"without iterate {statistics.geometric_mean(plain_ratios):.2f}; "
        f"the first result is sooner in {sooner} of {len(ratios)}"
    )


def run_programs(options: argparse.Namespace, scratch: Path) -> int:
    peers = PEERS_ON_CPU if options.on_cpu else PEERS_ON_GPU
    asked = [each for each in ["offhand", *peers] if each in (options.peers or ["offhand", *peers])]
    contestants = [each for each in asked if each == "offhand" or find_spec(each.partition(".")[0])]
    figures = measure(options, options.rows or list(JOBS), contestants, scratch)
    for cells in figures.values():
        for cell in cells.values() if peers[0] in cells else ():
            cell["wrong"] = not agrees(cell["samples"], cells[peers[0]]["samples"], TOLERANCE)
    options.json.write_text(json.dumps({"device": options.device, "programs": figures}) + "\n")
    print(table(figures, contestants))
    draw(options.json)
    if peers[0] not in contestants:
        print(f"{peers[0]} did not run, so no result was checked")
    ours = [cells.get("offhand") for cells in figures.values() if "offhand" in contestants]
    return int(any(cell is None or cell.get("wrong") for cell in ours))
