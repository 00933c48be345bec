"""Signed and float files keep their numbers, or are refused."""

from pathlib import Path

import cv2
import numpy as np
import pytest
from harness import assert_refused, process, snapshot, write_pam

PLAIN = [cv2.IMWRITE_TIFF_COMPRESSION, 1]


def make(sample, low, high, channels=1):
    values = np.random.default_rng(0).uniform(low, high, (12, 15, channels)).astype(sample)
    values.flat[:2] = low, high
    return values.squeeze()


def read(name):
    return cv2.imread(name, cv2.IMREAD_UNCHANGED)


def box(values):
    return cv2.blur(values.astype(np.float64), (3, 3), borderType=cv2.BORDER_REPLICATE)


@pytest.mark.parametrize(
    ("sample", "limit", "channels"), [(np.int16, 1000, 1), (np.int16, 30000, 3), (np.int8, 100, 1)]
)
def test_signed_stays_signed(host, sample, limit, channels):
    values = make(sample, -limit, limit, channels)
    # OpenCV cannot write signed colour. ImageMagick declares the format and stores the bits.
    write_pam("bits.pam", values.view(f"u{values.itemsize}"))
    host.run("bits.pam", "-define", "quantum:format=signed", "in.tif")
    assert read("in.tif").min() == -limit
    values = read("in.tif")
    host.run("in.tif", *process("add 0"), "-flip", "-flip", *process("box 1"), "out.tif")
    host.run(*process("box 1"), "in.tif", command=host.mogrify)
    for name in "in.tif", "out.tif":
        assert read(name).dtype == sample
        assert np.abs(read(name) - box(values)).max() <= 0.51


def test_only_the_signed_file_of_a_folder_is_written_signed(host):
    files = {"a.tif": make(np.int16, -9, 9), "b.tif": make(np.uint16, 0, 60000)}
    for name, values in files.items():
        cv2.imwrite(name, values, PLAIN)
    host.run(*process("add 0"), *files, command=host.mogrify)
    for name, values in files.items():
        assert read(name).dtype == values.dtype
        assert (read(name) == values).all()


def test_a_signed_stack_keeps_its_pages(host):
    pages = [make(np.int16, -1000, high) for high in (0, 500, 1000)]
    cv2.imwritemulti("in.tif", pages, PLAIN)
    host.run("in.tif", *process("add 0"), "-write", "out-%d.tif", "out.tif")
    assert np.array_equal(cv2.imreadmulti("out.tif", flags=cv2.IMREAD_UNCHANGED)[1], pages)
    assert np.array_equal([read(f"out-{index}.tif") for index in range(3)], pages)


def test_floats_from_0_to_1_stay_floats(host):
    values = make(np.float32, 0, 1)
    cv2.imwrite("in.tif", values, PLAIN)
    host.run(*process("box 1"), "in.tif", command=host.mogrify)
    assert read("in.tif").dtype == np.float32
    assert np.abs(read("in.tif") - box(values)).max() <= 2 / 65535


@pytest.mark.parametrize("name", ["in.tif", "in.pfm"])
@pytest.mark.parametrize(
    ("low", "high"), [(0, 1.01), (-0.01, 0.5), (100, 3000), (-9, -3), (0, 1e-4)]
)
def test_other_floats_are_right_or_refused(host, name, low, high):
    values = make(np.float32, low, high)
    cv2.imwrite(name, values, PLAIN if name == "in.tif" else [])
    before = snapshot()
    done = host.attempt(*process("box 1"), name, command=host.mogrify)
    if host.hdri:
        assert np.abs(read(name) - box(values)).max() <= 1e-5 * (high - low) + 1e-5 * abs(low)
    else:
        assert_refused(done, name, "hdri")
        assert_refused(host.attempt(name, "-auto-level", *process(), "out.png"), "hdri")
        assert snapshot() == before


def test_floats_that_the_user_scales_pass(host):
    cv2.imwrite("in.tif", make(np.float32, 0, 3000), PLAIN)
    host.run("-define", "quantum:maximum=3000", "in.tif", *process(), "out.png")
    assert Path("out.png").exists()


def test_signed_32_bits_are_refused(host):
    cv2.imwrite("in.tif", make(np.int32, -1000, 1000), PLAIN)
    assert_refused(host.attempt("in.tif", *process(), "null:"), "signed")
