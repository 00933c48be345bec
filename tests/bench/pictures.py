"""The benchmark's picture: a mosaic of photographs with light seeded noise, in any format."""

import importlib.util
import os
import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

# Indexed by row, column and channel.
Pixels = NDArray[Any]

SEED = 1
NOISE_LEVELS = 3
# About one pixel in twenty is then an edge.
CANNY_THRESHOLDS = 80, 200
TEST_PHOTOGRAPHS = (
    "opencv/building.jpg",
    "opencv/rubberwhale1.png",
    "opencv/smarties.png",
    "opencv/sudoku.png",
    "skimage/camera.png",
    "skimage/coins.png",
)
SKIMAGE_PHOTOGRAPHS = (
    "astronaut.png",
    "chelsea.png",
    "coffee.png",
    "ihc.png",
    "motorcycle_left.png",
    "rocket.jpg",
)
DTYPES = {"u8": "uint8", "u16": "uint16", "f32": "float32"}
WHITE = {"u8": 255.0, "u16": 65535.0, "f32": 1.0}
COLOURS = {"gray": 1, "rgb": 3, "cmyk": 4}


@dataclass(frozen=True)
class Format:
    model: str
    alpha: bool
    sample: str
    varying: bool = False  # alpha varies, where it is otherwise opaque
    from8: bool = False  # deep samples hold only 256 values, as when a host reads an 8-bit file
    edges: bool = False  # the picture's Canny edges stand in for it

    @staticmethod
    def parse(text: str) -> "Format":
        match = re.fullmatch(r"(gray|rgb|cmyk)(a?)-(u8|u16|f32)(-varying)?(-from8)?(-edges)?", text)
        if not match or (match[4] and not match[2]):
            raise ValueError(f"not a format: {text}")
        return Format(match[1], bool(match[2]), match[3], *map(bool, match.groups()[3:]))

    def __str__(self) -> str:
        suffix = "-varying" * self.varying + "-from8" * self.from8 + "-edges" * self.edges
        return f"{self.model}{'a' * self.alpha}-{self.sample}{suffix}"

    @property
    def channels(self) -> int:
        return COLOURS[self.model] + self.alpha

    @property
    def pixel_size(self) -> int:
        return self.channels * np.dtype(DTYPES[self.sample]).itemsize

    @property
    def white(self) -> float:
        return WHITE[self.sample]

    @property
    def poison(self) -> float:
        """What an output holds beforehand, so that a sample nobody writes fails its check."""
        return np.nan if self.sample == "f32" else int(self.white) // 3


def find_photographs() -> list[Path]:
    if folder := os.environ.get("GPUBOX_TEST_FILES"):
        return [Path(folder, name) for name in TEST_PHOTOGRAPHS]
    spec = importlib.util.find_spec("skimage")
    if spec is None or spec.origin is None:
        raise FileNotFoundError("no photographs: set GPUBOX_TEST_FILES or install scikit-image")
    return [Path(spec.origin).parent / "data" / name for name in SKIMAGE_PHOTOGRAPHS]


def read_rgb(path: Path) -> Pixels:
    pixels = cv2.imread(str(path), cv2.IMREAD_COLOR) if path.exists() else None
    if pixels is None:
        raise FileNotFoundError(f"cannot read {path}")
    return cv2.cvtColor(pixels, cv2.COLOR_BGR2RGB)


def write_rgb(path: Path, pixels: Pixels) -> None:
    if not cv2.imwrite(str(path), cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR)):
        raise OSError(f"cannot write {path}")


class Mosaic:
    """Makes each format of the picture once, and keeps files for other processes in `folder`."""

    def __init__(self, width: int, height: int, folder: Path) -> None:
        self.width, self.height, self.folder = width, height, folder
        self.photographs = find_photographs()
        self._formats: dict[Format, Pixels] = {}

    @cached_property
    def rgb(self) -> Pixels:
        # Photographs keep their own scale, because enlarging them would smooth the detail that
        # medians and edge detectors pay for.
        photographs = [read_rgb(path) for path in self.photographs]
        shelf = min(len(photograph) for photograph in photographs)
        random = np.random.default_rng(SEED)
        mosaic = np.empty((self.height, self.width, 3), np.int16)
        for y in range(0, self.height, shelf):
            x = 0
            while x < self.width:
                photograph = photographs[random.integers(len(photographs))]
                top = random.integers(len(photograph) - shelf + 1)
                place = mosaic[y : y + shelf, x : x + photograph.shape[1]]
                place[:] = photograph[top : top + place.shape[0], : place.shape[1]]
                x += photograph.shape[1]
        mosaic += random.integers(-NOISE_LEVELS, NOISE_LEVELS + 1, mosaic.shape, np.int16)
        pixels: Pixels = mosaic.clip(0, 255, out=mosaic).astype(np.uint8)
        return pixels

    def pixels(self, form: Format) -> Pixels:
        if form not in self._formats:
            self._formats[form] = self._deepen(self._arrange(form), form)
        return self._formats[form]

    def file(self, form: Format) -> Path:
        path = self.folder / f"{form}.npy"
        if not path.exists():
            np.save(path, self.pixels(form))
        return path

    def _arrange(self, form: Format) -> Pixels:
        gray: Pixels = cv2.cvtColor(self.rgb, cv2.COLOR_RGB2GRAY)
        if form.edges:
            gray = cv2.Canny(gray, *CANNY_THRESHOLDS, L2gradient=True)
        planes: list[Pixels] = [gray] if form.model == "gray" else list(cv2.split(self.rgb))
        if form.model == "cmyk":
            planes = [~plane for plane in (*planes, gray)]
        if form.varying:
            # Nowhere opaque, so no shortcut applies; nowhere clear, so every colour is defined.
            planes.append(gray[::-1] // 4 * 3 + 32)
        elif form.alpha:
            planes.append(np.full_like(gray, 255))
        return cv2.merge(planes).reshape(self.height, self.width, form.channels)

    @staticmethod
    def _deepen(pixels: Pixels, form: Format) -> Pixels:
        if form.sample == "u8":
            return pixels
        deep: Pixels = pixels.astype(np.uint16)
        deep <<= 8
        if form.from8:
            deep |= pixels
        else:
            deep |= np.random.default_rng(SEED).integers(0, 256, pixels.shape, np.uint8)
        if form.alpha and not form.varying:
            deep[..., -1] = 65535
        if form.sample == "f32":
            deep = np.divide(deep, 65535, dtype=np.float32)
        return deep
