"""A failure gives one clear message and a non-zero exit, and harms no file."""

import os
from pathlib import Path

import pytest
import reference
from harness import assert_near, assert_refused, process, snapshot, write_pam

CUDA = ["-define", "gpubox:backend=cuda"]
# Otherwise `auto` would not try a GPU for pictures this small.
EAGER = {"GPUBOX_AUTO_PREFERS": "cuda"}
MISTAKES = {
    "filter": (process("gausian 2"), ["gausian", "did you mean", "gaussian"]),
    "parameter": (process("box radios=2"), ["radios", "did you mean", "radius"]),
    "range": (process("box radius=-1"), ["radius", "-1"]),
    "number": (process("gaussian sigma=abc"), ["sigma", "abc"]),
    "help": (process("help gausian"), ["did you mean", "gaussian"]),
    "no GPU": ([*CUDA, *process()], ["cuda"]),
    "setting": (["-define", "gpubox:backnd=cuda", *process()], ["backnd"]),
    "list of settings": (["-define", "gpubox:zzz=1", *process()], ["memory, field"]),
    "setting's value": (["-define", "gpubox:backend=opencl", *process()], ["opencl"]),
    "virtual pixel": (["-virtual-pixel", "dither", *process()], ["-virtual-pixel dither"]),
    "background": (
        ["-background", "red", "-virtual-pixel", "background", *process()],
        ["background colour"],
    ),
    "then a good call": ([*process("gausian"), *process()], ["gausian"]),
}


@pytest.fixture
def pixels(host):
    """The picture in in.pam."""
    pixels = host.noise(30, 40, 3)
    write_pam("in.pam", pixels)
    return pixels


@pytest.fixture
def other_module():
    """A module that is built for another variant."""
    return os.environ.get("GPUBOX_TEST_OTHER_MODULE") or pytest.skip("only one variant is built")


@pytest.mark.parametrize("mistake", MISTAKES)
def test_mistake_is_named(host, pixels, mistake):
    options, words = MISTAKES[mistake]
    assert_refused(host.attempt("in.pam", *options, "out.pam"), *words)
    assert not Path("out.pam").exists()


@pytest.mark.parametrize("mistake", ["filter", "no GPU", "then a good call"])
def test_mogrify_spares_the_originals(host, mistake):
    host.run("rose:", "-write", "a.jpg", "(", "+clone", ")", "b.gif")
    before = snapshot()
    options, words = MISTAKES[mistake]
    assert_refused(host.attempt(*options, "a.jpg", "b.gif", command=host.mogrify), *words)
    assert snapshot() == before


@pytest.mark.parametrize("words", ["png:a.png", "-format jpg png:a.png", "a.png png:a.png"])
def test_mogrify_leaves_nothing_behind_a_name_with_a_format(host, words):
    host.run("rose:", "a.png")
    before = snapshot()
    done = host.attempt(*process("gausian"), *words.split(), command=host.mogrify)
    assert_refused(done, "gausian")
    host.attempt(*process("help"), *words.split(), command=host.mogrify)
    assert snapshot() == before


def test_mogrify_spares_the_originals_after_help(host):
    host.run("rose:", "a.jpg")
    before = snapshot()
    assert "gaussian" in host.text(*process("help"), "a.jpg", command=host.mogrify)
    assert snapshot() == before


def test_convert_stops_and_cleans_up(host, pixels):
    before = snapshot()
    on_disk = ["-limit", "memory", 0, "-limit", "map", 0]
    words = [*on_disk, "in.pam", *process("gausian"), "-write", "out.pam", "in.pam"]
    done = host.attempt(*words, command=host.convert, MAGICK_TEMPORARY_PATH=".")
    assert_refused(done, "gausian")
    assert done.returncode == 1
    assert snapshot() == before


def test_other_variant_is_refused(host, pixels, other_module):
    done = host.attempt("in.pam", *process(), "out.pam", module=other_module)
    assert_refused(done, "built for", "hdri")
    assert not Path("out.pam").exists()


def test_other_variant_spares_the_originals(host, other_module):
    host.run("rose:", "-write", "a.jpg", "b.jpg")
    before = snapshot()
    done = host.attempt(*process(), "a.jpg", "b.jpg", command=host.mogrify, module=other_module)
    assert_refused(done, "built for")
    assert snapshot() == before


def test_no_room_for_the_result(host):
    write_pam("in.pam", host.noise(100, 100, 3))
    size = 100 * 100 * (3 if host.version == 7 else 4) * (4 if host.hdri else host.depth // 8)
    limits = ["-limit", "memory", 0, "-limit", "map", 0, "-limit", "disk", size * 3 // 2]
    assert_refused(host.attempt(*limits, "in.pam", *process(), "null:"), "room", "exhausted")


def test_the_time_limit_stops_a_long_run(host):
    """Unchecked, this would run for minutes."""
    chain = process("bilateral 6 " * 250)
    done = host.attempt("-limit", "time", 1, "-size", "1000x1000", "gradient:", *chain, "out.pam")
    assert done.returncode != 0
    assert "time limit" in done.stderr
    assert not Path("out.pam").exists()


GPU_FAULTS = {
    "no device": {"GPUBOX_STANDIN_DEVICES": 0},
    "no memory": {"GPUBOX_STANDIN_AVAILABLE": 0},
    "launch fails": {
        "GPUBOX_STANDIN_FAIL_FUNCTION": "cuLaunchKernel",
        "GPUBOX_STANDIN_FAIL_STICKS": 1,
    },
}


@pytest.mark.parametrize("fault", GPU_FAULTS)
def test_cuda_never_hides_a_gpu_failure(host, pixels, gpu, fault):
    done = host.attempt("in.pam", *CUDA, *process(), "out.pam", **gpu, **GPU_FAULTS[fault])
    assert_refused(done)
    assert not Path("out.pam").exists()


@pytest.mark.parametrize("fault", GPU_FAULTS)
def test_auto_gives_the_right_picture_on_a_broken_gpu(host, pixels, gpu, fault):
    done = host.attempt("in.pam", *process(), "out.pam", **gpu, **EAGER, **GPU_FAULTS[fault])
    assert done.returncode == 0
    assert_near(host.picture("out.pam"), reference.box(pixels, 2))


def test_mogrify_warns_once_of_a_fallback(host, pixels, gpu):
    write_pam("more.pam", pixels)
    fault = gpu | EAGER | GPU_FAULTS["launch fails"]
    done = host.attempt(*process(), "in.pam", "more.pam", command=host.mogrify, **fault)
    assert done.returncode == 0
    (warning,) = done.stderr.splitlines()
    assert "CPU" in warning
    for actual in host.pictures("in.pam", "more.pam"):
        assert_near(actual, reference.box(pixels, 2))
