"""Pictures as people have them, on which the filters' defaults must not lose anything."""

import json

import numpy as np
import pytest
from harness import assert_near, process, write_pam

RULES = " ".join(f"rectangle 20,{y} 220,{y + 3}" for y in range(20, 150, 14))
PAGE = ["-size", "240x170", "xc:white", "-draw", RULES, "-distort", "SRT", "4", "-alpha", "off"]
INK = ["-size", "60x40", "xc:none", "-draw", "rectangle 10,10 50,13 circle 30,27 36,27"]
FLATTEN = ["-background", "white", "-flatten", "-type", "TrueColor"]


def found(host, *arguments):
    return json.loads(host.text(*arguments, "-format", "%[gpubox:result]", "info:"))


@pytest.mark.parametrize("chain", ["canny", "sobel"])
def test_edges_of_ink_on_transparency_are_opaque(host, chain):
    actual = host.picture(*INK, *process(chain), "-type", "TrueColorAlpha", depth=8)
    expected = host.picture(*INK, *FLATTEN, *process(chain), "-type", "TrueColor", depth=8)
    assert (actual[..., 3] == 255).all()
    assert (np.abs(actual[..., :3] - expected) > 1).mean() < 0.01
    assert 0.02 < (expected > 128).mean() < 0.3


def test_threshold_keeps_ink_on_transparency(host):
    before = host.picture(*INK, *FLATTEN, depth=8)
    after = host.picture(*INK, *process("threshold"), *FLATTEN, depth=8)
    assert (after[before == 0] == 0).all() and (before == 0).any()
    assert (after[before == 255] == 255).all()


def test_demons_aligns_ink_on_transparency(host):
    result = found(host, *INK, "(", "+clone", "-roll", "+1+1", ")", *process("demons"))
    assert result["metric-after"] < result["metric-before"] / 10


@pytest.mark.parametrize("chain", ["add 20%", "add -20%", "sobel", "threshold", "canny"])
def test_cmyk_gives_what_srgb_gives(host, chain):
    host.run("rose:", "-depth", "16", "-colorspace", "CMYK", "in.mpc")
    back = ["-colorspace", "sRGB"]
    actual = host.picture("in.mpc", *process(chain), *back, "-type", "TrueColor", depth=8)
    expected = host.picture("in.mpc", *back, *process(chain), "-type", "TrueColor", depth=8)
    assert (np.abs(actual - expected) > 1).mean() < 0.002


@pytest.mark.parametrize("space", ["RGB", "LinearGray"])
def test_linear_samples_are_not_decoded_twice(host, space):
    linear = ["rose:", "-colorspace", space]
    actual = host.picture(*linear, *process("box light=linear"))
    assert_near(actual, host.picture(*linear, *process("box")))


def test_a_straightened_fax_stays_a_fax(host):
    host.run(*PAGE, "-threshold", "50%", "-type", "bilevel", "-compress", "group4", "fax.tif")
    assert found(host, "fax.tif", *process("deskew"), "-write", "out.tif")["rotated"]
    assert host.text("out.tif", "-format", "%z %C", "info:") == "1 Group4"


def test_a_wide_discrete_kernel_is_whole(host):
    pixels = np.zeros((1, 300, 1), np.uint8)
    pixels[:, 150:] = 255
    assert_near(
        host.apply(pixels, "gaussian 30 kernel=discrete"), host.apply(pixels, "gaussian 30"), 2
    )


def test_a_long_list_is_whole_and_a_cut_one_says_so(host):
    pixels = np.zeros((620, 620, 1), np.uint8)
    pixels[10::20, np.arange(620) % 31 < 22] = 255
    write_pam("dashes.pam", pixels)
    chain = "hough-lines segments=true min-length=15 max-gap=3"
    whole = found(host, "dashes.pam", *process(chain))
    assert (len(whole["lines"]), list(whole)) == (31 * 20, ["lines"])
    cut = found(host, "dashes.pam", *process(f"{chain} count=619"))
    assert (len(cut["lines"]), cut["truncated"]) == (619, True)


@pytest.mark.parametrize("paper", ["white", "gray90"])
def test_only_what_lies_in_a_region_is_found(host, paper):
    """White paper makes a two-level picture, whose edges are found another way."""
    shapes = "line 0,20 299,20 line 0,130 299,130 circle 60,70 80,70 circle 220,70 240,70"
    scene = ["-size", "300x150", f"xc:{paper}", "+antialias", "-draw", shapes]
    scene += ["-alpha", "off", "-region", "150x110+150+0"]
    (circle,) = found(host, *scene, *process("hough-circles"), "+region")["circles"]
    assert (round(circle["x"]), round(circle["y"])) == (220, 70)
    (line,) = found(host, *scene, *process("hough-lines"), "+region")["lines"]
    assert [round(line[key]) for key in ("x1", "y1", "x2", "y2")] == [150, 20, 299, 20]
