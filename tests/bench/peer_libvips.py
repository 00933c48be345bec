"""libvips, from memory to memory."""

from functools import partial
from typing import Any

import numpy as np
import pyvips

from geometry import Resize
from peer import Peer, Variant
from pictures import Format
from timing import Run, wall_clock
from work import Step

COSTLY_SECONDS = 2.0


def _resize(step: Resize, source: Any) -> tuple[Run, Any]:
    pyvips.cache_set_max(0)
    height, width = step.size(source)
    picture = pyvips.Image.new_from_array(source).copy_memory()
    results: list[Any] = [None]

    def run() -> None:
        scales = width / source.shape[1], height / source.shape[0]
        results[0] = picture.resize(scales[0], vscale=scales[1], kernel="lanczos3").copy_memory()

    return run, lambda: results[0].numpy()


def _variants(step: Step, form: Format) -> dict[str, Variant]:
    return {"resize": partial(_resize, step)} if isinstance(step, Resize) else {}


def _version() -> str:
    return ".".join(str(pyvips.version(part)) for part in range(3))


PEER = Peer(
    _version, _variants, np.asarray, np.array, wall_clock, COSTLY_SECONDS, pyvips.concurrency_set
)
