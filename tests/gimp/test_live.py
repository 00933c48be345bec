"""What GIMP 3 asks of a non-destructive filter while it shows a part of a layer."""

import re

import numpy as np
import pytest
from host import MAJOR
from numpy.testing import assert_array_equal
from pictures import noise
from xcf import Image, Layer

import core

pytestmark = [
    pytest.mark.skipif(MAJOR < 3, reason="GIMP 2.10 has no live filters"),
    pytest.mark.usefixtures("operations"),
]


def show(gimp, image):
    """What the canvas shows."""
    size = (gimp.number(f"(gimp-image-get-{side} {image})") for side in ("width", "height"))
    copy = gimp.number("(gimp-image-new {} {} RGB)".format(*size))
    visible = gimp.number(f'(gimp-layer-new-from-visible {image} {copy} "view")')
    gimp.eval(f"(gimp-image-insert-layer {copy} {visible} 0 0)")
    return gimp.save(copy).layers[0].pixels[..., :3]


@pytest.mark.parametrize("name", ["gaussian", "zoom-blur", "spin-blur"])
def test_a_view_costs_only_its_own_pixels(gimp, name):
    pixels = noise(size=(600, 400))
    image = gimp.open(Image([Layer(pixels)]))
    gimp.eval(f"(gimp-image-resize {image} 100 80 -350 -60)")
    gimp.operation(name, image, how="append", light="encoded")
    assert_array_equal(show(gimp, image), core.run(name, pixels)[60:140, 350:450])
    sizes = re.findall(r" run backend=\w+ width=(\d+) height=(\d+)", gimp.take_log())
    assert 100 * 80 <= sum(int(width) * int(height) for width, height in sizes) < 2 * 100 * 80


def test_noise_is_measured_again_after_painting(gimp):
    pixels = (noise(size=(700, 48)) // 8 + 100).astype("u1")
    pixels[:, :100] = pixels[:, :100] // 2 + 50
    image = gimp.open(Image([Layer(pixels)]))
    (layer,) = gimp.layers(image)
    gimp.operation("denoise", image, how="append", quality="fast")
    before = core.run("denoise quality=fast", pixels)
    assert_array_equal(show(gimp, image), before)

    gimp.eval(f"(gimp-image-select-rectangle {image} CHANNEL-OP-REPLACE 400 0 300 48)")
    gimp.eval(f"(gimp-drawable-edit-fill {layer} FILL-WHITE) (gimp-selection-none {image})")
    pixels[:, 400:] = 255
    after = core.run("denoise quality=fast", pixels)
    assert not np.array_equal(after[:, :100], before[:, :100])
    assert_array_equal(show(gimp, image), after)


def test_a_stored_blur_still_grows_beyond_its_layer(gimp):
    pixels = noise(size=(20, 12))
    layer = np.dstack([pixels, np.full_like(pixels[..., 0], 255)])
    image = gimp.open(Image([Layer(layer, (10, 10))], size=(40, 32)))
    gimp.operation("box", image, how="append", radius=3, light="encoded", clip_extent=False)
    gimp.save(image)
    expected = core.run("box 3", np.pad(layer, [(10, 10), (10, 10), (0, 0)]))
    shown = show(gimp, gimp.load(gimp.folder / "out.xcf"))
    assert_array_equal(shown[7:25, 7:33], expected[7:25, 7:33, :3])
