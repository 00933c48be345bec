"""Ordinary files, as GIMP's own loaders open them."""

import numpy as np
import pytest
import xcf
from numpy.testing import assert_array_equal

import core

INDEXED = 2
FILES = [
    "pngsuite/basn0g01.png",  # 1-bit gray
    "pngsuite/basn4a16.png",  # 16-bit gray with alpha
    "pngsuite/tbbn3p08.png",  # a palette with a transparent entry
    "pngsuite/g25n2c08.png",  # a tone curve of its own
    "pngsuite/s01n3p01.png",  # one pixel
    "tiff/miniswhite-1c-1b.tiff",
    "tiff/rgb-3c-16b.tiff",
    "tiff/gradient-3c-32b-float.tiff",  # one row
    "tiff/flower-separated-contig-08.tif",  # CMYK
    "tiff/shapes_multi_size.tif",  # pages of several sizes
]


def in_true_colour(pixels):
    gray = pixels.shape[2] < 3
    return np.dstack([pixels[..., :1]] * 2 + [pixels]) if gray else pixels


def check_palette_is_not_crushed_silently(gimp, way, image):
    if way == "procedure":
        gimp.assert_refuses("it has indexed colours", "gaussian", image)
    else:
        gimp.operation("gaussian", gimp.number(f"(gimp-image-duplicate {image})"))
        assert gimp.take_log().count("reduced to the image's indexed colours") == 1


@pytest.fixture(scope="module", params=FILES)
def loaded(running_gimp, public_files, request):
    """Each load starts a plug-in, so the tests share one."""
    return running_gimp.load(public_files / request.param)


def test_a_file_gives_what_its_true_colour_twin_gives(gimp, way, loaded):
    image = gimp.number(f"(gimp-image-duplicate {loaded})")
    if gimp.base_type(image) == INDEXED:
        check_palette_is_not_crushed_silently(gimp, way, image)
        gimp.eval(f"(gimp-image-convert-rgb {image})")
    gimp.eval(f"(gimp-image-set-resolution {image} 123 321)")
    before = gimp.save(image)

    light = "linear" if before.linear else "encoded"
    for layer in gimp.layers(image):
        getattr(gimp, way)("gaussian", image, [layer], sigma=1.5, light=light)
    after = gimp.save(image)

    for old, new in zip(before.layers, after.layers, strict=True):
        twin = core.run("gaussian 1.5", in_true_colour(old.pixels), before.linear)
        assert_array_equal(in_true_colour(new.pixels), twin, strict=True)
    # The profile and the metadata are parasites.
    for kind in (xcf.RESOLUTION, xcf.PARASITES):
        assert after.props.get(kind) == before.props.get(kind)
