"""What a filter does to the pixels, through the procedure and through the operation."""

import shlex

import numpy as np
import pictures
import pytest
from host import MAJOR
from numpy.testing import assert_array_equal
from pictures import assert_close, in_linear_light, noise, to_unit
from xcf import Image, Layer

import core

gimp3_only = pytest.mark.skipif(MAJOR < 3, reason="GIMP 2.10 has no such thing")
BLUR = "box 3 light=encoded"
# These default to encoded values.
KEEP_EDGES = ["bilateral", "guided"]
FILTERS = [n for n, flags in core.filters().items() if not flags & core.NO_OPERATION]


@pytest.fixture
def apply(gimp, way):
    def run(image, name="chain", **arguments):
        opened = gimp.open(image)
        getattr(gimp, way)(name, opened, **arguments)
        return gimp.save(opened)

    return run


@pytest.mark.parametrize("name", FILTERS)
def test_every_filter_with_its_defaults(apply, name):
    linear = core.is_linear(name) and name not in KEEP_EDGES
    pixels = noise("f4", 4)
    result = apply(Image([Layer(pixels)], linear=linear), name)
    assert_array_equal(result.layers[0].pixels, core.run(name, pixels, linear))


@pytest.mark.parametrize("name", FILTERS)
def test_every_filter_with_other_settings(apply, name):
    values = core.vary(name)
    chain = " ".join([name, *(f"{key}={shlex.quote(str(value))}" for key, value in values.items())])
    pixels = noise()
    result = apply(Image([Layer(pixels)]), name, **values)
    assert_array_equal(result.layers[0].pixels, core.run(chain, pixels))


@pytest.mark.parametrize(
    ("dtype", "channels"),
    [("u1", 1), ("u1", 3), ("u1", 4), ("u2", 2), ("u2", 3), ("f4", 2), ("f4", 4)],
)
def test_encoded_samples_give_the_cores_bytes(apply, dtype, channels):
    chain = "gaussian 1.5 light=encoded add -20 box 2 edge=wrap light=encoded"
    pixels = noise(dtype, channels)
    result = apply(Image([Layer(pixels)]), chain=chain)
    assert_array_equal(result.layers[0].pixels, core.run(chain, pixels))


@pytest.mark.parametrize("dtype", ["u1", "u2", "f4"])
def test_linear_samples_give_the_cores_bytes(apply, dtype):
    pixels = noise(dtype, 4)
    result = apply(Image([Layer(pixels)], linear=True), "gaussian", sigma=2.3)
    assert_array_equal(result.layers[0].pixels, core.run("gaussian 2.3", pixels, linear=True))


@pytest.mark.parametrize(("dtype", "channels"), [("u1", 4), ("u2", 1), ("f4", 3)])
def test_srgb_samples_in_linear_light_give_the_cores_bytes(apply, dtype, channels):
    pixels = noise(dtype, channels)
    result = apply(Image([Layer(pixels)]), "gaussian", sigma=1)
    assert_array_equal(result.layers[0].pixels, core.run("gaussian 1 light=linear", pixels))


@pytest.mark.parametrize("dtype", ["u1", "u4", "f2"])
def test_blurs_work_in_linear_light_at_every_precision(apply, dtype):
    pixels = noise(dtype, 4)
    result = apply(Image([Layer(pixels)]), "box", radius=1)
    assert result.layers[0].pixels.dtype == dtype
    assert_close(result.layers[0].pixels, in_linear_light("box 1", pixels))


def test_levels_are_encoded_in_a_linear_image(apply):
    pixels = noise("f4")
    result = apply(Image([Layer(pixels)], linear=True), "add", value=-5.1)
    encoded = pictures.encode(to_unit(pixels))
    assert_close(result.layers[0].pixels, pictures.decode(encoded - 0.02))


@gimp3_only
def test_linear_light_follows_the_images_profile(apply):
    pixels = noise("u2")
    result = apply(Image([Layer(pixels)], profile=pictures.gamma_profile(1.5)), "box", radius=1)
    curve = (lambda v: v**1.5, lambda v: v ** (1 / 1.5))
    assert_close(result.layers[0].pixels, in_linear_light("box 1", pixels, curve))


@pytest.mark.parametrize("linear", [False, True])
@pytest.mark.parametrize(
    ("name", "arguments"), [("bilateral", {}), ("chain", {"chain": "box 0 bilateral"})]
)
def test_bilateral_keeps_an_edge_in_the_shadows_as_in_the_highlights(
    apply, name, arguments, linear
):
    def blur_of_step(low):
        step = np.full((8, 40, 3), low / 255)
        step[:, 20:] += 50 / 255
        stored = pictures.from_unit(pictures.decode(step) if linear else step, "u2")
        result = to_unit(
            apply(Image([Layer(stored)], linear=linear), name, **arguments).layers[0].pixels
        )
        return abs((pictures.encode(result) if linear else result) - step).max() * 255

    assert blur_of_step(20) == pytest.approx(blur_of_step(180), abs=0.5)


@pytest.mark.parametrize("dtype", ["u1", "u2"])
@pytest.mark.parametrize(
    ("chain", "plain"),
    [
        ("median 0 gaussian 4", "gaussian 4"),
        ("gaussian 4 median 0 box 0 add 0", "gaussian 4"),
        ("box 0 add -10", "add -10"),
    ],
)
def test_a_mixed_chain_follows_the_images_profile(apply, dtype, chain, plain):
    image = Image([Layer(noise(dtype, 4))], profile=pictures.gamma_profile(1.8))
    mixed, alone = (apply(image, chain=text).layers[0].pixels for text in (chain, plain))
    # babl's tone curve is good to 1e-4 each way, which can also tip a rounding.
    assert abs(to_unit(mixed) - to_unit(alone)).max() <= 2e-4 + 1 / pictures.white(dtype)


def test_a_mixed_chain_leaves_a_channels_numbers_unconverted(gimp):
    channel = noise("u1", 1)
    image = gimp.open(Image([Layer(noise())], channels=[channel]))
    drawables = gimp.items(f"(gimp-image-get-channels {image})")
    gimp.procedure("chain", image, drawables, chain="median 0 box 3")
    assert_array_equal(gimp.save(image).channels[0], core.run("box 3", channel))


@pytest.mark.parametrize("chain", ["", " , ", '""'])
def test_an_empty_chain_changes_nothing(gimp, apply, chain):
    pixels = noise("u4")
    assert_array_equal(apply(Image([Layer(pixels)]), chain=chain).layers[0].pixels, pixels)
    assert "not filtered" not in gimp.take_log()


@pytest.mark.parametrize(
    ("arguments", "chain"),
    [
        ({"radius": 5}, "box radius=5 radius-y=5"),
        ({"radius": 5, "radius_y": -1}, "box radius=5 radius-y=5"),
        ({"radius": 5, "radius_y": 2}, "box radius=5 radius-y=2"),
        ({"radius": 5, "radius_y": 0}, "box radius=5 radius-y=0"),
    ],
)
def test_y_follows_x_unless_it_is_given(apply, arguments, chain):
    pixels = noise()
    result = apply(Image([Layer(pixels)], linear=True), "box", **arguments)
    assert_array_equal(result.layers[0].pixels, core.run(chain, pixels, linear=True))


def test_choices_are_given_by_name(apply):
    pixels = noise()
    result = apply(Image([Layer(pixels)]), "box", edge="mirror", light="encoded")
    assert_array_equal(result.layers[0].pixels, core.run("box edge=mirror", pixels))


@pytest.mark.parametrize("size", [(1, 1), (1, 300), (1500, 1100)])
def test_sizes(apply, size):
    pixels = noise(size=size)
    result = apply(Image([Layer(pixels)]), chain=BLUR)
    assert_array_equal(result.layers[0].pixels, core.run(BLUR, pixels))


def test_feathered_selection_on_an_offset_layer(apply, way):
    pixels = noise("u2")
    selection = np.zeros((260, 400, 1), "u2")
    selection[50:190, 100:280] = 65535
    selection[50:190, 100:140, 0] = np.linspace(1000, 64000, 40)
    image = Image([Layer(pixels, (31, -7))], linear=True, size=(400, 260), selection=selection)
    result = apply(image, "box", radius=3).layers[0]

    inside = np.s_[57:197, 69:249]
    # GIMP gives an operation only what lies within the selection's bounds.
    if way == "operation":
        blurred = core.run("box 3", pixels[inside], linear=True)
    else:
        blurred = core.run("box 3", pixels, linear=True)[inside]
    weight = to_unit(selection[50:190, 100:280])
    mixed = weight * to_unit(blurred) + (1 - weight) * to_unit(pixels[inside])
    assert result.offset == (31, -7)
    assert_close(result.pixels[inside], mixed)
    result.pixels[inside] = pixels[inside]
    assert_array_equal(result.pixels, pixels)


def test_a_mask_is_filtered_and_its_layer_is_not(gimp, way):
    pixels, mask = noise(), noise(channels=1, seed=2)
    image = gimp.open(Image([Layer(pixels, mask=mask)]))
    drawable = gimp.number(f"(gimp-layer-get-mask {gimp.layers(image)[0]})")
    getattr(gimp, way)("box", image, [drawable], radius=3)
    result = gimp.save(image).layers[0]
    assert_array_equal(result.mask, core.run("box 3", mask))
    assert_array_equal(result.pixels, pixels)


@pytest.mark.parametrize("chain", ["box 3", "add 40"])
@pytest.mark.parametrize("dtype", ["u1", "u2"])
def test_a_channel_keeps_its_own_numbers(gimp, chain, dtype):
    channel = noise(dtype, 1)
    image = gimp.open(Image([Layer(noise(dtype))], channels=[channel]))
    gimp.procedure("chain", image, gimp.items(f"(gimp-image-get-channels {image})"), chain=chain)
    assert_array_equal(gimp.save(image).channels[0], core.run(chain, channel))


@gimp3_only
def test_several_layers(gimp):
    layers = [noise(channels=4), noise(size=(70, 90), seed=2), noise(seed=3)]
    image = gimp.open(Image([Layer(pixels) for pixels in layers]))
    gimp.procedure("chain", image, gimp.layers(image)[:2], chain=BLUR)
    expected = [core.run(BLUR, layers[0]), core.run(BLUR, layers[1]), layers[2]]
    for layer, pixels in zip(gimp.save(image).layers, expected, strict=True):
        assert_array_equal(layer.pixels, pixels)


def test_tiles_that_travel_while_others_are_computed(gimp):
    # Slow enough for the core to do it in parts.
    chain, pixels = "median 3 median 4 median 5", noise("u2", size=(700, 900))
    image = gimp.open(Image([Layer(pixels)]))
    gimp.eval(f"(gimp-image-select-rectangle {image} CHANNEL-OP-REPLACE 140 130 550 750)")
    gimp.procedure("chain", image, chain=chain)
    pixels[130:880, 140:690] = core.run(chain, pixels)[130:880, 140:690]
    assert_array_equal(gimp.save(image).layers[0].pixels, pixels)


@gimp3_only
def test_a_layer_that_the_selection_misses_is_left_alone(gimp):
    layers = [noise(size=(20, 20)), noise()]
    image = gimp.open(Image([Layer(pixels) for pixels in layers], size=layers[1].shape[1::-1]))
    gimp.eval(f"(gimp-image-select-rectangle {image} CHANNEL-OP-REPLACE 50 60 30 40)")
    gimp.procedure("chain", image, gimp.layers(image), chain=BLUR)
    missed, touched = (layer.pixels for layer in gimp.save(image).layers)
    assert_array_equal(missed, layers[0])
    assert_array_equal(touched[60:100, 50:80], core.run(BLUR, layers[1])[60:100, 50:80])


@gimp3_only
@pytest.mark.usefixtures("operations")
@pytest.mark.parametrize(
    ("name", "arguments", "chain"),
    [
        ("gaussian", {"sigma": 1.1, "edge": "wrap"}, "gaussian 1.1 edge=wrap"),
        ("gaussian", {"sigma": 4.7, "sigma_y": 0.3}, "gaussian 4.7 sigma-y=0.3"),
        ("chain", {"chain": "box 4 gaussian 0.7"}, "box 4 gaussian 0.7"),
    ],
)
def test_a_non_destructive_filter_survives_saving(gimp, name, arguments, chain):
    pixels = noise("f4", 4)
    image = gimp.open(Image([Layer(pixels)], linear=True))
    gimp.operation(name, image, how="append", **arguments)
    assert_array_equal(gimp.save(image).layers[0].pixels, pixels)

    for opened in (gimp.load(gimp.folder / "out.xcf"), image):
        gimp.eval(f"(gimp-drawable-merge-filters {gimp.layers(opened)[0]})")
        assert_array_equal(gimp.save(opened).layers[0].pixels, core.run(chain, pixels, linear=True))
