"""Table P: from file to file, beside libvips. A PNG through `magick`, and a folder of camera-sized
JPEG files through `gpubox run`."""

import filecmp
import json
import shutil
import statistics
import subprocess
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from checks import Checker, excerpt
from folder_table import FolderBench
from magick import Magick, tally
from pictures import read_picture, write_picture
from results import PeerResult, Result
from row import Row

# One run that takes this long stands. Others are the median of three.
SLOW_SECONDS = 5
FILES = 96


def _median(run: Callable[[], float]) -> float:
    first = run()
    return first if first > SLOW_SECONDS else statistics.median([first, run(), run()])


@dataclass
class FileBench:
    folders: FolderBench
    gpubox: str

    @property
    def magick(self) -> Magick:
        return self.folders.magick

    def measure_row(self, row: Row, result: Result) -> None:
        """The row's `built_in` is the work for vips_files.py."""
        cores = int(dict(row.settings).get("threads", self.folders.cores))
        files = self._png(row, result, cores) if row.way == "PNG" else self._folder(row, result)
        if self.magick.with_peers and row.built_in:
            result.peers = [self._libvips(row.built_in, cores, files)]

    def _png(self, row: Row, result: Result, cores: int) -> list[Path]:
        pixels, source = self.folders.mosaic.pixels(row.scene), self._path("in.png")
        write_picture(source, pixels)
        # As ImageMagick writes it, since reading depends on that.
        self.magick.run([str(source), str(source)])
        pinned = "taskset", "--cpu-list", f"0-{cores - 1}"

        def command(name: str, options: Sequence[str]) -> tuple[float, str]:
            output = str(self._path(f"{name}.png")) if options else "null:"
            return self.magick.run([str(source), *options, output], name, pinned)

        ours = self._path("auto.png")
        for name in self.magick.race(row, command, result, {}):
            # The files differ in the time that they were written.
            same = (read_picture(self._path(f"{name}.png")) == read_picture(ours)).all()
            result.check(None if same else f"{name} and auto give different pixels")
        result.check(Checker(row.steps, pixels, row.form).ours(excerpt(read_picture(ours))))
        result.sizes["file"] = ours.stat().st_size
        if self.magick.with_peers:
            stock = "-define", "gpubox:png=host", "-process", f"gpubox {row.chain}"
            result.details["stock writer"] = command("stock", stock)[0]
            result.sizes["stock file"] = self._path("stock.png").stat().st_size
        return [source]

    def _folder(self, row: Row, result: Result) -> list[Path]:
        assert row.scene.size
        files = self.folders.photographs(row.scene.size, FILES)
        result.name = f"{FILES} x {result.name}"
        result.floor = _median(partial(self._run, "add 0", files, "cpu"))
        for name in *self.magick.backends, "auto":
            result.details[name] = _median(partial(self._run, row.chain, files, name))
        result.seconds = result.details["auto"]
        lines = self._path("results.jsonl").read_text().splitlines()
        result.backend = tally([json.loads(line)["backend"] for line in lines])

        names = [file.name for file in files]
        for name in self.magick.backends:
            same = filecmp.cmpfiles(self._path(name), self._path("auto"), names, False)[0]
            result.check(None if same == names else f"{name} and auto give different files")
        alone = self._path("alone.jpg")
        self.magick.run([str(files[-1]), "-process", f"gpubox {row.chain}", str(alone)])
        equal = filecmp.cmp(alone, self._path("auto") / names[-1], shallow=False)
        result.check(None if equal else "magick gives another file")
        return files

    def _run(self, chain: str, files: Sequence[Path], backend: str) -> float:
        shutil.rmtree(self._path(backend), ignore_errors=True)
        options = "--backend", backend, "--results", str(self._path("results.jsonl"))
        places = str(files[0].parent), "--output", str(self._path(backend))
        return self.magick.shell.run([self.gpubox, "run", chain, *options, *places])[0]

    def _libvips(self, work: str, cores: int, files: Sequence[Path]) -> PeerResult:
        output = self._path("libvips")
        output.mkdir(exist_ok=True)
        script = Path(__file__).with_name("vips_files.py")
        command = list(map(str, (sys.executable, script, work, cores, output, *files)))
        try:
            return PeerResult("libvips", _median(lambda: float(subprocess.check_output(command))))
        except subprocess.CalledProcessError as error:
            return PeerResult("libvips", fault=f"status {error.returncode}")

    def _path(self, name: str) -> Path:
        return self.folders.mosaic.folder / f"whole-{name}"
