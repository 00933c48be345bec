"""What mogrify tells the library about a folder."""

import re
from pathlib import Path

import pytest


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
