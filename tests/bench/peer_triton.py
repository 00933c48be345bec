"""bm3d-triton, which takes the channels apart. It gets floats, untimed, and is told the noise."""

from importlib import metadata
from typing import Any

import cupy
import torch
from bm3d_triton import denoise

from gpu import COSTLY_SECONDS, download, event_clock, upload
from lenses import Denoise
from peer import Peer, Variant
from pictures import Format
from timing import Run
from work import Step

NOISE_LEVELS = 3


def _denoise(source: Any) -> tuple[Run, Any]:
    floats = torch.as_tensor(source.astype("float32") / 255, device="cuda")
    planes = floats.permute(2, 0, 1)[None].contiguous()
    results: list[Any] = [None]

    def run() -> None:
        results[0] = denoise(planes, sigma=NOISE_LEVELS / 255, two_step=True)

    return run, lambda: cupy.asarray(results[0][0].permute(1, 2, 0).contiguous()) * 255


def _variants(step: Step, form: Format) -> dict[str, Variant]:
    return {"two stages": _denoise} if isinstance(step, Denoise) else {}


PEER = Peer(
    lambda: metadata.version("bm3d-triton"),
    _variants,
    upload,
    download,
    event_clock,
    COSTLY_SECONDS,
    compiles_for_each_size=True,
)
