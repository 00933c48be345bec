"""A procedure that cannot do its work says why and changes nothing. An operation, which has no way
to fail, says so once and writes the best output that it can."""

import os
import re

import pytest
from host import MAJOR, Gimp, ScriptError
from numpy.testing import assert_array_equal
from pictures import noise
from xcf import Image, Layer

import core

gimp3_only = pytest.mark.skipif(MAJOR < 3, reason="GIMP 2.10 has no such thing")
BLUR = "box 3 light=encoded"
PIXELS = noise()


def open_two_layers(gimp):
    image = gimp.open(Image([Layer(PIXELS, mask=noise(channels=1)), Layer(PIXELS)]))
    return image, gimp.layers(image)


def assert_refused(gimp, image, drawables, cause, chain=BLUR):
    gimp.assert_refuses(cause, "chain", image, drawables, chain=chain)


@pytest.mark.parametrize(
    ("chain", "cause"), [("gausian 2", "gausian"), ("box radius=-3", "radius"), ("box %s", "%s")]
)
def test_a_bad_chain(gimp, chain, cause):
    image, layers = open_two_layers(gimp)
    assert_refused(gimp, image, layers[:1], cause, chain)


def test_a_value_between_left_out_and_the_range(gimp):
    image, _ = open_two_layers(gimp)
    with pytest.raises(ScriptError, match="sigma-y"):
        gimp.procedure("gaussian", image, sigma=2, sigma_y=-0.5)


def test_a_value_beyond_the_range_reaches_the_core(gimp):
    """Python in GIMP 3 would replace it with the default if the argument had a range."""
    image, _ = open_two_layers(gimp)
    for name, key in (("median", "radius"), ("gaussian", "sigma")):
        with pytest.raises(ScriptError, match=f"{name}: {key}=99999 is out of range"):
            gimp.procedure(name, image, **{key: 99999})


def test_an_unknown_choice(gimp):
    image, _ = open_two_layers(gimp)
    with pytest.raises(ScriptError, match=r"fold.*mirror"):
        gimp.procedure("box", image, edge="fold")


@pytest.mark.skipif(MAJOR >= 3, reason="GIMP 3 takes arguments by name")
def test_only_a_filters_parameters_can_be_left_out(gimp):
    image, layers = open_two_layers(gimp)
    for name, drawable in (("box", ""), ("chain", layers[0])):
        with pytest.raises(ScriptError, match="Invalid number of arguments"):
            gimp.eval(f"(plug-in-gpubox-{name} RUN-NONINTERACTIVE {image} {drawable})")


def test_an_indexed_image(gimp):
    image, layers = open_two_layers(gimp)
    gimp.eval(f'(gimp-image-convert-indexed {image} 0 0 16 FALSE FALSE "")')
    assert_refused(gimp, image, layers[:1], '"layer 0": it has indexed colours')


def test_a_layers_name_stays_text(gimp):
    name = "%s%n <b>&amp; {0}"
    image = gimp.open(Image([Layer(PIXELS, name=name)]))
    gimp.eval(f"(gimp-item-set-lock-content {gimp.layers(image)[0]} TRUE)")
    assert_refused(gimp, image, None, re.escape(f'"{name}": its pixels are locked'))


@pytest.mark.parametrize("chain", [BLUR, "shrink 2"])
def test_a_text_layer_stays_text(gimp, chain):
    image = gimp.open(Image([Layer(PIXELS, text="words")]))
    (layer,) = gimp.layers(image)
    assert_refused(gimp, image, [layer], "it is a text", chain)
    assert gimp.eval(f"(car (gimp-item-{'id-' * (MAJOR >= 3)}is-text-layer {layer}))") in (
        "1",
        "#t",
    )

    # Its mask is only pixels, and so is the layer once something has been painted on it.
    mask = gimp.number(f"(gimp-layer-create-mask {layer} ADD-MASK-WHITE)")
    gimp.eval(f"(gimp-layer-add-mask {layer} {mask})")
    gimp.procedure("box", image, [mask])
    gimp.rasterize(layer)
    gimp.procedure("chain", image, [layer], chain=chain)


def test_a_group(gimp):
    image, layers = open_two_layers(gimp)
    assert_refused(gimp, image, [gimp.add_group(image, layers[:1])], "layer group")


def test_a_layer_and_its_mask_in_a_locked_group(gimp):
    image, layers = open_two_layers(gimp)
    gimp.eval(f"(gimp-item-set-lock-content {gimp.add_group(image, layers[:1])} TRUE)")
    assert_refused(gimp, image, layers[:1], "locked")
    assert_refused(gimp, image, [gimp.number(f"(gimp-layer-get-mask {layers[0]})")], "locked")


def test_one_locked_layer_stops_all(gimp):
    image, layers = open_two_layers(gimp)
    gimp.eval(f"(gimp-item-set-lock-content {layers[1]} TRUE)")
    assert_refused(gimp, image, layers[MAJOR == 2 :], '"layer 1": its pixels are locked')


def test_a_layer_that_is_not_in_the_image(gimp):
    image, layers = open_two_layers(gimp)
    loose = gimp.number(f"(gimp-layer-new-from-drawable {layers[1]} {image})")
    assert_refused(gimp, image, [loose], "has not been added")
    assert_refused(gimp, image, open_two_layers(gimp)[1][:1], "another image")


def test_a_selection_beside_the_layer(gimp):
    image = gimp.open(Image([Layer(PIXELS)], size=(500, 500)))
    gimp.eval(f"(gimp-image-select-rectangle {image} CHANNEL-OP-REPLACE 400 400 9 9)")
    assert_refused(gimp, image, gimp.layers(image), "selection lies outside")


@gimp3_only
def test_a_bad_list_of_layers(gimp):
    image, layers = open_two_layers(gimp)
    assert_refused(gimp, image, [], "Select a layer")
    gimp.take_log()  # Script-Fu itself complains of an empty list.
    assert_refused(gimp, image, [layers[0], layers[0]], "listed twice")


@gimp3_only
@pytest.mark.usefixtures("operations")
@pytest.mark.parametrize(
    ("chain", "cause"),
    [
        ("gausian 2", "gausian"),
        ("box %s%n", "%s%n"),
        ("box radius-z=1", "sees only one layer"),
        ("demons", "sees only one layer"),
        ("hough-lines", "cannot add a path"),
        ("shrink 2", "cannot change the picture's size"),
    ],
)
def test_an_operation_with_a_bad_chain_keeps_the_picture(gimp, chain, cause):
    image, _ = open_two_layers(gimp)
    gimp.operation("chain", image, chain=chain)
    log = gimp.take_log()
    assert log.count("gpubox:chain: The picture is not filtered") == 1
    assert cause in log
    assert_array_equal(gimp.save(image).layers[0].pixels, PIXELS)


def start_with_gpu(folder, profile, **settings):
    if not os.environ.get("GPUBOX_TEST_STANDIN"):
        pytest.skip("the CUDA back end is not built")
    variables = {f"GPUBOX_{key.upper()}": value for key, value in settings.items()}
    return Gimp(
        folder, profile | variables | {"LD_LIBRARY_PATH": os.environ["GPUBOX_TEST_STANDIN"]}
    )


def list_ways():
    return ["procedure"] + ["operation"] * (MAJOR >= 3 and "GPUBOX_TEST_GEGL" in os.environ)


def test_a_gpu_gives_the_same_bytes(tmp_path, profile):
    with start_with_gpu(tmp_path, profile, backend="cuda") as gimp:
        for way in list_ways():
            image, _ = open_two_layers(gimp)
            getattr(gimp, way)("chain", image, chain=BLUR)
            assert_array_equal(gimp.save(image).layers[0].pixels, core.run(BLUR, PIXELS))
            log = gimp.take_log()
            assert "backend=cuda" in log
            assert "backend=cpu" not in log


def test_a_gpu_that_fails(tmp_path, profile):
    fault = {"standin_fail_function": "cuLaunchKernel", "standin_fail_at": "1"}
    with start_with_gpu(
        tmp_path, profile, backend="cuda", standin_fail_sticks="1", **fault
    ) as gimp:
        image, layers = open_two_layers(gimp)
        assert_refused(gimp, image, layers[:1], "cuLaunchKernel")
        assert_array_equal(gimp.save(image).layers[0].pixels, PIXELS)

        if "operation" in list_ways():
            gimp.operation("chain", image, chain=BLUR)
            assert gimp.take_log().count("The CPU did the work instead") == 1
            assert_array_equal(gimp.save(image).layers[0].pixels, core.run(BLUR, PIXELS))
