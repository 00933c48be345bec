"""The filters that are timed and look at the whole picture, and the checks of what they find."""

import json
import math
from dataclasses import dataclass
from typing import ClassVar

import cv2
import numpy as np

from pictures import CANNY_THRESHOLDS, Format, Pixels
from work import Tolerance, WholeStep

RECOUNTED_PEAKS = 20


@dataclass(frozen=True)
class Canny(WholeStep):
    name = "canny"

    @property
    def label(self) -> str:
        return "canny"

    @property
    def chain(self) -> str:
        return "canny sigma=0 low={} high={}".format(*CANNY_THRESHOLDS)

    @staticmethod
    def edges(source: Pixels) -> Pixels:
        # A multiple of 257 has its level in each byte.
        levels = (np.rint(source * 255) if source.dtype == np.float32 else source).astype(np.uint8)
        return cv2.Canny(levels, *CANNY_THRESHOLDS, L2gradient=True)[..., None] > 0

    def reference(self, source: Pixels, form: Format) -> Pixels:
        is_alpha = np.arange(form.channels) >= form.channels - form.alpha
        return (self.edges(source) | is_alpha) * np.float32(form.white)

    def peer_tolerance(self, form: Format) -> Tolerance:
        # A black picture scores about 0.1.
        return Tolerance(share=0.07)

    def judge(self, source: Pixels, output: Pixels, found: str) -> str | None:
        wrong = np.count_nonzero((output[..., :3] > 0) != self.edges(source))
        return f"differs from OpenCV in {wrong} samples" if wrong else None


@dataclass(frozen=True)
class BlurredCanny(WholeStep):
    """With the blur that ImageMagick's has."""

    name = "canny"
    sigma: float

    @property
    def label(self) -> str:
        return f"canny sigma={self.sigma:g}"

    @property
    def chain(self) -> str:
        return "{} low={} high={}".format(self.label, *CANNY_THRESHOLDS)

    def reference(self, source: Pixels, form: Format) -> Pixels:
        scale = 16  # OpenCV takes whole gradients
        edge = cv2.BORDER_REPLICATE
        smooth = cv2.GaussianBlur(source.astype(np.float32), (0, 0), self.sigma, borderType=edge)
        dx, dy = (
            np.rint(cv2.Sobel(smooth, -1, x, 1 - x, scale=scale, borderType=edge)).astype(np.int16)
            for x in (1, 0)
        )
        low, high = (scale * each for each in CANNY_THRESHOLDS)
        return np.broadcast_to(
            cv2.Canny(dx, dy, low, high, L2gradient=True)[..., None], source.shape
        )

    def tolerance(self, form: Format) -> Tolerance:
        # Near ties fall either way. A black picture scores 0.025.
        return Tolerance(share=0.002)


@dataclass(frozen=True)
class HoughPeaks(WholeStep):
    """The plain transform of an edge picture, which is what the peers do."""

    name = "hough-lines"
    count: ClassVar[int] = 4096
    threshold: int

    @property
    def label(self) -> str:
        return "hough-lines peaks"

    @property
    def chain(self) -> str:
        return (
            f"hough-lines {self.threshold} count={self.count} refine=false edges=given output=none"
        )

    def judge(self, source: Pixels, output: Pixels, found: str) -> str | None:
        lines = json.loads(found)["lines"]
        y, x = (axis.astype(np.float32) for axis in np.nonzero(source[..., 0]))
        for line in lines[:: max(len(lines) // RECOUNTED_PEAKS, 1)]:
            theta = math.radians(line["theta"])
            rho = np.rint(x * np.float32(math.cos(theta)) + y * np.float32(math.sin(theta)))
            if (votes := np.count_nonzero(rho == line["rho"])) != line["votes"]:
                return f"{line} has {votes} votes"
        return None if lines else "found no lines"


@dataclass(frozen=True)
class HoughLines(WholeStep):
    """With its defaults, on a photograph."""

    name = "hough-lines"

    @property
    def label(self) -> str:
        return "hough-lines"

    @property
    def chain(self) -> str:
        return "hough-lines output=none"

    def judge(self, source: Pixels, output: Pixels, found: str) -> str | None:
        return None if json.loads(found)["lines"] else "found no lines"


@dataclass(frozen=True)
class HoughCircles(WholeStep):
    name = "hough-circles"
    radii: ClassVar[tuple[int, int]] = 15, 100

    @property
    def label(self) -> str:
        return "hough-circles r={}-{}".format(*self.radii)

    @property
    def chain(self) -> str:
        return "hough-circles {} max-radius={} output=none".format(*self.radii)

    def judge(self, source: Pixels, output: Pixels, found: str) -> str | None:
        radii = [circle["radius"] for circle in json.loads(found)["circles"]]
        if not radii:
            return "found no circles"
        inside = self.radii[0] <= min(radii) and max(radii) <= self.radii[1]
        return None if inside else "found a circle outside the range"


@dataclass(frozen=True)
class Deskew(WholeStep):
    """A mosaic has no true angle, so nothing but the back ends' agreement judges the picture."""

    name = "deskew"

    @property
    def label(self) -> str:
        return "deskew"

    @property
    def chain(self) -> str:
        return self.label

    def tolerance(self, form: Format) -> Tolerance:
        return Tolerance()
