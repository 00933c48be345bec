"""With `radius-z` or `sigma-z`, the list of images is one volume."""

import struct
from pathlib import Path

import numpy as np
import pytest
import reference
from harness import assert_near, assert_refused, process, spread, write_pam, write_pams

DEPTH, HEIGHT, WIDTH = 7, 40, 50
CUBE = "box 2 radius-z=1"
ALONG_Z = "box 0 radius-z=1"
# Rounding, and as much again for a float host's sums.
NEAR = 0.55


def make_volume(host, channels=1, depth=DEPTH):
    return np.stack([host.noise(HEIGHT, WIDTH, channels, seed) for seed in range(depth)])


def cube_mean(volume):
    return reference.box_along_z([reference.average(s, np.ones(5)) for s in volume], 1)


def write_dicom(path, pixels):
    """One slice of a 16-bit series, in the explicit little-endian syntax."""

    def element(group, number, kind, value):
        length = struct.pack("<2xI" if kind == b"OW" else "<H", len(value))
        return struct.pack("<HH", group, number) + kind + length + value

    def short(number, value):
        return element(0x28, number, b"US", struct.pack("<H", value))

    syntax = element(2, 0x10, b"UI", b"1.2.840.10008.1.2.1\0")
    parts = [
        bytes(128) + b"DICM" + element(2, 0, b"UL", struct.pack("<I", len(syntax))) + syntax,
        short(2, 1) + element(0x28, 4, b"CS", b"MONOCHROME2 "),
        short(0x10, pixels.shape[0]) + short(0x11, pixels.shape[1]),
        short(0x100, 16) + short(0x101, 16) + short(0x102, 15) + short(0x103, 0),
        element(0x7FE0, 0x10, b"OW", pixels.astype("<u2").tobytes()),
    ]
    Path(path).write_bytes(b"".join(parts))


@pytest.fixture(autouse=True)
def sixteen_bits(host):
    if host.depth < 16:
        pytest.skip("the slices have 16 bits")


def test_pages_of_a_tiff(host):
    volume = make_volume(host)
    write_pams("in.pam", volume)
    host.run("in.pam", "in.tif")
    host.run("in.tif", *process(CUBE), "out.tif")
    assert_near(np.stack(host.pictures("out.tif")), cube_mean(volume), NEAR)


def test_dicom_series(host):
    volume = make_volume(host)
    for index, pixels in enumerate(volume):
        write_dicom(f"{index}.dcm", pixels)
    if host.version == 6 and host.attempt("0.dcm", "null:").returncode:
        pytest.skip("this ImageMagick 6 cannot read DICOM")
    assert_near(np.stack(host.pictures("*.dcm", *process(CUBE))), cube_mean(volume), NEAR)


def test_raw_slices(host):
    volume = make_volume(host)
    volume.astype("<u2").tofile("in.raw")
    layout = ["-size", f"{WIDTH}x{HEIGHT}", "-depth", 16, "-endian", "LSB"]
    host.run(*layout, "gray:in.raw", *process(CUBE), "gray:out.raw")
    assert_near(np.fromfile("out.raw", "<u2").reshape(volume.shape), cube_mean(volume), NEAR)


def test_gaussian_reaches_across_slices(host):
    volume = np.zeros((13, 2, 3, 1), np.uint16)
    volume[6] = 65535
    write_pams("in.pam", volume)
    bell = np.exp(-0.5 * (np.arange(-6, 7) / 1.2) ** 2)
    actual = np.stack(host.pictures("in.pam", *process("gaussian 0 sigma-z=1.2")))
    assert_near(actual, volume[6] * (bell / bell.sum()).reshape(-1, 1, 1, 1), 4)


@pytest.mark.parametrize(
    "limits",
    [
        "-limit memory 0 -limit map 0",
        "-limit memory 0 -limit map 0 -limit file 3 -define gpubox:memory=200K",
        "-limit memory 0",
        # Some slices have room for a second image, some work in place, and some are mapped.
        "-limit memory 100K",
        "-limit memory 250K -define gpubox:memory=200K",
    ],
)
def test_little_memory_changes_nothing(host, limits):
    volume = make_volume(host, 3)
    write_pams("in.pam", volume)
    actual = host.pictures(*limits.split(), "in.pam", *process(CUBE))
    assert_near(np.stack(actual), cube_mean(volume), NEAR)


def test_gpu_gives_the_cpus_bytes(host, gpu):
    write_pams("in.pam", make_volume(host, 2, 3))
    command = ["in.pam", *process("gaussian 1 sigma-z=1"), "pam:-"]
    assert host.run(*command, GPUBOX_BACKEND="cuda", **gpu) == host.run(*command)


@pytest.fixture
def mixed(host):
    """Files of several kinds, and the same pixels as 16-bit RGBA."""
    random = np.random.default_rng(0)
    gray = host.noise(HEIGHT, WIDTH, 1)
    palette = random.choice(np.array([0, 90, 255], np.uint8), (HEIGHT, WIDTH, 3))
    bytewise = random.integers(0, 256, (HEIGHT, WIDTH, 1), np.uint8)
    slices = [gray, gray[::-1], palette, host.noise(HEIGHT, WIDTH, 4), bytewise, gray, gray]
    names = [f"{index}.pam" for index in range(len(slices))]
    whole = np.full((len(slices), HEIGHT, WIDTH, 4), 65535)
    for name, pixels, wide in zip(names, slices, whole, strict=True):
        write_pam(name, pixels)
        wide[..., : max(pixels.shape[2], 3)] = pixels * np.int64(257 if pixels.itemsize == 1 else 1)
    host.run(names[2], "-type", "palette", "2.png")
    names[2] = "2.png"
    return names, whole


def assert_slices_near(actual, expected):
    """Slices without alpha must be opaque."""
    for pixels, wide in zip(map(spread, actual), expected, strict=True):
        assert_near(pixels, wide[..., : pixels.shape[2]], NEAR)
        assert (wide[..., pixels.shape[2] :] == 65535).all()


@pytest.mark.parametrize("limits", ["", "-limit memory 0 -limit map 0", "-limit memory 100K"])
def test_mixed_slices_lose_nothing(host, mixed, limits):
    names, whole = mixed
    host.run(*limits.split(), *names, *process(ALONG_Z), "+adjoin", "out-%d.pam")
    actual = host.pictures("out-*.pam")
    assert [pixels.shape[2] for pixels in actual] == [1, 3, 4, 4, 4, 1, 1]
    assert_slices_near(actual, reference.box_along_z(whole, 1, alpha=True))


def test_channel_and_region_hold_for_mixed_slices(host, mixed):
    names, whole = mixed
    options = ["-channel", "G", "-region", "20x10+5+3", *process(ALONG_Z), "+region", "+channel"]
    expected = whole.astype(np.float64)
    expected[:, 3:13, 5:25, 1] = reference.box_along_z(whole, 1, alpha=True)[:, 3:13, 5:25, 1]
    assert_slices_near(host.pictures(*names, *options), expected)


def test_gray_profile_goes_only_from_a_slice_that_gains_colour(host):
    header = struct.pack(">I8x4s4s4s12x4s", 132, b"mntr", b"GRAY", b"XYZ ", b"acsp")
    Path("gray.icc").write_bytes(header.ljust(132, b"\0"))
    write_pams("gray.pam", make_volume(host, 1, 2))
    write_pam("colour.pam", host.noise(HEIGHT, WIDTH, 3))
    command = ["gray.pam", "-profile", "gray.icc", "colour.pam", *process(ALONG_Z)]
    facts = host.text("-quiet", *command, "-format", "%[colorspace] %[profiles];", "info:")
    assert facts == "Gray icc;sRGB ;sRGB ;"


def test_unequal_sizes_are_named(host):
    done = host.attempt(
        "-size", "8x6", "xc:", "xc:", "-size", "9x6", "xc:", *process(CUBE), "null:"
    )
    assert_refused(done, "8", "9")


def test_unequal_colourspaces_are_named(host):
    inked = ["(", "rose:", "-colorspace", "CMYK", ")"]
    assert_refused(host.attempt("rose:", *inked, *process(CUBE), "null:"), "cmyk", "-colorspace")
