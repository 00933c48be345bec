"""The batch examples, as the documentation runs them."""

import subprocess

import host
import pytest
import xcf
from numpy.testing import assert_array_equal
from pictures import noise

import core

EXAMPLES = host.SOURCE / "gimp-plugin/examples"
BLUR = "box 3 light=encoded"


def command(example, chain):
    path = host.literal(EXAMPLES / example)
    if example.endswith(".py"):
        script = f'import runpy; runpy.run_path({path})["run"]("in", "*.xcf", "out", "{chain}")'
        return host.batch_command(script, interpreter="python-fu-eval")
    return host.batch_command(
        f'(begin (load {path}) (gpubox-filter-folder "in" "*.xcf" "out" "{chain}"))'
    )


@pytest.mark.parametrize(
    "example",
    ["filter-folder.scm", "filter_folder.py"] if host.MAJOR >= 3 else ["filter-folder-2.10.scm"],
)
def test_filters_a_folder_and_stops_at_a_failure(tmp_path, profile, example):
    def run(chain):
        return subprocess.run(
            command(example, chain),
            cwd=tmp_path,
            env=profile,
            capture_output=True,
            text=True,
            timeout=host.PATIENCE,
        )

    sources = {"a b.xcf": [noise(channels=4), noise(seed=2)], "c.xcf": [noise("u2", 1)]}
    for folder in ("in", "out"):
        (tmp_path / folder).mkdir()
    for name, layers in sources.items():
        xcf.write(tmp_path / "in" / name, xcf.Image([xcf.Layer(pixels) for pixels in layers]))

    failed = run("gausian")
    assert "gausian" in failed.stderr
    assert failed.returncode != 0 if host.MAJOR >= 3 else "gpubox: done" not in failed.stderr
    assert not list((tmp_path / "out").iterdir())

    done = run(BLUR)
    assert done.returncode == 0 if host.MAJOR >= 3 else "gpubox: done" in done.stderr
    for name, layers in sources.items():
        for result, pixels in zip(xcf.read(tmp_path / "out" / name).layers, layers, strict=True):
            assert_array_equal(result.pixels, core.run(BLUR, pixels))
