"""What GIMP 3 keeps of an operation in an XCF file, and what such a file can make it do."""

import os
from pathlib import Path

import listing
import pytest
import xcf
from host import MAJOR
from numpy.testing import assert_array_equal
from pictures import noise
from xcf import Image, Layer

import core

pytestmark = [
    pytest.mark.skipif(MAJOR < 3, reason="GIMP 2.10 stores no filters"),
    pytest.mark.usefixtures("operations"),
]
PIXELS = noise(size=(40, 30))
FIRST_BILATERAL = "bilateral 1 range=25 light=linear"
RELEASES = sorted(Path(__file__).with_name("frozen").glob("*.xcf"))


def store(gimp, name, **arguments):
    image = gimp.open(Image([Layer(PIXELS)]))
    gimp.operation(name, image, how="append", **arguments)
    gimp.save(image)
    return gimp.folder / "out.xcf"


def load_and_merge(gimp, path):
    image = gimp.load(path)
    for layer in gimp.layers(image):
        gimp.eval(f"(gimp-drawable-merge-filters {layer})")
    return gimp.save(image).layers


def test_the_dialogs_text_is_not_kept(gimp):
    path = store(gimp, "box", dialog_device="a card", dialog_error="a problem")
    stored = dict(xcf.read_arguments(path.read_bytes()))
    assert stored["dialog-device"] == stored["dialog-error"] == xcf.string("")
    assert stored["dialog-has-error"] == xcf.words(0)


@pytest.mark.parametrize(
    "chain", ["@{}", "box {}", "hough-lines output={}", "deskew format={}", "demons field={}"]
)
def test_a_stored_chain_touches_no_file(gimp, tmp_path, chain):
    # Opening the pipe would hang GIMP.
    os.mkfifo(tmp_path / "pipe")
    for name in ("pipe", "new"):
        path = store(gimp, "chain", chain=chain.format(tmp_path / name))
        gimp.take_log()
        assert_array_equal(load_and_merge(gimp, path)[0].pixels, PIXELS)
        assert "The picture is not filtered" in gimp.take_log()
    assert os.listdir(tmp_path) == ["pipe"]


@pytest.mark.parametrize("path", RELEASES, ids=lambda path: path.name)
def test_a_file_from_a_release_opens_whole_and_looks_the_same(gimp, path):
    layers = load_and_merge(gimp, path)
    log = gimp.take_log()
    assert "XCF Warning" not in log
    assert "gpubox:" not in log

    # Each layer with a filter lies above the result that the release gave.
    assert layers
    for filtered, result in zip(layers[::2], layers[1::2], strict=True):
        assert_array_equal(filtered.pixels, result.pixels, filtered.name)


def test_a_chain_that_is_stored_now_keeps_the_present_defaults(gimp):
    (layer,) = load_and_merge(gimp, store(gimp, "chain", chain="bilateral 1"))
    assert_array_equal(layer.pixels, core.run("bilateral 1", PIXELS))


def test_a_chain_from_the_first_release_still_paints_what_it_finds(gimp):
    # That release's files and presets differ from later ones in this value alone.
    path = store(gimp, "chain", chain="hough-lines threshold=5", dialog_has_error=False)
    expected = core.run("hough-lines threshold=5 count=500", PIXELS)
    assert (expected != PIXELS).any()
    assert_array_equal(load_and_merge(gimp, path)[0].pixels, expected)


@pytest.mark.parametrize(
    ("name", "settings", "chain"),
    [
        ("bilateral", '(sigma 1) (range 25) (edge "clamp") (light "linear")', FIRST_BILATERAL),
        ("chain", '(chain "bilateral 1")', FIRST_BILATERAL),
        ("chain", '(chain "bilateral 1") (stamp "2 box")', FIRST_BILATERAL),
        ("chain", '(chain "bilateral 1") (stamp "2 bilateral 1")', "bilateral 1"),
    ],
)
def test_a_procedures_preset_keeps_its_meaning(gimp, profile, name, settings, chain):
    folder = Path(profile["GIMP3_DIRECTORY"]) / "plug-in-settings"
    folder.mkdir(exist_ok=True)
    preset = folder / f"GimpProcedureConfigRun-plug-in-gpubox-{name}.last"
    preset.write_text(settings)
    image = gimp.open(Image([Layer(PIXELS)]))
    try:
        gimp.eval(gimp.call(name, image, gimp.layers(image), "RUN-WITH-LAST-VALS"))
    finally:
        preset.unlink()
    assert_array_equal(gimp.save(image).layers[0].pixels, core.run(chain, PIXELS))


def test_every_operation_is_in_such_a_file():
    stored = {layer.name.split(",")[0] for path in RELEASES for layer in xcf.read(path).layers[::2]}
    assert stored == {line for line in listing.read("operations") if not line.startswith(" ")}
