"""Compiles a row on every contestant at once, times it on one at a time, and prints the table."""

import argparse
import json
import os
import signal
import sys
from concurrent.futures import Future, wait
from importlib.util import find_spec
from typing import Any

from contests import MET, agrees, new_process, outcome, variables_for
from tabulate import tabulate

from gradients import worker
from gradients.libraries import LIBRARIES
from gradients.rows import MOST_FORWARD_TIMES, MOST_STATES, ROWS

TOLERANCE = 1e-2  # of a result's largest element
TRIAL_SIZE = 20  # `--size` below this shrinks every row


class Contestant:
    """A process. One that overruns is ended, and another takes the next row."""

    def __init__(self, name: str, options: argparse.Namespace) -> None:
        self.name, self.timeout = name, options.timeout
        self.variables = variables_for(options)
        self.start()

    def start(self) -> None:
        self.pool = new_process()
        self.process = self.pool.submit(os.getpid)
        self.started = self.pool.submit(worker.start, self.name, self.variables)

    def result(self, future: "Future[Any]", row: str) -> Any:
        outcome(self.started, self.name)
        if wait([future], self.timeout).done:
            return outcome(future, f"{row} on {self.name}")
        print(f"{row} on {self.name} took over {self.timeout} s", file=sys.stderr)
        os.kill(self.process.result(), signal.SIGKILL)
        self.pool.shutdown()
        self.start()
        return None


def measure(
    name: str, contestants: list[Contestant], options: argparse.Namespace
) -> dict[str, dict[str, Any]]:
    is_trial = options.size < TRIAL_SIZE
    size = ROWS[name].sizes[2 if is_trial else options.on_cpu]
    # On the CPU, Offhand interprets a kernel while it compiles it.
    warm_seconds = 3 if options.on_cpu and not is_trial else 0.1
    begun = [(each, each.pool.submit(worker.first_call, name, size)) for each in contestants]
    firsts = [(each, first) for each, future in begun if (first := each.result(future, name))]
    figures: dict[str, dict[str, Any]] = {}
    for each, (samples, states) in firsts:
        if not agrees(samples, firsts[0][1][0], TOLERANCE):
            figures[each.name] = {}
        elif times := each.result(each.pool.submit(worker.steady_call, name, size, warm_seconds), name):
            figures[each.name] = dict(zip(("seconds", "forward_seconds"), times, strict=False), states=states)
    return figures


def cell(figures: dict[str, Any] | None) -> str:
    if not figures:
        return "" if figures is None else "WRONG"
    text = f"{figures['seconds'] * 1e3:.3f}"
    if "forward_seconds" in figures:
        return f"{text} (forward {figures['forward_seconds'] * 1e3:.3f})"
    return f"{text} ({figures['states']:.0f} states)" if figures["states"] else text


def verdict(name: str, figures: dict[str, dict[str, Any]]) -> list[str]:
    row, ours = ROWS[name], figures.get("offhand")
    peers = [each["seconds"] for peer, each in figures.items() if each and peer != "offhand"]
    if not ours or (row.target and not peers):
        return ["", "", ""]
    ratio = min(peers, default=0) / ours["seconds"]
    if row.target is None:
        multiple = ours["seconds"] / ours["forward_seconds"]
        target, is_met = (
            f"{MOST_FORWARD_TIMES} x forward ({multiple:.1f})",
            MET * multiple <= MOST_FORWARD_TIMES,
        )
    else:
        target = f"{row.target}, {MOST_STATES} states" if row.state_bytes else f"{row.target}"
        is_met = ratio >= MET * row.target and (ours["states"] or 0) <= MOST_STATES
    return [f"{ratio:.2f}" if peers else "", target, "met" if is_met else "MISSED"]


def run_gradients(options: argparse.Namespace) -> int:
    names = [name for name in LIBRARIES if name in options.peers]
    names = [name for name in names if name == "offhand" or find_spec(name.partition(".")[0])]
    contestants = [Contestant(name, options) for name in names]
    lines, figures = [], {}
    for name in (name for name in ROWS if name in (options.rows or ROWS)):
        figures[name] = measure(name, contestants, options)
        lines.append(
            [name, *(cell(figures[name].get(each)) for each in names), *verdict(name, figures[name])]
        )
        print(*lines[-1], sep=" | ", file=sys.stderr)
        options.json.write_text(json.dumps({"device": options.device, "gradients": figures}) + "\n")
    for each in contestants:
        each.pool.shutdown()
    headers = ["row", *(f"{name}, ms" for name in names), "x best peer", "target", ""]
    print(tabulate(lines, headers, disable_numparse=True, stralign="right"))
    return int("offhand" in names and not all(each.get("offhand") for each in figures.values()))
