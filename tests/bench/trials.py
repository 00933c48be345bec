"""The functions that run in the worker, where the peers are imported."""

import importlib
import math
import sys
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from checks import Excerpt, excerpt
from peer import Peer, Variant
from pictures import Format, Pixels
from timing import median_time
from work import Step

# A trial on this share of the rows shows whether a variant is worth running on them all.
STRIP_SHARE = 1 / 16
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


def _least_side(step: Step) -> int:
    # Some functions refuse less than a window's worth.
    return max(WARM_UP_SIDE, 2 * step.halo + 2)


def compile_ahead(name: str, cases: Sequence[tuple[Step, Format, Path]]) -> None:
    """Compiles a peer's kernels side by side. What fails here is reported by its own trial."""
    peer = _peer(name)

    def on_crop(prepare: Variant, picture: Path, side: int) -> None:
        prepare(peer.upload(np.array(np.load(picture, mmap_mode="r")[:side, :side])))[0]()

    with ThreadPoolExecutor() as pool:
        for step, form, picture in cases:
            for prepare in peer.variants(step, form).values():
                pool.submit(on_crop, prepare, picture, _least_side(step))


def run(trial: Trial) -> tuple[float, Excerpt] | float:
    """The time and the output, or only an estimate of the time."""
    peer = _peer(trial.peer)
    if peer.set_threads:
        peer.set_threads(trial.threads)
    prepare = peer.variants(trial.step, trial.form)[trial.variant]
    source = _source(peer.upload, trial.picture)

    # Loading and compiling happen on a crop.
    side = _least_side(trial.step)
    peer.clock(prepare(source[:side, :side].copy())[0], 1)

    strip = source[: max(side, int(len(source) * STRIP_SHARE))]
    if math.isfinite(min(trial.best, trial.limit)) and len(strip) < len(source):
        run_strip = prepare(strip)[0]
        (seconds,) = peer.clock(run_strip, 1)
        if seconds < peer.costly_seconds * STRIP_SHARE:
            # One stall of the host must not rule a quick variant out.
            seconds = min(seconds, *peer.clock(run_strip, 2))
        elif math.isinf(trial.best):
            # Nor must compiling for the strip's shape rule the only one out.
            seconds = min(seconds, *peer.clock(run_strip, 1))
        estimate = seconds * len(source) / len(strip)
        hopeless = estimate > max(peer.costly_seconds, HOPELESS_FACTOR * trial.best)
        if seconds > trial.best or hopeless or estimate > trial.limit:
            return float(estimate)

    run_whole, output = prepare(source)
    if peer.compiles_for_each_size:
        peer.clock(run_whole, 1)
    seconds = median_time(run_whole, peer.clock)
    return seconds, excerpt(output() if callable(output) else output, peer.download)


def gpu_ceiling(picture: Path, across_bus: bool) -> float:
    gpu = importlib.import_module("gpu")
    measure = gpu.round_trip_time if across_bus else gpu.device_copy_time
    return float(measure(_source(gpu.upload, picture)))


def probe_gpu() -> None:
    """Raises if a fault has spoilt this process's CUDA context."""
    if gpu := sys.modules.get("gpu"):
        gpu.synchronize()
