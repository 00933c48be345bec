"""A row of a table, before it is measured."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from pictures import Format, Scene
from results import Result
from targets import Relative, Target
from work import Step


@dataclass(frozen=True)
class Row:
    steps: tuple[Step, ...]
    scene: Scene
    targets: tuple[Target, ...] = ()
    peers: tuple[str, ...] = ()
    built_in: str = ""  # the host's own way to do the work
    settings: tuple[tuple[str, str], ...] = ()
    way: str = ""  # what its table is to do with it, where there is a choice
    series: str | None = None  # rows that share their processes

    @property
    def form(self) -> Format:
        return self.scene.form

    @property
    def name(self) -> str:
        work = " + ".join(step.label for step in self.steps)
        settings = (f"{key}={value}" for key, value in self.settings)
        return " ".join(filter(None, (work, str(self.scene), self.way, *settings)))

    @property
    def chain(self) -> str:
        return " ".join(step.chain for step in self.steps)

    def new_result(self) -> Result:
        return Result(self.name, self.chain)


def select(rows: Sequence[Row], pattern: re.Pattern[str], has: Callable[[str], bool]) -> list[Row]:
    """The rows that match and whose filters exist, with the rows that their targets refer to."""
    names: set[str] = set()
    chosen = []
    # A target refers only to an earlier row, so one backward pass finds them all.
    for row in reversed(rows):
        wanted = pattern.search(row.name) and all(has(step.name) for step in row.steps)
        if wanted or row.name in names:
            chosen.append(row)
            names.update(target.row for target in row.targets if isinstance(target, Relative))
    return chosen[::-1]
