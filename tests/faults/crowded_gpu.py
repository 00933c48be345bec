#!/usr/bin/env python3
"""Checks ImageMagick on a real GPU that other processes use too.

    tests/faults/crowded_gpu.py MAGICK...

MAGICK is the command, such as `magick` or `scripts/with-hosts hosts.tar.xz magick`, and must find
the module. Eight processes run at once; then this one takes nearly all of the GPU's memory, and
they run in what is left. Do not use a GPU that others need meanwhile.
"""

import argparse
import ctypes
import filecmp
import os
import random
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

CHAINS = ["gaussian 3 median 2", "canny"]
PROCESSES = 8
MIB = 1 << 20
# No room for a context; room for one and some tiles, on most GPUs; room for a few of the eight.
MIB_LEFT = [32, 700, 2000]


class Hog:
    """Holds device memory until the process ends, or until it is told to leave more."""

    def __init__(self) -> None:
        self.driver = ctypes.CDLL("libcuda.so.1")
        self.block = ctypes.c_uint64()
        context = ctypes.c_void_p()
        self.call("cuInit", 0)
        self.call("cuDevicePrimaryCtxRetain", ctypes.byref(context), 0)
        self.call("cuCtxPushCurrent_v2", context)

    def call(self, name: str, *arguments: object) -> None:
        if result := getattr(self.driver, name)(*arguments):
            sys.exit(f"{name} failed with CUDA error {result}")

    def leave(self, size: int) -> None:
        free, total = ctypes.c_size_t(), ctypes.c_size_t()
        self.call("cuMemFree_v2", self.block)
        self.block.value = 0
        self.call("cuMemGetInfo_v2", ctypes.byref(free), ctypes.byref(total))
        if free.value > size:
            self.call("cuMemAlloc_v2", ctypes.byref(self.block), ctypes.c_size_t(free.value - size))


class Check:
    def __init__(self, magick: list[str], folder: Path, width: int, height: int) -> None:
        self.magick = magick
        self.folder = folder
        self.failed = False
        pixels = random.Random(1).randbytes(3 * width * height)
        (folder / "in.ppm").write_bytes(f"P6 {width} {height} 255\n".encode() + pixels)
        for chain in CHAINS:
            self.run(chain, "cpu", folder / f"{chain}.ppm").check_returncode()

    def run(self, chain: str, backend: str, output: Path) -> subprocess.CompletedProcess[str]:
        output.unlink(missing_ok=True)
        command = [*self.magick, str(self.folder / "in.ppm"), "-process", f"gpubox {chain}"]
        command += ["-print", "%[gpubox:backend]", str(output)]
        settings = {"GPUBOX_BACKEND": backend, "GPUBOX_AUTO_PREFERS": "cuda", "LC_ALL": "C"}
        return subprocess.run(
            command, env=os.environ | settings, capture_output=True, text=True, timeout=120
        )

    def judge(self, index: int, backend: str) -> str:
        """What one process did; it starts with WRONG unless that is allowed."""
        chain, output = CHAINS[index % len(CHAINS)], self.folder / f"out{index}.ppm"
        done = self.run(chain, backend, output)
        if done.returncode == 0:
            if not filecmp.cmp(output, self.folder / f"{chain}.ppm", shallow=False):
                return "WRONG bytes"
            if done.stdout == "cuda" and not done.stderr:
                return "ran on the GPU"
            if (backend, done.stdout, done.stderr.count("the GPU failed")) == ("auto", "cpu", 1):
                return "fell back"
        elif (backend, done.returncode) == ("cuda", 1) and "out of memory" in done.stderr:
            return "refused"
        return f"WRONG: exit {done.returncode}, {done.stdout!r}, {done.stderr!r}"

    def at_once(self, title: str, backend: str, count: int, expected: str | None = None) -> None:
        with ThreadPoolExecutor(count) as pool:
            verdicts = Counter(pool.map(self.judge, range(count), [backend] * count))
        wrong = any(v.startswith("WRONG") or expected not in (None, v) for v in verdicts)
        summary = ", ".join(f"{n} {verdict}" for verdict, n in verdicts.items())
        print(f"{'FAIL' if wrong else 'ok'}: {title}, backend={backend}: {summary}", flush=True)
        self.failed |= wrong


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--size", nargs=2, type=int, default=[6000, 4000], metavar=("W", "H"))
    parser.add_argument("magick", nargs=argparse.REMAINDER)
    options = parser.parse_args()
    if not options.magick:
        parser.error("name the command that runs ImageMagick")

    with tempfile.TemporaryDirectory() as folder:
        check = Check(options.magick, Path(folder), *options.size)
        check.at_once("a free GPU", "cuda", PROCESSES, "ran on the GPU")
        hog = Hog()
        for left in MIB_LEFT:
            hog.leave(left * MIB)
            for backend, if_full in (("auto", "fell back"), ("cuda", "refused")):
                count = PROCESSES if left == MIB_LEFT[-1] else 1
                expected = if_full if left == MIB_LEFT[0] else None
                check.at_once(f"{left} MiB free", backend, count, expected)
    return int(check.failed)


if __name__ == "__main__":
    sys.exit(main())
