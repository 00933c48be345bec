"""Convolution, morphology, the median of a disc, and local contrast."""

from dataclasses import dataclass

import cv2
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


@dataclass(frozen=True)
class Clahe(WholeStep):
    """OpenCV's is the reference. It rounds its limit and its curves."""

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
        levels = luma.round().astype(np.uint8)
        change = cv2.createCLAHE(2, (8, 8)).apply(levels).astype(np.float32) - levels
        result = source.astype(np.float32)
        result[..., :colours] += change[..., None] * (form.white / 255)
        return result if form.sample == "f32" else result.clip(0, form.white)

    def tolerance(self, form: Format) -> Tolerance:
        return Tolerance(share=0.1)
