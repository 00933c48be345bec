"""In any colourspace, a filter gives what the picture gives in sRGB."""

import numpy as np
import pytest
import reference
from harness import Example, assert_near, process, write_pam

# A skewed page with rules and a disc, so that the filters which look for things find them.
RULES = " ".join(f"rectangle 12,{y} 108,{y + 2}" for y in range(12, 50, 9))
PAGE = ["-size", "120x100", "xc:white", "-fill", "#203060", "-draw", RULES, "-fill", "#b05040"]
PAGE += ["-draw", "circle 60,72 76,72", "-distort", "SRT", "4", "-alpha", "off", "-depth", "16"]


def results(host, source, examples, space):
    """What each chain makes of the file, brought from `space` to sRGB at 8 bits."""
    words = []
    for chain, needs_pair in examples:
        moved = ["(", "+clone", "-roll", "+1+0", ")"] if needs_pair else []
        words += [
            "(",
            source,
            *moved,
            *process(chain),
            "-colorspace",
            space,
            "-colorspace",
            "sRGB",
            ")",
        ]
    pictures = host.pictures(*words, "-type", "TrueColor", depth=8)
    return dict(zip(examples, pictures, strict=True))


def assert_agree(host, filters, source, twin, space):
    more = ["gaussian 2 light=linear", "box edge=white", "box edge=black", "add 20%"]
    chains = [*filters.values(), *map(Example, more)]
    actual, expected = (results(host, name, chains, space) for name in (source, twin))
    # A pixel on the verge of a threshold may tip either way.
    wrong = {c: (np.abs(actual[c] - expected[c]) > 2).mean() for c in chains}
    assert {chain: share for chain, share in wrong.items() if share > 0.002} == {}


@pytest.mark.parametrize("space", ["Lab", "YCbCr", "HSL", "XYZ", "CMY", "LCHab"])
def test_every_filter_agrees_with_srgb(host, filters, space):
    host.run(*PAGE, "-colorspace", space, "in.mpc")
    host.run("in.mpc", "-colorspace", "sRGB", "twin.mpc")
    assert_agree(host, filters, "in.mpc", "twin.mpc", space)


def test_the_result_keeps_its_colourspace(host):
    host.run("rose:", "-colorspace", "Lab", "in.tif")
    host.run(*process(), "in.tif", command=host.mogrify)
    assert host.text("in.tif", "-format", "%[colorspace]", "info:").endswith("Lab")


def as_lab(host, pixels, *options):
    """Takes the numbers for Lab, most of which then lie outside sRGB, and returns numbers."""
    write_pam("in.pam", pixels)
    relabel = ["-set", "colorspace"]
    return host.picture("in.pam", *relabel, "Lab", *options, *relabel, "sRGB")


@pytest.mark.parametrize("limits", ["", "-limit memory 0 -limit map 0"])
def test_pixels_that_stay_keep_their_numbers(host, limits):
    pixels = host.noise(20, 30, 3)
    region = ["-region", "10x20+0+0", *process(), "+region"]
    actual = as_lab(host, pixels, *limits.split(), *region)
    assert_near(actual[:, 10:], pixels[:, 10:])
    assert_near(actual[:, :10], as_lab(host, pixels, *process())[:, :10])
    assert (actual[:, :10] != pixels[:, :10]).mean() > 0.9
    assert_near(as_lab(host, pixels, *process("hough-lines output=none")), pixels)


def test_channel_means_the_stored_numbers(host):
    pixels = host.noise(20, 30, 3)
    expected = pixels.astype(float)
    expected[..., 0] = reference.box(pixels, 2)[..., 0]
    assert_near(as_lab(host, pixels, "-channel", "R", *process(), "+channel"), expected)


def test_linear_rgb_is_averaged_as_it_is_stored(host):
    """`-colorspace RGB` before a blur is how ImageMagick's users ask for linear light."""
    actual = host.picture("rose:", "-colorspace", "RGB", *process(), "-colorspace", "sRGB", depth=8)
    assert_near(actual, host.picture("rose:", *process("box light=linear"), depth=8), 1)
