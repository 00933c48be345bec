"""Lines and circles become paths and guides, and scripts get them as data."""

import json
import re

import numpy as np
import pytest
from host import MAJOR
from numpy.testing import assert_array_equal
from xcf import Image, Layer

import core

PATH = "vectors" if MAJOR == 2 else "path"


def cross():
    pixels = np.zeros((100, 200, 1), np.uint8)
    pixels[30] = pixels[:, 70] = 255
    return pixels


def disc():
    y, x = np.indices((90, 120, 1))[:2]
    return ((25.5 - np.hypot(x - 70, y - 40)).clip(0, 1) * 255).astype(np.uint8)


def paths(gimp, image):
    return gimp.items(f"(gimp-image-get-{'vectors' if MAJOR == 2 else 'paths'} {image})")


def anchors(gimp, path):
    """Those of each stroke."""
    found = []
    for stroke in gimp.items(f"(gimp-{PATH}-get-strokes {path})"):
        reply = gimp.eval(f"(gimp-{PATH}-stroke-get-points {path} {stroke})")
        points = np.array(re.search(r"#\((.*?)\)", reply)[1].split(), float)
        found.append(points.reshape(-1, 3, 2)[:, 1].tolist())
    return found


def guides(gimp, image):
    found, guide = set(), 0
    while guide := gimp.number(f"(gimp-image-find-next-guide {image} {guide})"):
        upright = gimp.number(f"(gimp-image-get-guide-orientation {image} {guide})")
        found.add(("yx"[upright], gimp.number(f"(gimp-image-get-guide-position {image} {guide})")))
    return found


def parse(reply):
    return json.loads(re.search(r"\{.*\}", reply)[0].replace('\\"', '"'))


@pytest.mark.parametrize("shapes", ["path", "guides"])
def test_lines(gimp, shapes):
    image = gimp.open(Image([Layer(cross())]))
    gimp.eval(f"(gimp-layer-set-offsets {gimp.layers(image)[0]} 5 -3)")
    reply = gimp.procedure("hough-lines", image, shapes=shapes)
    assert [line["votes"] for line in parse(reply)["lines"]] == [200, 100]
    (path,) = paths(gimp, image)
    assert anchors(gimp, path) == [[[5.5, 27.5], [204.5, 27.5]], [[75.5, -2.5], [75.5, 96.5]]]
    assert guides(gimp, image) == ({("y", 27), ("x", 75)} if shapes == "guides" else set())
    assert_array_equal(gimp.save(image).layers[0].pixels, cross())


def test_circles(gimp):
    image = gimp.open(Image([Layer(disc())]))
    gimp.procedure("hough-circles", image, format="csv", shapes="guides")
    (path,) = paths(gimp, image)
    (points,) = anchors(gimp, path)
    assert np.hypot(*(np.array(points) - (70.5, 40.5)).T) == pytest.approx([25] * 4, abs=0.5)
    assert guides(gimp, image) == {("x", 70), ("y", 40)}
    assert_array_equal(gimp.save(image).layers[0].pixels, disc())


def test_a_chain_makes_a_path(gimp):
    image = gimp.open(Image([Layer(disc())]))
    gimp.procedure("chain", image, chain="gaussian 1 hough-circles")
    assert len(paths(gimp, image)) == 1


def test_each_filter_of_a_chain_adds_to_the_path_and_a_locked_layer_will_do(gimp):
    pixels = disc()
    pixels[80] = 255
    image = gimp.open(Image([Layer(pixels)]))
    gimp.eval(f"(gimp-item-set-lock-content {gimp.layers(image)[0]} TRUE)")
    gimp.procedure("chain", image, chain="hough-lines count=1 edges=find hough-circles")
    (path,) = paths(gimp, image)
    assert [len(points) for points in anchors(gimp, path)] == [2, 4]
    assert_array_equal(gimp.save(image).layers[0].pixels, pixels)


def test_a_path_fits_a_layer_that_the_chain_has_shrunk(gimp):
    image = gimp.open(Image([Layer(disc())]))
    gimp.assert_refuses("Put hough-circles after", "chain", image, chain="hough-circles shrink")
    gimp.procedure("chain", image, chain="shrink 2 hough-circles")
    (points,) = anchors(gimp, *paths(gimp, image))
    assert np.mean(points, axis=0) == pytest.approx([35.25, 20.25], abs=0.5)


def test_what_is_found_is_painted_on_request(gimp, way):
    image = gimp.open(Image([Layer(disc())]))
    getattr(gimp, way)("chain", image, chain="hough-circles output=overlay")
    assert_array_equal(gimp.save(image).layers[0].pixels, core.run("hough-circles", disc()))


def test_no_path_when_none_is_wanted_or_nothing_is_found(gimp):
    image = gimp.open(Image([Layer(cross())]))
    assert parse(gimp.procedure("hough-circles", image)) == {"circles": []}
    gimp.procedure("hough-lines", image, shapes="none")
    assert paths(gimp, image) == []


def test_only_what_is_selected_is_found(gimp):
    image = gimp.open(Image([Layer(cross())]))
    gimp.eval(f"(gimp-image-select-rectangle {image} CHANNEL-OP-REPLACE 0 40 200 60)")
    gimp.procedure("hough-lines", image)
    ((start, end),) = anchors(gimp, *paths(gimp, image))
    assert start[0] == end[0] == 70.5
