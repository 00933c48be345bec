"""Prints Markdown tables row by row, and keeps the files up to date in case the run is cut off."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path

from layouts import LAYOUTS, ms, outcome
from results import Result

LONGEST_NOTE = 240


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
                    took = f" in {ms(peer.seconds)} ms" if peer.seconds else ""
                    trouble = f"{peer.name} failed{took}: {peer.fault}"
                    troubles.setdefault(trouble, []).append(result.name)
            if self.all_variants and result.peers:
                variants.append(f"- {result.name}: {'; '.join(map(outcome, result.peers))}")
        notes = [
            f"- {first}{f' and {len(more)} more' * bool(more)}: {trouble[:LONGEST_NOTE]}"
            for trouble, (first, *more) in troubles.items()
        ]
        return ["", *notes, *variants, ""] if notes or variants else [""]

    def _summary(self) -> list[str]:
        verdicts = [verdict for result in self.results for verdict in result.verdicts]
        met = [verdict.met for verdict in verdicts]
        lacking = sum(verdict.lacking for verdict in verdicts)
        wrong = sum(bool(result.faults) for result in self.results)
        misses = [
            f"  - {table}: {result.name}: {verdict.text}"
            for table, results in sorted(self.tables.items())
            for result in results
            for verdict in result.verdicts
            if verdict.met is False
        ]
        return [
            *(f"- {name}: {fact}" for name, fact in self.facts.items()),
            f"- Targets met: {met.count(True)}; missed: {met.count(False)}; "
            f"not judged for want of a measurement: {lacking}; wrong rows: {wrong}",
            *misses,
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
