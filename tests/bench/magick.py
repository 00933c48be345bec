"""What the tables of ImageMagick commands share: the options, and the race of the back ends."""

import statistics
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

from results import Result
from row import Row
from shell import CommandError, Shell
from timing import wants_more

FLOOR, BUILT_IN = "no-filter", "built-in"
# A forced back end that takes this many times as long as another cannot be the best.
HOPELESS_FACTOR = 1.5

# Takes a name for its output, and ImageMagick's options. Gives the time, and what was printed.
Command = Callable[[str, Sequence[str]], tuple[float, str]]


@dataclass
class Magick:
    shell: Shell
    program: str
    backends: Sequence[str]  # the ones to force, beside `auto`
    settings: dict[str, str]
    repeats: int | None
    with_peers: bool
    built_in_limit: float

    def warm_up(self) -> str:
        """Brings each back end's files into memory, and gives ImageMagick's version."""
        for backend in self.backends:
            with suppress(CommandError):  # Each row will say so.
                self.run(["xc:gray", *self._options("box", {}), "null:"], backend)
        return " ".join(self.run(["-version"])[1].split()[2:4])

    def run(
        self, arguments: Sequence[str], name: str = "", through: Sequence[str] = ()
    ) -> tuple[float, str]:
        """`name` may be a back end's."""
        # Not by -define, since %[gpubox:backend] could then echo the setting.
        backend = f"GPUBOX_BACKEND={name if name in self.backends else 'auto'}"
        return self.shell.run([backend, *through, self.program, *arguments])

    def race(
        self, row: Row, command: Command, result: Result, settings: Mapping[str, str]
    ) -> list[str]:
        """Times `auto`, each back end, and the floor unless it is known. Names those that ran."""
        options: dict[str, list[str]] = {} if result.floor else {FLOOR: []}
        for backend in "auto", *self.backends:
            options[backend] = self._options(row.chain, settings)
        times: dict[str, list[float]] = {name: [] for name in options}
        # The commands take turns, so that a drift in the machine's speed touches all alike.
        while pending := [name for name in times if self._wants_more(name, times)]:
            for name in pending:
                try:
                    seconds, printed = command(name, options[name])
                    if name in self.backends and set(printed.split()) != {name}:
                        raise CommandError(f"the module says '{printed[:200]}'")
                except CommandError as error:
                    if name not in self.backends:
                        raise
                    result.check(f"{name}: {error}")
                    del times[name]
                    continue
                times[name].append(seconds)
                if name == "auto":
                    result.backend = tally(printed.split())
        result.details = {name: statistics.median(runs) for name, runs in times.items()}
        result.seconds, result.floor = result.details["auto"], result.floor or result.details[FLOOR]
        return [name for name in self.backends if name in times]

    def _wants_more(self, name: str, times: Mapping[str, list[float]]) -> bool:
        best = min((min(times[each]) for each in self.backends if times.get(each)), default=0)
        if name in self.backends and times[name] and min(times[name]) > HOPELESS_FACTOR * best:
            return False
        return wants_more(times[name], self.repeats)

    def _options(self, chain: str, settings: Mapping[str, str]) -> list[str]:
        options = []
        for key, value in {**self.settings, **settings}.items():
            options += ["-define", f"gpubox:{key}={value}"]
        # The last picture is the one that is filtered, whether or not a reference stays before it.
        return [*options, "-process", f"gpubox {chain}", "-reverse", "-print", "%[gpubox:backend] "]


def tally(backends: Sequence[str]) -> str:
    counts = Counter(backends)
    return ", ".join(
        f"{count} {name}" if len(counts) > 1 else name for name, count in counts.items()
    )
