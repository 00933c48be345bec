"""CuPy's ndimage filters."""

from collections.abc import Callable
from typing import Any

import cupy
from cupyx.scipy import ndimage

from gpu import download, event_clock, upload
from peer import Peer, Variant
from pictures import Format
from timing import Run
from work import Box, Gaussian, Median, Step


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
    return {}


PEER = Peer(lambda: str(cupy.__version__), _variants, upload, download, event_clock)
