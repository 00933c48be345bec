"""Table F: a folder of JPEG files, through one mogrify or one for each core."""

import filecmp
import shlex
import shutil
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from checks import Checker, excerpt
from magick import BUILT_IN, Magick
from mosaic import SEED, Mosaic
from pictures import Size, read_picture, write_picture
from results import PeerResult, Result
from row import Row
from shell import CommandError
from work import Tolerance

QUALITY = 90
# JPEG moves a sample by about a level, which is a fraction of what these filters do.
LOSSY = Tolerance(share=0.5)


@dataclass
class FolderBench:
    magick: Magick
    mosaic: Mosaic
    count: int
    cores: int
    _files: dict[Size, list[Path]] = field(default_factory=dict)
    _floors: dict[tuple[Size, str], float | None] = field(default_factory=dict)

    def measure_row(self, row: Row, result: Result) -> None:
        assert row.scene.size
        files = self.photographs(row.scene.size, self.count)
        key = row.scene.size, row.way
        result.name = f"{self.count} x {result.name}"
        result.floor = self._floors.get(key)
        command = partial(self._run, row.way, files)
        names = [file.name for file in files]
        for name in self.magick.race(row, command, result, dict(row.settings)):
            same = filecmp.cmpfiles(self._output(name), self._output("auto"), names, False)[0]
            result.check(None if same == names else f"{name} and auto give different files")
        self._floors[key] = result.floor
        result.check(self._judge(row, files[-1], "auto"))
        if row.built_in and self.magick.with_peers:
            try:
                result.peers = [self._built_in(row, files)]
            except (CommandError, OSError) as error:
                result.peers = [PeerResult(row.built_in, fault=str(error))]

    def _built_in(self, row: Row, files: Sequence[Path]) -> PeerResult:
        options = shlex.split(row.built_in)
        # The fewest files that keep every core at work.
        few = files[: self.cores if row.way == "parallel" else 2]
        starting = [*self._parallel, "true", ":::", *map(str, few)]
        idle = self.magick.shell.run(starting)[0] if row.way == "parallel" else 0
        seconds = self._run(row.way, few, BUILT_IN, options)[0]
        estimate = idle + (seconds - idle) * len(files) / len(few)
        if estimate > self.magick.built_in_limit:
            peer = PeerResult(row.built_in, estimate=estimate)
        else:
            peer = PeerResult(row.built_in, self._run(row.way, files, BUILT_IN, options)[0])
        peer.fault = self._judge(row, files[0], BUILT_IN)
        return peer

    def _judge(self, row: Row, file: Path, name: str) -> str | None:
        output = read_picture(self._output(name) / file.name)
        return Checker(row.steps, read_picture(file), row.form).within(excerpt(output), LOSSY)

    def _run(
        self, way: str, files: Sequence[Path], name: str, options: Sequence[str]
    ) -> tuple[float, str]:
        output = self._output(name)
        shutil.rmtree(output, ignore_errors=True)
        output.mkdir()
        mogrify = "mogrify", "-path", str(output)
        if way == "mogrify":
            return self.magick.run([*mogrify, *options, *map(str, files)], name)
        # gpubox keeps to ImageMagick's limit as well.
        job = *mogrify, "-limit", "thread", "1", *options, "{}"
        return self.magick.run([*job, ":::", *map(str, files)], name, self._parallel)

    @property
    def _parallel(self) -> list[str]:
        return ["PARALLEL_SHELL=/bin/sh", "parallel", "-X", "--quote", "--jobs", str(self.cores)]

    def _output(self, name: str) -> Path:
        return self.mosaic.folder / f"files-{name}"

    def photographs(self, size: Size, count: int) -> list[Path]:
        if size not in self._files:
            (width, height), random = size, np.random.default_rng(SEED)
            folder = self.mosaic.folder / f"photographs-{width}x{height}"
            folder.mkdir(exist_ok=True)
            files = [folder / f"{index:04}.jpg" for index in range(count)]
            for file in files:
                top = random.integers(self.mosaic.height - height + 1)
                left = random.integers(self.mosaic.width - width + 1)
                crop = self.mosaic.rgb[top : top + height, left : left + width]
                write_picture(file, crop, cv2.IMWRITE_JPEG_QUALITY, QUALITY)
            self._files[size] = files
        return self._files[size]
