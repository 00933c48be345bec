"""Lens blur, and the filters that restore a photograph."""

from dataclasses import dataclass

import cv2
import numpy as np

from pictures import Format, Pixels
from shapes import Windowed
from work import Box, Step, Tolerance, WholeStep, correlate, gaussian_taps


class LensBlur(Windowed):
    name = "lens-blur"

    @property
    def label(self) -> str:
        return f"lens-blur r={self.radius}"

    @property
    def chain(self) -> str:
        return f"lens-blur {self.radius} light=encoded"

    @property
    def weights(self) -> Pixels:
        side, fine = 2 * self.radius + 1, 16
        offsets = (np.arange(side * fine) + 0.5) / fine - side / 2
        inside = np.hypot(offsets[:, None], offsets) <= self.radius
        shares: Pixels = inside.reshape(side, fine, side, fine).sum(axis=(1, 3)) / inside.sum()
        return shares

    def reference(self, source: Pixels, form: Format) -> Pixels:
        sums: Pixels = np.einsum("...ij,ij", self.windows(source), self.weights)
        return sums

    def tolerance(self, form: Format) -> Tolerance:
        return Tolerance(worst=form.white / 255)


@dataclass(frozen=True)
class Guided(Step):
    name = "guided"
    radius: int

    @property
    def label(self) -> str:
        return f"guided r={self.radius}"

    @property
    def chain(self) -> str:
        return f"guided {self.radius} range=10"

    @property
    def halo(self) -> int:
        return 2 * self.radius

    def reference(self, source: Pixels, form: Format) -> Pixels:
        box, epsilon = Box(self.radius), (10 * form.white / 255) ** 2
        mean = box.reference(source, form)
        pull = epsilon / (box.reference(source**2, form) - mean**2 + epsilon)
        own = source[self.halo : -self.halo, self.halo : -self.halo]
        result: Pixels = own - own * box.reference(pull, form) + box.reference(pull * mean, form)
        return result

    def tolerance(self, form: Format) -> Tolerance:
        # Wide windows lie on a coarser grid.
        return Tolerance(worst=form.white / 255 * (1 if self.radius <= 8 else 3))


@dataclass(frozen=True)
class Deconvolve(WholeStep):
    """The plain method. It is judged in one corner."""

    name = "deconvolve"

    @property
    def label(self) -> str:
        return "deconvolve sigma=1, 20 iterations"

    @property
    def chain(self) -> str:
        return "deconvolve 1 iterations=20 damping=0"

    def tolerance(self, form: Format) -> Tolerance:
        return Tolerance()

    def judge(self, source: Pixels, output: Pixels, found: str) -> str | None:
        def blur(pixels: Pixels) -> Pixels:
            padded = np.pad(pixels, ((4, 4), (4, 4), (0, 0)), "symmetric")
            return correlate(correlate(padded, gaussian_taps(1, 4), 0), gaussian_taps(1, 4), 1)

        seen = estimate = source[:200, :200, :3].astype(np.float64)
        for _ in range(20):
            estimate = estimate * blur(seen / np.maximum(blur(estimate), 1e-7))
        error = np.abs(estimate.clip(0, 255)[:100, :100] - output[:100, :100, :3]).max()
        return None if error <= 1 else f"differs from the reference by up to {error:.3g}"


@dataclass(frozen=True)
class Denoise(WholeStep):
    """quality.py measures how well it works. Here it must lower the noise, and keep the picture."""

    name = "denoise"
    quality: str

    @property
    def label(self) -> str:
        return f"denoise quality={self.quality}"

    @property
    def chain(self) -> str:
        return self.label

    def tolerance(self, form: Format) -> Tolerance:
        return Tolerance(worst=form.white / 8)

    def peer_tolerance(self, form: Format) -> Tolerance:
        return Tolerance(worst=form.white / 4)

    def judge(self, source: Pixels, output: Pixels, found: str) -> str | None:
        before, after = (
            np.median(np.abs(cv2.Laplacian(each[:, :500].astype(np.float32), -1)))
            for each in (source, output)
        )
        return None if after < 0.7 * before else "leaves the noise"
