"""The filters' numbers, as they come out of the host."""

from pathlib import Path

import numpy as np
import pytest
import reference
from harness import LAYOUTS, assert_near, process, write_pam


def gray(*rows):
    return np.array(rows, np.uint8)


def gaussian_tolerance(host):
    return 1 if host.depth == 8 else 4


@pytest.mark.parametrize("layout", LAYOUTS)
def test_box_equals_numpy(host, layout, rounding):
    pixels = host.noise(37, 53, LAYOUTS[layout])
    alpha = layout.endswith("ALPHA")
    expected = reference.box(pixels, 3, alpha=alpha)
    assert_near(host.apply(pixels, "box 3", layout=layout), expected, rounding * alpha)


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("sigma", [1.5, 12])
def test_gaussian_equals_numpy(host, layout, sigma):
    pixels = host.noise(61, 83, LAYOUTS[layout])
    expected = reference.gaussian(pixels, sigma, alpha=layout.endswith("ALPHA"))
    actual = host.apply(pixels, f"gaussian {sigma}", layout=layout)
    assert_near(actual, expected, gaussian_tolerance(host))


@pytest.mark.parametrize(("value", "levels"), [("15", 15), ("-40", -40), ("20%", 51)])
def test_add_saturates_and_leaves_alpha(host, value, levels):
    pixels = host.noise(20, 30, 4)
    expected = pixels.astype(np.int64)
    expected[..., :3] = np.clip(expected[..., :3] + levels * host.white // 255, 0, host.white)
    assert_near(host.apply(pixels, f"add {value}"), expected)


def test_box_equals_the_built_in_mean(host):
    actual = host.apply(host.noise(40, 50, 3), "box 2")
    assert_near(actual, host.picture("in.pam", "-statistic", "mean", "5x5"), 1)


@pytest.mark.parametrize("channels", [3, 4])
def test_gaussian_equals_the_built_in(host, channels):
    actual = host.apply(host.noise(40, 50, channels), "gaussian 2")
    expected = host.picture("in.pam", "-gaussian-blur", "12x2")
    assert_near(actual, expected, gaussian_tolerance(host))


@pytest.mark.parametrize(
    ("chain", "statistic", "window"),
    [
        ("median", "median", "3x3"),
        ("median 2", "median", "5x5"),
        ("median 7 radius-y=3", "median", "15x7"),
        ("median 3 percentile=0", "minimum", "7x7"),
        ("median 3 percentile=100", "maximum", "7x7"),
    ],
)
def test_median_equals_the_built_in(host, chain, statistic, window):
    actual = host.apply(host.noise(40, 50, 3), chain)
    assert_near(actual, host.picture("in.pam", "-statistic", statistic, window))


@pytest.mark.parametrize(("sigma", "amount"), [(0.5, 1), (0.8, 1), (2, 1), (3, 2.5), (9, 0.6)])
def test_unsharp_equals_the_built_in(host, sigma, amount):
    pixels = np.random.default_rng(0).integers(60, 200, (40, 50, 3), np.uint8)
    # ImageMagick's taps are means of three points a third of a pixel apart, which adds variance.
    actual = host.apply(pixels, f"unsharp {(sigma**2 + 2 / 27) ** 0.5} amount={amount}")
    built_in = host.picture("in.pam", "-unsharp", f"0x{sigma}+{amount}+0", depth=8)
    # A Q8 host rounds its blur to whole levels, and the amount multiplies that.
    assert_near(actual, built_in, 1 if host.depth > 8 else 1 + amount)


def test_unsharp_threshold_is_half_the_built_in(host):
    # The blur moves the samples beside these steps by 9 and by 18 levels, and 5% is 12.75.
    pixels = gray([100] * 9 + [130] * 9 + [190] * 9)
    actual = host.apply(pixels, "unsharp 1 threshold=5%")
    assert np.flatnonzero(actual[0, :, 0] != pixels[0]).tolist() == [17, 18]
    assert_near(actual, host.picture("in.pam", "-unsharp", "0x1+1+0.1", depth=8), 1)


def test_threshold_equals_the_built_in(host):
    actual = host.apply(host.noise(40, 50, 3), "threshold 4 offset=5% channels=apart")
    assert_near(actual, host.picture("in.pam", "-lat", "9x9-5%"))


def test_add_equals_the_built_in(host):
    actual = host.apply(host.noise(40, 50, 3), "add 20%")
    assert_near(actual, host.picture("in.pam", "-evaluate", "add", "20%"))


def test_blocks_leave_no_seams(host):
    pixels = np.tile(np.arange(8, dtype=np.uint8), (256, 64))
    start = [1, 1, 2, 3, 4, 5, 4, 4, 3, 3, 2, 3, 4, 5, 4, 4]
    actual = host.apply(pixels, "box 2")
    assert (actual[:, :16, 0] == start).all()
    assert_near(actual, reference.box(pixels, 2))


def test_list_of_small_sizes(host):
    sides = [1, 2, 3, 7, 16, 33, 70]
    pictures = [host.noise(height, width, 3, seed=width) for height in sides for width in sides]
    for index, pixels in enumerate(pictures):
        write_pam(f"{index}.pam", pixels)
    results = host.pictures(*(f"{index}.pam" for index in range(len(pictures))), *process())
    for actual, pixels in zip(results, pictures, strict=True):
        assert_near(actual, reference.box(pixels, 2))


def test_all_of_a_large_tiff_is_processed(host):
    if host.hdri:
        pytest.skip("in floats, this picture passes Debian's limits on ImageMagick's caches")
    pixels = np.add.outer(np.arange(7561).astype(np.uint8), np.arange(8601).astype(np.uint8))
    write_pam("in.pam", pixels)
    host.run("in.pam", "-compress", "none", "in.tif")
    host.run("in.tif", *process("add 15"), "out.tif")
    assert host.text("-ping", "out.tif", "-format", "%m %[colorspace] %z", "info:") == "TIFF Gray 8"
    actual = np.frombuffer(host.run("out.tif", "gray:-"), np.uint8).reshape(pixels.shape)
    assert np.array_equal(actual, np.minimum(pixels, 240) + 15)
    for name in "in.pam", "in.tif", "out.tif":
        Path(name).unlink()


@pytest.mark.parametrize("chain", ["gaussian 0.1", "gaussian 30", "box 1", "box 4"])
def test_flat_pictures_stay_flat(host, chain):
    pixels = np.full((30, 40, 3), [1, 128, 255], np.uint8)
    assert_near(host.apply(pixels, chain), pixels)


def test_kernel_has_no_cap(host):
    actual = host.apply(gray([0] * 1000 + [255] * 1000), "gaussian 250")
    assert_near(actual[:, [750, 999, 1000, 1250]], [[41, 127, 128, 215]], 1)


def test_hidden_colour_does_not_bleed(host):
    pixels = np.array([[[255, 0, 0, 255]] * 2 + [[0, 255, 0, 0]] * 2], np.uint8)
    actual = host.apply(pixels, "box 1")[0]
    assert actual[:, 3].tolist() == [255, 170, 85, 0]
    assert actual[:3, :3].tolist() == [[255, 0, 0]] * 3


def test_add_zero_is_an_identity(host):
    pixels = np.arange(host.white + 1, dtype=host.sample).reshape(-1, 256)
    assert_near(host.apply(pixels, "add 0"), pixels)


def test_tiles_give_the_untiled_bytes(host):
    pixels = host.noise(700, 1000, 3)
    whole = host.apply(pixels, "gaussian 3 box 9")
    assert_near(host.apply(pixels, "gaussian 3 box 9", "-define", "gpubox:memory=2M"), whole)


def test_floats_are_not_clamped(host):
    if not host.hdri:
        pytest.skip("needs HDRI")
    pixels = host.noise(9, 11, 3)
    assert_near(host.apply(pixels, "add -100%", *process("add 100%")), pixels)


def test_linear_light_follows_the_colourspace(host):
    step = gray([0, 0, 255, 255])
    assert host.apply(step, "box 1")[0, :, 0].tolist() == [0, 85, 170, 255]
    assert host.apply(step, "box 1 light=linear")[0, :, 0].tolist() == [0, 156, 213, 255]

    write_pam("in.pam", np.dstack([step] * 3))
    linear = ["-set", "colorspace", "RGB", *process("box 1 light=linear")]
    actual = host.picture("in.pam", *linear, "-set", "colorspace", "sRGB", depth=8)
    assert actual[0, :, 0].tolist() == [0, 85, 170, 255]


@pytest.mark.parametrize("layout", ["RGB", "GRAYSCALE_ALPHA", "CMYK"])
def test_gpu_gives_the_cpus_bytes(host, gpu, layout):
    pixels = host.noise(45, 70, LAYOUTS[layout])
    chain = "gaussian 2 add 9 box 3"
    on_gpu = host.apply(pixels, chain, "-define", "gpubox:backend=cuda", layout=layout, **gpu)
    assert_near(on_gpu, host.apply(pixels, chain, "-define", "gpubox:backend=cpu", layout=layout))
