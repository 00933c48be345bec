"""The functions that run in the worker, where the peers are imported."""

import importlib
import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from checks import Excerpt, excerpt
from peer import Peer
from pictures import Format, Pixels
from timing import median_time
from work import Step

# A trial on this share of the rows shows whether a variant is worth running on them all.
STRIP_SHARE = 1 / 16
# A strip's time can overstate the whole, so only a variant that looks this slow, and this many
# times as slow as the best, is dropped on an estimate.
COSTLY_SECONDS = 2.0
HOPELESS_FACTOR = 2.0
WARM_UP_SIDE = 64


@dataclass(frozen=True)
class Trial:
    peer: str
    variant: str
    step: Step
    form: Format
    picture: Path
    threads: int
    best: float = math.inf  # the time to beat
    limit: float = math.inf


def _peer(name: str) -> Peer:
    peer: Peer = importlib.import_module(f"peer_{name.lower()}").PEER
    return peer


@cache
def _source(upload: Callable[[Pixels], Any], picture: Path) -> Any:
    return upload(np.load(picture))


def list_variants(name: str, step: Step, form: Format) -> tuple[str, list[str]]:
    """The peer's version, and its ways to do the work."""
    return _peer(name).version(), list(_peer(name).variants(step, form))


def run(trial: Trial) -> tuple[float, Excerpt] | str:
    """The time and the output, or why the variant is skipped."""
    peer = _peer(trial.peer)
    if peer.set_threads:
        peer.set_threads(trial.threads)
    prepare = peer.variants(trial.step, trial.form)[trial.variant]
    source = _source(peer.upload, trial.picture)

    # Loading and compiling happen on a crop. Some functions refuse less than a window's worth.
    side = max(WARM_UP_SIDE, 2 * trial.step.halo + 2)
    peer.clock(prepare(source[:side, :side].copy())[0], 1)

    strip = source[: max(side, int(len(source) * STRIP_SHARE))]
    if math.isfinite(min(trial.best, trial.limit)) and len(strip) < len(source):
        run_strip = prepare(strip)[0]
        (seconds,) = peer.clock(run_strip, 1)
        if seconds < COSTLY_SECONDS * STRIP_SHARE:
            # One stall of the host must not rule a quick variant out.
            seconds = min(seconds, *peer.clock(run_strip, 2))
        estimate = seconds * len(source) / len(strip)
        hopeless = estimate > max(COSTLY_SECONDS, HOPELESS_FACTOR * trial.best)
        if seconds > trial.best or hopeless or estimate > trial.limit:
            return f"about {estimate * 1e3:.0f} ms, from a strip"

    run_whole, output = prepare(source)
    return median_time(run_whole, peer.clock), excerpt(output, peer.download)


def gpu_ceiling(picture: Path, across_bus: bool) -> float:
    gpu = importlib.import_module("gpu")
    measure = gpu.round_trip_time if across_bus else gpu.device_copy_time
    return float(measure(_source(gpu.upload, picture)))


def probe_gpu() -> None:
    """Raises if a fault has spoilt this process's CUDA context."""
    importlib.import_module("gpu").synchronize()
