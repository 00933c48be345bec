"""Clocks, and how often to repeat. gpubox and its peers follow the same rule."""

import statistics
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from pictures import Pixels

Run = Callable[[], object]
# Runs something a number of times, and gives each run's seconds.
Clock = Callable[[Run, int], list[float]]

# A first run that takes this long stands, since warming cannot matter to it.
SLOW_SECONDS = 0.5
BUDGET_SECONDS = 0.15
FEWEST_REPEATS = 3
MOST_REPEATS = 21
# Repeats end here, however few they are.
LONGEST_SECONDS = 1.0


def wall_clock(run: Run, count: int) -> list[float]:
    times = []
    for _ in range(count):
        start = time.perf_counter()
        run()
        times.append(time.perf_counter() - start)
    return times


def wants_more(times: Sequence[float], repeats: int | None, budget: float = BUDGET_SECONDS) -> bool:
    if repeats:
        return len(times) < repeats
    if len(times) < FEWEST_REPEATS:
        return sum(times) < LONGEST_SECONDS
    return len(times) < MOST_REPEATS and sum(times) < budget


def median_time(run: Run, clock: Clock) -> float:
    (first,) = clock(run, 1)
    if first > SLOW_SECONDS:
        return first
    count = 1
    while wants_more([first] * count, None):
        count += 1
    return statistics.median(clock(run, count))


def host_copy_time(pixels: Pixels, threads: int) -> float:
    output = pixels.copy()
    sources, outputs = np.array_split(pixels, threads), np.array_split(output, threads)
    with ThreadPoolExecutor(threads) as pool:
        return median_time(lambda: list(pool.map(np.copyto, outputs, sources)), wall_clock)
