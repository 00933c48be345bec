"""Each filter that is timed: its chain text, its definition in doubles, and its tolerances."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from itertools import product
from typing import ClassVar

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from pictures import Format, Pixels


@dataclass(frozen=True)
class Tolerance:
    worst: float = math.inf  # the largest difference, in sample values
    # The mean difference over the mean change that the filter makes. An untouched picture scores 1.
    share: float = math.inf


def by_depth(form: Format, u8: float, u16: float, f32: float) -> Tolerance:
    return Tolerance({"u8": u8, "u16": u16, "f32": f32}[form.sample])


class Step(ABC):
    name: ClassVar[str]

    @property
    @abstractmethod
    def label(self) -> str: ...

    @property
    @abstractmethod
    def chain(self) -> str: ...

    @property
    @abstractmethod
    def halo(self) -> int: ...

    @abstractmethod
    def reference(self, source: Pixels, form: Format) -> Pixels:
        """Filters doubles. The result lacks the source's outer `halo` pixels."""

    @abstractmethod
    def tolerance(self, form: Format) -> Tolerance:
        """How far gpubox may be from the reference."""

    def peer_tolerance(self, form: Format) -> Tolerance:
        """How far a peer may be. Peers round their taps and truncate between their passes."""
        return Tolerance(worst=form.white * 4 / 255)

    def unfiltered(self, source: Pixels) -> Pixels:
        """What a filter that did nothing would give."""
        return source


class WholeStep(Step):
    """Its reference takes and gives a whole picture, unchanged unless it says otherwise."""

    @property
    def halo(self) -> int:
        return 0

    def reference(self, source: Pixels, form: Format) -> Pixels:
        return source

    def tolerance(self, form: Format) -> Tolerance:
        return Tolerance(worst=0)

    def judge(self, source: Pixels, output: Pixels, found: str) -> str | None:
        """The fault in gpubox's whole output and its result, or None."""
        return None


def _inner(source: Pixels, halo: int) -> Pixels:
    return source[halo : source.shape[0] - halo, halo : source.shape[1] - halo]


def correlate(pixels: Pixels, taps: Pixels, axis: int) -> Pixels:
    """Where the taps fit. It keeps clear of BLAS, whose threads would spin on into a timing."""
    result: Pixels = np.einsum("...t,t", sliding_window_view(pixels, len(taps), axis), taps)
    return result


def _average(source: Pixels, taps: Pixels, form: Format) -> Pixels:
    def smooth(pixels: Pixels) -> Pixels:
        return correlate(correlate(pixels, taps, 0), taps, 1)

    if not form.varying:
        return smooth(source)
    alpha = smooth(source[..., -1:])
    return np.dstack([smooth(source[..., :-1] * source[..., -1:]) / alpha, alpha])


def gaussian_taps(sigma: float, radius: int) -> Pixels:
    taps = np.exp(-0.5 * (np.arange(-radius, radius + 1) / sigma) ** 2)
    normalised: Pixels = taps / taps.sum()
    return normalised


@dataclass(frozen=True)
class Box(Step):
    name = "box"
    radius: int

    @property
    def label(self) -> str:
        return f"box r={self.radius}"

    @property
    def chain(self) -> str:
        return f"box radius={self.radius}"

    @property
    def halo(self) -> int:
        return self.radius

    def taps(self, form: Format) -> Pixels:
        return np.full(2 * self.radius + 1, 1 / (2 * self.radius + 1))

    def reference(self, source: Pixels, form: Format) -> Pixels:
        return _average(source, self.taps(form), form)

    def tolerance(self, form: Format) -> Tolerance:
        # A mean weighted by alpha can tie, and doubles then round either way.
        levels = 1 if form.varying else 0
        return by_depth(form, levels, levels, 5e-5)


@dataclass(frozen=True)
class Gaussian(Step):
    name = "gaussian"
    sigma: float

    @property
    def label(self) -> str:
        return f"gaussian sigma={self.sigma:g}"

    @property
    def chain(self) -> str:
        return self.label

    @property
    def halo(self) -> int:
        return math.ceil(6 * self.sigma)

    def taps(self, form: Format) -> Pixels:
        """The shortest kernel with which a peer is as accurate as gpubox."""
        reach = 3.3 if form.sample == "u8" else 4.3
        return gaussian_taps(self.sigma, round(reach * self.sigma))

    def reference(self, source: Pixels, form: Format) -> Pixels:
        return _average(source, gaussian_taps(self.sigma, self.halo), form)

    def tolerance(self, form: Format) -> Tolerance:
        return by_depth(form, 1, 4, 5e-5)


@dataclass(frozen=True)
class Median(Step):
    name = "median"
    radius: int

    @property
    def label(self) -> str:
        return f"median r={self.radius}"

    @property
    def chain(self) -> str:
        return f"median radius={self.radius}"

    @property
    def halo(self) -> int:
        return self.radius

    def reference(self, source: Pixels, form: Format) -> Pixels:
        side = 2 * self.radius + 1
        windows = sliding_window_view(source, (side, side), (0, 1))
        windows = windows.reshape(*windows.shape[:3], side * side)
        return np.partition(windows, side * side // 2)[..., side * side // 2]

    def tolerance(self, form: Format) -> Tolerance:
        return Tolerance(worst=0)

    def peer_tolerance(self, form: Format) -> Tolerance:
        return Tolerance(worst=0)


@dataclass(frozen=True)
class Bilateral(Step):
    name = "bilateral"
    sigma: float
    range: float

    @property
    def label(self) -> str:
        return f"bilateral r={self.halo}"

    @property
    def chain(self) -> str:
        return f"bilateral sigma={self.sigma:g} range={self.range:g}"

    @property
    def halo(self) -> int:
        return math.ceil(3 * self.sigma)

    def reference(self, source: Pixels, form: Format) -> Pixels:
        offsets = np.arange(-self.halo, self.halo + 1)
        apart = offsets[:, None] ** 2 + offsets**2
        windows = sliding_window_view(source, apart.shape, (0, 1))
        differences = (windows - _inner(source, self.halo)[..., None, None]) * 255 / form.white
        unlike = (differences**2).sum(axis=2, keepdims=True)
        weights = np.exp(-0.5 * (apart / self.sigma**2 + unlike / self.range**2))
        weights *= apart <= self.halo**2
        result: Pixels = (weights * windows).sum(axis=(3, 4)) / weights.sum(axis=(3, 4))
        return result

    def tolerance(self, form: Format) -> Tolerance:
        return Tolerance(worst=form.white / 255)

    def peer_tolerance(self, form: Format) -> Tolerance:
        # Each library measures the distance between two colours in its own way.
        return Tolerance(share=0.75)


@dataclass(frozen=True)
class Unsharp(Step):
    name = "unsharp"
    sigma: float

    @property
    def blur(self) -> Gaussian:
        return Gaussian(self.sigma)

    @property
    def label(self) -> str:
        return f"unsharp sigma={self.sigma:g}"

    @property
    def chain(self) -> str:
        return f"{self.label} amount=1 threshold=0"

    @property
    def halo(self) -> int:
        return self.blur.halo

    def reference(self, source: Pixels, form: Format) -> Pixels:
        sharp: Pixels = 2 * _inner(source, self.halo) - self.blur.reference(source, form)
        return sharp if form.sample == "f32" else sharp.clip(0, form.white)

    def tolerance(self, form: Format) -> Tolerance:
        return self.blur.tolerance(form)


@dataclass(frozen=True)
class Threshold(Step):
    name = "threshold"
    radius: int
    percent: float

    @property
    def label(self) -> str:
        return f"threshold r={self.radius}"

    @property
    def chain(self) -> str:
        return f"threshold radius={self.radius} offset={self.percent:g}% channels=apart"

    @property
    def halo(self) -> int:
        return self.radius

    def offset(self, form: Format) -> float:
        return form.white * self.percent / 100

    def reference(self, source: Pixels, form: Format) -> Pixels:
        mean = Box(self.radius).reference(source, form)
        return np.where(_inner(source, self.halo) > mean - self.offset(form), form.white, 0.0)

    def tolerance(self, form: Format) -> Tolerance:
        # A sample that all but ties with its threshold may fall on either side.
        return Tolerance(share=0.005)

    def peer_tolerance(self, form: Format) -> Tolerance:
        # Peers round the mean and the offset to whole levels.
        return Tolerance(share=0.05)


@dataclass(frozen=True)
class Add(Step):
    name = "add"
    levels: int

    @property
    def label(self) -> str:
        return f"add value={self.levels}"

    @property
    def chain(self) -> str:
        return self.label

    @property
    def halo(self) -> int:
        return 0

    def reference(self, source: Pixels, form: Format) -> Pixels:
        return (source + self.levels * form.white / 255).clip(0, form.white)

    def tolerance(self, form: Format) -> Tolerance:
        return Tolerance(worst=0)


@dataclass(frozen=True)
class Sobel(Step):
    name = "sobel"

    @property
    def label(self) -> str:
        return "sobel"

    @property
    def chain(self) -> str:
        return self.label

    @property
    def halo(self) -> int:
        return 1

    def reference(self, source: Pixels, form: Format) -> Pixels:
        mean, slope = np.array([0.25, 0.5, 0.25]), np.array([-1.0, 0, 1])
        x, y = (correlate(correlate(source, mean, axis), slope, 1 - axis) for axis in (0, 1))
        magnitude: Pixels = np.hypot(x, y)
        return magnitude.clip(0, form.white)

    def tolerance(self, form: Format) -> Tolerance:
        return by_depth(form, 1, 1, 5e-5)


@dataclass(frozen=True)
class Shrink(WholeStep):
    name = "shrink"
    factor: int

    @property
    def label(self) -> str:
        return f"shrink factor={self.factor}"

    @property
    def chain(self) -> str:
        return self.label

    def unfiltered(self, source: Pixels) -> Pixels:
        return source[:: self.factor, :: self.factor]

    def reference(self, source: Pixels, form: Format) -> Pixels:
        total = np.zeros(self.unfiltered(source).shape)
        count = np.zeros((*total.shape[:2], 1))
        for y, x in product(range(self.factor), repeat=2):
            part = self.unfiltered(source[y:, x:])
            total[: len(part), : part.shape[1]] += part
            count[: len(part), : part.shape[1]] += 1
        return total / count

    def tolerance(self, form: Format) -> Tolerance:
        return by_depth(form, 0, 0, 5e-5)
