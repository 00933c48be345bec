"""Describes the hardware."""

import platform
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from libgpubox import GpuboxError, Library
from worker import Worker


@dataclass(frozen=True)
class Machine:
    cpu: str
    gpu: str
    has_gpu: bool


def _processor() -> str:
    path = Path("/proc/cpuinfo")
    for line in path.read_text().splitlines() if path.exists() else ():
        if line.startswith("model name"):
            return line.partition(":")[2].strip()
    return platform.machine()


def _ask(path: Path) -> Machine:
    library = Library(path)
    cpu = f"{_processor()}; {library.describe_cpu().strip()}"
    try:
        return Machine(cpu, "; ".join(library.describe_cuda().strip().splitlines()), True)
    except GpuboxError as error:
        return Machine(cpu, f"none ({error})", False)


def describe(library: Path) -> Machine:
    # A process that holds the driver open can shorten CUDA's start-up for the commands that are
    # timed next, so a short-lived one asks.
    with closing(Worker()) as worker:
        return worker.call(_ask, library)
