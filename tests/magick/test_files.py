"""Ordinary files keep their metadata, and gain the levels that a blur makes."""

import numpy as np
import pytest
import reference
from harness import assert_near, process, write_pam


def stripes():
    return np.tile(np.repeat(np.array([0, 255], np.uint8), 4), (8, 3))


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("bilevel.png", "-type bilevel"),
        ("bilevel.tif", "-type bilevel -depth 1"),
        ("fax.tif", "-type bilevel -compress group4"),
        ("white.tif", "-type bilevel -depth 1 -define quantum:polarity=min-is-white"),
        ("bilevel.miff", "-type bilevel -depth 1"),
        ("two.gif", ""),
        *((f"bilevel.{suffix}", "-type bilevel") for suffix in ["bmp", "pcx", "pnm", "tga"]),
    ],
)
def test_one_bit_picture_gains_grays(host, name, options):
    write_pam("in.pam", stripes())
    host.run("in.pam", *options.split(), name)
    host.run(name, *process("box 1"), f"out-{name}")
    assert_near(host.picture(f"out-{name}", depth=8)[..., :1], reference.box(stripes(), 1))


@pytest.mark.parametrize("suffix", ["png", "gif", "tif", "miff", "bmp"])
def test_palette_picture_gains_colours(host, suffix):
    pixels = np.dstack([stripes(), 0 * stripes(), 255 - stripes()])
    write_pam("in.pam", pixels)
    host.run("in.pam", "-type", "palette", f"in.{suffix}")
    assert "PseudoClass" in host.text(f"in.{suffix}", "-format", "%r", "info:")
    host.run(f"in.{suffix}", *process("box 1"), f"out.{suffix}")
    assert_near(host.picture(f"out.{suffix}", depth=8), reference.box(pixels, 1))


def test_animation_keeps_its_frames(host):
    frames = ["-delay", 7, "-page", "40x30+3+4", "rose:[20x10]", "-page", "40x30+9+1", "rose:[8x8]"]
    host.run(*frames, "in.gif")
    host.run("in.gif", *process("add 255"), "out.gif")
    layout = ["-format", "%w %h %g %T\n", "info:"]
    assert host.text("out.gif", *layout) == host.text("in.gif", *layout)
    assert [frame.min() for frame in host.pictures("out.gif", depth=8)] == [255, 255]


def test_metadata_survives(host):
    settings = ["-units", "PixelsPerInch", "-density", "300x150", "-orient", "RightTop"]
    host.run("rose:", *settings, "-set", "comment", "a rose", "in.tif")
    host.run("in.tif", *process(), "out.tif")
    facts = ["-format", "%[resolution.x] %[resolution.y] %[orientation] %c %z", "info:"]
    assert host.text("out.tif", *facts) == "300 150 RightTop a rose 8"
