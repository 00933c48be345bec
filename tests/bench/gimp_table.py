"""Table G: one call on a picture that is already loaded in the real gimp-console 3."""

import json
import re
import statistics
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import cv2
import numpy as np

from checks import compare
from command_rows import AUTO
from mosaic import Mosaic
from pictures import Pixels, Scene, read_picture, write_picture
from results import PeerResult, Result
from row import Row
from rows import RGB8
from shell import CommandError, Shell
from targets import Faster, Target, Within
from work import Gaussian, Median, Step, Tolerance

PHASES = "startup", "read", "compute", "write", "total"
WARM_RUNS = 3
# Saving takes longer than filtering, so only these first columns are checked.
SAVED_WIDTH = 300
# GIMP's own Gaussian is a recursive approximation.
LIKE_THE_BUILT_IN = Tolerance(share=0.2)

PRELUDE = """
(define source (car (gimp-file-load RUN-NONINTERACTIVE {picture})))
(define (now) (let ((time (gettimeofday))) (+ (* 1000000 (car time)) (cadr time))))
(define (crop image width height)
  (gimp-image-crop image (min width (car (gimp-image-get-width image)))
                         (min height (car (gimp-image-get-height image))) 0 0))
(define (trial name small action file)
  (let* ((image (car (gimp-image-duplicate source)))
         (layer (vector-ref (car (gimp-image-get-layers image)) 0)))
    (if small (crop image 256 256))
    (let ((start (now)))
      (action image layer)
      (gimp-message (string-append "trial " name " " (number->string (- (now) start)))))
    (when file
      (crop image {saved_width} 1000000)
      (file-png-export #:run-mode RUN-NONINTERACTIVE #:image image #:file file #:compression 0))
    (gimp-image-delete image)))
"""


def _merge(operation: str, arguments: str = "") -> str:
    mode = "0 LAYER-MODE-REPLACE 1.0"
    return f'(gimp-drawable-merge-new-filter layer "{operation}" {mode} {arguments})'


@dataclass(frozen=True)
class Work:
    arguments: str
    built_in: str
    built_in_arguments: str
    faster: float  # the operation's target


WORKS: dict[Step, Work] = {
    Gaussian(10): Work(
        "#:sigma 10.0", "gegl:gaussian-blur", "#:std-dev-x 10.0 #:std-dev-y 10.0", 2
    ),
    Median(15): Work("#:radius 15", "gegl:median-blur", '#:radius 15 #:neighborhood "square"', 4),
}
# GIMP refuses gegl:nop, and this hands its input on as well.
PASS_THROUGH = _merge("gegl:clone")
COLD, WARM, PROCEDURE = "first operation", "operation", "procedure"


def rows(backends: Sequence[str]) -> list[Row]:
    def row(step: Step, backend: str, way: str) -> Row:
        work = WORKS[step]
        targets: list[Target] = [] if way == PROCEDURE else [Faster(work.faster)]
        if backend == "auto":
            targets += [Within(row(step, each, way).name, AUTO.limit, each) for each in backends]
        settings = (("backend", backend),)
        return Row(
            (step,), Scene(RGB8), tuple(targets), built_in=work.built_in, settings=settings, way=way
        )

    first = next(iter(WORKS))  # Only this one meets a process in which nothing has run.
    return [
        row(step, backend, way)
        for step in WORKS
        for backend in (*backends, "auto")
        for way in (COLD, WARM, PROCEDURE)
        if way != COLD or step == first
    ]


@dataclass(frozen=True)
class Trial:
    """One call, and the core's reports on the pieces that it ran in."""

    seconds: float
    pieces: list[dict[str, str]]


Trials = dict[str, list[Trial]]


def _typical(trials: Sequence[Trial]) -> Trial:
    middle = statistics.median_low(trial.seconds for trial in trials)
    return next(trial for trial in trials if trial.seconds == middle)


@dataclass
class GimpBench:
    """A GIMP runs for each back end. The one for the CPU also times the built-ins and the floor."""

    shell: Shell
    mosaic: Mosaic
    parts: Path | None  # the built plug-in and operations, unless they are installed
    _sessions: dict[str, Trials | CommandError] = field(default_factory=dict)

    def start(self) -> str:
        """Makes a profile and the picture, and gives GIMP's version."""
        version = self.shell.run(["gimp-console-3.0", "--version"])[1].split()[-1]
        (self._folder / "profile").mkdir(parents=True)
        (self._folder / "profile/gimprc").write_text("(check-updates no)\n")
        # Whole folders, since the programs find the library by a relative path.
        for link in "profile/plug-ins/gpubox-gimp3", "data/gegl-0.4/plug-ins":
            (self._folder / link).parent.mkdir(parents=True)
            if self.parts:
                (self._folder / link).symlink_to(self.parts.resolve(strict=True))
        write_picture(self._file("picture"), self.mosaic.rgb, cv2.IMWRITE_PNG_COMPRESSION, 0)
        return version

    def measure_row(self, row: Row, result: Result) -> None:
        (step,), backend = row.steps, dict(row.settings)["backend"]
        own, kind = self._session("cpu"), PROCEDURE if row.way == PROCEDURE else WARM
        first, *later = self._session(backend)[f"{step.name}-{kind}"]
        trial = _typical(later) if row.way == WARM else first
        result.seconds, result.floor = trial.seconds, _typical(own["floor"]).seconds
        result.peers = [PeerResult(row.built_in, own[f"{step.name}-own"][0].seconds)]
        result.backend = "+".join(sorted({piece["backend"] for piece in trial.pieces}))
        for phase in PHASES:
            result.details[phase] = sum(int(piece[f"{phase}_us"]) for piece in trial.pieces) / 1e6
        result.details["outside"] = trial.seconds - result.details["total"]

        if not result.backend or backend not in ("auto", result.backend):
            result.check(f"ran on {result.backend or 'nothing'}")
        ours = self._saved(f"{backend}-{step.name}-{kind}")
        same = np.array_equal(ours, self._saved(f"cpu-{step.name}-{WARM}"))
        result.check(None if same else "differs from the operation on the CPU")
        theirs, source = self._saved(f"cpu-{step.name}-own"), self.mosaic.rgb[:, :SAVED_WIDTH]
        fault = compare(ours, theirs, source, LIKE_THE_BUILT_IN)
        result.check(fault and f"differs from GIMP's own {fault}")

    def _session(self, backend: str) -> Trials:
        if backend not in self._sessions:
            try:
                self._sessions[backend] = self._run(backend)
            except CommandError as error:
                self._sessions[backend] = error
        session = self._sessions[backend]
        if isinstance(session, CommandError):
            raise session
        return session

    def _script(self, backend: str) -> str:
        def trials(name: str, action: str, count: int = 1, small: bool = False) -> str:
            file = "#f" if small else json.dumps(str(self._file(f"{backend}-{name}")))
            call = f'(trial "{name}" {"#t" if small else "#f"} (lambda (image layer) {action})'
            return f"{call} #f)\n" * (count - 1) + f"{call} {file})\n"

        picture = json.dumps(str(self._file("picture")))
        script = PRELUDE.format(picture=picture, saved_width=SAVED_WIDTH)
        for step, work in WORKS.items():
            # This lets babl choose its conversions, which it remembers.
            own = _merge(work.built_in, work.built_in_arguments)
            script += trials("warm-up", own, small=True)
            script += trials(f"{step.name}-own", own) if backend == "cpu" else ""
        script += trials("floor", PASS_THROUGH, WARM_RUNS) if backend == "cpu" else ""
        for step, work in WORKS.items():
            operation = _merge(f"gpubox:{step.name}", work.arguments)
            script += trials(f"{step.name}-{WARM}", operation, 1 + WARM_RUNS)
            head = "#:run-mode RUN-NONINTERACTIVE #:image image #:drawables (vector layer)"
            procedure = f"(plug-in-gpubox-{step.name} {head} {work.arguments})"
            script += trials(f"{step.name}-{PROCEDURE}", procedure)
        return script + '(gimp-message "all trials ended")'

    def _run(self, backend: str) -> Trials:
        script = self._folder / "script.scm"
        script.write_text(self._script(backend))
        environment = (
            f"GIMP3_DIRECTORY={self._folder}/profile",
            f"XDG_DATA_HOME={self._folder}/data",
            f"XDG_CACHE_HOME={self._folder}/cache",
            f"GPUBOX_BACKEND={backend}",
            "G_MESSAGES_DEBUG=gpubox",
            "LANGUAGE=C",
        )
        gimp = "gimp-console-3.0", "-i", "-d", "-f", "--batch-interpreter=plug-in-script-fu-eval"
        load = f"(load {json.dumps(str(script))})"
        log = self.shell.run(["env", *environment, *gimp, "-b", load, "--quit"])[1]
        # An operation cannot fail, and can only complain.
        if complaint := re.search(r"gpubox:[\w-]+: .*", log):
            raise CommandError(complaint[0])
        if "all trials ended" not in log:
            raise CommandError(f"GIMP stopped early: {' '.join(log.split())[-200:]}")

        trials: Trials = {}
        pieces: list[dict[str, str]] = []
        for line in log.splitlines():
            if " run backend=" in line:
                pieces.append(dict(re.findall(r"(\w+)=(\w+)", line)))
            elif found := re.search(r"trial (\S+) (\d+)", line):
                trials.setdefault(found[1], []).append(Trial(int(found[2]) / 1e6, pieces))
                pieces = []
        return trials

    @property
    def _folder(self) -> Path:
        return self.mosaic.folder / "gimp"

    def _file(self, name: str) -> Path:
        return self._folder / f"{name}.png"

    def _saved(self, name: str) -> Pixels:
        return read_picture(self._file(name))
