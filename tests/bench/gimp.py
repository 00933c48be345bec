"""Checks and times gpubox inside the real gimp-console 3.

    python3 tests/bench/gimp.py PICTURE BUILD_FOLDER [--backends cpu] [-- PREFIX...]

PREFIX is the command that reaches GIMP, such as `scripts/with-hosts hosts.tar.xz`. It must show
GIMP the temporary folder and the build folder. The picture is an 8-bit PPM, or a file that GIMP
opens. The times are those of one call on a picture that is already loaded.

Exits with 1 if a run fails, runs on another back end than it should, or gives other bytes.
"""

import argparse
import hashlib
import json
import re
import statistics
import struct
import subprocess
import sys
import tempfile
import zlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np

PHASES = ("startup", "read", "compute", "write", "total")
PATIENCE_SECONDS = 300

PRELUDE = """
(define source (car (gimp-file-load RUN-NONINTERACTIVE {picture})))
(define (now) (let ((time (gettimeofday))) (+ (* 1000000 (car time)) (cadr time))))
(define (trial name action file)
  (let* ((image (car (gimp-image-duplicate source)))
         (layer (vector-ref (car (gimp-image-get-layers image)) 0))
         (start (now)))
    (action image layer)
    (gimp-message (string-append "trial " name " " (number->string (- (now) start))))
    (if file (file-png-export #:run-mode RUN-NONINTERACTIVE #:image image #:file file
                              #:compression 0))
    (gimp-image-delete image)))
"""


class BenchError(Exception):
    pass


def merge(operation: str, arguments: str = "") -> str:
    return (
        f'(gimp-drawable-merge-new-filter layer "{operation}" 0 LAYER-MODE-REPLACE 1.0 {arguments})'
    )


@dataclass(frozen=True)
class Work:
    name: str
    arguments: str
    builtin: str
    target: float  # how many times as fast as GIMP's own the operation should be

    def script(self, way: str) -> str:
        if way == "builtin":
            return self.builtin
        if way == "operation":
            return merge(f"gpubox:{self.name}", self.arguments)
        head = "#:run-mode RUN-NONINTERACTIVE #:image image #:drawables (vector layer)"
        return f"(plug-in-gpubox-{self.name} {head} {self.arguments})"


WORKS = (
    Work(
        "gaussian",
        "#:sigma 10.0",
        merge("gegl:gaussian-blur", "#:std-dev-x 10.0 #:std-dev-y 10.0"),
        2,
    ),
    Work(
        "median", "#:radius 15", merge("gegl:median-blur", '#:radius 15 #:neighborhood "square"'), 4
    ),
)
# GIMP refuses gegl:nop, and this hands its input on as well.
PASS_THROUGH = merge("gegl:clone")


@dataclass(frozen=True)
class Trial:
    """One call, and the core's reports on the pieces that it ran in."""

    seconds: float
    pieces: list[dict[str, str]]

    def phase(self, name: str) -> float:
        return sum(int(piece[f"{name}_us"]) for piece in self.pieces) / 1e6

    def backends(self) -> set[str]:
        return {piece["backend"] for piece in self.pieces}


def typical(trials: list[Trial]) -> Trial:
    middle = statistics.median_low(trial.seconds for trial in trials)
    return next(trial for trial in trials if trial.seconds == middle)


def convert_ppm(source: Path, target: Path) -> None:
    """Writes a PNG, since the packed GIMP has no PPM loader."""
    data = source.read_bytes()
    header = re.match(rb"P6\s+(\d+)\s+(\d+)\s+255\s", data)
    if not header or len(data) - header.end() != 3 * int(header[1]) * int(header[2]):
        raise BenchError(f"{source} is not an 8-bit binary PPM without comments")
    width, height = int(header[1]), int(header[2])
    rows = np.frombuffer(data, np.uint8, offset=header.end()).reshape(height, 3 * width)
    chunks = (
        b"IHDR" + struct.pack(">2I5B", width, height, 8, 2, 0, 0, 0),
        b"IDAT" + zlib.compress(np.pad(rows, ((0, 0), (1, 0))).tobytes(), 0),
        b"IEND",
    )
    framed = (struct.pack(">I", len(c) - 4) + c + struct.pack(">I", zlib.crc32(c)) for c in chunks)
    target.write_bytes(b"\x89PNG\r\n\x1a\n" + b"".join(framed))


def hash_pixels(png: Path) -> str:
    """Leaves out the chunks of metadata, which hold the time of day."""
    data = memoryview(png.read_bytes())
    digest = hashlib.sha256()
    at = 8
    while at < len(data):
        size, kind = struct.unpack_from(">I4s", data, at)
        if kind in (b"IHDR", b"IDAT"):
            digest.update(data[at + 8 : at + 8 + size])
        at += size + 12
    return digest.hexdigest()


class Gimp:
    def __init__(self, prefix: list[str], folder: Path, build: Path, picture: Path) -> None:
        self.prefix = prefix
        self.folder = folder
        self.picture = folder / f"picture{picture.suffix.replace('ppm', 'png')}"
        if picture.suffix == ".ppm":
            convert_ppm(picture, self.picture)
        else:
            self.picture.write_bytes(picture.read_bytes())

        # Whole folders, since the programs find the library by a relative path.
        for link in ("profile/plug-ins/gpubox-gimp3", "data/gegl-0.4/plug-ins"):
            (folder / link).parent.mkdir(parents=True)
            (folder / link).symlink_to((build / "gimp-plugin").resolve(strict=True))
        (folder / "profile/gimprc").write_text("(check-updates no)\n")

    def run(self, script: str, backend: str) -> str:
        (self.folder / "script.scm").write_text(script)
        environment = (
            f"GIMP3_DIRECTORY={self.folder}/profile",
            f"XDG_DATA_HOME={self.folder}/data",
            f"XDG_CACHE_HOME={self.folder}/cache",
            f"GPUBOX_BACKEND={backend}",
            "G_MESSAGES_DEBUG=gpubox",
            "LANGUAGE=C",
        )
        gimp = ("gimp-console-3.0", "-i", "-d", "-f", "--batch-interpreter=plug-in-script-fu-eval")
        load = f"(load {json.dumps(str(self.folder / 'script.scm'))})"
        done = subprocess.run(
            [*self.prefix, "env", *environment, *gimp, "-b", load, "--quit"],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=PATIENCE_SECONDS,
            check=False,
        )
        # An operation cannot fail, and can only complain.
        if done.returncode or re.search(r"gpubox:[\w-]+: ", done.stdout):
            raise BenchError(f"GIMP failed with backend={backend}:\n{done.stdout[-3000:]}")
        return done.stdout

    def find_works(self) -> list[Work]:
        """Also makes the profile and warms babl, which later starts then do not pay for."""
        script = "".join(
            f'(if (defined? \'plug-in-gpubox-{work.name}) (gimp-message "has {work.name}"))'
            for work in WORKS
        )
        small = "(gimp-image-crop source 256 256 0 0)"
        warm = "".join(
            f'(trial "warm" (lambda (image layer) {WORKS[0].script(way)}) #f)'
            for way in ("builtin", "operation")
        )
        log = self.run(self.prelude() + script + small + warm, "cpu")
        return [work for work in WORKS if f"has {work.name}" in log]

    def prelude(self) -> str:
        return PRELUDE.format(picture=json.dumps(str(self.picture)))

    def measure(
        self, backend: str, actions: dict[str, tuple[str, int]], keep: bool
    ) -> tuple[dict[str, list[Trial]], dict[str, str]]:
        """Runs each action so many times in one GIMP. With `keep`, hashes each one's result."""
        script = self.prelude()
        for name, (action, count) in actions.items():
            for index in range(count):
                path = json.dumps(str(self.folder / f"{name}.png"))
                file = path if keep and index == count - 1 else "#f"
                script += f'(trial "{name}" (lambda (image layer) {action}) {file})\n'

        trials: dict[str, list[Trial]] = {name: [] for name in actions}
        pieces: list[dict[str, str]] = []
        for line in self.run(script, backend).splitlines():
            if " run backend=" in line:
                pieces.append(dict(re.findall(r"(\w+)=(\w+)", line)))
            elif found := re.search(r"trial (\S+) (\d+)", line):
                trials[found[1]].append(Trial(int(found[2]) / 1e6, pieces))
                pieces = []
        if any(len(trials[name]) != count for name, (_, count) in actions.items()):
            raise BenchError(f"GIMP did not finish every trial with backend={backend}")

        hashes = {}
        for name in actions if keep else ():
            saved = self.folder / f"{name}.png"
            hashes[name] = hash_pixels(saved)
            saved.unlink()
        return trials, hashes


def print_row(label: str, trial: Trial, builtin: float, target: float | None = None) -> None:
    ratio = builtin / trial.seconds
    verdict = "" if target is None else f"{'met' if ratio >= target else 'MISSED'} ({target:g}x)"
    row = f"{label:34}{trial.seconds * 1e3:7.0f}{ratio:7.1f}x {verdict:12}"
    if trial.pieces:
        row += "".join(f"{trial.phase(name) * 1e3:8.0f}" for name in PHASES)
        row += f"{(trial.seconds - trial.phase('total')) * 1e3:8.0f}{len(trial.pieces):7}"
        row += "  " + "+".join(sorted(trial.backends()))
    print(row.rstrip())


def check_backend(backend: str, trials: dict[str, list[Trial]]) -> None:
    for name, runs in trials.items():
        for trial in runs:
            if not trial.pieces or (backend != "auto" and trial.backends() != {backend}):
                raise BenchError(f"{name} with backend={backend} ran on {trial.backends() or None}")


def benchmark(gimp: Gimp, backends: list[str], repeats: int) -> None:
    works = gimp.find_works()
    own = {work.name: (work.script("builtin"), repeats) for work in works}
    peers, peer_hashes = gimp.measure("cpu", {"floor": (PASS_THROUGH, repeats)} | own, keep=True)

    ours = {}
    hashes: dict[str, set[str]] = {work.name: set() for work in works}
    for backend in backends:
        actions = {
            f"{work.name}-{way}": (work.script(way), repeats + (way == "operation"))
            for work in works
            for way in ("operation", "procedure")
        }
        ours[backend], saved = gimp.measure(backend, actions, keep=True)
        check_backend(backend, ours[backend])
        for name, digest in saved.items():
            hashes[name.rsplit("-", 1)[0]].add(digest)

    for work in works:
        builtin = typical(peers[work.name])
        title = f"{work.name} {work.arguments.removeprefix('#:')}"
        columns = "".join(f"{name:>8}" for name in (*PHASES[:-1], "core", "outside"))
        print(f"\n{title:34}{'ms':>7}{'speed':>8} {'target':12}{columns} pieces  ran on")
        print_row("GIMP's own", builtin, builtin.seconds)
        print_row("pass-through operation", typical(peers["floor"]), builtin.seconds)
        for backend, trials in ours.items():
            first, *later = trials[f"{work.name}-operation"]
            # Only the first work meets a process in which nothing has run.
            if work == works[0]:
                print_row(f"operation, {backend}, cold", first, builtin.seconds, work.target)
            print_row(f"operation, {backend}, warm", typical(later), builtin.seconds, work.target)
            procedure = typical(trials[f"{work.name}-procedure"])
            print_row(f"procedure, {backend}", procedure, builtin.seconds)

    print("\nStart-up, read, compute and write are the core's own figures, and may overlap.")
    print("`core` is the time in the library, and `outside` the rest: GIMP, and our host code.")
    for name, digests in hashes.items():
        if len(digests) != 1 or peer_hashes["floor"] in digests:
            raise BenchError(f"{name}: the saved results differ, or equal the input")
        print(f"{name}: procedure and operation saved the same bytes with {', '.join(backends)}")


def main() -> int:
    words = sys.argv[1:]
    split = words.index("--") if "--" in words else len(words)
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("picture", type=Path)
    parser.add_argument("build", type=Path)
    parser.add_argument("--backends", default="cuda,cpu,auto", help="default: %(default)s")
    parser.add_argument("--repeats", type=int, default=3, choices=range(1, 100), metavar="N")
    options = parser.parse_args(words[:split])
    try:
        with tempfile.TemporaryDirectory(prefix="gpubox-gimp-", dir="/tmp") as folder:
            gimp = Gimp(words[split + 1 :], Path(folder), options.build, options.picture)
            benchmark(gimp, options.backends.split(","), options.repeats)
    except (BenchError, OSError, subprocess.TimeoutExpired) as error:
        print(error, file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
