"""`shrink` treats pixels and geometry as `-scale` does."""

import pytest
from harness import assert_near, assert_refused, process, write_pam

GEOMETRY = ["-format", "%wx%h %g %x %y %U %T\n", "info:"]


@pytest.mark.parametrize("channels", [1, 3, 4])
def test_pixels_equal_the_built_in(host, channels):
    actual = host.apply(host.noise(24, 36, channels), "shrink 4")
    assert_near(actual, host.picture("in.pam", "-scale", "25%"), 1)


@pytest.mark.parametrize("factor", [2, 4])
def test_layers_and_resolution_equal_the_built_in(host, factor):
    frames = {"40x28": "+0+0", "20x12": "+6+3", "8x4": "+31+21", "7x11": "+2+9"}
    options = ["-units", "PixelsPerInch", "-density", "300x150"]
    for size, offset in frames.items():
        options += ["(", "-size", size, "gradient:red-blue", "-repage", f"40x32{offset}", ")"]
    host.run(*options, "in.miff")
    actual = host.text("in.miff", *process(f"shrink {factor}"), *GEOMETRY)
    assert actual == host.text("in.miff", "-scale", f"{100 / factor}%", *GEOMETRY)
    assert actual.startswith(f"{40 // factor}x{28 // factor} {40 // factor}x{32 // factor}+0+0 300")


def test_disk_cache_changes_nothing(host):
    write_pam("in.pam", host.noise(50, 70, 3))
    command = ["in.pam", *process("shrink 3")]
    assert_near(
        host.picture("-limit", "memory", 0, "-limit", "map", 0, *command), host.picture(*command)
    )


@pytest.mark.parametrize("option", ["-channel R", "-region 5x5+0+0"])
def test_protected_pixels_are_refused(host, option):
    assert_refused(host.attempt("rose:", *option.split(), *process("shrink 2"), "null:"), "size")
