"""Resizing and turning. Their references are computed only where a check looks."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import cast

import numpy as np

from pictures import Format, Pixels
from work import Tolerance, WholeStep, by_depth


@dataclass
class _Lazy:
    """A picture that can be sliced. `compute` takes the numbers of rows and of columns."""

    shape: tuple[int, ...]
    compute: Callable[[Pixels, Pixels], Pixels]

    def __getitem__(self, area: tuple[slice, slice]) -> Pixels:
        rows, columns = (np.arange(self.shape[axis])[area[axis]] for axis in (0, 1))
        return self.compute(rows, columns)


def _saturate(pixels: Pixels, form: Format) -> Pixels:
    return pixels if form.sample == "f32" else pixels.clip(0, form.white)


def _lanczos(places: Pixels, old: int, new: int) -> tuple[Pixels, Pixels]:
    """For each place, its taps and their weights."""
    stretch, centres = max(old / new, 1), (places[:, None] + 0.5) * old / new - 0.5
    reach = math.ceil(3 * stretch)
    taps = np.floor(centres).astype(int) + np.arange(-reach, reach + 2)
    distances = (taps - centres) / stretch
    weights = np.sinc(distances) * np.sinc(distances / 3)
    weights *= (np.abs(distances) < 3) & (taps >= 0) & (taps < old)
    return taps.clip(0, old - 1), weights / weights.sum(axis=1, keepdims=True)


@dataclass(frozen=True)
class Resize(WholeStep):
    name = "resize"
    percent: float

    @property
    def label(self) -> str:
        return f"resize {self.percent:.3g}%"

    @property
    def chain(self) -> str:
        return f"resize {self.percent!r}% filter=lanczos"

    def size(self, source: Pixels) -> tuple[int, int]:
        height, width = (int(side * self.percent / 100 + 0.5) for side in source.shape[:2])
        return height, width

    def unfiltered(self, source: Pixels) -> Pixels:
        def nearest(rows: Pixels, columns: Pixels) -> Pixels:
            y, x = ((each * 100 / self.percent).astype(int) for each in (rows, columns))
            return np.asarray(source[y[:, None], x])

        return cast(Pixels, _Lazy(self.size(source), nearest))

    def reference(self, source: Pixels, form: Format) -> Pixels:
        height, width = self.size(source)

        def compute(rows: Pixels, columns: Pixels) -> Pixels:
            y, down = _lanczos(rows, source.shape[0], height)
            x, across = _lanczos(columns, source.shape[1], width)
            tall = _saturate(np.einsum("rt,rtxc->rxc", down, source[y]), form)
            return _saturate(np.einsum("ct,rctk->rck", across, tall[:, x]), form)

        return cast(Pixels, _Lazy((height, width), compute))

    def tolerance(self, form: Format) -> Tolerance:
        return by_depth(form, 1, 4, 5e-5)

    def peer_tolerance(self, form: Format) -> Tolerance:
        # Peers have other curves, and other rules for the frame.
        return Tolerance(share=0.6)


def _catmull_rom(distances: Pixels) -> Pixels:
    d = np.abs(distances)
    return np.where(d < 1, (1.5 * d - 2.5) * d * d + 1, ((2.5 - 0.5 * d) * d - 4) * d + 2)


@dataclass(frozen=True)
class Rotate(WholeStep):
    name = "rotate"
    degrees: float

    @property
    def label(self) -> str:
        return f"rotate {self.degrees:g}"

    @property
    def chain(self) -> str:
        return f"{self.label} size=keep background=black"

    def matrix(self, height: int, width: int) -> Pixels:
        """From the result's pixels to the source's."""
        c, s = math.cos(math.radians(self.degrees)), math.sin(math.radians(self.degrees))
        x, y = (width - 1) / 2, (height - 1) / 2
        return np.array([[c, s, x - c * x - s * y], [-s, c, y + s * x - c * y]])

    def reference(self, source: Pixels, form: Format) -> Pixels:
        height, width, channels = source.shape
        black = np.array([0, 0, 0, form.white][:channels])

        def compute(rows: Pixels, columns: Pixels) -> Pixels:
            x, y = (a * columns + b * rows[:, None] + c for a, b, c in self.matrix(height, width))
            total = np.zeros((*x.shape, channels))
            for j, i in np.ndindex(4, 4):
                u, v = np.floor(x).astype(int) + i - 1, np.floor(y).astype(int) + j - 1
                inside = (u >= 0) & (u < width) & (v >= 0) & (v < height)
                tap = np.where(inside[..., None], source[v * inside, u * inside], black)
                total += (_catmull_rom(x - u) * _catmull_rom(y - v))[..., None] * tap
            return _saturate(total, form)

        return cast(Pixels, _Lazy(source.shape, compute))

    def tolerance(self, form: Format) -> Tolerance:
        return by_depth(form, 1, 4, 5e-5)

    def peer_tolerance(self, form: Format) -> Tolerance:
        return Tolerance(share=0.05)
