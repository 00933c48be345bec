"""Ordinary files keep their metadata, and gain the levels that a blur makes."""

from pathlib import Path

import numpy as np
import pytest
import reference
from harness import assert_near, process, spread, write_pam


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


def describe(host, name):
    return host.text(name, "-format", "%z %C,", "info:")


@pytest.mark.parametrize("compression", ["Fax", "Group4", "LZW"])
@pytest.mark.parametrize(
    "chains", [["median 1"], ["deskew"], ["gaussian 1 threshold"], ["gaussian 1", "threshold"]]
)
def test_a_two_level_result_keeps_one_bit_and_its_compression(host, compression, chains):
    write_pam("in.pam", stripes())
    host.run(
        "in.pam", "in.pam", "-type", "bilevel", "-depth", 1, "-compress", compression, "in.tif"
    )
    words = [word for chain in chains for word in process(chain)]
    expected = host.picture("in.pam", *words)
    host.run("in.tif", *words, "out.tif")
    host.run(*words, "in.tif", command=host.mogrify)
    for name in "in.tif", "out.tif":
        assert describe(host, name) == f"1 {compression}," * 2
        assert_near(host.picture(f"{name}[1]"), expected)


def test_a_fax_that_gains_grays_is_still_compressed(host):
    write_pam("in.pam", stripes())
    host.run("in.pam", "-type", "bilevel", "-compress", "group4", "in.tif")
    host.run("in.tif", *process("box 1"), "blurred.tif")
    host.run("in.tif", *process("median"), "-blur", "0x1", "-depth", 8, "later.tif")
    host.run("in.tif", *process("median"), "-compress", "zip", "asked.tif")
    assert describe(host, "blurred.tif") == describe(host, "later.tif") == "8 LZW,"
    assert describe(host, "asked.tif") == "1 Zip,"


@pytest.mark.parametrize("suffix", ["png", "bmp", "pnm", "pcx", "miff"])
def test_other_two_level_files_do_not_grow(host, suffix):
    write_pam("in.pam", np.tile(stripes(), (20, 20)))
    host.run("in.pam", "-type", "bilevel", "-depth", 1, f"in.{suffix}")
    host.run(f"in.{suffix}", f"copy.{suffix}")
    host.run(f"in.{suffix}", *process("median 1"), f"out.{suffix}")
    assert Path(f"out.{suffix}").stat().st_size < 1.1 * Path(f"copy.{suffix}").stat().st_size + 200
    assert_near(spread(host.picture(f"out.{suffix}")), spread(host.picture(f"in.{suffix}")))


@pytest.mark.parametrize("suffix", ["png", "gif", "tif", "miff", "bmp"])
def test_palette_picture_gains_colours(host, suffix):
    pixels = np.dstack([stripes(), 0 * stripes(), 255 - stripes()])
    write_pam("in.pam", pixels)
    host.run("in.pam", "-type", "palette", f"in.{suffix}")
    assert "PseudoClass" in host.text(f"in.{suffix}", "-format", "%r", "info:")
    host.run(f"in.{suffix}", *process("box 1"), f"out.{suffix}")
    assert_near(host.picture(f"out.{suffix}", depth=8), reference.box(pixels, 1))


def test_metadata_survives(host):
    settings = ["-units", "PixelsPerInch", "-density", "300x150", "-orient", "RightTop"]
    host.run("rose:", *settings, "-set", "comment", "a rose", "in.tif")
    host.run("in.tif", *process(), "out.tif")
    facts = ["-format", "%[resolution.x] %[resolution.y] %[orientation] %c %z", "info:"]
    assert host.text("out.tif", *facts) == "300 150 RightTop a rose 8"
