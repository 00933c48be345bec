"""OpenCV's filters on the CPU, writing to memory that is already mapped."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

import cv2
import numpy as np

from alignment import Align, DemonsDefaults
from detectors import Canny, HoughCircles, HoughPeaks
from geometry import Rotate
from lenses import Denoise, LensBlur
from mosaic import warp
from peer import Peer, Variant
from pictures import CANNY_THRESHOLDS, Format, Pixels
from shapes import Clahe, Convolve, Dilate, disc
from timing import Run, wall_clock
from work import Bilateral, Box, Gaussian, Median, Shrink, Step, Threshold, Unsharp

CLAMP = cv2.BORDER_REPLICATE
COSTLY_SECONDS = 2.0
# ECC ends at one of these reductions, and begins where the longer side is about ECC_FIRST_SIDE.
ECC_REDUCTIONS = 16, 8, 4, 2, 1
ECC_FIRST_SIDE = 200


def _sharpen(source: Pixels, sigma: float, dst: Pixels) -> None:
    cv2.GaussianBlur(source, (0, 0), sigma, dst=dst, borderType=CLAMP)
    cv2.addWeighted(source, 2, dst, -1, 0, dst=dst)


def _canny(source: Pixels, dst: Pixels) -> None:
    cv2.Canny(source, *CANNY_THRESHOLDS, dst, L2gradient=True)


def _lines(threshold: int, source: Any) -> tuple[Run, Any]:
    return lambda: cv2.HoughLines(source, 1, np.pi / 180, threshold - 1), source


def _circles(source: Any) -> tuple[Run, Any]:
    least, most = HoughCircles.radii
    # The resolution and the two thresholds are those that its documentation recommends.
    how = cv2.HOUGH_GRADIENT_ALT, 1.5, least, None, 300, 0.9, least, most
    return lambda: cv2.HoughCircles(source, *how), source


def _shrink(step: Shrink, form: Format, source: Any) -> tuple[Run, Any]:
    output = np.full(step.unfiltered(source).shape, form.poison, source.dtype)
    rows, columns = output.shape[:2]
    return lambda: cv2.resize(source, (columns, rows), output, 0, 0, cv2.INTER_AREA), output


def _rotate(source: Pixels, step: Rotate, dst: Pixels) -> None:
    height, width = source.shape[:2]
    how = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP, cv2.BORDER_CONSTANT, (0, 0, 0, 255)
    cv2.warpAffine(source, step.matrix(height, width), (width, height), dst, *how)


def _flow(source: Any) -> tuple[Run, Any]:
    fixed, moving = source[..., 0].copy(), source[..., 1].copy()
    flow = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM)
    fields: list[Any] = [None]

    def run() -> None:
        # A field that is passed in would be taken as a first guess.
        nothing: Any = None
        fields[0] = flow.calc(fixed, moving, nothing)

    return run, lambda: warp(moving, fields[0])


def _find_motion(shots: list[Pixels], reduction: int) -> Pixels:
    """From coarse to fine, and told that the motion is rigid."""
    levels = [[cv2.cvtColor(shot, cv2.COLOR_RGB2GRAY) for shot in shots]]
    while 2 ** len(levels) <= reduction or max(levels[-1][0].shape) > 1.5 * ECC_FIRST_SIDE:
        levels.append([cv2.pyrDown(each) for each in levels[-1]])
    matrix: Any = np.eye(2, 3, dtype=np.float32)
    until = cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 30, 1e-4
    everywhere: Any = None
    for first, second in reversed(levels[reduction.bit_length() - 1 :]):
        matrix[:, 2] *= 2
        # It gives up on the crops that warm it up. On the whole, the matrix is judged.
        with suppress(cv2.error):
            how = cv2.MOTION_EUCLIDEAN, until, everywhere, 1
            matrix = cv2.findTransformECC(first, second, matrix, *how)[1]
    matrix[:, 2] *= reduction
    return np.vstack([matrix, [0, 0, 1]])


def _align(reduction: int, source: Any) -> tuple[Run, Any]:
    shots = [each.copy() for each in np.dsplit(source, 2)]
    output, matrix = shots[1].copy(), np.eye(3)

    def run() -> None:
        matrix[:] = _find_motion(shots, reduction)
        how = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
        cv2.warpAffine(shots[1], matrix[:2], source.shape[1::-1], output, how)

    def judged() -> Pixels:
        if fault := Align.judge_matrix(source, matrix):
            raise ValueError(fault)
        return Align.cut_out(output)

    return run, judged


def _variants(step: Step, form: Format) -> dict[str, Variant]:
    def calling(function: Callable[..., object], *arguments: object, **keywords: object) -> Variant:
        def prepare(source: Any) -> tuple[Run, Any]:
            output = np.full(source.shape, form.poison, source.dtype)
            return lambda: function(source, *arguments, dst=output, **keywords), output

        return prepare

    def separable(taps: Pixels) -> Variant:
        taps = taps.astype(np.float32)
        return calling(cv2.sepFilter2D, -1, taps, taps, borderType=CLAMP)

    side = 2 * step.halo + 1
    match step:
        case Box():
            return {
                "blur": calling(cv2.blur, (side, side), borderType=CLAMP),
                "sepFilter2D": separable(step.taps(form)),
            }
        case Gaussian(sigma):
            # Left to choose, GaussianBlur takes slightly fewer taps than gpubox's accuracy needs.
            return {
                "sepFilter2D": separable(step.taps(form)),
                "GaussianBlur": calling(cv2.GaussianBlur, (0, 0), sigma, borderType=CLAMP),
            }
        case Median():
            return {"medianBlur": calling(cv2.medianBlur, side)}
        case Bilateral(sigma, levels):
            smooth = calling(cv2.bilateralFilter, side, levels, sigma, borderType=CLAMP)
            return {"bilateralFilter": smooth}
        case Unsharp(sigma):
            return {"GaussianBlur+addWeighted": calling(_sharpen, sigma)}
        case Threshold():
            how = cv2.ADAPTIVE_THRESH_MEAN_C, cv2.THRESH_BINARY, side, step.offset(form)
            return {"adaptiveThreshold": calling(cv2.adaptiveThreshold, 255, *how)}
        case Shrink():
            return {"resize INTER_AREA": partial(_shrink, step, form)}
        case Rotate():
            return {"warpAffine": calling(_rotate, step)}
        case Convolve() | LensBlur():
            return {"filter2D": calling(cv2.filter2D, -1, step.weights, borderType=CLAMP)}
        case Dilate(radius):
            return {"dilate": calling(cv2.dilate, disc(radius).astype(np.uint8), borderType=CLAMP)}
        case Denoise():
            return {"non-local means": calling(cv2.fastNlMeansDenoisingColored, h=3, hColor=3)}
        case Clahe():
            return {"CLAHE": calling(cv2.createCLAHE(2, (8, 8)).apply)}
        case DemonsDefaults():
            return {"DIS medium": _flow}
        case Align():
            return {f"ECC at 1/{each}": partial(_align, each) for each in ECC_REDUCTIONS}
        case Canny():
            return {"Canny": calling(_canny)}
        case HoughPeaks(threshold):
            return {"HoughLines": partial(_lines, threshold)}
        case HoughCircles():
            return {"HoughCircles ALT": _circles}
    return {}


PEER = Peer(
    lambda: cv2.__version__,
    _variants,
    np.asarray,
    np.array,
    wall_clock,
    COSTLY_SECONDS,
    cv2.setNumThreads,
)
