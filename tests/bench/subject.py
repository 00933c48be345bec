"""gpubox as a library. These functions run in a worker, so that a crash costs only one row."""

import math
import statistics
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from checks import Checker, Checksums, Excerpt, checksums, excerpt
from libgpubox import Library, Report, Request
from memory import DeviceMeter, HostMeter
from pictures import Format, Pixels, Scene, in_bands, resized
from timing import BUDGET_SECONDS, SLOW_SECONDS, host_copy_time, wall_clock, wants_more
from work import Step, WholeStep


@dataclass(frozen=True)
class Task:
    library: Path
    chain: str
    settings: Mapping[str, str]
    scene: Scene
    picture: Path  # cropped or repeated to the scene's size
    steps: Sequence[Step] = ()  # to judge the output by, if any
    repeats: int | None = None
    budget: float = BUDGET_SECONDS
    once: bool = False  # one cold run stands, whatever it takes
    weigh: bool = False  # measure the first run's memory


@dataclass(frozen=True)
class Measurement:
    details: dict[str, float]
    sizes: dict[str, int]
    backend: str
    found: str
    excerpt: Excerpt
    checksums: Checksums
    checker: Checker | None
    fault: str | None  # in the whole output, or in what was found


_library = cache(Library)
_load = cache(np.load)
_memory = np.empty(0, np.uint8)


def _source(task: Task) -> Pixels:
    if not task.weigh:
        whole: Pixels = _load(task.picture)
        return whole
    mapped = np.asarray(np.load(task.picture, mmap_mode="r"))
    return resized(mapped, task.scene.size or (mapped.shape[1], mapped.shape[0]))


def _outputs(library: Library, request: Request, dtype: np.dtype[np.generic]) -> Pixels:
    # Rows share their memory, because mapping fresh pages takes longer than most filters.
    global _memory
    shapes = [shape for shape in library.output_shapes(request) if shape]
    size = len(shapes) * math.prod(shapes[0]) * dtype.itemsize
    if len(_memory) < size:
        _memory = np.empty(size, np.uint8)
    return _memory[:size].view(dtype).reshape(len(shapes), *shapes[0])


def _poison(output: Pixels, form: Format) -> None:
    in_bands(lambda band: output[band].fill(form.poison), len(output))


@cache
def _meters(library: Library, backend: str, device: str) -> dict[str, HostMeter | DeviceMeter]:
    """They start after a run on one pixel, so that the driver's own memory is not counted."""
    pixel = np.zeros((1, 1, 1), np.uint8)
    settings = {"backend": backend, "device": device}
    library.apply(Request("add 1", settings, pixel, Format.parse("gray-u8")))
    meters: dict[str, HostMeter | DeviceMeter] = {}
    # What a system cannot measure is missing from the table, and its target says so.
    if backend == "cuda":
        with suppress(OSError):
            meters["device"] = DeviceMeter(int(device))
    with suppress(OSError):
        with HostMeter().watch():
            pass
        meters["host"] = HostMeter()
    return meters


def measure(task: Task) -> Measurement:
    library, form, backend = _library(task.library), task.scene.form, task.settings["backend"]
    source = _source(task)
    request = Request(task.chain, task.settings, task.scene.split(source), form)
    outputs = _outputs(library, request, source.dtype)
    output = task.scene.join(outputs)
    reports: list[Report] = []

    def run() -> float:
        return wall_clock(lambda: reports.append(library.run(request, outputs)), 1)[0]

    meters = _meters(library, backend, task.settings.get("device", "0")) if task.weigh else {}
    _poison(output, form)
    with ExitStack() as watching:
        for meter in meters.values():
            watching.enter_context(meter.watch())
        calls = [run()]

    # A slow first run on the GPU may be its start-up, so it never stands as the result.
    if not task.once and (task.repeats or calls[0] < SLOW_SECONDS or backend == "cuda"):
        _poison(output, form)
        calls.clear()
        reports.clear()
        while wants_more(calls, task.repeats, task.budget):
            calls.append(run())

    found, last = reports[-1].found, task.steps[-1] if task.steps else None
    return Measurement(
        _details(calls, reports),
        {"picture": source.nbytes} | {name: meter.peak for name, meter in meters.items()},
        reports[-1].backend,
        found,
        excerpt(output),
        checksums(output),
        Checker(task.steps, source, form) if task.steps else None,
        last.judge(source, output, found) if isinstance(last, WholeStep) else None,
    )


def _details(calls: Sequence[float], reports: Sequence[Report]) -> dict[str, float]:
    return {
        "call": statistics.median(calls),
        "fastest call": min(calls),
        "slowest call": max(calls),
        "compute": statistics.median(report.compute_seconds for report in reports),
        "read": statistics.median(report.read_seconds for report in reports),
        "write": statistics.median(report.write_seconds for report in reports),
        "repeats": len(calls),
        "tiles": reports[-1].tiles,
    }


def copy_time(picture: Path, threads: int) -> float:
    return host_copy_time(_load(picture), threads)
