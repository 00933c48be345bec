"""Memory follows the pictures in flight, and not the folder."""

import os
from pathlib import Path

import pytest
from runner import CHAIN, list_files, make, read_level

MEGABYTE = 1 << 20


def measure_peak(gpubox, *words):
    if "GPUBOX_TEST_PRELOAD" in os.environ:
        pytest.skip("AddressSanitizer keeps what is freed")
    with gpubox.start(CHAIN, *words, "--results=-", stderr=None) as child:
        lines, peak = 0, 0
        # The count of a child that has ended would include this process, from before its exec.
        for _ in child.stdout:
            lines += 1
            status = Path(f"/proc/{child.pid}/status").read_text().split()
            if "VmHWM:" in status:
                peak = int(status[status.index("VmHWM:") + 1]) * 1024
    assert child.returncode == 0 and peak > 0
    return lines, peak


def test_ten_thousand_files(gpubox, monkeypatch):
    # Huge pages would count memory in steps as large as the growth that is allowed.
    monkeypatch.setenv("GLIBC_TUNABLES", "glibc.malloc.hugetlb=0")
    make(*(f"in/{index // 1000}/{index}.pgm" for index in range(10_000)))
    few, small = measure_peak(gpubox, "in/0", "-o", "few", "--jobs=4")
    many, large = measure_peak(gpubox, "in", "-o", "many", "--jobs=4")
    assert (few, many) == (1000, 10_000)
    # Their names are all that grows.
    assert large - small < 2 * MEGABYTE


def test_the_memory_setting_bounds_the_pixels_in_flight(gpubox):
    make(*(f"in/{index}.pgm" for index in range(16)), side=1500)
    alone = measure_peak(gpubox, "in", "-o", "out", "--jobs=1")[1]
    free = measure_peak(gpubox, "in", "-o", "out", "--jobs=16")[1]
    bound = measure_peak(gpubox, "in", "-o", "out", "--jobs=16", "--memory=64M")[1]
    assert bound < alone + 64 * MEGABYTE < free


def test_files_that_fit_the_limits_of_imagemagick_alone_never_fail_together(gpubox):
    make(*(f"in/{index}.pgm" for index in range(12)), side=500)
    limits = {"MAGICK_MEMORY_LIMIT": "6MiB", "MAGICK_MAP_LIMIT": 0, "MAGICK_DISK_LIMIT": 0}
    assert "ImageMagick's limits" in gpubox(CHAIN, "in", "-o", "out", "--jobs=12", **limits)
    assert [read_level(Path("out", name)) for name in list_files("out")] == [110] * 12
