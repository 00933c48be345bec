"""Tables A to C and free-form chains: gpubox called as a library, in this process."""

import statistics
import sys
from dataclasses import dataclass, field

import numpy as np

from checks import Checker, excerpt, same_bytes
from contest import Contest
from detectors import Detector
from libgpubox import GpuboxError, Library, Report, Request
from pictures import Format, Mosaic, Pixels
from results import Result
from rows import Row
from timing import SLOW_SECONDS, host_copy_time, repeats_for, wall_clock
from worker import WorkerError


@dataclass(frozen=True)
class Mode:
    backend: str
    kernels_only: bool


MODES = {"A": Mode("cuda", True), "B": Mode("cuda", False), "C": Mode("cpu", False)}


@dataclass
class LibraryBench:
    library: Library
    mosaic: Mosaic
    contest: Contest
    settings: dict[str, str]
    repeats: int | None
    with_peers: bool
    _floors: dict[tuple[Mode, Format], float | None] = field(default_factory=dict)
    _memory: dict[str, Pixels] = field(default_factory=dict)
    _found: str = ""  # by the last run that was timed

    def measure_row(self, row: Row, mode: Mode) -> Result:
        result = Result(row.name, row.chain)
        output = self._measure(result, row.form, mode)
        if output is None:
            return result
        ours = excerpt(output)
        checker = Checker(row.steps, self.mosaic.pixels(row.form), row.form)
        result.check(checker.ours(ours))
        if isinstance(row.steps[-1], Detector):
            result.check(row.steps[-1].judge(self.mosaic.pixels(row.form), output, self._found))
        if row.peers and self.with_peers:
            result.peers, theirs = self.contest.run(row, checker)
            if theirs:
                result.check(checker.agreement(ours, theirs))
        return result

    def measure_chain(self, chain: str, form: Format, mode: Mode) -> Result:
        result = Result(f"{chain} {form}", chain)
        self._measure(result, form, mode)
        return result

    def run_once(self, chain: str, form: Format, mode: Mode) -> Result:
        """One cold run and nothing else, so that a profiler sees each kernel once."""
        result = Result(f"{chain} {form}", chain)
        try:
            request, output = self._prepare(chain, form, mode.backend)
            self._time(result, request, output, mode, repeats=1)
        except GpuboxError as error:
            result.check(str(error))
        return result

    def _measure(self, result: Result, form: Format, mode: Mode) -> Pixels | None:
        result.floor = self._floor(form, mode)
        try:
            request, output = self._prepare(result.chain, form, mode.backend)
            first = self._time(result, request, output, mode, repeats=1)
            # A slow first run on the GPU may be its start-up, so it never stands as the result.
            if self.repeats or first < SLOW_SECONDS or mode.backend == "cuda":
                output.fill(form.poison)
                first = self._time(result, request, output, mode, repeats=1)
                self._time(result, request, output, mode, self.repeats or repeats_for(first))
            if mode.backend == "cuda":
                request, on_cpu = self._prepare(result.chain, form, "cpu")
                if self.library.run(request, on_cpu).found != self._found:
                    result.check("the GPU and the CPU find different things")
                result.check(same_bytes(output, on_cpu))
        except GpuboxError as error:
            result.check(str(error))
            return None
        return output

    def _time(
        self, result: Result, request: Request, output: Pixels, mode: Mode, repeats: int
    ) -> float:
        """Records the medians in `result`, and returns the time of a whole call."""
        reports: list[Report] = []
        calls = wall_clock(lambda: reports.append(self.library.run(request, output)), repeats)
        computes = [report.compute_seconds for report in reports]
        times = computes if mode.kernels_only else calls
        result.seconds = statistics.median(times)
        result.backend, self._found = reports[-1].backend, reports[-1].found
        result.details = {
            "call": statistics.median(calls),
            "compute": statistics.median(computes),
            "read": statistics.median(report.read_seconds for report in reports),
            "write": statistics.median(report.write_seconds for report in reports),
            "fastest": min(times),
            "slowest": max(times),
            "repeats": repeats,
            "tiles": reports[-1].tiles,
        }
        return result.details["call"]

    def _prepare(self, chain: str, form: Format, backend: str) -> tuple[Request, Pixels]:
        source = self.mosaic.pixels(form)
        request = Request(chain, {**self.settings, "backend": backend}, source, form)
        return request, self._output(backend, self.library.output_shape(request), form)

    def _output(self, backend: str, shape: tuple[int, ...], form: Format) -> Pixels:
        # Rows share their memory, because mapping fresh pages takes longer than most filters.
        size = shape[0] * shape[1] * form.pixel_size
        if len(self._memory.get(backend, ())) < size:
            self._memory[backend] = np.empty(size, np.uint8)
        output = self._memory[backend][:size].view(self.mosaic.pixels(form).dtype).reshape(shape)
        output.fill(form.poison)
        return output

    def _floor(self, form: Format, mode: Mode) -> float | None:
        if (mode, form) not in self._floors:
            self._floors[mode, form] = self._time_copy(form, mode)
        return self._floors[mode, form]

    def _time_copy(self, form: Format, mode: Mode) -> float | None:
        if mode.backend == "cpu":
            source = self.mosaic.pixels(form)
            output = self._output("cpu", source.shape, form)
            return host_copy_time(source, output, self.contest.threads)
        try:
            return self.contest.gpu_ceiling(form, across_bus=not mode.kernels_only)
        except WorkerError as error:
            print(f"cannot time a copy of {form}: {error}", file=sys.stderr)
            return None
