"""Blurs of a volume, which is indexed by slice, row and column."""

import math
from abc import abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from pictures import Format, Pixels
from work import Step, Tolerance, by_depth, correlate


class VolumeBlur(Step):
    @property
    @abstractmethod
    def taps(self) -> Pixels: ...

    @property
    def halo(self) -> int:
        return len(self.taps) // 2

    def reference(self, source: Pixels, form: Format) -> Pixels:
        # A patch has whole rows, so their ends are the volume's.
        result = np.pad(source, ((0, 0), (0, 0), (self.halo, self.halo)), "edge")
        for axis in range(3):
            result = correlate(result, self.taps, axis)
        return result


@dataclass(frozen=True)
class VolumeBox(VolumeBlur):
    name = "box"
    radius: int

    @property
    def label(self) -> str:
        return f"volume box r={self.radius}"

    @property
    def chain(self) -> str:
        return f"box {self.radius} radius-z={self.radius}"

    @property
    def taps(self) -> Pixels:
        return np.full(2 * self.radius + 1, 1 / (2 * self.radius + 1))

    def tolerance(self, form: Format) -> Tolerance:
        return by_depth(form, 0, 0, 5e-5)


@dataclass(frozen=True)
class VolumeGaussian(VolumeBlur):
    """The discrete Gaussian, cut off as the filter's defaults say."""

    name = "gaussian"
    max_error: ClassVar[float] = 0.01
    sigma: float

    @property
    def label(self) -> str:
        return f"volume gaussian sigma={self.sigma:g}"

    @property
    def chain(self) -> str:
        return f"gaussian sigma={self.sigma:g} sigma-z={self.sigma:g} kernel=discrete"

    @property
    def taps(self) -> Pixels:
        # exp(-t) I_n(t) is a Fourier coefficient of exp(t (cos w - 1)).
        angles = np.linspace(0, 2 * math.pi, 1024, endpoint=False)
        weights = np.fft.rfft(np.exp(self.sigma**2 * (np.cos(angles) - 1))).real / len(angles)
        radius = int(np.argmax(2 * weights.cumsum() - weights[0] >= 1 - self.max_error))
        taps = weights[abs(np.arange(-radius, radius + 1))]
        normalised: Pixels = taps / taps.sum()
        return normalised

    def tolerance(self, form: Format) -> Tolerance:
        return by_depth(form, 1, 4, 5e-5)
