"""Filters that turn or warp a layer: its mask follows, and what is uncovered is transparent."""

import numpy as np
import pytest
from host import MAJOR
from numpy.testing import assert_array_equal
from pictures import waves
from xcf import Image, Layer

SIZE = (160, 120)
INSIDE = np.s_[12:-12, 12:-12]


def with_alpha(pixels, alpha=255):
    return np.dstack([pixels, np.broadcast_to(alpha, pixels.shape[:2]).astype("u1")])


def page():
    """Soft rules that are tilted by 6 degrees."""
    y, x = np.indices(SIZE[::-1])
    ink = (2.5 - abs((y - x * np.tan(np.radians(6))) % 16 - 8)).clip(0, 1)
    return np.dstack([np.rint(240 - 220 * ink)] * 3).astype("u1")


def texture(shift=0):
    """Unlike waves, it does not repeat within the shifts that are tried."""
    y, x = np.indices(SIZE[::-1])
    broad = np.sin((x - shift) / 17 + np.sin(y / 13)) * np.cos(y / 19 - (x - shift) / 41)
    return np.rint(waves(SIZE, shift) / 2 + 64 + 60 * broad[..., None]).astype("u1")


def masked(pixels):
    """The mask is a copy of the first channel, and must still be one afterwards."""
    return Layer(pixels, mask=pixels[..., :1])


def assert_mask_followed(layer, before, tolerance):
    mask, channel = (p[INSIDE][..., 0].astype(int) for p in (layer.mask, layer.pixels))
    assert abs(mask - channel).mean() < tolerance
    if before.shape[:2] == layer.pixels.shape[:2]:
        assert abs(before[INSIDE][..., 0] - channel).mean() > 5 * tolerance


@pytest.mark.parametrize("chain", ["demons", "add 0 demons add 0"])
def test_a_mask_is_aligned_with_its_layer(gimp, chain):
    moving, fixed = texture(4), texture()
    image = gimp.open(Image([masked(moving), masked(fixed)]))
    gimp.procedure("chain", image, chain=chain)
    top, bottom = gimp.save(image).layers
    assert_mask_followed(top, moving, 0.3)
    assert_array_equal(bottom.mask, fixed[..., :1])


def test_masks_are_aligned_through_a_volume(gimp):
    moving, fixed = ([texture(shift + z) for z in range(4)] for shift in (3, 0))
    image = gimp.open(Image([*map(masked, moving), *map(Layer, fixed)]))
    gimp.procedure("demons", image, volume=True)
    for layer, before in zip(gimp.save(image).layers, moving, strict=False):
        assert_mask_followed(layer, before, 0.3)


# The layer is resampled more sharply than its mask.
@pytest.mark.parametrize("chain", ["deskew", "deskew add 0", "deskew shrink 2 light=encoded"])
def test_a_mask_is_straightened_with_its_layer(gimp, chain):
    image = gimp.open(Image([masked(page())]))
    gimp.procedure("chain", image, chain=chain)
    assert_mask_followed(gimp.save(image).layers[0], page(), 6)


def test_a_locked_mask_is_refused(gimp):
    image = gimp.open(Image([masked(page())]))
    mask = gimp.number(f"(gimp-layer-get-mask {gimp.layers(image)[0]})")
    gimp.eval(f"(gimp-item-set-lock-content {mask} TRUE)")
    gimp.assert_refuses("is locked|are locked", "deskew", image)


@pytest.mark.parametrize("locked", [False, True])
def test_the_border_that_aligning_uncovers_is_transparent(gimp, locked):
    image = gimp.open(Image([Layer(with_alpha(texture(6))), Layer(texture())]))
    layer = gimp.layers(image)[0]
    gimp.eval(f"(gimp-layer-set-lock-alpha {layer} {str(locked).upper()})")
    gimp.procedure("demons", image)
    alpha = gimp.save(image).layers[0].pixels[10:-10, :, 3]
    assert (alpha[:, -3:] == 0).all()
    assert (alpha[:, :-9] == 255).all()
    assert (gimp.eval(f"(car (gimp-layer-get-lock-alpha {layer}))") in ("1", "#t")) == locked


def test_a_layer_without_alpha_gets_no_black_border_from_a_reference_with_it(gimp):
    image = gimp.open(Image([Layer(texture(6)), Layer(with_alpha(texture()))]))
    gimp.procedure("chain", image, chain="demons box 1")
    assert gimp.save(image).layers[0].pixels.min() >= texture(6).min()


@pytest.mark.parametrize(("pixels", "corner"), [(with_alpha(page()), 0), (page(), 240)])
def test_the_corners_that_straightening_uncovers(gimp, way, pixels, corner):
    image = gimp.open(Image([Layer(pixels)]))
    getattr(gimp, way)("deskew", image)
    last = gimp.save(image).layers[0].pixels[..., -1]
    corners = last[[0, 0, -1, -1], [0, -1, 0, -1]]
    if pixels.shape[2] == 4:
        assert (corners == corner).all()
        assert (last[INSIDE] == 255).all()
    else:
        assert (corners >= corner).all()


def test_a_quarter_turn_takes_the_canvas_and_the_mask_along(gimp):
    image = gimp.open(Image([masked(page())]))
    gimp.procedure("rotate", image, angle=90)
    (layer,) = gimp.save(image).layers
    assert_array_equal(layer.pixels, np.rot90(page(), -1))
    assert_array_equal(layer.mask, layer.pixels[..., :1])
    assert gimp.number(f"(gimp-image-{'get-' * (MAJOR > 2)}width {image})") == SIZE[1]


@pytest.mark.parametrize("size", ["keep", "grow"])
def test_transparent_corners_bring_alpha(gimp, size):
    image = gimp.open(Image([Layer(page())]))
    gimp.procedure("rotate", image, angle=9, background="none", size=size)
    alpha = gimp.save(image).layers[0].pixels[..., 3]
    assert alpha[0, 0] == 0 and alpha[60, 80] == 255


def speckles(shift=0):
    grain = np.random.default_rng(1).integers(0, 256, (SIZE[1] // 4, SIZE[0] // 4 + 4, 1))
    return np.repeat(np.kron(grain, np.ones((4, 4, 1), int)), 3, 2)[:, shift:][:, : SIZE[0]].astype(
        "u1"
    )


@pytest.mark.parametrize("moving", [with_alpha(speckles(5)), speckles(5)])
def test_align_moves_a_layer_onto_the_reference(gimp, moving):
    image = gimp.open(Image([Layer(moving), Layer(speckles())]))
    gimp.procedure("align", image)
    top, bottom = gimp.save(image).layers
    assert_array_equal(bottom.pixels, speckles())
    assert_array_equal(top.pixels[:, 5:], with_alpha(speckles())[:, 5:])
    assert (top.pixels[:, :5, 3] == 0).all()


@pytest.mark.parametrize(
    ("name", "width", "offset"),
    [("align", 160, (12, 7)), ("align", 130, (13, 9)), ("demons", 130, (13, 8))],
)
def test_layers_of_another_size_or_position_are_aligned(gimp, name, width, offset):
    moving = masked(speckles(4)[:, :width])
    moving.offset = offset
    image = gimp.open(Image([moving, Layer(speckles(), (10, 8))], size=(200, 150)))
    gimp.procedure(name, image)
    after = gimp.save(image)
    top = after.layers[0]
    assert (after.size, top.offset, top.pixels.shape) == ((200, 150), (10, 8), (120, 160, 4))
    inside = np.s_[12:-12, 12:120, :1]
    for pixels in top.pixels, top.mask:
        assert abs(pixels[inside].astype(int) - speckles()[inside]).mean() < 2
    assert (top.pixels[12:-12, :2, 3] == 0).all()


def test_warping_cuts_nothing_off(gimp):
    image = gimp.open(Image([Layer(speckles(), (30, 0)), Layer(speckles())], size=(200, 150)))
    gimp.assert_refuses("beyond the reference", "demons", image)


@pytest.mark.parametrize(
    "chain", ["align add 0", "align demons", "rotate 20 background=none add 0"]
)
@pytest.mark.parametrize("make", [Layer, masked])
def test_gained_alpha_lasts_through_a_chain(gimp, chain, make):
    image = gimp.open(Image([make(speckles(5)), Layer(speckles())]))
    gimp.procedure("chain", image, chain=chain)
    alpha = gimp.save(image).layers[0].pixels[..., 3]
    assert alpha[0, 0] == 0 and alpha[60, 80] == 255


@pytest.mark.parametrize("chain", ["align", "rotate 90 only=tall resize 50% light=encoded"])
def test_a_mask_follows_a_layer_that_is_only_reframed(gimp, chain):
    copy = masked(texture())
    copy.offset = (30, 20)
    image = gimp.open(Image([copy, Layer(texture())], size=(200, 150)))
    gimp.procedure("chain", image, chain=chain)
    top = gimp.save(image).layers[0]
    assert abs(top.mask[INSIDE].astype(int) - top.pixels[INSIDE][..., :1]).mean() < 2


def test_a_mask_cannot_follow_a_merge(gimp):
    image = gimp.open(Image([masked(speckles(5)), Layer(speckles())]))
    gimp.assert_refuses("in two steps", "chain", image, chain="align stack")


@pytest.mark.parametrize("chain", ["stack method=median", "align stack method=median"])
def test_a_stack_ends_in_the_top_layer(gimp, chain):
    spoilt = speckles()
    spoilt[40:60, 50:90] = 0
    image = gimp.open(Image([Layer(spoilt), Layer(speckles()), Layer(speckles())]))
    gimp.procedure("chain", image, chain=chain)
    assert_array_equal(gimp.save(image).layers[0].pixels, speckles())


def test_page_crops_the_image(gimp):
    pixels = np.full((*SIZE[::-1], 3), 40, "u1")
    pixels[20:100, 30:130] = 230
    image = gimp.open(Image([Layer(pixels)]))
    gimp.procedure("page", image, trim=2)
    sheet = gimp.save(image).layers[0].pixels
    assert sheet.shape[:2] == (77, 96) and (sheet > 220).all()
