"""python3 vips_files.py WORK CORES OUTPUT FILE...

libvips from file to file, in new processes. Prints the seconds, which leave out Python's start.
"""

import importlib
import multiprocessing
import os
import sys
import time
from functools import partial
from pathlib import Path

QUALITY = 90


def convert(work: str, output: Path, file: Path) -> None:
    pyvips = importlib.import_module("pyvips")
    name, size = work.split("=")
    if name == "thumbnail":
        # It has the JPEG decoder shrink too.
        picture = pyvips.Image.thumbnail(str(file), int(size), size="down").sharpen(sigma=0.7)
    else:
        picture = pyvips.Image.new_from_file(str(file), access="sequential")
        side = int(size)
        if name == "median":
            picture = picture.median(side)
        else:
            mean = pyvips.Image.new_from_list([[1] * side], scale=side)
            picture = picture.convsep(mean, precision="integer")
    options = {"Q": QUALITY} if file.suffix == ".jpg" else {}
    picture.write_to_file(str(output / file.name), **options)


def load(_: int) -> None:
    importlib.import_module("pyvips")
    time.sleep(0.1)  # so that every process gets a turn


def main() -> None:
    work, cores, output = sys.argv[1], int(sys.argv[2]), Path(sys.argv[3])
    files = list(map(Path, sys.argv[4:]))
    processes = min(cores, len(files))
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:cores])
    os.environ["VIPS_CONCURRENCY"] = str(cores // processes)
    with multiprocessing.Pool(processes) as pool:
        pool.map(load, range(processes), 1)
        start = time.perf_counter()
        pool.map(partial(convert, work, output), files, 1)
        print(time.perf_counter() - start)


if __name__ == "__main__":
    main()
