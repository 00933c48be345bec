"""ImageMagick's options inside the quotes, against the same options outside them.

They have version 7's meaning. Version 6 treats alpha otherwise, so it gets opaque pictures.
"""

import os
import random
import re
import shlex

import numpy as np
import pytest
from harness import assert_near, assert_refused, process, write_pam

CASES = int(os.environ.get("GPUBOX_TEST_CASES", "10"))
FILTERS = "Lanczos Mitchell Catrom Triangle Box Point Hermite Spline Gaussian Lanczos2 Robidoux"
COLOURS = "white black none red SkyBlue gray50 #10204080 rgb(0,50%,255)"


def geometry(r):
    w, h = r.randint(1, 70), r.randint(1, 70)
    box = r.choice([f"{w}x{h}{flag}" for flag in ("", "!", "^")] + [f"{w}", f"x{h}"])
    other = [f"{r.randint(50, 250)}%", f"{w + 50}x{h + 50}%", f"{w * h + 200}@"]
    return r.choice([box, box, box + r.choice("<>"), r.choice(other)])


def bell(r):
    return f"{r.choice([0, 0, 0.05, 1, 2.5, 6])}x{r.choice([0.3, 0.75, 1, 2, 4.5])}"


def window(r):
    return f"{r.randint(1, 8)}x{r.randint(1, 8)}"


def typed(r, values):
    w, h = r.randint(1, 5), r.randint(1, 5)
    cells = ["1"] + [r.choice(values) for _ in range(w * h - 1)]
    origin = r.choice(["", f"+{r.randrange(w)}+{r.randrange(h)}"])
    return f"{w}x{h}{origin}: {','.join(cells)}"


def shape(r):
    name = r.choice(["Disk", "Square", "Diamond", "Octagon", "Plus", "Cross"])
    sized = f"{name}:{r.choice([1, 1.5, 2, 3.7, 12])}"
    others = [name, "Ring", "Ring:2,4.5", f"Rectangle:{window(r)}", "Rectangle:4x3+3+0"]
    return r.choice([sized, sized, r.choice(others), typed(r, "01-"), "Plus:1;Square"])


def weights(r):
    named = [f"Gaussian:{bell(r)}", f"Blur:{bell(r)}+90", "Unity", "Sobel", "Sobel:90"]
    named += ["Prewitt:270", "Laplacian", "Laplacian:2", "LoG:0x1.5", "DoG:0,1,2", "Disk:2"]
    # ImageMagick scales a single column by the share of its cells that are numbers.
    named += ["3x2: 1,nan,-0.2,-,0.1,0"]
    return r.choice([*named, typed(r, ["0", "0.1", "-0.2"])])


OPTIONS = {
    "resize": lambda r: ["-resize", geometry(r)],
    "filter": lambda r: ["-filter", r.choice(FILTERS.split()), "-resize", geometry(r)],
    "scale": lambda r: ["-scale", geometry(r)],
    "rotate": lambda r: [
        *r.choice([[], ["-background", r.choice(COLOURS.split())]]),
        "-rotate",
        f"{r.choice([90, -180, round(r.uniform(-400, 400), 2), 7])}{r.choice(['', '', '<', '>'])}",
    ],
    "blur": lambda r: ["-blur", bell(r)],
    "gaussian-blur": lambda r: ["-gaussian-blur", bell(r)],
    "sharpen": lambda r: ["-sharpen", bell(r)],
    "unsharp": lambda r: ["-unsharp", f"{bell(r)}+{r.choice([0.75, 1.5])}+{r.choice([0, 0.004])}"],
    "motion-blur": lambda r: ["-motion-blur", f"{bell(r)}+{r.randint(0, 359)}"],
    "convolve": lambda r: ["-convolve", r.choice([typed(r, "0123"), "1,2,1,0,4,2,1,0,3"])],
    "lat": lambda r: ["-lat", f"{window(r)}{r.choice(['', '-5.1%', '+2.3%', '-999'])}"],
    "median": lambda r: ["-statistic", "Median", r.choice([window(r), "3"])],
    "statistic": lambda r: ["-statistic", r.choice(["Minimum", "Maximum", "Mean"]), window(r)],
    "morphology": lambda r: [
        "-morphology",
        r.choice(["Erode", "Dilate", "Open", "Close"]) + r.choice(["", "", ":2"]),
        shape(r),
    ],
    "weights": lambda r: ["-morphology", r.choice(["Convolve", "Correlate"]), weights(r)],
}
# Version 6 has other rules for these.
ONLY_IN_7 = {"convolve", "filter", "morphology", "resize", "unsharp", "weights"}
# It also gives a radius of 2.5 an even width, and reads a median's lone size otherwise.
ODD_IN_6 = re.compile(r"-(gaussian-)?blur 2\.5|Median 3$")


def make_picture(host, r):
    """Noise over ramps, at 8 or 16 bits. Any alpha is at least a quarter."""
    height, width = (r.choice([1, 2, 5, 23, 40, 41]) for _ in range(2))
    channels = r.choice([1, 2, 3, 4] if host.version == 7 else [1, 3])
    noise = np.random.default_rng(r.getrandbits(32)).random((height, width, channels))
    share = r.choice([0.1, 1])
    pixels = share * noise + (1 - share) * np.linspace(0, 1, width)[:, None]
    if channels % 2 == 0:
        pixels[..., -1] = 0.25 + 0.75 * pixels[..., -1]
    sample = r.choice([np.uint8, host.sample])
    return np.round(pixels * np.iinfo(sample).max).astype(sample)


def as_seen(picture):
    """Colours times alpha, and alpha, at 8 bits."""
    return np.dstack([picture[..., :3] * picture[..., 3:] / 255, picture[..., 3:]])


def run_both(host, words, outside=()):
    """What gpubox and the built-in give, as seen."""
    whole = "+repage", "-colorspace", "sRGB", "-type", "TrueColorAlpha"
    first = "in.pam", "-type", "Undefined", *outside
    ours = host.picture(*first, *process(shlex.join(words)), *whole, depth=8)
    return as_seen(ours), as_seen(host.picture(*first, *words, *whole, depth=8))


@pytest.fixture
def plain_host(host):
    if host.hdri:
        pytest.skip("HDRI clamps between passes in ways of its own")
    return host


@pytest.mark.parametrize("name", OPTIONS)
def test_within_a_level(plain_host, name):
    if plain_host.version == 6 and name in ONLY_IN_7:
        pytest.skip("version 6 differs")
    for case in range(CASES):
        r = random.Random(f"{name} {case}")
        pixels, words = make_picture(plain_host, r), OPTIONS[name](r)
        if plain_host.version == 6 and ODD_IN_6.search(" ".join(words)):
            continue
        write_pam("in.pam", pixels)
        ours, theirs = run_both(plain_host, words)
        what = f"case {case}: {shlex.join(words)} on {pixels.shape} of {pixels.dtype}"
        assert ours.shape == theirs.shape, what
        assert np.abs(ours - theirs).max() <= 1, what


@pytest.fixture
def scene(plain_host):
    plain_host.run("rose:", "-resize", "300%", "in.pam")
    return plain_host


@pytest.mark.parametrize(
    ("outside", "inside"),
    [
        ("-filter Triangle", "-resize 40%"),
        ("-background orange", "-rotate 20"),
        ("-virtual-pixel tile", "-blur 0x4"),
        ("-colors 30", "-resize 40%"),
        ("-bias 50%", "-morphology Convolve Sobel"),
        ("-define convolve:scale=!", "-morphology Convolve Disk:3"),
        ("-define convolve:scale=50%!", "-morphology Convolve Sobel"),
        ("-define convolve:scale=50%", "-convolve 1,1,1,1,1,1,1,1,1"),
        ("-define convolve:scale=50%", "-gaussian-blur 0x2"),
        ("-define convolve:scale=80%!", "-blur 0x2"),
        ("", "-gaussian-blur 0.05"),
        ("", "-blur 0.5x1"),
        ("", "-resize 50% -unsharp 0x0.75+0.75+0.008 -rotate 90"),
    ],
)
def test_settings_outside_the_quotes_apply(scene, outside, inside):
    if scene.version == 6 and "unsharp" in inside:
        pytest.skip("version 6 differs")
    assert_near(*run_both(scene, inside.split(), outside.split()), 1)


@pytest.mark.parametrize(
    ("words", "mean"),
    [
        ("-distort SRT 20", 0.1),
        ("-distort SRT '0.6 -35'", 1.5),
        ("-distort SRT '30,40 1.5,1.2 10 60,50'", 0.1),
        ("-distort Perspective '0,0 10,5  210,0 190,15  210,138 200,130  0,138 0,138'", 1),
        ("-rotational-blur 10", 1.5),
        ("-clahe 25x25%+128+3", 8),
    ],
)
def test_alike(scene, words, mean):
    if scene.version == 6 and "clahe" in words:
        pytest.skip("version 6 has no -clahe")
    ours, theirs = run_both(scene, shlex.split(words))
    assert np.abs(ours - theirs)[..., :3].mean() <= mean


@pytest.mark.parametrize(
    "words", ["-rotate 90", "-rotate 180", "-rotate 270", "-scale 200% -rotate 90 -scale 50%"]
)
def test_a_quarter_turn_takes_the_canvas_along(host, words):
    layer, end = ("rose:", "-crop", "20x10+40+30"), ("-format", "%wx%h %g", "info:")
    assert host.run(*layer, *process(words), *end) == host.run(*layer, *words.split(), *end)


@pytest.mark.parametrize(("chain", "density"), [("rotate 90", "98 204"), ("rotate 180", "204 98")])
def test_a_quarter_turn_takes_oblong_pixels_along(host, chain, density):
    host.run("rose:", "-units", "PixelsPerInch", "-density", "204x98", "fax.tif")
    host.run("fax.tif", *process(chain), "out.tif")
    assert host.text("out.tif", "-format", "%x %y", "info:") == density


@pytest.mark.parametrize(
    ("chain", "page"), [("align", "70x46+5+3"), ("align resize 200%", "140x92+10+6")]
)
def test_aligned_pictures_take_the_references_page(host, chain, page):
    pair = "(", "rose:", "-repage", "70x46+5+3", ")", "(", "rose:", "-repage", "99x99+20+9", ")"
    assert host.text(*pair, *process(chain), "-format", "%g ", "info:").split() == [page, page]


def test_another_turn_keeps_the_centre_of_a_layer(host):
    words = "rose:", "-crop", "20x10+40+30", *process("rotate 30"), "-format", "%wx%h %g", "info:"
    assert host.text(*words) == "24x20 70x46+38+25"


def test_spellings_mix_and_verbose_shows_the_chain(host):
    chain = "-filter Box resize 50% -median 3 gaussian 1"
    done = host.attempt("rose:", "-verbose", *process(chain), "null:")
    assert done.returncode == 0
    assert "gpubox: resize size=50% filter=box " in done.stderr
    assert " size=3x3 plain=true gaussian sigma=1 " in done.stderr


@pytest.mark.parametrize(
    ("outside", "chain", "words"),
    [
        ("", "-negate", "outside the quotes"),
        ("", "-thumbnail 10x10", "'-resize'"),
        ("", "-bilateral 3", "without the dash"),
        ("", "-resize", "'-resize 50%'"),
        ("", "-blur -resize 50%", "'-blur 0x3'"),
        ("", "-filter Lanczos", "only settings"),
        ("", "-filter Lanczoz -resize 5", "lanczos"),
        ("", "-morphology Thinning Skeleton", "outside the quotes"),
        ("", "blur 0x3", "'-blur 0x3'"),
        ("", "unsharp 0x0.75+0.75+0.008", "'-unsharp 0x0.75+0.75+0.008'"),
        ("", "median 4x4", "'-median 4x4'"),
        ("", "threshold 25x25-5%", "'-lat 25x25-5%'"),
        ("-filter Hamming", "-resize 50%", "hamming"),
        ("-define filter:blur=0.8", "-resize 50%", "filter:blur"),
    ],
)
def test_refusals_say_what_to_type(host, outside, chain, words):
    assert_refused(host.attempt("rose:", *outside.split(), *process(chain), "null:"), words)
