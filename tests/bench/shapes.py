"""Convolution, morphology, the median of a disc, and local contrast."""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from pictures import Format, Pixels
from work import Step, Tolerance, WholeStep, by_depth


def disc(radius: int) -> Pixels:
    offsets = np.arange(-radius, radius + 1)
    inside: Pixels = offsets[:, None] ** 2 + offsets**2 <= radius**2
    return inside


@dataclass(frozen=True)
class Windowed(Step):
    radius: int

    @property
    def halo(self) -> int:
        return self.radius

    def windows(self, source: Pixels) -> Pixels:
        return sliding_window_view(source, (2 * self.radius + 1,) * 2, (0, 1))

    def tolerance(self, form: Format) -> Tolerance:
        return Tolerance(worst=0)


class Convolve(Windowed):
    """Random weights, which are not separable and are the same after half a turn."""

    name = "convolve"

    @property
    def whole_weights(self) -> Pixels:
        half = np.random.default_rng(1).integers(1, 9, (2 * self.radius + 1,) * 2)
        return half + half[::-1, ::-1]

    @property
    def weights(self) -> Pixels:
        shares: Pixels = self.whole_weights / self.whole_weights.sum()
        return shares

    @property
    def label(self) -> str:
        return f"convolve {len(self.weights)}x{len(self.weights)}"

    @property
    def chain(self) -> str:
        return f"convolve {','.join(map(str, self.whole_weights.flat))}"

    def reference(self, source: Pixels, form: Format) -> Pixels:
        sums: Pixels = np.einsum("...ij,ij", self.windows(source), self.weights)
        return sums

    def tolerance(self, form: Format) -> Tolerance:
        return by_depth(form, 1, 1, 5e-5)


class Dilate(Windowed):
    name = "dilate"

    @property
    def label(self) -> str:
        return f"dilate disc r={self.radius}"

    @property
    def chain(self) -> str:
        return f"dilate {self.radius}"

    def reference(self, source: Pixels, form: Format) -> Pixels:
        greatest: Pixels = self.windows(source)[..., disc(self.radius)].max(axis=-1)
        return greatest


class DiscMedian(Windowed):
    name = "median"

    @property
    def label(self) -> str:
        return f"median disc r={self.radius}"

    @property
    def chain(self) -> str:
        return f"median {self.radius} shape=disc"

    def reference(self, source: Pixels, form: Format) -> Pixels:
        middle: Pixels = np.median(self.windows(source)[..., disc(self.radius)], axis=-1)
        return middle


def _equalize(luma: Pixels, clip: float, tiles: int) -> Pixels:
    """Zuiderveld's method, whose curves are linear between levels. OpenCV rounds its limit."""
    levels = luma.round().astype(np.uint8)
    rows, columns = (np.arange(tiles + 1) * side // tiles for side in levels.shape)
    curves = np.empty((tiles, tiles, 256), np.float32)
    for j, i in np.ndindex(tiles, tiles):
        tile = levels[rows[j] : rows[j + 1], columns[i] : columns[i + 1]]
        kept = np.minimum(np.bincount(tile.ravel(), minlength=256) / tile.size, clip / 256)
        curves[j, i] = 255 * np.cumsum(kept + (1 - kept.sum()) / 256)
    y, x = (((np.arange(n) + 0.5) * tiles / n - 0.5).clip(0, tiles - 1) for n in levels.shape)
    left = np.minimum(x.astype(int), tiles - 2)
    result = np.empty(levels.shape, np.float32)
    for row, place in enumerate(y):
        top = min(int(place), tiles - 2)
        blend = curves[top] + (place - top) * (curves[top + 1] - curves[top])
        low = np.minimum(luma[row].astype(int), 254)
        first, second = (
            blend[i, low] + (luma[row] - low) * (blend[i, low + 1] - blend[i, low])
            for i in (left, left + 1)
        )
        result[row] = first + (x - left) * (second - first)
    return result


@dataclass(frozen=True)
class Clahe(WholeStep):
    name = "clahe"

    @property
    def label(self) -> str:
        return "clahe"

    @property
    def chain(self) -> str:
        return "clahe clip=2 tiles=8"

    def reference(self, source: Pixels, form: Format) -> Pixels:
        colours = min(form.channels, 3)
        shares = np.array([0.2126, 0.7152, 0.0722] if colours == 3 else [1], np.float32)
        luma = (source[..., :colours] * shares).sum(axis=-1) * (255 / form.white)
        change = _equalize(luma, 2, 8) - luma
        result = source.astype(np.float32)
        result[..., :colours] += change[..., None] * (form.white / 255)
        return result if form.sample == "f32" else result.clip(0, form.white).round()

    def tolerance(self, form: Format) -> Tolerance:
        return Tolerance(share=0.1)
