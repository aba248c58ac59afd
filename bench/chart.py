"""Draws the results that run.py wrote: `python3 bench/chart.py bench.json` makes bench.svg beside it."""

import json
import sys
from pathlib import Path
from typing import Any

from matplotlib import rc_context
from matplotlib.figure import Figure

# The name and colour of each contestant that is drawn.
CONTESTANTS = {
    "offhand": ("Offhand", "#d9480f"),
    "torch.compile": ("torch.compile", "#1c5d99"),
    "jax": ("JAX", "#4ba3c3"),
    "cub": ("Thrust/CUB", "#5c940d"),
    "torch": ("PyTorch", "#868e96"),
    "cupy": ("CuPy", "#ced4da"),
    "numba": ("Numba", "#1c5d99"),
    "numexpr": ("numexpr", "#4ba3c3"),
    "numpy": ("NumPy", "#868e96"),
    "offhand_cuda": ("Offhand on CUDA", "#5c940d"),
}


def finished(figure: Figure, legend_columns: int) -> Figure:
    figure.axes[0].margins(x=0.01)
    figure.axes[0].spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside upper center", ncols=legend_columns, frameon=False)
    return figure


def draw_rows(document: dict[str, Any]) -> Figure | None:
    rates = {
        row["name"]: {
            name: rate for name, result in row["results"].items() if (rate := result.get("gb_per_second"))
        }
        for row in document["rows"]
    }
    rows = [name for name, by in rates.items() if "offhand" in by and len(CONTESTANTS.keys() & by) > 1]
    present = [name for name in CONTESTANTS if any(name in rates[row] for row in rows)]
    if not rows:
        return None

    figure = Figure(figsize=(10, 3.6), layout="constrained")
    axes = figure.subplots()
    width = 0.84 / len(present)
    for place, name in enumerate(present):
        label, colour = CONTESTANTS[name]
        places = [at - 0.42 + (place + 0.5) * width for at in range(len(rows))]
        axes.bar(places, [rates[row].get(name, 0) for row in rows], width, label=label, color=colour)
    if copies := rates.get("copy"):
        axes.axhline(max(copies.values()), color="black", linewidth=0.8, linestyle="--", label="a plain copy")
    axes.set_xticks(range(len(rows)), rows, rotation=20, ha="right")
    axes.set_ylabel(f"GB/s on {document['device']}, n = 2^{document['size']}")
    return finished(figure, len(present) + 1)


def draw_programs(document: dict[str, Any]) -> Figure | None:
    """Each job's speed over that of its best peer, on a logarithmic scale."""
    ratios: dict[str, list[float]] = {}
    for job, cells in document["programs"].items():
        right = {name: cell for name, cell in cells.items() if not cell.get("wrong")}
        if (ours := right.pop("offhand", None)) and right:
            best = min(cell["seconds"] for cell in right.values())
            plain = best / ours["seconds"]
            ratios[job] = [max(plain, best / (ours.get("iterated_seconds") or ours["seconds"])), plain]
    if not ratios:
        return None
    jobs = sorted(ratios, key=lambda job: -ratios[job][0])
    iterated = [job for job in jobs if ratios[job][0] > ratios[job][1]]

    figure = Figure(figsize=(10, 4), layout="constrained")
    axes = figure.subplots()
    label, colour = CONTESTANTS["offhand"]
    axes.bar(jobs, [ratios[job][0] - 1 for job in jobs], bottom=1, color=colour, label=label)
    marks = "the same job without iterate, where the bar is with it"
    axes.plot(iterated, [ratios[job][1] for job in iterated], "o", color="#495057", ms=4, label=marks)
    axes.axhline(1, color="black", linewidth=0.8, label="the best peer of each job")
    axes.set_yscale("log", base=2)
    axes.yaxis.set_major_formatter("{x:g}")
    axes.set_xticks(range(len(jobs)), jobs, rotation=45, ha="right")
    axes.set_ylabel(f"times the speed, on {document['device']}")
    return finished(figure, 3)


def draw(results: Path) -> None:
    document = json.loads(results.read_text())
    if figure := (draw_programs if "programs" in document else draw_rows)(document):
        with rc_context({"svg.fonttype": "none", "svg.hashsalt": "offhand"}):
            figure.savefig(results.with_suffix(".svg"), metadata={"Date": None, "Creator": None})


if __name__ == "__main__":
    draw(Path(sys.argv[1]))
