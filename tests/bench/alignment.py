"""The filters that take several pictures. The reference for a moved picture is the first."""

import json
from dataclasses import dataclass

import numpy as np

from mosaic import shake
from pictures import Format, Pixels
from work import Step, Tolerance, WholeStep

# How far from the truth a found motion may put a corner, in pixels. The tests allow as much.
WORST_MISS = 0.05


class Demons(WholeStep):
    name = "demons"

    def unfiltered(self, source: Pixels) -> Pixels:
        return source[..., 1:]

    def reference(self, source: Pixels, form: Format) -> Pixels:
        return source[..., :1]

    def tolerance(self, form: Format) -> Tolerance:
        # Two interpolations blur the noise, so even the true field leaves about a third.
        return Tolerance(share=0.75)

    def peer_tolerance(self, form: Format) -> Tolerance:
        return self.tolerance(form)


@dataclass(frozen=True)
class DemonsDefaults(Demons):
    @property
    def label(self) -> str:
        return "demons"

    @property
    def chain(self) -> str:
        return self.label


@dataclass(frozen=True)
class DemonsClassic(Demons):
    """What ITK's DemonsRegistrationFilter does."""

    iterations: int

    @property
    def label(self) -> str:
        return "demons iteration"

    @property
    def chain(self) -> str:
        how = "sigma=1 update-sigma=0 match=none"
        return f"demons variant=classic levels=1 iterations={self.iterations} {how}"

    def judge(self, source: Pixels, output: Pixels, found: str) -> str | None:
        made = json.loads(found)["iterations"]
        return None if made == self.iterations else f"stopped after {made} iterations"


@dataclass(frozen=True)
class Align(WholeStep):
    """On two RGB shots of a burst."""

    name = "align"

    @property
    def label(self) -> str:
        return "align"

    @property
    def chain(self) -> str:
        return self.label

    @staticmethod
    def cut_out(colours: Pixels) -> Pixels:
        """Adds alpha, and clears what the second shot does not cover."""
        height, width = colours.shape[:2]
        y, x = np.ogrid[:height, :width]
        covered = np.ones((height, width), bool)
        for (across, down, shift), side in zip(shake(1), (width, height), strict=True):
            covered &= abs(across * x + (down * y + shift - (side - 1) / 2)) < side / 2
        result: Pixels = np.dstack([colours, np.full_like(colours[..., 0], 255)])
        result[~covered] = 0
        return result

    @staticmethod
    def judge_matrix(source: Pixels, matrix: Pixels) -> str | None:
        height, width = source.shape[:2]
        corners = np.array([[x, y, 1] for x in (0, width - 1) for y in (0, height - 1)]).T
        found = matrix @ corners
        miss = np.hypot(*(found[:2] / found[2] - shake(1) @ corners)).max()
        return None if miss <= WORST_MISS else f"misses a corner by {miss:.2f} pixels"

    def unfiltered(self, source: Pixels) -> Pixels:
        return self.cut_out(source[..., 3:])

    def reference(self, source: Pixels, form: Format) -> Pixels:
        return self.cut_out(source[..., :3])

    def tolerance(self, form: Format) -> Tolerance:
        # Each shot has its own noise, and the cover's rim is soft.
        return Tolerance(share=0.5)

    def peer_tolerance(self, form: Format) -> Tolerance:
        return self.tolerance(form)

    def judge(self, source: Pixels, output: Pixels, found: str) -> str | None:
        return self.judge_matrix(source, np.array(json.loads(found)["matrix"]))


@dataclass(frozen=True)
class StackMedian(Step):
    """Of an odd number of RGB shots."""

    name = "stack"

    @property
    def label(self) -> str:
        return "stack median"

    @property
    def chain(self) -> str:
        return "stack method=median"

    @property
    def halo(self) -> int:
        return 0

    def unfiltered(self, source: Pixels) -> Pixels:
        return source[..., -3:]

    def reference(self, source: Pixels, form: Format) -> Pixels:
        median: Pixels = np.median(source.reshape(*source.shape[:2], -1, 3), axis=2)
        return median

    def tolerance(self, form: Format) -> Tolerance:
        return Tolerance(worst=0)
