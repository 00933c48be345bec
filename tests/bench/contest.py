"""Times every variant of a row's peers in the worker, and checks what each one made."""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import trials
from checks import Checker, Excerpt
from mosaic import Mosaic
from pictures import Scene
from results import PeerResult
from row import Row
from work import Step
from worker import Worker, WorkerError

Outcome = tuple[PeerResult, Excerpt | None]


@dataclass
class Contest:
    mosaic: Mosaic
    threads: int
    limit: float
    worker: Worker = field(default_factory=Worker)
    versions: dict[str, str] = field(default_factory=dict)
    _timed: dict[tuple[str, Step, Path, int], Outcome] = field(default_factory=dict)
    # The least halo at which a variant and filter spoilt the CUDA context, which is slow to remake.
    _crashes: dict[tuple[str, str], int] = field(default_factory=dict)

    def prepare(self, rows: Sequence[Row]) -> None:
        """CuPy compiles a kernel for each window and format, which takes longer than its runs."""
        cases = [
            (row.steps[0], row.form, self.mosaic.file(row.scene))
            for row in rows
            if "CuPy" in row.peers
        ]
        if cases:
            with suppress(WorkerError):
                self.worker.call(trials.compile_ahead, "CuPy", cases)
            self._recover()

    def run(self, row: Row, checker: Checker) -> tuple[list[PeerResult], Excerpt | None]:
        """Each variant's result, and the output of the fastest one that is right."""
        (step,) = row.steps
        picture = self.mosaic.file(row.scene)
        threads = int(dict(row.settings).get("threads", self.threads))
        results: list[PeerResult] = []
        best, best_output = math.inf, None
        for peer in row.peers:
            try:
                version, variants = self.worker.call(trials.list_variants, peer, step, row.form)
            except WorkerError as error:
                results.append(PeerResult(peer, fault=str(error)))
                continue
            self.versions[peer] = version
            for variant in variants:
                trial = trials.Trial(
                    peer, variant, step, row.form, picture, threads, best, self.limit
                )
                result, output = self._try(trial, checker)
                results.append(result)
                if result.seconds and not result.fault and result.seconds < best:
                    best, best_output = result.seconds, output
        return results, best_output

    def gpu_ceiling(self, scene: Scene, across_bus: bool) -> float:
        return self.worker.call(trials.gpu_ceiling, self.mosaic.file(scene), across_bus)

    def _try(self, trial: trials.Trial, checker: Checker) -> Outcome:
        name = f"{trial.peer} {trial.variant}"
        key = name, trial.step, trial.picture, trial.threads
        if key in self._timed:
            return self._timed[key]
        if trial.step.halo >= self._crashes.get((name, trial.step.name), math.inf):
            return PeerResult(name, skipped="crashed in an earlier row"), None
        try:
            outcome = self.worker.call(trials.run, trial)
        except WorkerError as error:
            if self._recover():
                self._crashes[name, trial.step.name] = trial.step.halo
            return PeerResult(name, fault=str(error)), None
        if isinstance(outcome, float):
            return PeerResult(name, estimate=outcome), None
        seconds, output = outcome
        self._timed[key] = PeerResult(name, seconds, fault=checker.peer(output)), output
        return self._timed[key]

    def _recover(self) -> bool:
        """Ends a worker whose CUDA context is spoilt, and says whether it did."""
        try:
            self.worker.call(trials.probe_gpu)
        except WorkerError:
            self.worker.close()
            return True
        return False
