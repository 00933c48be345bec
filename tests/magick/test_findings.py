"""Edges, lines, circles and deskewing, as they come out of the host."""

import json

import numpy as np
from harness import assert_near, process, write_pam


def write_cross():
    pixels = np.zeros((100, 200, 1), np.uint8)
    pixels[30] = pixels[:, 70] = 255
    write_pam("cross.pam", pixels)


def found(host, *arguments):
    return json.loads(host.text(*arguments, "-format", "%[gpubox:result]", "info:"))


def test_canny_keeps_an_opaque_picture_opaque(host):
    pixels = np.full((8, 8, 4), 255, np.uint8)
    pixels[:, :4, :3] = 0
    expected = np.zeros_like(pixels)
    expected[:, 3] = expected[..., 3] = 255
    assert_near(host.apply(pixels, "canny sigma=0"), expected)


def test_lines_are_data(host):
    write_cross()
    lines = found(host, "cross.pam", *process("hough-lines"))["lines"]
    assert [(x["rho"], x["theta"], x["votes"]) for x in lines] == [(30, 90, 200), (70, 0, 100)]
    assert found(host, "cross.pam", *process("hough-lines 201")) == {"lines": []}


def test_the_accumulator_has_a_size_of_its_own(host):
    write_cross()
    votes = host.picture("cross.pam", *process("hough-lines output=accumulator"))[..., 0]
    assert len(votes) == 180
    assert np.unravel_index(votes.argmax(), votes.shape) == (90, 202 + 30)


def test_circles_are_data(host):
    scene = "-size", "150x80", "xc:white", "-draw", "circle 40,40 60,40 circle 110,40 130,40"
    circles = found(host, *scene, *process("hough-circles"))["circles"]
    assert sorted((round(c["x"]), round(c["y"])) for c in circles) == [(40, 40), (110, 40)]


def test_deskew_measures_imagemagicks_own_rotation(host):
    rules = " ".join(f"rectangle 30,{y} 270,{y + 3}" for y in range(30, 200, 14))
    scene = "-size", "300x230", "xc:white", "-draw", rules, "-rotate", "12", "+repage"
    result = found(host, *scene, *process("deskew"))
    assert abs(result["angle"] - 12) < 0.1
    assert result["rotated"]
