"""Holds each row's results to its target, and lays out the table."""

from dataclasses import asdict, dataclass
from typing import Any

from launch import Result
from rows import Row, fewest_bytes
from tabulate import tabulate

WITHIN = 0.02
CLIFFS_COUNT_ABOVE = 1 << 24
CHAIN_SLACK = 1.25
PYTHON_IMPORT_SECONDS = 0.1
PYTHON_SMALL_CALL_SECONDS = 20e-6  # on a GPU; on the CPU, twice NumPy's


@dataclass
class Verdict:
    target: str = ""
    outcome: str = ""  # met, missed or not measured; empty where there is no target
    measured: str = ""
    to_best_peer: float | None = None
    to_copy: float | None = None


def format_time(seconds: float) -> str:
    if seconds < 1e-3:
        return f"{seconds * 1e6:.1f} us"
    return f"{seconds * 1e3:.2f} ms" if seconds < 1 else f"{seconds:.2f} s"


def format_ratio(ratio: float | None) -> str:
    return "" if ratio is None else f"{ratio:.2f}"


def outcome(met: bool | None) -> str:
    return "not measured" if met is None else "met" if met else "missed"


class Report:
    def __init__(self, rows: list[Row], contestants: list[str], on_cpu: bool = False) -> None:
        self.on_cpu = on_cpu
        self.rows = {row.name: row for row in rows}
        self.contestants = contestants
        self.results: dict[str, dict[str, Result]] = {name: {} for name in self.rows}

    def add(self, result: Result) -> None:
        self.results[result.job.name][result.contestant] = result

    def figure(self, name: str, contestant: str = "offhand", key: str = "seconds") -> float | None:
        """A figure, provided that the result it came with was right."""
        result = self.results.get(name, {}).get(contestant)
        return result.figures.get(key) if result and result.status == "ok" else None

    def rate(self, name: str, contestant: str = "offhand") -> float | None:
        """In GB/s, for the rows that memory limits."""
        seconds = self.figure(name, contestant)
        if seconds is None:
            return None
        row = self.rows[name]
        moved = fewest_bytes(row.job)
        return moved / seconds / 1e9 if moved and row.job.calls and not row.seconds else None

    def cell(self, name: str, contestant: str) -> str:
        result = self.results[name].get(contestant)
        if result is None or result.status == "absent":
            return ""
        if result.status != "ok":
            return result.status.upper()
        rate = self.rate(name, contestant)
        if rate is None:
            return format_time(result.figures["seconds"])
        return f"{rate:.0f}" if rate >= 100 else f"{rate:.1f}"

    def verdict(self, row: Row) -> Verdict:
        if row.ratio:
            verdict = self._against_peers(row, row.ratio)
        elif row.seconds:
            verdict = self._against_time(row, row.seconds)
        elif row.within:
            verdict = self._against_rows(row, *row.within)
        elif row.tuned:
            verdict = self._against_tuned(row, self.rows[row.tuned])
        elif row.name == "peak_memory":
            verdict = self._peak_memory(row)
        else:
            verdict = self._chain() if row.name == "chain" else Verdict()
        ours = self.results[row.name].get("offhand")
        if ours and ours.status in ("wrong", "failed"):
            verdict.outcome = "missed"
        rate, copies = self.rate(row.name), [self.rate("copy", name) or 0 for name in self.contestants]
        if rate and any(copies):
            verdict.to_copy = rate / max(copies)
        if row.share_of_copy:
            verdict.target = f"{row.share_of_copy:g} x copy"
            met = verdict.to_copy >= row.share_of_copy * (1 - WITHIN) if verdict.to_copy else None
            verdict.outcome = verdict.outcome or outcome(met)
        return verdict

    def python_verdict(self, row: Row) -> Verdict:
        """Python is held to C++ on the large rows, and has targets of its own for the small ones."""
        result = self.results[row.name].get("python")
        if result is None or result.status == "absent":
            return Verdict()
        limit: float | None
        if row.name == "import":
            target, limit = format_time(PYTHON_IMPORT_SECONDS), PYTHON_IMPORT_SECONDS
        elif row.name == "small_call" and not self.on_cpu:
            target, limit = format_time(PYTHON_SMALL_CALL_SECONDS), PYTHON_SMALL_CALL_SECONDS
        elif row.name == "small_call":
            target, limit = "2 x numpy", 2 * (self.figure(row.name, "numpy") or 0)
        else:
            target, limit = "C++", self.figure(row.name)
        seconds = self.figure(row.name, "python")
        if seconds is None or not limit:
            return Verdict(target, outcome(False if seconds is None else None))
        return Verdict(target, outcome(seconds <= limit * (1 + WITHIN)), to_best_peer=limit / seconds)

    def _against_peers(self, row: Row, target: float) -> Verdict:
        verdict = Verdict(f"{target:g} x", outcome(None))
        ours = self.figure(row.name)
        theirs = {name: seconds for name in row.rivals if (seconds := self.figure(row.name, name))}
        if ours and theirs:
            best = min(theirs, key=theirs.__getitem__)
            verdict.to_best_peer = theirs[best] / ours
            verdict.measured = f"against {best}"
            if all(name in theirs for name in row.needs):
                verdict.outcome = outcome(verdict.to_best_peer >= target * (1 - WITHIN))
            if row.head_start:
                self._hold_first_result(row, verdict, row.head_start, list(theirs))
        return verdict

    def _hold_first_result(self, row: Row, verdict: Verdict, target: float, rivals: list[str]) -> None:
        ours, *theirs = (
            self.results[row.name][name].figures["first_seconds"] for name in ["offhand", *rivals]
        )
        verdict.target += f", first {target:g} x"
        verdict.measured += f"; first result in {format_time(ours)}, {min(theirs) / ours:.1f} x as soon"
        if min(theirs) / ours < target * (1 - WITHIN):
            verdict.outcome = "missed"

    def _against_time(self, row: Row, target: float) -> Verdict:
        if row.name in ("first_call", "cached_call") and self.figure("first_call", key="compiles") == 0:
            return Verdict(format_time(target), outcome(None), "nothing was compiled")
        seconds = self.figure(row.name)
        return Verdict(
            format_time(target), outcome(None if seconds is None else seconds <= target * (1 + WITHIN))
        )

    def _against_rows(self, row: Row, factor: float, others: tuple[str, ...]) -> Verdict:
        target = f"{factor:g} x {others[0] if len(others) == 1 else 'the faster tier'}"
        ours, theirs = self.figure(row.name), [self.figure(name) or 0 for name in others]
        if not (ours and all(theirs)):
            return Verdict(target, outcome(None))
        return Verdict(target, outcome(ours <= factor * min(theirs)), f"{ours / min(theirs):.1f} x time")

    def _against_tuned(self, row: Row, tuned: Row) -> Verdict:
        def speed(job_row: Row) -> float | None:
            seconds = self.figure(job_row.name)
            return seconds and (fewest_bytes(job_row.job) or job_row.job.size) / seconds

        ours, best = speed(row), speed(tuned)
        share = ours / best if ours and best else None
        measured = f"{share:.2f} x tuned" if share else ""
        if row.job.size <= CLIFFS_COUNT_ABOVE:
            return Verdict(measured=measured)
        if share and share < 0.5:
            measured += ": a cliff"
        return Verdict("0.5 x tuned", outcome(None if share is None else share >= 0.5), measured)

    def _peak_memory(self, row: Row) -> Verdict:
        peak = self.figure(row.name, key="peak_bytes")
        if peak is None:
            return Verdict("1.01 x floor", outcome(None))
        share = peak / (12 * row.job.size)
        return Verdict("1.01 x floor", outcome(share <= 1.01), f"{share:.4f} x floor")

    def _chain(self) -> Verdict:
        target = "linear, bounded"
        short, long, small, large = (
            self.figure(name, key=key)
            for key in ("seconds", "peak_resident")
            for name in ("chain_quarter", "chain")
        )
        if not (short and long and small and large):
            return Verdict(target, outcome(None))
        met = long <= 4 * CHAIN_SLACK * short and large <= CHAIN_SLACK * small
        return Verdict(
            target, outcome(met), f"{long / short:.1f} x time, {small / 2**20:.0f} to {large / 2**20:.0f} MiB"
        )

    def table(self) -> str:
        lines, notes = [], []
        for name, row in self.rows.items():
            verdict = self.verdict(row)
            cells = [self.cell(name, contestant) for contestant in self.contestants]
            ratios = [format_ratio(verdict.to_best_peer), format_ratio(verdict.to_copy)]
            python = self.python_verdict(row)
            outcomes = [verdict.outcome, verdict.measured, python.target, python.outcome]
            lines.append([name, *cells, *ratios, verdict.target, *outcomes])
            notes += [
                f"{name}, {r.contestant}: {r.detail[:160]}" for r in self.results[name].values() if r.detail
            ]
        headers = ["GB/s or time", *self.contestants, "x peer", "x copy", "target", "", "", "python", ""]
        return "\n".join([*notes, tabulate(lines, headers, disable_numparse=True)])

    def as_json(self) -> list[dict[str, Any]]:
        def summary(name: str, result: Result) -> dict[str, Any]:
            if result.status != "ok":
                return {"status": result.status, "detail": result.detail}
            return {"status": "ok", "gb_per_second": self.rate(name, result.contestant), **result.figures}

        return [
            asdict(row.job)
            | asdict(self.verdict(row))
            | {"python": asdict(self.python_verdict(row))}
            | {"results": {r.contestant: summary(name, r) for r in self.results[name].values()}}
            for name, row in self.rows.items()
        ]
