"""Clocks, and how often to repeat. gpubox and its peers follow the same rule."""

import statistics
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from pictures import Pixels

Run = Callable[[], object]
# Runs something a number of times, and gives each run's seconds.
Clock = Callable[[Run, int], list[float]]

SLOW_SECONDS = 1.0
BUDGET_SECONDS = 0.25
FEWEST_REPEATS = 3
MOST_REPEATS = 21


def wall_clock(run: Run, count: int) -> list[float]:
    times = []
    for _ in range(count):
        start = time.perf_counter()
        run()
        times.append(time.perf_counter() - start)
    return times


def repeats_for(seconds: float) -> int:
    return max(FEWEST_REPEATS, int(BUDGET_SECONDS / max(seconds, BUDGET_SECONDS / MOST_REPEATS)))


def median_time(run: Run, clock: Clock) -> float:
    """The first run is the warm-up, unless it is so slow that warming cannot matter."""
    (first,) = clock(run, 1)
    return first if first > SLOW_SECONDS else statistics.median(clock(run, repeats_for(first)))


def host_copy_time(pixels: Pixels, output: Pixels, threads: int) -> float:
    sources, outputs = np.array_split(pixels, threads), np.array_split(output, threads)
    with ThreadPoolExecutor(threads) as pool:
        return median_time(lambda: list(pool.map(np.copyto, outputs, sources)), wall_clock)
