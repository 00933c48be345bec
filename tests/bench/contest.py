"""Times every variant of a row's peers in the worker, and checks what each one made."""

import math
from dataclasses import dataclass, field

import trials
from checks import Checker, Excerpt
from pictures import Format, Mosaic
from results import PeerResult
from rows import Row
from worker import Worker, WorkerError


@dataclass
class Contest:
    mosaic: Mosaic
    threads: int
    limit: float
    worker: Worker = field(default_factory=Worker)
    versions: dict[str, str] = field(default_factory=dict)

    def run(self, row: Row, checker: Checker) -> tuple[list[PeerResult], Excerpt | None]:
        """Each variant's result, and the output of the fastest one that is right."""
        (step,) = row.steps
        picture = self.mosaic.file(row.form)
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
                    peer, variant, step, row.form, picture, self.threads, best, self.limit
                )
                result, output = self._try(trial, checker)
                results.append(result)
                if result.seconds and not result.fault and result.seconds < best:
                    best, best_output = result.seconds, output
        return results, best_output

    def gpu_ceiling(self, form: Format, across_bus: bool) -> float:
        return self.worker.call(trials.gpu_ceiling, self.mosaic.file(form), across_bus)

    def _try(self, trial: trials.Trial, checker: Checker) -> tuple[PeerResult, Excerpt | None]:
        name = f"{trial.peer} {trial.variant}"
        try:
            outcome = self.worker.call(trials.run, trial)
        except WorkerError as error:
            self._recover()
            return PeerResult(name, fault=str(error)), None
        if isinstance(outcome, str):
            return PeerResult(name, skipped=outcome), None
        seconds, output = outcome
        return PeerResult(name, seconds, fault=checker.peer(output)), output

    def _recover(self) -> None:
        try:
            self.worker.call(trials.probe_gpu)
        except WorkerError:
            self.worker.close()
