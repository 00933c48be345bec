"""Drives `gpubox run`, and the ImageMagick that says what it must give."""

import json
import os
import subprocess
from pathlib import Path

import numpy as np
from harness import Host, process

# With this chain, the tests know each output's bytes, and see a file that is filtered twice.
CHAIN = "add 10"


def format_pgm(level, side=8):
    pixels = np.full((side, side), level, np.uint8)
    pixels[0, 0] = 7 + (level % 100 >= 10) * 10
    return b"P5\n%d %d\n255\n" % (side, side) + pixels.tobytes()


def make(*paths, level=100, side=8):
    """Writes gray pictures. CHAIN takes them to `level + 10`."""
    for path in map(Path, paths):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(format_pgm(level, side))


def read_level(path):
    """The level of a whole picture from make()."""
    data = Path(path).read_bytes()
    assert data == format_pgm(data[-1], int(data.split()[1]))
    return data[-1]


def list_files(folder):
    """Hidden ones too, but for the stamps that a file system without attributes needs."""
    paths = (path for path in Path(folder).rglob("*") if not path.is_dir())
    return sorted(str(path.relative_to(folder)) for path in paths if path.parent.name != ".gpubox")


def read_results(path="results.jsonl"):
    lines = [json.loads(line) for line in Path(path).read_text(encoding="utf-8").splitlines()]
    return sorted(lines, key=lambda line: (line["input"], line.get("page")))


class Runner:
    def __init__(self, aside):
        self.host = Host()
        self.command = [os.environ["GPUBOX_TEST_CLI"], "run"]
        self.aside, self.temporary = aside, aside / "tmp"
        self.temporary.mkdir()
        (aside / ("magick" if self.host.version == 7 else "convert")).symlink_to(self.host.program)

    def environment(self, **more):
        environment = self.host.environment(PATH=self.aside, TMPDIR=self.temporary, **more)
        if any(name.startswith("MISHAP_") for name in more):
            preloads = environment.get("LD_PRELOAD", ""), os.environ["GPUBOX_TEST_MISHAPS"]
            environment["LD_PRELOAD"] = " ".join(preloads)
        return environment

    def start(self, *words, through=(), stderr=subprocess.PIPE, **environment):
        return subprocess.Popen(
            [*through, *self.command, *map(str, words)],
            env=self.environment(**environment),
            stdout=subprocess.PIPE,
            stderr=stderr,
            text=True,
            errors="replace",
        )

    def __call__(self, *words, status=0, **options):
        """Runs to the end, which must have `status`, and returns what went to standard error."""
        with self.start(*words, **options) as child:
            self.stdout, stderr = child.communicate(timeout=300)
        assert child.returncode == status, stderr
        assert status == -9 or not list(self.temporary.iterdir())
        return stderr

    def magick(self, source, chain, target, *options):
        Path(target).parent.mkdir(exist_ok=True)
        assert self.host.attempt(source, *process(chain), *options, target).returncode == 0
