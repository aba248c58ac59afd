"""Times one row on one contestant at a time, checks that they agree, and prints the table."""

import argparse
import json
import sys
from importlib.util import find_spec
from typing import Any

from contests import MET, agrees, new_process, outcome, variables_for
from tabulate import tabulate

from science import worker

# The first that runs a row gives the results that the others must match.
PEERS_ON_GPU = ["cupy", "torch", "jax"]
PEERS_ON_CPU = ["numpy", "scipy", "torch"]


def run_science(options: argparse.Namespace) -> int:
    everyone = [*(PEERS_ON_CPU if options.on_cpu else PEERS_ON_GPU), "offhand"]
    names = [each for each in everyone if each in options.peers and (each == "offhand" or find_spec(each))]
    variables = variables_for(options)
    pools = {name: new_process() for name in names}
    for name, started in [(name, pool.submit(worker.start, name, variables)) for name, pool in pools.items()]:
        outcome(started, name)

    lines, figures, has_failed = [], {}, False
    for row in map(worker.ROWS.__getitem__, options.rows or worker.ROWS):
        # On the CPU, PyTorch is a peer only of the rows that NumPy and SciPy cannot run.
        has_numpy = options.on_cpu and row.spelled.get("numpy", row.run) is not None
        found = {
            name: outcome(pool.submit(worker.measure, row.name), f"{row.name} on {name}")
            for name, pool in pools.items()
            if not (name == "torch" and has_numpy)
        }
        ran = {name: each for name, each in found.items() if each}
        expected: list[Any] = next(iter(ran.values()), (0, []))[1]
        times = {name: each[0] for name, each in ran.items() if agrees(each[1], expected, row.tolerance)}
        figures[row.name] = dict(times)
        line = [row.name]
        line += [f"{times[n] * 1e3:.3f}" if n in times else "WRONG" if n in ran else "" for n in names]
        ours = times.pop("offhand", None)
        has_failed |= "offhand" in names and ours is None
        if ours and times:
            ratio, target = min(times.values()) / ours, row.on_cpu if options.on_cpu else row.on_gpu
            line += [f"{ratio:.2f}", f"{target}", "met" if ratio >= MET * target else "MISSED"]
        print(*line, file=sys.stderr)
        lines.append(line)
    for pool in pools.values():
        pool.shutdown()
    options.json.write_text(json.dumps({"device": options.device, "science": figures}) + "\n")
    headers = ["row", *(f"{name}, ms" for name in names), "x best peer", "target", ""]
    print(tabulate(lines, headers, disable_numparse=True, stralign="right"))
    return int(has_failed)
