"""Filters see an animation's frames as a viewer does, and a document's layers as they are."""

import numpy as np
import pytest
from harness import assert_near, assert_refused, process, write_pam

LAYOUT = ["-format", "%wx%h %g %T\n", "info:"]


def write_animation(host, name="in.gif", method="optimize"):
    frames = []
    for step in range(3):
        square = f"rectangle {5 + 15 * step},10 {15 + 15 * step},20"
        frames += ["(", "rose:", "-colors", 32, "-fill", "blue", "-draw", square, ")"]
    host.run("-delay", 7, *frames, "-layers", method, name)


def assert_same(host, words, others):
    assert host.text(*words, *LAYOUT) == host.text(*others, *LAYOUT)
    opaque = ["-background", "white", "-alpha", "remove", "-alpha", "off"]
    assert_near(np.stack(host.pictures(*words, *opaque)), np.stack(host.pictures(*others, *opaque)))


@pytest.mark.parametrize(
    ("name", "method"),
    [("a.gif", "optimize"), ("a.gif", "optimize-transparency"), ("a.miff", "optimize")],
)
@pytest.mark.parametrize("region", ["", "-region 20x20+15+5"])
def test_partial_frames_are_coalesced(host, name, method, region):
    write_animation(host, name, method)
    words = [*region.split(), *process("gaussian 3"), "+region"]
    if host.version == 6 and region and method == "optimize":
        assert_refused(host.attempt(name, *words, "null:"), "-coalesce")
    else:
        assert_same(host, [name, *words], [name, "-coalesce", *words])
    host.run(name, "-coalesce", *words, f"whole-{name}")
    host.run(*words, name, command=host.mogrify)
    assert_same(host, [name], [f"whole-{name}"])


def test_other_files_in_the_list_stay_apart(host):
    write_animation(host)
    whole = ["(", "in.gif", "-coalesce", ")"]
    assert_same(
        host,
        ["rose:", "in.gif", "in.gif", "rose:", *process()],
        ["rose:", *whole, *whole, "rose:", *process()],
    )


def test_frames_that_are_cropped_alike_keep_their_size(host):
    write_animation(host)
    cropped = ["in.gif", "-coalesce", "-crop", "30x20+5+5"]
    assert host.text(*cropped, *process(), *LAYOUT) == host.text(*cropped, *LAYOUT)


@pytest.mark.parametrize("suffix", ["psd", "tif", "miff"])
def test_layers_stay_as_they_are(host, suffix):
    layer = ["(", "rose:[20x10+0+0]", "-repage", "70x46+9+4", ")"]
    host.run("rose:", "rose:", *layer, f"in.{suffix}")
    assert host.text(f"in.{suffix}", *process(), *LAYOUT) == host.text(f"in.{suffix}", *LAYOUT)


def test_tiles_of_one_frame_stay_tiles(host):
    host.run("rose:", "in.gif")
    tiles = ["in.gif", "-crop", "30x20"]
    assert host.text(*tiles, *process(), *LAYOUT) == host.text(*tiles, *LAYOUT)


def test_a_mask_needs_whole_frames(host):
    write_animation(host)
    write_pam("mask.pam", host.noise(46, 70, 1))
    words = ["-write-mask" if host.version == 7 else "-mask", "mask.pam", *process(), "null:"]
    done = host.attempt("in.gif", *words)
    # Version 6 itself refuses a mask of another size.
    assert done.returncode == 1
    assert ("-coalesce" if host.version == 7 else "size differs") in done.stderr
    host.run("in.gif", "-coalesce", *words)
