"""Every way in which NPP can do each filter.

NPP gets the layout that suits it best, and none of that is timed: rows are aligned, and functions
without border handling read a source that is padded beforehand.
"""

import ctypes as c
from collections.abc import Callable
from functools import partial
from typing import Any

import cupy
import numpy as np

import libnpp
from detectors import Canny, HoughPeaks
from geometry import Resize, Rotate
from gpu import COSTLY_SECONDS, download, event_clock, upload
from lenses import LensBlur
from libnpp import BORDER_REPLICATE, Pair, Pointer
from peer import Peer, Variant
from pictures import CANNY_THRESHOLDS, Format, Pixels
from shapes import Convolve, Dilate, disc
from timing import Run
from work import Bilateral, Box, Gaussian, Median, Shrink, Step, Threshold, Unsharp

ALIGNMENT_PIXELS = 128
DEPTHS = {"u8": "8u", "u16": "16u", "f32": "32f"}
# Times 255, this still fits the 32-bit sums of the functions that take integer taps.
INTEGER_TAP_SCALE = 1 << 16
ORIGIN = Pair(0, 0)
FILTER_SOBEL, MASK_3_BY_3, NORM_L2, SUPER_SAMPLING = 0, 200, 2, 8
CUBIC, LANCZOS = 4, 16


class Polar(c.Structure):
    _fields_ = (("rho", c.c_float), ("theta", c.c_float))


class Rectangle(c.Structure):
    _fields_ = (("origin", Pair), ("size", Pair))


def _align(pixels: int) -> int:
    return -(-pixels // ALIGNMENT_PIXELS) * ALIGNMENT_PIXELS


class Plan:
    """Buffers with the same margins around the picture, and the calls that make up one run."""

    def __init__(self, source: Any, form: Format, margin: int) -> None:
        self.form = form
        self.height, self.width = source.shape[:2]
        self.size = Pair(self.width, self.height)
        self._top, self._left = margin, _align(margin)
        right = _align(self.width + margin) - self.width
        self.source = cupy.pad(source, ((margin, margin), (self._left, right), (0, 0)), "edge")
        self.output = self.new_buffer()
        self._calls: list[Run] = []

    def new_buffer(self) -> Any:
        return cupy.full(self.source.shape, self.form.poison, self.source.dtype)

    def picture(self, buffer: Any) -> Any:
        return buffer[self._top : self._top + self.height, self._left : self._left + self.width]

    def at(self, buffer: Any, y: int = 0) -> tuple[Pointer, int]:
        """The start of the picture's row `y`, and the step between rows."""
        step = buffer.strides[0]
        return Pointer(buffer, (self._top + y) * step + self._left * self.form.pixel_size), step

    def typed(self, function: str) -> str:
        return f"nppiFilter{function}_{DEPTHS[self.form.sample]}_C{self.form.channels}R"

    def add(self, function: str, *arguments: object) -> None:
        self.add_named(f"{self.typed(function)}_Ctx", *arguments)

    def add_named(self, name: str, *arguments: object) -> None:
        self._calls.append(partial(libnpp.call, name, *arguments, libnpp.context()))

    def add_padded(self, function: str, *arguments: object) -> None:
        self.add(function, *self.at(self.source), *self.at(self.output), self.size, *arguments)

    def add_bordered(self, function: str, *arguments: object) -> None:
        source = *self.at(self.source), self.size, ORIGIN
        self.add(function, *source, *self.at(self.output), self.size, *arguments)

    def run(self) -> None:
        for call in self._calls:
            call()


def _scratch(size: int) -> Pointer:
    return Pointer(cupy.empty(max(size, 1), np.uint8))


def _window(radius: int) -> tuple[Pair, Pair]:
    return Pair(2 * radius + 1, 2 * radius + 1), Pair(radius, radius)


def _float_taps(taps: Pixels) -> Pointer:
    return Pointer(cupy.asarray(taps.astype(np.float32)))


def _two_passes(
    plan: Plan, radius: int, across: tuple[Any, ...], down: tuple[Any, ...], border: bool
) -> None:
    """Each pass is a function's name, and its arguments after the region."""
    between = plan.new_buffer()
    passes = (across, plan.source, between, radius), (down, between, plan.output, 0)
    for (function, *arguments), source, output, extra in passes:
        if border:
            images = *plan.at(source), plan.size, ORIGIN, *plan.at(output), plan.size
            plan.add(function, *images, *arguments, BORDER_REPLICATE)
        else:
            # The first pass also covers the rows that the second reads above and below.
            region = Pair(plan.width, plan.height + 2 * extra)
            images_padded = *plan.at(source, -extra), *plan.at(output, -extra), region
            plan.add(function, *images_padded, *arguments)


def _row_column(plan: Plan, taps: Pixels, border: bool, integer: bool) -> None:
    radius = len(taps) // 2
    suffix = "Border" * border
    arguments: tuple[object, ...]
    if integer:
        whole = np.rint(taps * INTEGER_TAP_SCALE).astype(np.int32)
        arguments = Pointer(cupy.asarray(whole)), len(taps), radius, int(whole.sum())
    else:
        arguments = _float_taps(taps), len(taps), radius
        suffix += "32f" * (plan.form.sample != "f32")
    _two_passes(plan, radius, (f"Row{suffix}", *arguments), (f"Column{suffix}", *arguments), border)


def _box_twice(plan: Plan, radius: int, border: bool) -> None:
    function, side = "Box" + "Border" * border, 2 * radius + 1
    across = function, Pair(side, 1), Pair(radius, 0)
    down = function, Pair(1, side), Pair(0, radius)
    _two_passes(plan, radius, across, down, border)


def _box_advanced(plan: Plan, radius: int) -> None:
    size = c.c_int()
    query = "nppiFilterBoxBorderAdvancedGetDeviceBufferSize"
    libnpp.call(query, plan.size, plan.form.channels, c.byref(size))
    plan.add_bordered("BoxBorderAdvanced", *_window(radius), BORDER_REPLICATE, _scratch(size.value))


def _median(plan: Plan, radius: int, border: bool) -> None:
    function = "Median" + "Border" * border
    edge = (BORDER_REPLICATE,) * border
    mask, anchor = _window(radius)
    size = c.c_uint32()
    query = f"{plan.typed(f'{function}GetBufferSize')}_Ctx"
    libnpp.call(query, plan.size, mask, c.byref(size), *edge, libnpp.context())
    add = plan.add_bordered if border else plan.add_padded
    add(function, mask, anchor, _scratch(size.value), *edge)


def _unsharp(plan: Plan, radius: int, sigma: float) -> None:
    blur = c.c_float(radius), c.c_float(sigma)
    amount, threshold = c.c_float(1), c.c_float(0)
    size = c.c_int()
    libnpp.call(plan.typed("UnsharpGetBufferSize"), *blur, c.byref(size))
    images = *plan.at(plan.source), ORIGIN, *plan.at(plan.output), plan.size
    scratch = _scratch(size.value)
    plan.add("UnsharpBorder", *images, *blur, amount, threshold, BORDER_REPLICATE, scratch)


Builders = dict[str, Callable[[Plan], None]]


def _separable(taps: Pixels, form: Format) -> Builders:
    return {
        f"Row+Column{'Border' * border}{' int' * integer}": partial(
            _row_column, taps=taps, border=border, integer=integer
        )
        for integer in ((False, True) if form.sample == "u8" else (False,))
        for border in (False, True)
    }


def _canny(plan: Plan) -> None:
    size = c.c_size_t()
    libnpp.call("nppiFilterCannyBorderGetBufferSize", plan.size, c.byref(size))
    how = FILTER_SOBEL, MASK_3_BY_3, *CANNY_THRESHOLDS, NORM_L2, BORDER_REPLICATE
    plan.add_bordered("CannyBorder", *how, _scratch(size.value))


def _hough(plan: Plan, threshold: int) -> None:
    steps, size, most = Polar(1, 1), c.c_size_t(), HoughPeaks.count
    libnpp.call("nppiFilterHoughLineGetBufferSize", plan.size, steps, most, c.byref(size))
    lines = _scratch(most * c.sizeof(Polar)), most, Pointer(cupy.zeros(1, np.int32))
    arguments = *plan.at(plan.source), plan.size, steps, threshold, *lines
    plan.add_named("nppiFilterHoughLine_8u32f_C1R_Ctx", *arguments, _scratch(size.value))
    plan.output = plan.source


def _shrink(plan: Plan, factor: int) -> None:
    small = Pair(plan.width // factor, plan.height // factor)
    blocks = Pair(small.x * factor, small.y * factor)
    source = *plan.at(plan.source), plan.size, Rectangle(ORIGIN, blocks)
    output = *plan.at(plan.output), small, Rectangle(ORIGIN, small)
    name = f"nppiResize_{DEPTHS[plan.form.sample]}_C{plan.form.channels}R_Ctx"
    plan.add_named(name, *source, *output, SUPER_SAMPLING)
    plan.width, plan.height = small.x, small.y


def _resize(plan: Plan, step: Resize) -> None:
    height, width = step.size(plan.picture(plan.source))
    large = Plan(cupy.zeros((height, width, plan.form.channels), plan.source.dtype), plan.form, 0)
    source = *plan.at(plan.source), plan.size, Rectangle(ORIGIN, plan.size)
    output = *large.at(large.output), large.size, Rectangle(ORIGIN, large.size)
    plan.add_named("nppiResize_8u_C4R_Ctx", *source, *output, LANCZOS)
    plan.output, plan.width, plan.height = large.output, width, height


def _rotate(plan: Plan, step: Rotate) -> None:
    whole = Rectangle(ORIGIN, plan.size)
    matrix = (c.c_double * 6)(*step.matrix(plan.height, plan.width).flat)
    # It leaves what is uncovered as it was.
    plan.output[:] = cupy.asarray([0, 0, 0, 255], np.uint8)
    (source, source_step), output = plan.at(plan.source), plan.at(plan.output)
    arguments = source, plan.size, source_step, whole, *output, whole, matrix, CUBIC
    plan.add_named("nppiWarpAffineBack_8u_C4R_Ctx", *arguments)


def _dilate(plan: Plan, radius: int, border: bool) -> None:
    mask = Pointer(cupy.asarray(disc(radius).astype(np.uint8))), *_window(radius)
    source = *plan.at(plan.source), *(plan.size, ORIGIN) * border
    rest = *plan.at(plan.output), plan.size, *mask, *(BORDER_REPLICATE,) * border
    plan.add_named(f"nppiDilate{'Border' * border}_8u_C4R_Ctx", *source, *rest)


def _builders(step: Step, form: Format) -> Builders:
    radius = step.halo
    window = _window(radius)
    match step:
        case Box():
            return {
                **_separable(step.taps(form), form),
                "Box": lambda plan: plan.add_padded("Box", *window),
                "BoxBorder": lambda plan: plan.add_bordered("BoxBorder", *window, BORDER_REPLICATE),
                "BoxBorderAdvanced": partial(_box_advanced, radius=radius),
                "Box twice": partial(_box_twice, radius=radius, border=False),
                "BoxBorder twice": partial(_box_twice, radius=radius, border=True),
            }
        case Gaussian():
            taps = step.taps(form)
            return {
                **_separable(taps, form),
                "GaussAdvanced": lambda plan: plan.add_padded(
                    "GaussAdvanced", len(taps), _float_taps(taps)
                ),
                "GaussAdvancedBorder": lambda plan: plan.add_bordered(
                    "GaussAdvancedBorder", len(taps), _float_taps(taps), BORDER_REPLICATE
                ),
            }
        case Median():
            medians: Builders = {"Median": partial(_median, radius=radius, border=False)}
            # In NPP 13.0 it ends in an illegal memory access from radius 7 on.
            if radius < 7:
                medians["MedianBorder"] = partial(_median, radius=radius, border=True)
            return medians
        case Bilateral(sigma, levels):
            variances = c.c_float((levels * form.white / 255) ** 2), c.c_float(sigma**2)
            return {
                "Bilateral": lambda plan: plan.add_bordered(
                    "BilateralGaussBorder", radius, 1, *variances, BORDER_REPLICATE
                )
            }
        case Unsharp(sigma):
            reach = len(step.blur.taps(form)) // 2
            return {"Unsharp": partial(_unsharp, radius=reach, sigma=sigma)}
        case Threshold():
            arguments = window[0], c.c_float(step.offset(form)), 255, 0, BORDER_REPLICATE
            return {
                "Threshold": lambda plan: plan.add_bordered(
                    "ThresholdAdaptiveBoxBorder", *arguments
                )
            }
        case Shrink(factor):
            return {"Resize": partial(_shrink, factor=factor)}
        case Resize():
            return {"Resize": partial(_resize, step=step)}
        case Rotate():
            return {"WarpAffineBack": partial(_rotate, step=step)}
        case Convolve() | LensBlur():
            grid = _float_taps(step.weights), *window
            return {
                "Filter32f": lambda plan: plan.add_padded("32f", *grid),
                "FilterBorder32f": lambda plan: plan.add_bordered(
                    "Border32f", *grid, BORDER_REPLICATE
                ),
            }
        case Dilate():
            return {
                f"Dilate{'Border' * border}": partial(_dilate, radius=radius, border=border)
                for border in (False, True)
            }
        case Canny():
            return {"CannyBorder": _canny}
        case HoughPeaks(threshold):
            return {"HoughLine": partial(_hough, threshold=threshold)}
    return {}


def _variants(step: Step, form: Format) -> dict[str, Variant]:
    def prepare(build: Callable[[Plan], None], source: Any) -> tuple[Run, Any]:
        plan = Plan(source, form, step.halo)
        build(plan)
        return plan.run, plan.picture(plan.output)

    return {name: partial(prepare, build) for name, build in _builders(step, form).items()}


PEER = Peer(libnpp.version, _variants, upload, download, event_clock, COSTLY_SECONDS)
