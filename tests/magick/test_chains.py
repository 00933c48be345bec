"""A chain means the same however ImageMagick splits it, and is never taken for anything else."""

import re
from pathlib import Path

import pytest
import reference
from harness import assert_near, assert_refused, process, snapshot, write_pam, write_pams

SPELLINGS = {
    "box radius=2 radius-y=2": ["gpubox", "GPUBOX", "gpubox=", " gpubox  "],
    "box radius=3 radius-y=1": [
        "gpubox radius=3 radius-y=1",
        "gpubox=radius=3,radius_y=1",
        "gpubox box radius = 3, radius-y = 1",
    ],
    "gaussian sigma=1.5 sigma-y=1.5": [
        "gpubox gaussian 1.5",
        "GPUBOX GAUSSIAN SIGMA=1.5",
        "Gpubox Gaussian 1.5",
        "gpubox\tgaussian\n1.5",
        "gpubox=gaussian sigma=1.5",
        "gpubox = gaussian 1.5",
        'gpubox="gaussian 1.5"',
        "gpubox='gaussian sigma=1.5'",
        'gpubox "gaussian 1.5"',
        "gpubox 'gaussian' sigma=\"1.5\"",
        "gpubox “gaussian 1.5”",
        "gpubox gpubox gaussian 1.5",
    ],
    # Plain `magick` expands escapes in the argument first.
    "add value=25.5 box radius=1": ["gpubox add 10% box 1", "gpubox add 10%,box 1"],
}


@pytest.mark.parametrize("meaning", SPELLINGS)
def test_spellings_agree(host, meaning):
    options = [word for text in SPELLINGS[meaning] for word in ["-process", text]]
    done = host.attempt("xc:", "-verbose", *options, "null:")
    assert done.returncode == 0, done.stderr
    chains = re.findall(r"^gpubox: (.*)\ngpubox: ran on", done.stderr, re.MULTILINE)
    assert [chain[: len(meaning)] for chain in chains] == [meaning] * len(SPELLINGS[meaning])


@pytest.mark.parametrize(
    ("chain", "advice"),
    [("box 5x5", "radius=2"), ("gaussian 0x3", "sigma=3"), ("gaussian 1,5", "sigma=1.5")],
)
def test_other_habits_get_advice(host, chain, advice):
    assert_refused(host.attempt("xc:", *process(chain), "null:"), advice)


@pytest.mark.parametrize("rest", ["gaussian 3", "gausian", "sigma=1.5", "3", ".5", "-10"])
def test_forgotten_quotes_harm_no_file(host, rest, outlives_a_bad_start):
    host.run("rose:", "a.png")
    before = snapshot()
    words = [*process(), *rest.split()]
    done = host.attempt(*words, "a.png", command=host.mogrify)
    assert done.returncode > 0
    if outlives_a_bad_start:
        assert_refused(done, "quotes")
    assert_refused(host.attempt("a.png", *words, "out.png", command=host.convert), "quotes")
    assert_refused(host.attempt("a.png", *words, "out.png"), "quotes")
    assert snapshot() == before


@pytest.mark.parametrize("number", ["1'5", '1"5', "1\\5"])
def test_marks_do_not_join_digits(host, number):
    host.run("rose:", "a.png")
    words = process(f"gaussian {number}")
    assert_refused(host.attempt("a.png", *words, "null:"), "quotation mark")
    assert_refused(host.attempt(*words, "a.png", command=host.mogrify), "quotation mark")


@pytest.fixture
def magick(host):
    if host.version == 6:
        pytest.skip("only plain `magick` runs scripts")
    return host


@pytest.mark.parametrize(
    ("chain", "cause"),
    [
        ("gaussian %[fx:wdith/100]", "wdith"),
        ("gaussian %[nothing]", "nothing"),
        ("add 10 % box 1", '"% "'),
        ("threshold offset=5 % edge=mirror", '"% "'),
    ],
)
def test_a_dropped_escape_is_refused(host, chain, cause):
    earlier = [*process("help box"), *process("gaussian")]
    assert_refused(host.attempt("rose:", *earlier, *process(chain), "null:"), "expand", cause)


def test_good_escapes_pass_beside_other_calls_and_scripts(magick):
    Path("rest").write_text("-process 'gpubox gaussian' -process 'gpubox gaussian 15' -write null:")
    words = ["rose:", "-verbose", *process("gaussian"), "-set", "option:late", "3"]
    for sigma in "%[late]", "%[fx:w/100]", "%[fx:4+rand()/1000]":
        words += process(f"gaussian {sigma}")
    done = magick.attempt(*words, "-script", "rest", *process("gaussian 1'5"))
    sigmas = re.findall(r"^gpubox: gaussian sigma=(\S+)", done.stderr, re.MULTILINE)
    assert [round(float(sigma), 1) for sigma in sigmas] == [2, 3, 0.7, 4, 2, 15], done.stderr


def test_a_file_may_be_named_like_a_filter(host):
    host.run("rose:", "png:median")
    sizes = ["-format", "%w ", "info:"]
    assert host.text("xc:", *process(), "median", *sizes, command=host.convert) == "1 70 "


@pytest.mark.parametrize("text", ["%n%s%n", "%[fx:1+1]", "%w"])
def test_settings_stay_text(host, text):
    options = ["-define", f"gpubox:backend={text}", *process()]
    assert_refused(host.attempt("xc:", *options, "null:", command=host.convert), text)


def write_two_widths(host):
    pictures = [host.noise(20, width, 3) for width in (50, 200)]
    write_pams("in.pam", pictures)
    return pictures


def test_each_picture_expands_escapes_for_itself(host, rounding):
    pictures = write_two_widths(host)
    expected = [reference.box(pictures[0], 1), reference.box(pictures[1], 4)]
    words = process("box %[fx:w/50]")
    results = [host.pictures("in.pam", *words)]
    host.run(*words, "in.pam", command=host.mogrify)
    for actual in *results, host.pictures("in.pam"):
        for picture, wanted in zip(actual, expected, strict=True):
            assert_near(picture, wanted, rounding)


def test_a_volume_refuses_an_escape_that_differs_between_slices(host):
    done = host.attempt("xc:", "xc:", *process("box radius-z=%[fx:t+1]"), "null:")
    assert_refused(done, "differs")


def test_each_picture_has_its_own_virtual_pixels(host):
    pixels = host.noise(9, 11, 3)
    write_pam("in.pam", pixels)
    tiled = ["(", "in.pam", "-virtual-pixel", "tile", "-flip", "-flip", ")"]
    plain, wrapped = host.pictures("-respect-parentheses", "in.pam", *tiled, *process())
    assert_near(plain, host.picture("in.pam", *process("box edge=clamp")))
    assert_near(wrapped, host.picture("in.pam", *process("box edge=wrap")))


def test_file_names_stay_text_in_the_monitor(host):
    host.run("rose:", "a.png")
    Path("a.png").rename("%n%s%n.png")
    done = host.attempt("%n%s%n.png", "-monitor", *process(), "+monitor", "null:")
    assert done.returncode == 0
    assert "%n%s%n.png" in done.stderr


def test_defines_take_any_case_and_spaces(host):
    defines = ["-define", "GPUBOX:Backend= CPU", "-define", "gpubox:memory=64MiB"]
    report = ["-format", "%[gpubox:ran]", "info:"]
    assert host.text("xc:", *defines, *process(), *report, GPUBOX_BACKEND="cuda") == "cpu"
