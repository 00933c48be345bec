"""Every way that ImageMagick stores pixels gives the same result."""

import re

import numpy as np
import pytest
import reference
from harness import LAYOUTS, assert_near, process, write_pam

HEIGHT, WIDTH = 100, 700


def room_for_one(host, channels):
    """A memory limit that holds one picture, but not two."""
    quantums = channels if host.version == 7 else 4
    size = HEIGHT * WIDTH * quantums * (4 if host.hdri else host.depth // 8)
    return ["-limit", "memory", size * 3 // 2]


def limits(host, cache, channels):
    return {
        "mapped": ["-limit", "memory", "0"],
        "disk": ["-limit", "memory", "0", "-limit", "map", "0"],
        "full": room_for_one(host, channels),
    }[cache]


CACHES = pytest.mark.parametrize("cache", ["mapped", "disk", "full"])


@CACHES
@pytest.mark.parametrize("layout", ["GRAYSCALE", "RGB", "CMYK_ALPHA"])
def test_cache_changes_nothing(host, cache, layout):
    pixels = host.noise(HEIGHT, WIDTH, LAYOUTS[layout])
    write_pam("in.pam", pixels, layout)
    actual = host.picture(*limits(host, cache, LAYOUTS[layout]), "in.pam", *process("box 4"))
    assert_near(actual, host.picture("in.pam", *process("box 4")))
    assert (actual != pixels).mean() > 0.9


@CACHES
def test_cache_keeps_protected_pixels(host, cache):
    pixels = host.noise(HEIGHT, WIDTH, 3)
    write_pam("in.pam", pixels)
    options = ["-channel", "G", "-region", "690x50+5+20", *process(), "+region", "+channel"]
    expected = pixels.astype(np.int64)
    expected[20:70, 5:695, 1] = reference.box(pixels, 2)[20:70, 5:695, 1]
    assert_near(host.picture(*limits(host, cache, 4), "in.pam", *options), expected)


@CACHES
def test_clones_are_left_alone(host, cache):
    pixels = host.noise(HEIGHT, WIDTH, 3)
    write_pam("in.pam", pixels)
    old, new = host.pictures(*limits(host, cache, 3), "in.pam", "(", "+clone", *process(), ")")
    assert_near(old, pixels)
    assert_near(new, reference.box(pixels, 2))


def test_shared_cache_is_filtered_once_for_each_image(host):
    pixels = host.noise(HEIGHT, WIDTH, 3)
    write_pam("in.pam", pixels)
    results = host.pictures(*room_for_one(host, 3), "in.pam", "-duplicate", "2", *process())
    assert len(results) == 3
    for actual in results:
        assert_near(actual, reference.box(pixels, 2))


def test_result_does_not_spill_to_disk(host):
    write_pam("in.pam", host.noise(HEIGHT, WIDTH, 3))
    command = [*room_for_one(host, 3), "-debug", "cache", "in.pam"]

    def spills(*operation):
        done = host.attempt(*command, *operation, "null:")
        assert done.returncode == 0
        return bool(re.search(r"open .*\b(Map|Disk)\b", done.stderr))

    assert spills("-flip")
    assert not spills(*process())


def test_persistent_cache_is_not_written(host):
    pixels = host.noise(HEIGHT, WIDTH, 3)
    write_pam("in.pam", pixels)
    host.run("in.pam", "in.mpc")
    small = ["-limit", "memory", pixels.size * 4]
    assert_near(host.picture(*small, "in.mpc", *process()), reference.box(pixels, 2))
    assert_near(host.picture("in.mpc"), pixels)


def test_meta_channels_are_filtered(host):
    if host.version == 6:
        pytest.skip("ImageMagick 6 has no meta channels")
    pixels = host.noise(20, 30, 3)
    write_pam("in.pam", pixels)
    moved = ["-channel-fx", "green=>meta0", *process(), "-channel-fx", "meta0=>red"]
    assert_near(host.picture("in.pam", *moved), reference.box(pixels, 2)[..., [1, 1, 2]])
