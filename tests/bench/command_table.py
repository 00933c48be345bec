"""Table D: whole ImageMagick commands, each a new process, with PPM in and out."""

import math
import shlex
import statistics
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from checks import Checker, Excerpt, excerpt
from pictures import Mosaic, Pixels, read_rgb, write_rgb
from results import PeerResult, Result
from rows import Row
from shell import CommandError, Shell
from timing import FEWEST_REPEATS, MOST_REPEATS, SLOW_SECONDS
from trials import STRIP_SHARE

# For each command of a row. Only the small picture gets more than the fewest repeats.
BUDGET_SECONDS = 0.4
FLOOR = "no-filter"


@dataclass
class CommandBench:
    shell: Shell
    magick: str
    mosaic: Mosaic
    backends: Sequence[str]  # the ones to force, beside `auto`
    settings: dict[str, str]
    repeats: int | None
    with_peers: bool
    limit: float
    _warm: set[str] = field(default_factory=set)

    def version(self) -> str:
        return " ".join(self.shell.run([self.magick, "-version"])[1].split()[2:4])

    def measure_row(self, row: Row) -> Result:
        result = Result(row.name, row.chain)
        pixels, source = self._picture(row.size or (self.mosaic.width, self.mosaic.height))
        try:
            self._time(row, source, result)
            output = self._output("auto")
            for backend in self.backends:
                if backend in result.details:
                    same = np.array_equal(self._output(backend), output)
                    result.check(None if same else f"{backend} and auto give different bytes")
        except (CommandError, OSError) as error:
            result.check(str(error))
            return result
        ours = excerpt(output)
        checker = Checker(row.steps, pixels, row.form)
        result.check(checker.ours(ours))
        if row.built_in and self.with_peers:
            peer, theirs = self._built_in(row, source, checker)
            result.peers.append(peer)
            if theirs and not peer.fault:
                result.check(checker.agreement(ours, theirs))
        return result

    def _time(self, row: Row, source: Path, result: Result) -> None:
        commands: dict[str, list[str]] = {FLOOR: []}
        commands |= {backend: self._options(row, backend) for backend in ("auto", *self.backends)}
        times: dict[str, list[float]] = {name: [] for name in commands}
        # The commands take turns, so that a drift in the machine's speed touches all alike.
        while pending := [name for name in times if self._wants_more(times[name])]:
            for name in pending:
                try:
                    if name not in self._warm:
                        self._run(name, source, commands[name])
                        self._warm.add(name)
                    seconds, printed = self._run(name, source, commands[name])
                except CommandError as error:
                    if name not in self.backends:
                        raise
                    result.check(f"{name}: {error}")
                    del times[name]
                    continue
                times[name].append(seconds)
                if name == "auto":
                    result.backend = printed
                elif name != FLOOR and printed != name:
                    raise CommandError(f"asked for {name}, but the module says '{printed}'")
        result.details = {name: statistics.median(runs) for name, runs in times.items()}
        result.seconds, result.floor = result.details["auto"], result.details[FLOOR]

    def _wants_more(self, times: list[float]) -> bool:
        if self.repeats:
            return len(times) < self.repeats
        affordable = len(times) < MOST_REPEATS and sum(times) < BUDGET_SECONDS
        return len(times) < FEWEST_REPEATS or affordable

    def _options(self, row: Row, backend: str) -> list[str]:
        options = []
        for key, value in {**self.settings, "backend": backend}.items():
            options += ["-define", f"gpubox:{key}={value}"]
        return [*options, "-process", f"gpubox {row.chain}", "-print", "%[gpubox:backend]"]

    def _built_in(
        self, row: Row, source: Path, checker: Checker
    ) -> tuple[PeerResult, Excerpt | None]:
        options = shlex.split(row.built_in)
        try:
            if math.isfinite(self.limit):
                rows = math.ceil(self.mosaic.height * STRIP_SHARE)
                strip = self._picture((self.mosaic.width, rows))[1]
                estimate = self._run("built-in", strip, options)[0] / STRIP_SHARE
                if estimate > self.limit:
                    why = f"about {estimate * 1e3:.0f} ms, from a strip"
                    return PeerResult(row.built_in, skipped=why), None
            seconds = self._run("built-in", source, options)[0]
            if seconds < SLOW_SECONDS:
                runs = (self._run("built-in", source, options) for _ in range(FEWEST_REPEATS))
                seconds = statistics.median(run[0] for run in runs)
            output = excerpt(self._output("built-in"))
        except (CommandError, OSError) as error:
            return PeerResult(row.built_in, fault=str(error)), None
        return PeerResult(row.built_in, seconds, fault=checker.peer(output)), output

    def _run(self, name: str, source: Path, options: list[str]) -> tuple[float, str]:
        output = self._path(name)
        output.unlink(missing_ok=True)
        return self.shell.run([self.magick, str(source), *options, str(output)])

    def _picture(self, size: tuple[int, int]) -> tuple[Pixels, Path]:
        width, height = size
        top, left = max(self.mosaic.height - height, 0) // 2, max(self.mosaic.width - width, 0) // 2
        pixels = self.mosaic.rgb[top : top + height, left : left + width]
        path = self._path(f"source-{width}x{height}")
        if not path.exists():
            write_rgb(path, pixels)
        return pixels, path

    def _output(self, name: str) -> Pixels:
        return read_rgb(self._path(name))

    def _path(self, name: str) -> Path:
        return self.mosaic.folder / f"{name}.ppm"
