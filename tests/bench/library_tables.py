"""gpubox called as a library: tables A to C, the sweeps, and free-form chains."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import subject
from alignment import DemonsClassic
from checks import same_bytes
from contest import Contest
from mosaic import Mosaic
from pictures import Scene
from results import BACKENDS, Result
from row import Row
from subject import Measurement, Task
from worker import Worker, WorkerError

SWEEP_BUDGET_SECONDS = 0.05


@dataclass(frozen=True)
class Mode:
    backend: str
    kernels_only: bool


MODES = {"A": Mode("cuda", True), "B": Mode("cuda", False), "C": Mode("cpu", False)}


@dataclass
class LibraryBench:
    library: Path
    mosaic: Mosaic
    contest: Contest
    settings: dict[str, str]
    repeats: int | None
    with_peers: bool
    _workers: dict[str, Worker] = field(default_factory=lambda: {b: Worker() for b in BACKENDS})
    _series: str | None = None
    _floors: dict[tuple[Mode, Scene], float | None] = field(default_factory=dict)
    # A chain's first output on a picture is judged, and every later one must equal it.
    _first: dict[tuple[str, Scene, Path], Measurement] = field(default_factory=dict)
    _compared: set[tuple[str, Scene]] = field(default_factory=set)

    def close(self) -> None:
        for worker in self._workers.values():
            worker.close()

    def measure_row(self, row: Row, result: Result, mode: Mode) -> None:
        self._measure(row, result, mode)
        step = row.steps[-1]
        if isinstance(step, DemonsClassic):
            # The difference from a run half as long leaves out all but the iterations.
            half = DemonsClassic(step.iterations // 2)
            shorter = row.new_result()
            self._measure(replace(row, steps=(half,)), shorter, mode)
            _subtract(result, shorter, step.iterations - half.iterations)

    def measure_chain(
        self, chain: str, scene: Scene, result: Result, mode: Mode, once: bool
    ) -> None:
        """With `once`, one cold run and nothing else, so that a profiler sees each kernel once."""
        task = replace(self._task(chain, scene, self.mosaic.file(scene), mode.backend), once=once)
        if once:
            _record(subject.measure(task), result, mode)
        else:
            self._time(task, result, mode)

    def measure_point(self, row: Row, result: Result, backends: Sequence[str]) -> None:
        """Time and memory on each back end. A series has processes of its own."""
        if row.series != self._series:
            self.close()
            self._series = row.series
        picture = self.mosaic.file(self.source_of_point(row))
        for backend in backends:
            task = self._task(row.chain, row.scene, picture, backend)
            settings = {**task.settings, **dict(row.settings)}
            task = replace(task, settings=settings, weigh=True, budget=SWEEP_BUDGET_SECONDS)
            try:
                measured = self._run(replace(task, steps=row.steps), result)
            except WorkerError as error:
                result.check(f"{backend}: {error}")
                continue
            result.details[backend] = measured.details["call"]
            if backend == "cuda":
                result.details["kernels"] = measured.details["compute"]
            result.sizes["picture"] = measured.sizes["picture"]
            for place in measured.sizes.keys() - {"picture"}:
                result.sizes[f"{backend} {place}"] = measured.sizes[place]

    def source_of_point(self, row: Row) -> Scene:
        """The scene from which a point's picture is cut, or repeated."""
        return replace(row.scene, size=(self.mosaic.width // 2, self.mosaic.height // 2))

    def _measure(self, row: Row, result: Result, mode: Mode) -> None:
        task = self._task(row.chain, row.scene, self.mosaic.file(row.scene), mode.backend)
        settings = {**task.settings, **dict(row.settings)}
        measured = self._time(replace(task, steps=row.steps, settings=settings), result, mode)
        checker = self._first[task.chain, task.scene, task.picture].checker
        if row.peers and self.with_peers and checker:
            result.peers, theirs = self.contest.run(row, checker)
            if theirs:
                result.check(checker.agreement(measured.excerpt, theirs))

    def _task(self, chain: str, scene: Scene, picture: Path, backend: str) -> Task:
        settings = {**self.settings, "backend": backend}
        return Task(self.library, chain, settings, scene, picture, repeats=self.repeats)

    def _time(self, task: Task, result: Result, mode: Mode) -> Measurement:
        result.floor = self._floor(task.scene, mode)
        measured = self._run(task, result)
        _record(measured, result, mode)
        if mode.backend == "cuda" and (task.chain, task.scene) not in self._compared:
            settings = {**task.settings, "backend": "cpu"}
            self._run(replace(task, settings=settings, once=True), result)
            if not result.faults:
                self._compared.add((task.chain, task.scene))
        return measured

    def _run(self, task: Task, result: Result) -> Measurement:
        key = task.chain, task.scene, task.picture
        first = self._first.get(key)
        worker = self._workers[task.settings["backend"]]
        try:
            measured = worker.call(subject.measure, replace(task, steps=()) if first else task)
        except WorkerError:
            worker.close()  # A failure of the GPU lasts as long as the process.
            raise
        first = self._first.setdefault(key, measured)
        faults = [first.fault, first.checker.ours(measured.excerpt) if first.checker else None]
        pair = f"{first.backend} and {measured.backend}"
        if difference := same_bytes(first.checksums, measured.checksums):
            faults.append(f"{pair} {difference}")
        if measured.found != first.found:
            faults.append(f"{pair} find different things")
        if first.checker or first is not measured:
            for fault in faults:
                result.check(fault)
        return measured

    def _floor(self, scene: Scene, mode: Mode) -> float | None:
        if (mode, scene) not in self._floors:
            try:
                self._floors[mode, scene] = self._time_copy(scene, mode)
            except WorkerError as error:
                print(f"cannot time a copy of {scene}: {error}", file=sys.stderr)
                self._floors[mode, scene] = None
        return self._floors[mode, scene]

    def _time_copy(self, scene: Scene, mode: Mode) -> float:
        if mode.backend == "cuda":
            return self.contest.gpu_ceiling(scene, across_bus=not mode.kernels_only)
        picture = self.mosaic.file(scene)
        return self._workers["cpu"].call(subject.copy_time, picture, self.contest.threads)


def _record(measured: Measurement, result: Result, mode: Mode) -> None:
    result.details, result.backend = measured.details, measured.backend
    result.seconds = measured.details["compute" if mode.kernels_only else "call"]


def _subtract(result: Result, shorter: Result, count: int) -> None:
    def each(longer: float | None, less: float | None) -> float | None:
        return (longer - less) / count if longer and less and longer > less else None

    result.seconds = each(result.seconds, shorter.seconds)
    for stage in "call", "compute":
        result.details[stage] = each(result.details[stage], shorter.details[stage]) or 0
    result.faults += shorter.faults
