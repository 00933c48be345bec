"""Runs the commands that docs/folders.md gives."""

import os
import re
import shlex
import shutil
from pathlib import Path

import pytest

PAGE = Path(__file__).parents[2] / "docs/folders.md"
NAMES = ["a b.jpg", "it's.jpg", *(f"{index}.jpg" for index in range(7))]


@pytest.fixture
def recipe(host, gpu):
    """Runs the page's command with so many GPUs, on photographs that it makes."""
    if not shutil.which("parallel"):
        pytest.skip("GNU parallel is not installed")
    Path("photos").mkdir()
    host.run("rose:", "-crop", "3x3@", "+repage", "photos/%d.jpg")
    Path("photos/7.jpg").rename(f"photos/{NAMES[0]}")
    Path("photos/8.jpg").rename(f"photos/{NAMES[1]}")
    (command,) = re.findall(r"```sh\n(.*?)```", PAGE.read_text(), re.DOTALL)
    command = command.replace("magick mogrify", shlex.join(map(str, host.mogrify)))

    def run(gpus):
        settings = {"GPUBOX_BACKEND": "cuda", "GPUBOX_STANDIN_DEVICES": gpus, "HOME": os.getcwd()}
        return host.attempt("-ec", command, command=["sh"], **settings, **gpu)

    return run


def test_every_file_is_filtered(host, recipe):
    done = recipe(gpus=2)
    assert (done.returncode, done.stderr) == (0, "")
    Path("wanted").mkdir()
    photos = Path("photos").iterdir()
    host.run("-path", "wanted", "-process", "gpubox median 7", *photos, command=host.mogrify)
    for name in NAMES:
        filtered = Path("filtered", name).read_bytes()
        assert filtered == Path("wanted", name).read_bytes()
        assert filtered != Path("photos", name).read_bytes()


def test_slots_use_the_second_gpu(recipe):
    done = recipe(gpus=1)
    assert done.returncode != 0
    assert "GPU 1" in done.stderr


@pytest.mark.parametrize(
    ("words", "wanted"),
    [
        ("-process gpubox a.ppm b.ppm c.ppm", [2, 1, 0]),
        ("-limit thread 1 -process gpubox -quality 90 a.ppm -process gpubox b.ppm", [2, 1, 0]),
        ("a.ppm -process gpubox -resize 50% b.ppm[0] c.ppm", [1, 0]),
        ("-process gpubox a.ppm *c.ppm", [1, 0]),
        ("-process gpubox [a-c].ppm", [2, 1, 0]),
        ("-process gpubox -- a.ppm b.ppm", [1, 0]),
    ],
)
def test_mogrify_says_how_many_runs_follow(host, gpu, words, wanted):
    for name in "abc":
        Path(f"{name}.ppm").write_bytes(b"P6 2 2 255\n" + bytes(range(12)))
    Path("out").mkdir()
    done = host.attempt("-verbose", "-path", "out", *words.split(), command=host.mogrify, **gpu)
    assert done.returncode == 0
    assert "ran on cpu" in done.stderr
    assert [int(count) for count in re.findall(r"runs to follow: (\d+)", done.stderr)] == wanted
