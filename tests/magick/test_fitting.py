"""Filters that choose their result's size, or make one picture of the list."""

import json

import numpy as np
import pytest
from harness import assert_near, assert_refused, process

SCENE = [
    "-seed",
    "1",
    "-size",
    "50x40",
    "xc:tan",
    "+noise",
    "Random",
    "-resize",
    "400%",
    "-alpha",
    "off",
]
SHEET = ["-size", "160x120", "xc:#403020", "-fill", "#e8e0d0", "-draw", "rectangle 30,20 129,99"]


def crop(geometry):
    return ["(", *SCENE, "-crop", geometry, "+repage", ")"]


def test_align_keeps_the_reference_and_takes_its_size(host):
    pair = [*crop("160x120+10+10"), *crop("150x130+17+6")]
    first, second = host.pictures(*pair, *process("align"))
    assert_near(first, host.picture(*pair[: len(pair) // 2]))
    assert_near(second[:, 7:157, :3], first[:, 7:157])
    assert (second[:, :7, 3] == 0).all()
    said = host.text(
        *pair, *process("align"), "-delete", "0", "-format", "%[gpubox:result]", "info:"
    )
    assert json.loads(said) == {"model": "shift", "matrix": [[1, 0, -7], [0, 1, 4], [0, 0, 1]]}


@pytest.mark.parametrize("space", ["sRGB", "Lab", "CMYK"])
def test_a_burst_becomes_one_opaque_picture(host, space):
    burst = [word for i in range(3) for word in crop(f"160x120+{10 + 3 * i}+10")]
    words = "-colorspace", space, *process("align stack method=median"), "-colorspace", "sRGB"
    assert_near(
        host.picture(*burst, *words, depth=8), host.picture(*crop("160x120+10+10"), depth=8), 1
    )


def test_demons_goes_on_from_align(host):
    pair = [*crop("160x120+10+10"), *crop("190x150+2+4")]
    aligned = host.picture(*pair, *process("align demons"), depth=8)
    assert (
        np.abs(aligned[..., :3] - host.picture(*crop("160x120+10+10"), depth=8).astype(int)).mean()
        < 0.5
    )


@pytest.mark.parametrize(
    ("chain", "words"),
    [("align", "does not match the first"), ("stack", "put align first")],
)
def test_pictures_that_do_not_belong_together(host, chain, words):
    assert_refused(host.attempt(*SCENE, "(", *SHEET, ")", *process(chain), "null:"), words)


@pytest.mark.parametrize("chain", ["align", "align stack"])
def test_the_file_that_does_not_match_is_named(host, chain):
    host.run(*SCENE, "a.png")
    host.run(*SHEET, "odd one.png")
    files = "a.png", "a.png", "odd one.png"
    assert_refused(host.attempt(*files, *process(chain), "null:"), "picture 3 (odd one.png) does")
    host.run(*files, "pages.miff")
    assert_refused(host.attempt("pages.miff", *process(chain), "null:"), "picture 3 does")


def test_page_under_mogrify(host):
    host.run(*SHEET, "in.png")
    expected = host.picture("in.png", *process("page trim=2"))
    host.run(*process("page trim=2"), "in.png", command=host.mogrify)
    assert expected.shape[:2] == (77, 96)
    assert_near(host.picture("in.png"), expected)


def test_deskew_takes_a_faxs_pixels_from_its_resolution(host):
    rules = " ".join(f"rectangle 60,{y} 340,{y + 3}" for y in range(60, 340, 24))
    page = (
        "-size",
        "400x400",
        "xc:white",
        "-draw",
        rules,
        "-distort",
        "SRT",
        "4",
        "-resize",
        "100x50%",
    )
    host.run(*page, "-units", "PixelsPerInch", "-density", "200x100", "fax.tif")
    said = host.text("fax.tif", *process("deskew"), "-format", "%[gpubox:result]", "info:")
    assert json.loads(said)["angle"] == pytest.approx(4, abs=0.1)
