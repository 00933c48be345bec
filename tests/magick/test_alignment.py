"""`demons` aligns images to a reference, which then leaves the list."""

import json
import re
from pathlib import Path

import numpy as np
import pytest
from harness import assert_near, assert_refused, process, snapshot, write_pam, write_pams
from textures import HEIGHT, INSIDE, WIDTH, scene

PAIR = ["fixed.pam", "moving.pam"]
SHIFT = (1.5, -1)


def write_pair(host, fixed=3, moving=3):
    write_pam("fixed.pam", scene(host, fixed))
    write_pam("moving.pam", scene(host, moving, *SHIFT))


def assert_aligned(host, actual, channels, share=0.2):
    """Each channel has lost most of its difference from the unmoved scene."""
    goal = scene(host, channels).astype(np.int64)
    assert actual.shape == goal.shape
    before, after = (np.abs(x - goal)[INSIDE] for x in (scene(host, channels, *SHIFT), actual))
    assert (after.mean(axis=(0, 1)) < share * before.mean(axis=(0, 1))).all()


@pytest.mark.parametrize(("fixed", "moving"), [(3, 3), (1, 4), (4, 1), (2, 3), (3, 2)])
def test_moving_picture_comes_out_alone_with_its_own_channels(host, fixed, moving):
    write_pair(host, fixed, moving)
    assert_aligned(host, host.picture(*PAIR, *process("demons")), moving, 0.4)


@pytest.mark.parametrize("space", ["CMYK", "RGB", "Lab"])
def test_reference_may_have_another_colourspace(host, space):
    write_pair(host)
    command = ["fixed.pam", "-colorspace", space, "moving.pam", *process("demons")]
    assert_aligned(host, host.picture(*command), 3)


def test_moving_picture_may_be_cmyk(host):
    write_pair(host, 1, 3)
    command = ["fixed.pam", "(", "moving.pam", "-colorspace", "CMYK", ")", *process("demons")]
    assert host.picture(*command).shape[2] == 4
    assert_aligned(host, host.picture(*command, "-colorspace", "sRGB"), 3, 0.4)


def test_moving_picture_keeps_its_metadata(host):
    write_pair(host, 4, 1)
    host.run("fixed.pam", "-density", 10, "-set", "comment", "fixed", "fixed.tif")
    marks = ["-units", "PixelsPerInch", "-density", 300]
    host.run("moving.pam", *marks, "-set", "comment", "moving", "moving.tif")
    host.run("fixed.tif", "moving.tif", *process("demons"), "out.tif")
    facts = ["-format", "%x %c %[channels] %z;", "info:"]
    assert host.text("out.tif", *facts) == host.text("moving.tif", *facts)


def test_further_pictures_are_each_aligned_to_the_first(host):
    write_pair(host)
    write_pam("other.pam", scene(host, 3, -1, 0.5))
    first, second = host.pictures(*PAIR, "other.pam", *process("demons"))
    assert_near(first, host.picture(*PAIR, *process("demons")))
    assert_near(second, host.picture("fixed.pam", "other.pam", *process("demons")))


@pytest.mark.parametrize("before", ["", "resize 100% ", "page "])
def test_the_reference_can_stay(host, before):
    write_pair(host)
    fixed, aligned = host.pictures(*PAIR, *process(f"{before}demons keep-reference=true"))
    assert (fixed == host.picture("fixed.pam")).all()
    assert (aligned == host.picture(*PAIR, *process("demons"))).all()


def test_the_reference_that_stays_takes_no_iterations(host):
    write_pair(host)
    show = ["-delete", "1", "-format", "%[gpubox:result]", "info:"]
    said = host.text(*PAIR, *process("demons keep-reference=true"), *show)
    assert json.loads(said) == {"iterations": 0, "metric-before": 0, "metric-after": 0}


def test_each_picture_has_its_result(host):
    write_pair(host)
    show = ["-format", "%[gpubox:result]\f", "info:"]
    texts = host.text(*PAIR, "fixed.pam", *process("demons"), *show).split("\f")[:-1]
    moved, still = map(json.loads, texts)
    assert moved["metric-after"] < moved["metric-before"] / 10
    assert still["metric-before"] == 0


def test_each_worsened_picture_gets_a_warning(host):
    rows = {"a.pam": [20, 10, 0], "b.pam": [20, 20, 100], "c.pam": [20, 20, 110]}
    for name, row in rows.items():
        write_pam(name, np.array([row], np.uint8))
    worsen = process("demons 1 variant=classic levels=1 match=none")
    # A later -process would make convert forget them.
    for command in [host.program], host.convert:
        done = host.attempt(*rows, *worsen, *process(), "out.pam", command=command)
        assert done.returncode == 0
        assert (
            len(re.findall(r"^\S+ gpubox: .*less alike.* @ warning", done.stderr, re.MULTILINE))
            == 2
        )
    assert len(host.pictures("out.pam")) == 2


def test_only_the_parenthesised_images_take_part(host):
    write_pair(host)
    rose, aligned = host.pictures("rose:", "(", *PAIR, *process("demons"), ")")
    assert_near(rose, host.picture("rose:"))
    assert_aligned(host, aligned, 3)


@pytest.mark.parametrize(
    ("option", "result"), [("-path out", "out/pages.tif"), ("-format pam", "pages.pam")]
)
def test_mogrify_aligns_the_pages_into_another_file(host, option, result):
    write_pair(host)
    host.run(*PAIR, "pages.tif")
    Path("out").mkdir()
    before = snapshot()
    host.run(*option.split(), *process("demons"), "pages.tif", command=host.mogrify)
    assert before.items() < snapshot().items()
    assert_aligned(host, host.picture(result), 3)


@pytest.mark.parametrize(
    ("chain", "words"),
    [
        ("demons", "pages.tif"),
        ("demons volume=true", "pages.tif"),
        ("demons", "tif:pages.tif[0-1]"),
        ("demons", "-path . pages.tif"),
        ("demons", "-format tif pages.tif"),
    ],
)
def test_mogrify_never_deletes_the_reference_pages(host, chain, words):
    write_pair(host)
    host.run(*PAIR, *PAIR, "pages.tif")
    before = snapshot()
    assert_refused(host.attempt(*process(chain), *words.split(), command=host.mogrify), "-path")
    assert snapshot() == before


@pytest.mark.parametrize("limits", ["-limit memory 0 -limit map 0", "-limit memory 60K"])
@pytest.mark.parametrize("chain", ["demons", "demons output=field"])
def test_little_memory_changes_nothing(host, limits, chain):
    write_pair(host, 1, 4)
    command = [*PAIR, *process(chain)]
    assert_near(host.picture(*limits.split(), *command), host.picture(*command))


@pytest.mark.parametrize("tags", [("TopLeft", "RightTop"), ("LeftBottom", "TopLeft")])
def test_what_is_aligned_takes_the_references_orientation(host, tags):
    write_pair(host)
    for name, tag in zip(PAIR, tags, strict=True):
        host.run(name, "-orient", tag, f"{tag}.tif")
    host.run(*(f"{tag}.tif" for tag in tags), *process("demons"), "out.tif")
    assert host.text("out.tif", "-format", "%[orientation]", "info:") == tags[0]


def test_region_limits_what_moves(host):
    write_pair(host, 4, 1)
    expected = scene(host, 1, *SHIFT).astype(np.int64)
    expected[5:25, 10:40] = host.picture(*PAIR, *process("demons"))[5:25, 10:40]
    assert_near(
        host.picture(*PAIR, "-region", "30x20+10+5", *process("demons"), "+region"), expected
    )


def test_channel_chooses_what_moves(host):
    write_pair(host, 4, 3)
    expected = scene(host, 3, *SHIFT).astype(np.int64)
    expected[..., 0] = host.picture(*PAIR, *process("demons"))[..., 0]
    assert_near(host.picture(*PAIR, "-channel", "R", *process("demons"), "+channel"), expected)


@pytest.mark.parametrize(
    ("channels", "space"), [(1, "Gray"), (2, "Gray"), (4, "sRGB"), (3, "CMYK"), (3, "Lab")]
)
def test_picture_of_the_field_is_plain_srgb(host, channels, space):
    write_pair(host, channels, channels)
    command = [*PAIR, "-colorspace", space, *process("demons output=field")]
    assert host.text(*command, "-format", "%[channels]", "info:").split()[0] == "srgb"
    # One shift everywhere is one colour, and it is not gray.
    colours = host.picture(*command)[INSIDE].reshape(-1, 3) / host.white
    assert np.ptp(colours.mean(axis=0)) > 0.2
    assert colours.std(axis=0).max() < 0.2


def test_picture_of_the_field_refuses_to_protect_pixels(host):
    write_pair(host)
    done = host.attempt(*PAIR, "-channel", "R", *process("demons output=field"), "null:")
    assert_refused(done, "-channel")


def test_first_half_of_the_list_is_the_fixed_volume(host):
    fixed, moving = ([scene(host, 1, 1.5 * s, -s, s - z) for z in range(12)] for s in (0, 1))
    write_pams("fixed.pam", fixed)
    write_pams("moving.pam", moving)
    actual = host.pictures(*PAIR, *process("demons volume=true"))
    before, after = (np.abs(np.array(x, float) - fixed)[3:-3][INSIDE] for x in (moving, actual))
    assert after.mean() < 0.3 * before.mean()


@pytest.mark.parametrize(
    ("images", "chain", "words"),
    [
        (["fixed.pam"], "demons", ["demons"]),
        (PAIR, "demons keep-reference=true stack", ["chain of its own"]),
        (["fixed.pam", "rose:"], "demons", [str(WIDTH), str(HEIGHT), "70", "46"]),
        ([*PAIR, "fixed.pam"], "demons volume=true", ["3"]),
    ],
)
def test_unsuitable_list_is_refused(host, images, chain, words):
    write_pair(host)
    assert_refused(host.attempt(*images, *process(chain), "null:"), *words)
