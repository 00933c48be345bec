"""Table G: a call, or a redraw, on a picture that is already loaded in the real gimp-console 3."""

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
from lenses import Denoise, LensBlur
from mosaic import Mosaic
from motion import MotionBlur, SpinBlur, ZoomBlur
from pictures import Pixels, Scene, read_picture, write_picture
from results import PeerResult, Result
from row import Row
from rows import RGB8
from shell import CommandError, Shell
from targets import Faster, Target, Under, Within
from work import Box, Gaussian, Median, Step, Tolerance

PHASES = "startup", "read", "compute", "write", "total"
WARM_RUNS = 3
# Saving takes longer than filtering, so only these first columns are checked.
SAVED_WIDTH = 300
# GIMP's own Gaussian is a recursive approximation.
LIKE_THE_BUILT_IN = Tolerance(share=0.2)
# A view's share of the picture: 1920x1080 of 6000x4000.
VIEW_WIDTH, VIEW_HEIGHT = 0.32, 0.27
# Nobody applies a filter twice within this time, in which `auto` starts the GPU.
THINKING_SECONDS = 1
REPEATED_MS, BLURRED_VIEW_MS, DENOISED_VIEW_MS = 50, 30, 100

PRELUDE = """
(define source (car (gimp-file-load RUN-NONINTERACTIVE {picture})))
(define (now) (let ((time (gettimeofday))) (+ (* 1000000 (car time)) (cadr time))))
(define (crop image width height)
  (gimp-image-crop image (min width (car (gimp-image-get-width image)))
                         (min height (car (gimp-image-get-height image))) 0 0))
(define (timed name action)
  (let ((start (now)))
    (action)
    (gimp-message (string-append "trial " name " " (number->string (- (now) start))))))
(define (export image file)
  (file-png-export #:run-mode RUN-NONINTERACTIVE #:image image #:file file #:compression 0))
(define (trial name small action file)
  (let* ((image (car (gimp-image-duplicate source)))
         (layer (vector-ref (car (gimp-image-get-layers image)) 0)))
    (if small (crop image 256 256))
    (timed name (lambda () (action image layer)))
    (when file
      (crop image {saved_width} 1000000)
      (export image file))
    (gimp-image-delete image)))
; GIMP renders the projection as it does for a window, in chunks that grow with their speed. That
; begins as soon as it is idle, and picking a colour waits for the end.
(define (draw image)
  (gimp-displays-flush)
  (usleep 1000)
  (gimp-image-pick-color image (vector (car (gimp-image-get-selection image))) 0 0 TRUE FALSE 0))
(define (export-visible image file)
  (let ((copy (car (gimp-image-new {width} {height} RGB))))
    (gimp-image-insert-layer copy (car (gimp-layer-new-from-visible image copy "view")) 0 0)
    (when file
      (gimp-image-flatten copy)
      (export copy file))
    (gimp-image-delete copy)))
; The canvas shrinks to the view, and the layer stays whole.
(define (redraw name action file)
  (let* ((image (car (gimp-image-duplicate source)))
         (layer (vector-ref (car (gimp-image-get-layers image)) 0)))
    (gimp-image-resize image {width} {height} -{x} -{y})
    (draw image)
    (action image layer)
    (timed name (lambda () (draw image)))
    (timed (string-append name "-late") (lambda () (export-visible image file)))
    (gimp-image-delete image)))
"""


def _apply(how: str, operation: str, arguments: str = "") -> str:
    mode = "0 LAYER-MODE-REPLACE 1.0"
    return f'(gimp-drawable-{how}-new-filter layer "{operation}" {mode} {arguments})'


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
# The arguments of each live filter.
REDRAWN: dict[Step, str] = {
    Gaussian(10): "#:sigma 10.0",
    Box(10): "#:radius 10",
    LensBlur(20): "#:radius 20.0",
    MotionBlur(50, 30): "#:length 50.0 #:angle 30.0",
    ZoomBlur(5): "#:amount 5.0",
    SpinBlur(3): "#:angle 3.0",
    Denoise("best"): '#:quality "best"',
}
# GIMP refuses gegl:nop, and this hands its input on as well.
PASS_THROUGH = "gegl:clone"
COLD, WARM, PROCEDURE, REDRAW = "first operation", "operation", "procedure", "redraw"


def rows(backends: Sequence[str]) -> list[Row]:
    first = next(iter(WORKS))  # Only this one meets a process in which nothing has run.

    def row(step: Step, backend: str, way: str, targets: Sequence[Target] = ()) -> Row:
        built_in = "" if way == REDRAW else WORKS[step].built_in
        settings = (("backend", backend),)
        return Row(
            (step,), Scene(RGB8), tuple(targets), built_in=built_in, settings=settings, way=way
        )

    def call(step: Step, backend: str, way: str) -> Row:
        targets: list[Target] = [] if way == PROCEDURE else [Faster(WORKS[step].faster)]
        if backend == "auto":
            targets += [Within(row(step, each, way).name, AUTO.limit, each) for each in backends]
            targets += [Under(REPEATED_MS)] * ((step, way) == (first, WARM) and "cuda" in backends)
        return row(step, backend, way, targets)

    def redraw(step: Step, backend: str) -> Row:
        limit = DENOISED_VIEW_MS if isinstance(step, Denoise) else BLURRED_VIEW_MS
        return row(
            step, backend, REDRAW, [Under(limit)] * (backend != "cpu" and "cuda" in backends)
        )

    return [
        *(
            call(step, backend, way)
            for step in WORKS
            for backend in (*backends, "auto")
            for way in (COLD, WARM, PROCEDURE)
            if way != COLD or step == first
        ),
        *(redraw(step, backend) for step in REDRAWN for backend in (*backends, "auto")),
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
        own, kind = self._session("cpu"), WARM if row.way == COLD else row.way
        first, *later = self._session(backend)[f"{step.name}-{kind}"]
        trial = _typical(later) if row.way in (WARM, REDRAW) else first
        result.seconds = trial.seconds
        result.floor = _typical(own[f"floor-{REDRAW}" if kind == REDRAW else "floor"]).seconds
        result.backend = "+".join(sorted({piece["backend"] for piece in trial.pieces}))
        for phase in PHASES:
            result.details[phase] = sum(int(piece[f"{phase}_us"]) for piece in trial.pieces) / 1e6
        result.details["outside"] = trial.seconds - result.details["total"]
        result.pieces = len(trial.pieces)

        if not result.backend or backend not in ("auto", result.backend):
            result.check(f"ran on {result.backend or 'nothing'}")
        if kind == REDRAW:
            self._check_view(step, backend, result)
            return
        result.peers = [PeerResult(row.built_in, own[f"{step.name}-own"][0].seconds)]
        ours = self._saved(f"{backend}-{step.name}-{kind}")
        same = np.array_equal(ours, self._saved(f"cpu-{step.name}-{WARM}"))
        result.check(None if same else "differs from the operation on the CPU")
        theirs, source = self._saved(f"cpu-{step.name}-own"), self.mosaic.rgb[:, :SAVED_WIDTH]
        fault = compare(ours, theirs, source, LIKE_THE_BUILT_IN)
        result.check(fault and f"differs from GIMP's own {fault}")

    def _check_view(self, step: Step, backend: str, result: Result) -> None:
        if any(late.pieces for late in self._session(backend)[f"{step.name}-{REDRAW}-late"]):
            result.check("went on after it was timed")
        self._session("auto")  # It saves the whole filtered layer's view.
        ours = self._saved(f"{backend}-{step.name}-{REDRAW}")
        same = np.array_equal(ours, self._saved(f"auto-{step.name}-whole"))
        result.check(None if same else "differs from that part of the whole filtered layer")
        x, y, width, height = self._view
        unchanged = np.array_equal(ours, self.mosaic.rgb[y : y + height, x : x + width])
        result.check("is not filtered" if unchanged else None)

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
        def calls(head: str, name: str, action: str, count: int, saves: bool = True) -> list[str]:
            file = json.dumps(str(self._file(f"{backend}-{name}"))) if saves else "#f"
            call = f"({head} (lambda (image layer) {action})"
            return [*[f"{call} #f)"] * (count - 1), f"{call} {file})"]

        def trials(name: str, action: str, count: int = 1, small: bool = False) -> list[str]:
            return calls(
                f'trial "{name}" {"#t" if small else "#f"}', name, action, count, not small
            )

        def redraws(name: str, action: str, count: int = 1 + WARM_RUNS) -> list[str]:
            return calls(f'redraw "{name}"', name, action, count)

        x, y, width, height = self._view
        view = {"x": x, "y": y, "width": width, "height": height}
        picture = json.dumps(str(self._file("picture")))
        script = [PRELUDE.format(picture=picture, saved_width=SAVED_WIDTH, **view)]
        for step, work in WORKS.items():
            # This lets babl choose its conversions, which it remembers.
            own = _apply("merge", work.built_in, work.built_in_arguments)
            script += trials("warm-up", own, small=True)
            script += trials(f"{step.name}-own", own) if backend == "cpu" else []
        if backend == "cpu":
            script += trials("floor", _apply("merge", PASS_THROUGH), WARM_RUNS)
            script += redraws(f"floor-{REDRAW}", _apply("append", PASS_THROUGH))
        for step, work in WORKS.items():
            operation = _apply("merge", f"gpubox:{step.name}", work.arguments)
            first, *later = trials(f"{step.name}-{WARM}", operation, 1 + WARM_RUNS)
            script += first, f"(usleep {THINKING_SECONDS * 10**6})", *later
            head = "#:run-mode RUN-NONINTERACTIVE #:image image #:drawables (vector layer)"
            procedure = f"(plug-in-gpubox-{step.name} {head} {work.arguments})"
            script += trials(f"{step.name}-{PROCEDURE}", procedure)
        for step, arguments in REDRAWN.items():
            live, whole = (
                _apply(how, f"gpubox:{step.name}", arguments) for how in ("append", "merge")
            )
            script += redraws(
                f"{step.name}-{REDRAW}", live, 2 if backend == "cpu" else 1 + WARM_RUNS
            )
            script += redraws(f"{step.name}-whole", whole, 1) if backend == "auto" else []
        return "\n".join([*script, '(gimp-message "all trials ended")'])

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
    def _view(self) -> tuple[int, int, int, int]:
        """In the middle of the picture: x, y, width and height."""
        whole = self.mosaic
        width, height = round(whole.width * VIEW_WIDTH), round(whole.height * VIEW_HEIGHT)
        return (whole.width - width) // 2, (whole.height - height) // 2, width, height

    @property
    def _folder(self) -> Path:
        return self.mosaic.folder / "gimp"

    def _file(self, name: str) -> Path:
        return self._folder / f"{name}.png"

    def _saved(self, name: str) -> Pixels:
        return read_picture(self._file(name))
