"""The motion blurs. They are judged on scattered pixels, by the mean along each one's path."""

import math
from abc import abstractmethod
from dataclasses import dataclass

import numpy as np

from checks import compare
from pictures import Format, Pixels
from work import Tolerance, WholeStep

JUDGED_PIXELS = 500
# The share of the exposure that has passed, at each point of a path.
TIMES = (np.arange(400) + 0.5) / 400


def _interpolate(source: Pixels, places: Pixels) -> Pixels:
    """Bilinearly, with clamped edges. A place is the complex number x + iy."""
    x, y = places.real.clip(0, source.shape[1] - 1), places.imag.clip(0, source.shape[0] - 1)
    across, down = (x % 1)[..., None], (y % 1)[..., None]
    left, right = np.floor(x).astype(int), np.ceil(x).astype(int)
    top, bottom = (
        source[rows, left] * (1 - across) + source[rows, right] * across
        for rows in (np.floor(y).astype(int), np.ceil(y).astype(int))
    )
    values: Pixels = top * (1 - down) + bottom * down
    return values


class Motion(WholeStep):
    @property
    def label(self) -> str:
        return self.chain

    @abstractmethod
    def paths(self, starts: Pixels) -> Pixels:
        """For a column of places, measured from the centre, a row of the points of each path."""

    def weights(self) -> Pixels | None:
        return None

    def tolerance(self, form: Format) -> Tolerance:
        return Tolerance()

    def judge(self, source: Pixels, output: Pixels, found: str) -> str | None:
        height, width = source.shape[:2]
        y, x = np.random.default_rng(0).integers(0, (height, width), (JUDGED_PIXELS, 2)).T
        centre = complex(width - 1, height - 1) / 2
        places = self.paths((x + 1j * y - centre)[:, None]) + centre
        wanted = np.average(_interpolate(source, places), 1, self.weights())
        fault = compare(output[y, x], wanted, source[y, x], Tolerance(share=0.15))
        return fault and f"differs from the reference {fault}"


@dataclass(frozen=True)
class MotionBlur(Motion):
    name = "motion-blur"
    length: float
    angle: float

    @property
    def chain(self) -> str:
        return f"motion-blur {self.length:g} angle={self.angle:g}"

    def paths(self, starts: Pixels) -> Pixels:
        places: Pixels = starts + (TIMES - 0.5) * self.length * 1j ** (self.angle / 90)
        return places


@dataclass(frozen=True)
class Trail(Motion):
    """ImageMagick's -motion-blur."""

    name = "motion-blur"
    sigma: int
    angle: float

    @property
    def chain(self) -> str:
        return f"motion-blur 91 fade={self.sigma} angle={self.angle:g}"

    def weights(self) -> Pixels:
        weights: Pixels = np.exp(-0.5 * (np.arange(6 * self.sigma) / self.sigma) ** 2)
        return weights

    def paths(self, starts: Pixels) -> Pixels:
        steps = np.arange(6 * self.sigma) * 1j ** (self.angle / 90)
        places: Pixels = starts + np.ceil(steps.real - 0.5) + 1j * np.ceil(steps.imag - 0.5)
        return places


@dataclass(frozen=True)
class ZoomBlur(Motion):
    name = "zoom-blur"
    amount: float

    @property
    def chain(self) -> str:
        return f"zoom-blur {self.amount:g}"

    def paths(self, starts: Pixels) -> Pixels:
        places: Pixels = starts * (1 + self.amount / 100) ** -TIMES
        return places


@dataclass(frozen=True)
class SpinBlur(Motion):
    name = "spin-blur"
    angle: float

    @property
    def chain(self) -> str:
        return f"spin-blur {self.angle:g}"

    def paths(self, starts: Pixels) -> Pixels:
        places: Pixels = starts * np.exp(1j * math.radians(self.angle) * (TIMES - 0.5))
        return places


# Each moves a corner of the mosaic by 50 pixels.
MOTIONS = MotionBlur(50, 30), ZoomBlur(1.4), SpinBlur(0.8)
