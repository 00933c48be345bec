"""PyTorch's resizing, which widens its cubic as it shrinks. It gets floats, untimed."""

from functools import partial
from typing import Any

import cupy
import torch

from geometry import Resize
from gpu import COSTLY_SECONDS, download, event_clock, upload
from peer import Peer, Variant
from pictures import Format
from timing import Run
from work import Step


def _resize(step: Resize, planar: bool, source: Any) -> tuple[Run, Any]:
    floats = torch.as_tensor(source.astype("float32"), device="cuda").permute(2, 0, 1)[None]
    floats = floats.contiguous() if planar else floats
    results: list[Any] = [None]

    def run() -> None:
        results[0] = torch.nn.functional.interpolate(
            floats, step.size(source), mode="bicubic", antialias=True
        )

    return run, lambda: cupy.asarray(results[0][0].permute(1, 2, 0).contiguous())


def _variants(step: Step, form: Format) -> dict[str, Variant]:
    if not isinstance(step, Resize):
        return {}
    layouts = {"planar": True, "interleaved": False}
    return {f"bicubic {name}": partial(_resize, step, each) for name, each in layouts.items()}


PEER = Peer(
    lambda: str(torch.__version__), _variants, upload, download, event_clock, COSTLY_SECONDS
)
