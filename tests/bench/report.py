"""Prints Markdown tables row by row, and keeps the files up to date in case the run is cut off."""

import json
import math
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from pathlib import Path

from results import PeerResult, Result

LONGEST_NOTE = 240
Column = tuple[str, Callable[[Result], str]]


def _number(value: float | None) -> str:
    """Three significant digits, and never an exponent."""
    if not value:
        return "-"
    return f"{value:.{max(0, 2 - math.floor(math.log10(value)))}f}"


def _ms(seconds: float | None) -> str:
    return _number(seconds and seconds * 1e3)


def _peer(result: Result) -> str:
    if peer := result.fastest_peer:
        return f"{peer.name} {_ms(peer.seconds)}"
    if any(peer.fault for peer in result.peers):
        return "failed"
    return "skipped" if result.peers else "-"


def _targets(result: Result) -> str:
    marks = {True: " met", False: " **MISS**", None: ""}
    return "; ".join(verdict.text + marks[verdict.met] for verdict in result.verdicts) or "-"


def _outcome(peer: PeerResult) -> str:
    return f"{peer.name} {'failed' if peer.fault else peer.skipped or _ms(peer.seconds)}"


def _detail(title: str, key: str) -> Column:
    return title, lambda result: _ms(result.details.get(key))


WORK: Column = "Work", lambda result: result.name
OURS: Column = "ms", lambda result: _ms(result.seconds)
COPY: Column = "Copy", lambda result: _ms(result.floor)
COPIES: Column = "x copy", lambda r: _number(r.seconds and r.floor and r.seconds / r.floor)
PEER: Column = "Fastest peer, ms", _peer
RATIO: Column = "Ratio", lambda result: _number(result.speedup)
TARGETS: Column = "Target", _targets
CHECK: Column = "Check", lambda r: "**WRONG**" if r.faults else "ok" if r.checked else "-"
TILES: Column = "Tiles", lambda result: f"{result.details.get('tiles', 0):g}"
AUTO: Column = "auto, ms", lambda result: f"{_ms(result.seconds)} {result.backend or ''}".strip()
FORCED = _detail("cpu", "cpu"), _detail("cuda", "cuda")
STAGES = _detail("Compute", "compute"), _detail("Read", "read"), _detail("Write", "write")
NO_FILTER: Column = "No filter", COPY[1]
BUILT_IN: Column = "Built-in, ms", _peer

LAYOUTS: dict[str, tuple[str, tuple[Column, ...]]] = {
    "A": (
        "A. Kernels, picture resident on the GPU (copy: on the device)",
        (WORK, OURS, COPIES, PEER, RATIO, TARGETS, CHECK),
    ),
    "B": (
        "B. Host memory to host memory on the GPU, warm (copy: pinned, there and back)",
        (WORK, OURS, COPY, COPIES, *STAGES, TARGETS, CHECK),
    ),
    "C": (
        "C. CPU back end, against OpenCV with the same threads (copy: on all threads)",
        (WORK, OURS, COPIES, PEER, RATIO, TARGETS, CHECK),
    ),
    "D": (
        "D. Whole commands, PPM in and out",
        (WORK, AUTO, *FORCED, NO_FILTER, BUILT_IN, RATIO, TARGETS, CHECK),
    ),
    "chains": ("Chains", (WORK, OURS, COPY, COPIES, _detail("Whole call", "call"), TILES, CHECK)),
}


def _cells(cells: list[str]) -> str:
    return f"| {' | '.join(cells)} |"


@dataclass
class Report:
    json_path: Path | None
    markdown_path: Path | None
    all_variants: bool
    facts: dict[str, str] = field(default_factory=dict)
    tables: dict[str, list[Result]] = field(default_factory=dict)

    @property
    def results(self) -> list[Result]:
        return [result for table in self.tables.values() for result in table]

    def begin(self, table: str) -> None:
        self.tables[table] = []
        print(*self._head(table), sep="\n", flush=True)

    def add(self, table: str, result: Result) -> None:
        self.tables[table].append(result)
        print(self._row(table, result), flush=True)
        self._save()

    def end(self, table: str) -> None:
        print(*self._notes(table), sep="\n", flush=True)

    def finish(self) -> None:
        print(*self._summary(), sep="\n", flush=True)
        self._save()

    @staticmethod
    def _head(table: str) -> list[str]:
        title, columns = LAYOUTS[table]
        return [f"## {title}", "", _cells([name for name, _ in columns]), "|-" * len(columns) + "|"]

    @staticmethod
    def _row(table: str, result: Result) -> str:
        return _cells([cell(result) for _, cell in LAYOUTS[table][1]])

    def _notes(self, table: str) -> list[str]:
        # A fault that many rows share, such as a missing library, is given once.
        troubles: dict[str, list[str]] = {}
        variants = []
        for result in self.tables[table]:
            for fault in result.faults:
                troubles.setdefault(f"**WRONG**: {fault}", []).append(result.name)
            for peer in result.peers:
                if peer.fault:
                    took = f" in {_ms(peer.seconds)} ms" if peer.seconds else ""
                    trouble = f"{peer.name} failed{took}: {peer.fault}"
                    troubles.setdefault(trouble, []).append(result.name)
            if self.all_variants and result.peers:
                variants.append(f"- {result.name}: {'; '.join(map(_outcome, result.peers))}")
        notes = [
            f"- {first}{f' and {len(more)} more' * bool(more)}: {trouble[:LONGEST_NOTE]}"
            for trouble, (first, *more) in troubles.items()
        ]
        return ["", *notes, *variants, ""] if notes or variants else [""]

    def _summary(self) -> list[str]:
        met = [verdict.met for result in self.results for verdict in result.verdicts]
        wrong = sum(bool(result.faults) for result in self.results)
        return [
            *(f"- {name}: {fact}" for name, fact in self.facts.items()),
            f"- Targets met: {met.count(True)}; missed: {met.count(False)}; wrong rows: {wrong}",
        ]

    def _save(self) -> None:
        if self.json_path:
            tables = {
                table: [asdict(result) | {"speedup": result.speedup} for result in results]
                for table, results in sorted(self.tables.items())
            }
            document = {"facts": self.facts, "unit": "seconds", "tables": tables}
            self.json_path.write_text(json.dumps(document, indent=1) + "\n")
        if self.markdown_path:
            lines = []
            for table, results in sorted(self.tables.items()):
                rows = [self._row(table, result) for result in results]
                lines += [*self._head(table), *rows, *self._notes(table)]
            self.markdown_path.write_text("\n".join([*lines, *self._summary(), ""]))
