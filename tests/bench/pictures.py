"""Pictures as arrays: their formats, and their files."""

import os
import re
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import cv2
import numpy as np
from numpy.typing import NDArray

# Indexed by row, column and channel.
Pixels = NDArray[Any]
Size = tuple[int, int]  # width and height
Value = TypeVar("Value")

BANDS = 32
# About one pixel in twenty is then an edge.
CANNY_THRESHOLDS = 80, 200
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


@dataclass(frozen=True)
class Scene:
    """What a chain is given, as one array with three axes."""

    form: Format
    size: Size | None = None  # where it is not the mosaic's
    slices: int = 0  # a gray volume, indexed by slice, row and column
    pair: bool = False  # two gray pictures as channels: a reference, and a distorted copy
    shots: int = 0  # a burst from an unsteady hand, with each shot's channels after the last's

    def __str__(self) -> str:
        sides = (*(self.size or ()), *(self.slices,) * bool(self.slices))
        shots = f"{self.shots} shots" * bool(self.shots)
        return " ".join(filter(None, (shots, "x".join(map(str, sides)), str(self.form))))

    def split(self, pixels: Pixels) -> list[Pixels]:
        """The list of pictures that gpubox takes."""
        if self.pair or self.shots:
            return [each.copy() for each in np.dsplit(pixels, self.shots or 2)]
        return [*pixels[..., None]] if self.slices else [pixels]

    def join(self, outputs: Pixels) -> Pixels:
        return outputs[..., 0] if self.slices else outputs[-1]


def read_picture(path: Path, channels: int = 3) -> Pixels:
    how = cv2.IMREAD_GRAYSCALE if channels == 1 else cv2.IMREAD_COLOR
    pixels = cv2.imread(str(path), how) if path.exists() else None
    if pixels is None:
        raise FileNotFoundError(f"cannot read {path}")
    return pixels[..., None] if channels == 1 else pixels[..., ::-1]


def write_picture(path: Path, pixels: Pixels, *options: int) -> None:
    ordered = pixels if pixels.shape[2] == 1 else cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR)
    if not cv2.imwrite(str(path), ordered, options):
        raise OSError(f"cannot write {path}")


def resized(pixels: Pixels, size: Size) -> Pixels:
    """A crop, or the picture repeated. Scaling would change the detail that filters pay for."""
    (width, height), (rows, columns) = size, pixels.shape[:2]
    result = np.empty((height, width, pixels.shape[2]), pixels.dtype)

    def fill(band: slice) -> None:
        for y in range(band.start, band.stop):
            for x in range(0, width, columns):
                result[y, x : x + columns] = pixels[y % rows, : width - x]

    in_bands(fill, height)
    return result


def in_bands(work: Callable[[slice], Value], length: int) -> list[Value]:
    """Shares work on a large array among the cores."""
    step = -(-length // BANDS)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return [*pool.map(work, (slice(y, min(y + step, length)) for y in range(0, length, step)))]
