"""Device memory, events and the GPU's ceilings, through CuPy. Only the worker imports this."""

from itertools import pairwise
from typing import Any

import cupy
import cupyx

from timing import Run, median_time, wall_clock

COSTLY_SECONDS = 0.25

upload = cupy.asarray
download = cupy.asnumpy


def event_clock(run: Run, count: int) -> list[float]:
    # The runs queue up behind an untimed one, so the GPU does not wait for Python between events.
    events = [cupy.cuda.Event() for _ in range(count + 1)]
    if count > 1:
        run()
    events[0].record()
    for event in events[1:]:
        run()
        event.record()
    events[-1].synchronize()
    return [cupy.cuda.get_elapsed_time(start, end) / 1e3 for start, end in pairwise(events)]


def synchronize() -> None:
    cupy.cuda.runtime.deviceSynchronize()


def device_copy_time(source: Any) -> float:
    output = cupy.empty_like(source)
    return median_time(
        lambda: output.data.copy_from_device_async(source.data, source.nbytes), event_clock
    )


def round_trip_time(device: Any) -> float:
    """To the device and then back, from pinned memory."""
    pinned = cupyx.empty_pinned(device.shape, device.dtype)
    device.get(out=pinned)

    def run() -> None:
        device.set(pinned)
        device.get(out=pinned)
        synchronize()

    return median_time(run, wall_clock)
