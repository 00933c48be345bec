"""CuPy's ndimage filters."""

from collections.abc import Callable
from functools import partial
from typing import Any

import cupy
from cupyx.scipy import ndimage, signal

from gpu import COSTLY_SECONDS, download, event_clock, upload
from lenses import LensBlur
from peer import Peer, Variant
from pictures import DTYPES, Format, Pixels
from timing import Run
from volumes import VolumeBox, VolumeGaussian
from work import Box, Gaussian, Median, Step


def _three_passes(taps: Pixels, between: str, form: Format, source: Any) -> tuple[Run, Any]:
    weights = cupy.asarray(taps.astype("float32"))
    output = cupy.full(source.shape, form.poison, source.dtype)
    stages = source, cupy.empty(source.shape, between), cupy.empty(source.shape, between), output

    def run() -> None:
        for axis in range(3):
            ndimage.correlate1d(stages[axis], weights, axis, stages[axis + 1], "nearest")

    return run, output


def _by_axis(taps: Pixels, form: Format) -> dict[str, Variant]:
    return {
        f"correlate1d via {between}": partial(_three_passes, taps, between, form)
        for between in (DTYPES[form.sample], "float32")
    }


def _by_fft(step: LensBlur, source: Any) -> tuple[Run, Any]:
    halo = (step.halo, step.halo)
    padded = cupy.pad(source.transpose(2, 0, 1), ((0, 0), halo, halo), "edge").astype("float32")
    weights = cupy.asarray(step.weights[None].astype("float32"))
    results: list[Any] = [None]

    def run() -> None:
        results[0] = signal.fftconvolve(padded, weights, "valid", (1, 2))

    return run, lambda: results[0].transpose(1, 2, 0)


def _variants(step: Step, form: Format) -> dict[str, Variant]:
    def calling(function: Callable[..., object], **keywords: object) -> Variant:
        def prepare(source: Any) -> tuple[Run, Any]:
            output = cupy.full(source.shape, form.poison, source.dtype)
            return lambda: function(source, output=output, mode="nearest", **keywords), output

        return prepare

    window = (2 * step.halo + 1, 2 * step.halo + 1, 1)
    match step:
        case Box():
            return {"uniform_filter": calling(ndimage.uniform_filter, size=window)}
        case Gaussian(sigma):
            reach = len(step.taps(form)) // 2 / sigma
            blur = calling(ndimage.gaussian_filter, sigma=(sigma, sigma, 0), truncate=reach)
            return {"gaussian_filter": blur}
        case Median():
            return {"median_filter": calling(ndimage.median_filter, size=window)}
        case LensBlur():
            return {"fftconvolve": partial(_by_fft, step)}
        case VolumeBox():
            mean = calling(ndimage.uniform_filter, size=len(step.taps))
            return {"uniform_filter": mean, **_by_axis(step.taps, form)}
        case VolumeGaussian(sigma):
            blur = calling(ndimage.gaussian_filter, sigma=sigma, truncate=step.halo / sigma)
            return {**_by_axis(step.taps, form), "gaussian_filter": blur}
    return {}


PEER = Peer(lambda: str(cupy.__version__), _variants, upload, download, event_clock, COSTLY_SECONDS)
