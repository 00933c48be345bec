"""Filters that take layers together, as a volume or to align them, and those that resize them."""

import json
import re

import numpy as np
import pytest
import xcf
from host import MAJOR
from numpy.testing import assert_array_equal
from pictures import gamma_profile, noise, waves
from xcf import Image, Layer

import core

gimp3_only = pytest.mark.skipif(MAJOR < 3, reason="GIMP 2.10 has no such thing")
SIZE = (70, 50)
DEEP_BLUR = "box 1 radius-z=1 light=encoded"


def open_layers(gimp, pictures, **options):
    """The pictures and the layers are listed from the top down."""
    image = gimp.open(Image([Layer(pixels) for pixels in pictures], **options))
    return image, gimp.layers(image)


def assert_holds(gimp, image, pictures):
    for layer, pixels in zip(gimp.save(image).layers, pictures, strict=True):
        assert_array_equal(layer.pixels, pixels, strict=True)


def with_alpha(pixels):
    return np.dstack([pixels, np.full_like(pixels[..., :1], 255)])


# ---- Volumes ----


def slices(count, dtype="u1", channels=3):
    return [noise(dtype, channels, SIZE, seed) for seed in range(count)]


def filter_volume(chain, pictures):
    """The bottom layer is the first slice."""
    return core.run_list(chain, pictures[::-1])[::-1]


def test_one_layer_stands_for_all(gimp):
    pictures = slices(5, "u2", 1)
    image, layers = open_layers(gimp, pictures)
    gimp.procedure("gaussian", image, layers[2:3], sigma=1, sigma_z=1.5, light="encoded")
    assert_holds(gimp, image, filter_volume("gaussian 1 sigma-z=1.5", pictures))


def test_a_layer_spreads_to_its_neighbours(gimp):
    pictures = [np.full((4, 4, 1), value, "u1") for value in (0, 0, 90, 0, 0)]
    image, _ = open_layers(gimp, pictures)
    gimp.procedure("box", image, radius=0, radius_z=1, light="encoded")
    assert_holds(gimp, image, [np.full((4, 4, 1), value, "u1") for value in (0, 30, 30, 30, 0)])


def test_chosen_layers_are_slices_in_the_images_order(gimp):
    pictures = slices(4)
    image, layers = open_layers(gimp, pictures)
    gimp.procedure("chain", image, gimp.choose([layers[i] for i in (1, 3, 0)]), chain=DEEP_BLUR)
    top, second, bottom = filter_volume(DEEP_BLUR, [pictures[i] for i in (0, 1, 3)])
    assert_holds(gimp, image, [top, second, pictures[2], bottom])


def test_a_group_is_a_volume_of_its_own(gimp):
    pictures = slices(3)
    image, layers = open_layers(gimp, pictures)
    group = gimp.add_group(image, layers[:2])
    gimp.procedure("chain", image, layers[:1], chain=DEEP_BLUR)
    for layer in layers[1::-1]:
        gimp.eval(f"(gimp-image-reorder-item {image} {layer} 0 0)")
    gimp.eval(f"(gimp-image-remove-layer {image} {group})")
    assert_holds(gimp, image, [*filter_volume(DEEP_BLUR, pictures[:2]), pictures[2]])


def test_slices_with_and_without_alpha(gimp):
    top, bottom = noise(channels=4, size=SIZE), noise(size=SIZE, seed=2)
    image, _ = open_layers(gimp, [top, bottom])
    gimp.procedure("chain", image, chain=DEEP_BLUR)
    top, bottom = filter_volume(DEEP_BLUR, [top, with_alpha(bottom)])
    assert_holds(gimp, image, [top, bottom[..., :3]])


def test_a_selection_cuts_through_a_volume(gimp):
    pictures = slices(3)
    image, _ = open_layers(gimp, pictures)
    gimp.eval(f"(gimp-image-select-rectangle {image} CHANNEL-OP-REPLACE 10 20 30 15)")
    gimp.procedure("chain", image, chain=DEEP_BLUR)
    for pixels, blurred in zip(pictures, filter_volume(DEEP_BLUR, pictures), strict=True):
        pixels[20:35, 10:40] = blurred[20:35, 10:40]
    assert_holds(gimp, image, pictures)


@pytest.mark.parametrize("chain", [DEEP_BLUR, "stack"])
@pytest.mark.parametrize(
    ("top", "cause"),
    [
        (Layer(noise(size=(9, 8))), "9x8 at 0, 0"),
        (Layer(noise(size=SIZE), (3, 4)), "70x50 at 3, 4"),
    ],
)
def test_layers_that_do_not_match(gimp, chain, top, cause):
    image = gimp.open(Image([top, Layer(noise(size=SIZE))], size=SIZE))
    cause = f'"layer 0": it is {cause}, but "layer 1" is 70x50 at 0, 0'
    gimp.assert_refuses(cause, "chain", image, chain=chain)


def test_a_locked_slice_or_a_mask_is_refused(gimp):
    image = gimp.open(Image([Layer(p, mask=noise(channels=1, size=SIZE)) for p in slices(2)]))
    top, bottom = gimp.layers(image)
    mask = gimp.number(f"(gimp-layer-get-mask {top})")
    gimp.assert_refuses("only layers", "chain", image, [mask], chain=DEEP_BLUR)
    gimp.eval(f"(gimp-item-set-lock-content {bottom} TRUE)")
    gimp.assert_refuses('"layer 1": its pixels are locked', "chain", image, [top], chain=DEEP_BLUR)


# ---- Alignment ----


def shifted(count):
    return [waves(SIZE, shift) for shift in range(count)]


def align(reference, moving, chain="demons"):
    return core.run_list(chain, [reference, moving])[1]


def parse(reply):
    return [json.loads(text.replace('\\"', '"')) for text in re.findall(r"\{.*?\}", reply)]


def test_a_layer_is_aligned_to_the_bottom_one(gimp):
    top, middle, bottom = shifted(3)
    image, _ = open_layers(gimp, [top, middle, bottom])
    (result,) = parse(gimp.procedure("demons", image))
    assert result["metric-after"] < result["metric-before"] / 4
    assert_holds(gimp, image, [align(bottom, top), middle, bottom])


def test_the_reference_alone_stands_for_all_and_may_be_locked(gimp):
    top, middle, bottom = shifted(3)
    image, layers = open_layers(gimp, [top, middle, bottom])
    gimp.eval(f"(gimp-item-set-lock-content {layers[0]} TRUE)")
    near, far = parse(gimp.procedure("demons", image, layers[:1], reference=layers[0]))
    assert near["metric-before"] < far["metric-before"]
    assert_holds(gimp, image, [top, align(top, middle), align(top, bottom)])


@pytest.mark.parametrize(("name", "arguments"), [("demons", {}), ("chain", {"chain": "demons"})])
def test_chosen_layers_are_aligned_to_the_lowest(gimp, name, arguments):
    top, middle, bottom = shifted(3)
    image, layers = open_layers(gimp, [top, middle, bottom])
    gimp.procedure(name, image, gimp.choose(layers[:2]), **arguments)
    assert_holds(gimp, image, [align(middle, top), middle, bottom])


def test_a_layer_with_alpha_is_the_reference_of_one_without(gimp):
    top, bottom = shifted(2)
    image, layers = open_layers(gimp, [with_alpha(top), bottom])
    gimp.procedure("demons", image, layers[1:], reference=layers[0], iterations=7)
    aligned = align(with_alpha(top), with_alpha(bottom), "demons iterations=7")
    assert_holds(gimp, image, [with_alpha(top), aligned[..., :3]])


def test_a_field_is_opaque_and_needs_colour(gimp):
    top, bottom = map(with_alpha, shifted(2))
    top[:5, :, 3] = 100
    image, _ = open_layers(gimp, [top, bottom])
    gimp.procedure("demons", image, output="field")
    assert_holds(gimp, image, [with_alpha(align(bottom, top, "demons output=field")), bottom])

    image, _ = open_layers(gimp, [top[..., :1], bottom[..., :1]])
    gimp.assert_refuses("convert the image to RGB", "demons", image, output="field")


@pytest.mark.parametrize("reference", [0, 5])
def test_the_half_that_holds_the_reference_is_the_fixed_volume(gimp, reference):
    upper, lower = ([waves(SIZE, shift + z / 4) for z in range(3)] for shift in (0, 1))
    image, layers = open_layers(gimp, upper + lower)
    gimp.procedure("demons", image, reference=layers[reference], volume=True, iterations=5)
    chain = "demons volume=true iterations=5"
    if reference == 0:
        lower = filter_volume(chain, lower + upper)[:3]
    else:
        upper = filter_volume(chain, upper + lower)[:3]
    assert_holds(gimp, image, upper + lower)


def test_nothing_to_align_to(gimp):
    image, layers = open_layers(gimp, shifted(1))
    gimp.assert_refuses("demons", "demons", image)
    other, _ = open_layers(gimp, shifted(2))
    gimp.assert_refuses("a layer of this image", "demons", other, reference=layers[0])


# ---- Resizing ----


def shrink(pixels, factor):
    return core.run(f"shrink {factor}", pixels)


def test_the_canvas_shrinks_with_its_only_layer(gimp):
    pixels = noise("u2")
    mask = np.zeros((*pixels.shape[:2], 1), "u2")
    mask[:, 150:] = 65535
    image = gimp.open(Image([Layer(pixels, mask=mask)], channels=[mask], profile=gamma_profile(2)))
    before = gimp.save(image)
    gimp.procedure("shrink", image, factor=3, light="encoded")
    after = gimp.save(image)

    assert_array_equal(after.layers[0].pixels, shrink(pixels, 3), strict=True)
    assert after.size == after.layers[0].pixels.shape[1::-1]
    for scaled in (after.layers[0].mask, after.channels[0]):
        assert (scaled[:, :48] == 0).all()
        assert (scaled[:, 53:] == 65535).all()
    assert after.props[xcf.RESOLUTION] == before.props[xcf.RESOLUTION]
    assert gamma_profile(2) in after.props[xcf.PARASITES]


def test_one_of_several_layers_shrinks_in_place(gimp):
    top, bottom = noise(size=(40, 20)), noise(size=SIZE)
    image = gimp.open(Image([Layer(top, (8, 6)), Layer(bottom)], size=SIZE))
    gimp.procedure("shrink", image, factor=2, light="encoded")
    assert_holds(gimp, image, [shrink(top, 2), bottom])
    after = gimp.save(image)
    assert (after.size, after.layers[0].offset) == (SIZE, (8, 6))


@gimp3_only
def test_all_layers_shrink_together_and_none_vanishes(gimp):
    pictures = [noise(size=(1, 1)), noise(channels=4, size=(21, 10)), noise(size=SIZE)]
    offsets = [(31, 11), (20, 15), (0, 0)]
    image = gimp.open(Image(list(map(Layer, pictures, offsets)), size=SIZE))
    gimp.procedure("shrink", image, gimp.layers(image), factor=5, light="encoded")
    assert_holds(gimp, image, [shrink(pixels, 5) for pixels in pictures])
    after = gimp.save(image)
    assert after.size == (14, 10)
    assert [layer.offset for layer in after.layers] == [(6, 2), (4, 3), (0, 0)]


def test_only_a_whole_and_free_layer_shrinks(gimp):
    image, layers = open_layers(gimp, slices(1))
    gimp.eval(f"(gimp-item-set-lock-position {layers[0]} TRUE)")
    gimp.assert_refuses("position and size are locked", "shrink", image)
    gimp.eval(f"(gimp-image-select-rectangle {image} CHANNEL-OP-REPLACE 1 2 3 4)")
    gimp.assert_refuses("only a whole layer", "shrink", image)
