"""The `gpubox` command."""

import os
import re
import subprocess
from pathlib import Path

import pytest

DOCS = Path(__file__).parents[2] / "docs"


def gpubox(*words, stdout=subprocess.PIPE, **environment):
    """Runs without the user's settings, real GPU or hosts."""
    inherited = {name: value for name, value in os.environ.items() if "SAN_OPTIONS" in name}
    return subprocess.run(
        [os.environ["GPUBOX_TEST_CLI"], *words],
        env=inherited | {"PATH": "/nonexistent", "CUDA_VISIBLE_DEVICES": ""} | environment,
        stdout=stdout,
        stderr=subprocess.PIPE,
        text=True,
        timeout=300,
    )


def output(*words, **environment):
    done = gpubox(*words, **environment)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


@pytest.fixture
def gpu():
    folder = os.environ.get("GPUBOX_TEST_STANDIN") or pytest.skip("built without CUDA")
    return {"LD_LIBRARY_PATH": folder}


@pytest.fixture(scope="module")
def filters():
    names = re.search(r"^Filters: (.*)$", output("info"), re.MULTILINE)[1].split()
    assert {"box", "gaussian", "add"} <= set(names)
    return names


def test_list_names_every_filter(filters):
    assert set(filters) <= set(output("list").split())


def test_help_describes_a_filter():
    assert {"sigma", "sigma-y", "edge"} <= set(re.findall(r"[\w-]+", output("help", "Gaussian")))


def test_help_suggests_the_nearest_filter():
    done = gpubox("help", "gausian")
    assert (done.returncode, done.stdout) == (1, "")
    assert re.search(r"did you mean.*gaussian", done.stderr, re.IGNORECASE)


@pytest.mark.parametrize("word", ["help", "--help", "-h"])
def test_usage(word):
    assert output(word).startswith("Usage: gpubox")


def test_version():
    assert re.fullmatch(r"gpubox \d+\.\d+\.\d+\n", output("--version"))


@pytest.mark.parametrize(
    ("words", "message"),
    [([], "Usage"), (["blur"], 'unknown command "blur"'), (["list", "box"], "too many")],
)
def test_misuse(words, message):
    done = gpubox(*words)
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr


def test_full_disk_is_a_failure():
    with open("/dev/full", "w") as full:
        done = gpubox("reference", stdout=full)
    assert done.returncode == 1
    assert "cannot write" in done.stderr


def test_reference_page_is_current():
    page = (DOCS / "filters.md").read_text()
    assert output("reference") == page, "run: build/core/cli/gpubox reference >docs/filters.md"


def test_info_without_gpu_or_hosts():
    report = output("info")
    assert re.search(r"^CPU: .*\d+ thread", report, re.MULTILINE)
    assert re.search(r"^GPU: none.*: \w", report, re.MULTILINE)
    for host in "ImageMagick", "GIMP", "GEGL":
        assert f"{host}: not on the PATH" in report


def test_info_names_the_gpu(gpu):
    assert re.search(r"^GPU:\n(  .*\n)*  .*stand-in", output("info", **gpu), re.M | re.I)


@pytest.fixture
def magick(tmp_path):
    """An environment whose PATH holds one real ImageMagick."""
    program = os.environ.get("GPUBOX_TEST_MAGICK") or pytest.skip("no ImageMagick has a module")
    (tmp_path / Path(program).name).symlink_to(program)
    return {"PATH": str(tmp_path), "ASAN_OPTIONS": "detect_leaks=0"} | (
        {"LD_PRELOAD": preload} if (preload := os.environ.get("GPUBOX_TEST_PRELOAD")) else {}
    )


def look_in(folder):
    return dict.fromkeys(["MAGICK_CODER_FILTER_PATH", "MAGICK_FILTER_MODULE_PATH"], str(folder))


def test_info_finds_imagemagick_ready(magick):
    report = output("info", **magick, **look_in(os.environ["GPUBOX_TEST_MODULE"]))
    assert re.search(r"ImageMagick \d.*: ready$", report, re.MULTILINE)


def test_info_says_how_to_install_the_module(magick, tmp_path):
    # An entry for a library that is gone hides any module that is installed on this machine.
    (tmp_path / "gpubox.la").write_text("dlname='gone.so'\n")
    report = output("info", **magick, **look_in(tmp_path))
    assert re.search(r"ImageMagick \d.*: NOT READY$", report, re.MULTILINE)
    assert re.search(r"libmagickcore-[67]\.q\d+\w*-dev", report)
    assert "meson install" in report
    assert f"MAGICK_CODER_FILTER_PATH may send it to {tmp_path}" in report


def test_info_blames_the_policy(magick, tmp_path):
    rule = '<policy domain="filter" rights="none" pattern="*"/>'
    (tmp_path / "policy.xml").write_text(f"<policymap>{rule}</policymap>")
    module = look_in(os.environ["GPUBOX_TEST_MODULE"])
    report = output("info", **magick, **module, MAGICK_CONFIGURE_PATH=str(tmp_path))
    assert "NOT READY" in report
    assert "policy.xml" in report


def test_info_misses_gegl_operations(tmp_path):
    (tmp_path / "gegl").write_text("#!/bin/sh\necho gegl:box-blur\n")
    (tmp_path / "gegl").chmod(0o755)
    report = output("info", PATH=str(tmp_path))
    assert re.search(r"GEGL .*: NOT READY\n.*gpubox-gimp", report)


def test_check_passes_every_filter(gpu, filters):
    """Or one of each kind, since all take minutes on the stand-in, where each has its own test."""
    names = []
    if not os.environ.get("GPUBOX_TEST_THOROUGH"):
        names = filters = ["box", "convolve", "rotate", "canny", "page", "stack", "demons"]
    report = output("check", *names, **gpu)
    assert re.findall(r"^(\S+): the same bytes in [1-9]\d* cases", report, re.MULTILINE) == filters
    assert re.search(r"cases.*\n  \d+x\d+ pixels: [\d.]+ ms on the CPU, and [\d.]+ ms", report)
    with_volumes = re.findall(r"^(\S+): .*, with volumes in [1-9]", report, re.MULTILINE)
    assert {"box", "gaussian", "demons"} & set(filters) <= set(with_volumes)


def test_check_finds_one_wrong_bit(gpu):
    preload = f"{os.environ.get('GPUBOX_TEST_PRELOAD', '')} {os.environ['GPUBOX_TEST_FLIP']}"
    done = gpubox("check", "add", **gpu, LD_PRELOAD=preload.strip())
    assert done.returncode == 1
    assert "add, on CMYKA f32: pixels differ, first at 5,2" in done.stdout
    assert "add: DIFFERENT" in done.stdout
    assert "GPUBOX_BACKEND=cpu" in done.stderr


def test_check_fails_when_the_gpu_does(gpu):
    fault = {"GPUBOX_STANDIN_FAIL_FUNCTION": "cuLaunchKernel", "GPUBOX_STANDIN_FAIL_STICKS": "1"}
    done = gpubox("check", "add", **gpu, **fault)
    assert done.returncode == 1
    assert "same bytes" not in done.stdout
    assert done.stderr.startswith("gpubox: add: ")


def test_check_fails_without_a_gpu():
    done = gpubox("check")
    assert (done.returncode, done.stdout) == (1, "")
    assert "no GPU" in done.stderr


def test_check_refuses_an_unknown_filter():
    done = gpubox("check", "box", "bx")
    assert (done.returncode, done.stdout) == (1, "")
    assert "bx" in done.stderr
