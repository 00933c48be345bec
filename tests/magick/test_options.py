"""ImageMagick's options act on gpubox as they do on its own filters."""

import json
import os
import re
from pathlib import Path

import numpy as np
import pytest
import reference
from harness import LAYOUTS, assert_near, process, write_pam

ROW = np.array([[0, 90, 180, 45]], np.uint8)
ROW_BOX = "box radius=2 radius-y=0"
SHOW_BACKEND = ["-format", "%[gpubox:backend]", "info:"]


def with_channels(pixels, filtered, channels):
    result = pixels.astype(np.float64)
    result[..., channels] = filtered[..., channels]
    return result


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("", [54, 63, 72, 81]),
        ("-virtual-pixel edge", [54, 63, 72, 81]),
        ("-virtual-pixel tile", [99, 72, 63, 81]),
        ("-virtual-pixel mirror", [72, 63, 72, 108]),
        ("-virtual-pixel black", [54, 63, 63, 63]),
        ("-virtual-pixel white", [156, 114, 114, 165]),
        ("-background black -virtual-pixel background", [54, 63, 63, 63]),
    ],
)
def test_virtual_pixel_sets_the_edge(host, options, expected):
    assert host.apply(ROW, ROW_BOX, *options.split())[0, :, 0].tolist() == expected


def test_transparent_virtual_pixels_fade_the_border(host, rounding):
    pixels = host.noise(9, 11, 4)
    expected = reference.box(pixels, 2, alpha=True, edge=[0, 0, 0, 0])
    assert_near(host.apply(pixels, "box", "-virtual-pixel", "transparent"), expected, rounding)


def test_chain_overrides_virtual_pixel(host):
    actual = host.apply(ROW, f"{ROW_BOX} edge=wrap", "-virtual-pixel", "random")
    assert actual[0, :, 0].tolist() == [99, 72, 63, 81]


def test_virtual_pixel_does_not_matter_to_add(host):
    assert_near(host.apply(ROW, "add 1", "-virtual-pixel", "random"), ROW + 1)


@pytest.mark.parametrize(
    ("layout", "choice", "channels"),
    [
        ("RGB", "R", [0]),
        ("RGB", "GB", [1, 2]),
        ("RGB_ALPHA", "RGB", [0, 1, 2]),
        ("RGB_ALPHA", "A", [3]),
        ("GRAYSCALE_ALPHA", "A", [1]),
        ("CMYK", "K", [3]),
        ("CMYK_ALPHA", "MA", [1, 4]),
    ],
)
def test_channel_chooses_what_changes(host, layout, choice, channels, rounding):
    pixels = host.noise(12, 15, LAYOUTS[layout])
    write_pam("in.pam", pixels, layout)
    actual = host.picture("in.pam", "-channel", choice, *process(), "+channel")
    blurred = reference.box(pixels, 2, alpha=layout.endswith("ALPHA"))
    assert_near(actual[..., channels], blurred[..., channels], rounding)
    assert_near(np.delete(actual, channels, 2), np.delete(pixels, channels, 2))


def test_each_call_has_its_own_channel(host):
    pixels = host.noise(12, 15, 3)
    write_pam("in.pam", pixels)
    calls = ["-channel", "R", *process(), "-channel", "B", *process(), "+channel"]
    expected = with_channels(pixels, reference.box(pixels, 2), [0, 2])
    assert_near(host.picture("in.pam", *calls), expected)


def test_channel_ends_with_respected_parentheses(host):
    pixels = host.noise(12, 15, 3)
    write_pam("in.pam", pixels)
    aside = ["(", "xc:", "-channel", "R", "-negate", ")", "+delete"]
    actual = host.picture("-respect-parentheses", "in.pam", *aside, *process())
    assert_near(actual, reference.box(pixels, 2))


@pytest.mark.parametrize(
    ("options", "rows", "columns"),
    [
        ("-region 10x6+3+4", slice(4, 10), slice(3, 13)),
        ("-region 50x50+20-45", slice(0, 5), slice(20, 30)),
        ("-gravity southeast -region 4x5+0+0", slice(15, 20), slice(26, 30)),
    ],
)
def test_region_limits_the_change(host, options, rows, columns, rounding):
    pixels = host.noise(20, 30, 4)
    write_pam("in.pam", pixels)
    actual = host.picture("in.pam", *options.split(), *process(), "+region")
    assert_near(
        actual[rows, columns], reference.box(pixels, 2, alpha=True)[rows, columns], rounding
    )
    actual[rows, columns] = pixels[rows, columns]
    assert_near(actual, pixels)


def test_region_ends(host):
    pixels = host.noise(20, 30, 3)
    actual = host.apply(pixels, "box", "-region", "5x5+0+0", "+region")
    assert_near(actual, reference.box(pixels, 2))


def mask_options(host):
    """The options that set and remove a write mask."""
    return ("-write-mask", "+write-mask") if host.version == 7 else ("-mask", "+mask")


def write_mask(host):
    mask = np.zeros((20, 30), host.sample)
    mask[:, 10:20] = host.white
    write_pam("mask.pam", mask)
    return mask


def test_mask_protects_what_it_does_from_a_built_in(host):
    write_pam("in.pam", host.noise(20, 30, 3))
    write_mask(host)
    on, off = mask_options(host)
    actual = host.picture("in.pam", on, "mask.pam", *process("add 20%"), off)
    assert_near(actual, host.picture("in.pam", on, "mask.pam", "-evaluate", "add", "20%", off))
    assert (actual != host.picture("in.pam")).any()


def test_mask_stays_in_force(host):
    pixels = host.noise(20, 30, 3)
    write_pam("in.pam", pixels)
    protected = write_mask(host)[..., None] > 0
    on, off = mask_options(host)
    actual = host.picture("in.pam", on, "mask.pam", *process(), "-negate", off)
    assert_near(actual, np.where(protected, pixels, host.white - reference.box(pixels, 2)))


def test_gray_mask_blends(host):
    write_pam("in.pam", np.full((4, 4, 3), [10, 20, 30], np.uint8))
    write_pam("mask.pam", np.full((4, 4), 51, np.uint8))
    on, off = mask_options(host)
    actual = host.picture("in.pam", on, "mask.pam", *process("add 100"), off, depth=8)
    assert (actual == [90, 100, 110]).all()


def test_hidden_alpha_survives(host):
    if host.version == 7:
        pytest.skip("ImageMagick 7 drops alpha when it is turned off")
    pixels = host.noise(12, 15, 4)
    write_pam("in.pam", pixels)
    actual = host.picture("in.pam", "-alpha", "off", *process(), "-alpha", "on")
    assert_near(actual, with_channels(pixels, reference.box(pixels, 2), [0, 1, 2]))


@pytest.mark.parametrize(
    ("options", "channels", "columns"),
    [
        (["-channel", "R", *process(), "+channel"], [0], slice(None)),
        ([*process(), "-channel", "R"], [0, 1, 2], slice(None)),
        (["-region", "5x12+2+0", *process(), "+region"], [0, 1, 2], slice(2, 7)),
    ],
)
def test_mogrify_applies_options_in_order(host, options, channels, columns):
    pictures = {name: host.noise(12, 15, 3, seed) for seed, name in enumerate(["a.pam", "b.pam"])}
    for name, pixels in pictures.items():
        write_pam(name, pixels)
    host.run(*options, *pictures, command=host.mogrify)
    for name, pixels in pictures.items():
        expected = pixels.astype(np.float64)
        expected[:, columns] = with_channels(pixels, reference.box(pixels, 2), channels)[:, columns]
        assert_near(host.picture(name), expected)


def test_mogrify_starts_cuda_once(host, gpu):
    names = ["a.pam", "b.pam", "c.pam"]
    pixels = host.noise(12, 15, 3)
    for name in names:
        write_pam(name, pixels)
    # A second start would fail.
    environment = {
        "GPUBOX_STANDIN_FAIL_FUNCTION": "cuDevicePrimaryCtxRetain",
        "GPUBOX_STANDIN_FAIL_AT": 2,
        "GPUBOX_STANDIN_COUNTERS": "counters.json",
    }
    options = ["-define", "gpubox:backend=cuda", *process()]
    host.run(*options, *names, command=host.mogrify, **gpu, **environment)
    counters = json.loads(Path("counters.json").read_text())
    assert counters["launches"] >= len(names)
    assert counters["failures"] == 0
    assert_near(host.picture("c.pam"), reference.box(pixels, 2))


def test_gpu_is_released_after_the_last_chain_only(host, gpu):
    environment = {
        "GPUBOX_BACKEND": "cuda",
        "GPUBOX_STANDIN_FAIL_FUNCTION": "cuDevicePrimaryCtxRetain",
        "GPUBOX_STANDIN_FAIL_AT": 2,
        "GPUBOX_STANDIN_COUNTERS": "counters.json",
    }
    host.run("rose:", *process(), "-flip", *process("add 1"), "out.png", **gpu, **environment)
    counters = json.loads(Path("counters.json").read_text())
    assert (counters["failures"], counters["contexts"]) == (0, 0)


def test_monitor_shows_progress(host):
    done = host.attempt("-size", "40x300", "xc:red", "-monitor", *process(), "+monitor", "null:")
    percentages = [int(text) for text in re.findall(r"gpubox\S*: .*? (\d+)% comp", done.stderr)]
    assert len(percentages) > 2
    assert percentages == sorted(percentages)
    assert percentages[-1] == 100


def test_verbose_says_what_ran(host):
    report = host.attempt("xc:", "-verbose", *process("gaussian 3"), "null:").stderr
    assert "gpubox: gaussian sigma=3" in report
    assert re.search(r"ran on cpu \(.+\): \w+", report)
    assert re.search(r"[\d.]+ ms in 1 tile", report)


@pytest.mark.parametrize("threads", [1, 2])
def test_limit_thread_caps_the_threads(host, threads):
    options = ["-limit", "thread", threads, "-size", "1000x1000", "xc:", "-verbose"]
    done = host.attempt(*options, *process(), "null:", OMP_NUM_THREADS=2)
    assert f"{min(threads, len(os.sched_getaffinity(0)))} thread" in done.stderr


def test_help_lists_and_describes(host):
    assert {"box", "gaussian", "add"} <= set(host.text("xc:", *process("help"), "null:").split())
    assert "sigma-y" in host.text("xc:", *process("HELP gaussian"), "null:")


def test_backend_is_reported_for_every_image(host):
    assert host.text("xc:red", "xc:blue", *process(), *SHOW_BACKEND) == "cpucpu"


def test_backend_comes_from_define_or_environment(host, gpu):
    assert host.text("xc:", *process(), *SHOW_BACKEND, GPUBOX_BACKEND="cuda", **gpu) == "cuda"
    define = ["-define", "gpubox:backend=cpu"]
    assert host.text("xc:", *define, *process(), *SHOW_BACKEND, GPUBOX_BACKEND="cuda") == "cpu"


def test_ran_is_reported_under_an_explicit_auto(host):
    options = ["-define", "gpubox:backend=auto", *process(), "-format", "%[gpubox:ran]"]
    assert host.text("xc:", *options, "info:") == "cpu"


def test_report_is_not_the_next_calls_setting(host, gpu):
    def reasons(*options):
        return re.findall(
            r"ran on .*", host.attempt("xc:", "-verbose", *options, "null:", **gpu).stderr
        )

    first, second = reasons(*process(), *process())
    assert first == second
    demands = reasons(*process(), "-define", "gpubox:backend=cuda", *process(), *process())
    assert [reason.split()[2] for reason in demands] == ["cpu", "cuda", "cuda"]


@pytest.mark.parametrize("coder", ["png", "miff", "tiff", "jpeg", "gif"])
def test_reports_stay_out_of_files(host, coder):
    assert b"gpubox" not in host.run("rose:", *process(), *process(), f"{coder}:-").lower()
