"""The batch examples, as the documentation runs them."""

import re
import subprocess

import cv2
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
        script = f'import runpy; runpy.run_path({path})["run"]("in", "*", "out", "{chain}")'
        return host.batch_command(script, interpreter="python-fu-eval")
    return host.batch_command(
        f'(begin (load {path}) (gpubox-filter-folder "in" "*" "out" "{chain}"))'
    )


def tables(path):
    """A JPEG file's first quantization table, which its quality sets."""
    data = path.read_bytes()
    return data[data.rindex(b"\xff\xdb\x00\x43\x00") :][:69]


@pytest.mark.parametrize(
    "example",
    ["filter-folder.scm", "filter_folder.py"] if host.MAJOR >= 3 else ["filter-folder-2.10.scm"],
)
def test_filters_a_folder_and_goes_on_after_a_failure(tmp_path, profile, example):
    def run():
        done = subprocess.run(
            command(example, BLUR),
            cwd=tmp_path,
            env=profile | {"G_MESSAGES_DEBUG": ""},
            capture_output=True,
            text=True,
            timeout=host.PATIENCE,
        )
        return (
            done.returncode == 0 if host.MAJOR >= 3 else "gpubox: done" in done.stderr,
            done.stderr,
        )

    sources = {"a b.xcf": [noise(channels=4), noise(seed=2)], "c.xcf": [noise("u2", 1)]}
    folder, out = tmp_path / "in", tmp_path / "out"
    folder.mkdir()
    for name, layers in sources.items():
        xcf.write(folder / name, xcf.Image([xcf.Layer(pixels) for pixels in layers]))
    cv2.imwrite(str(folder / "d.jpg"), noise(), [cv2.IMWRITE_JPEG_QUALITY, 97])
    bad = [folder / name for name in ("a.xcf", "b.xcf", "e.xcf")]
    for path in bad:
        path.write_text("no picture")

    succeeded, log = run()
    assert not succeeded
    assert re.findall(r"gpubox: failed: \S*/(\w+\.xcf)", log) == [path.name for path in bad]
    for name, layers in sources.items():
        for result, pixels in zip(xcf.read(out / name).layers, layers, strict=True):
            assert_array_equal(result.pixels, core.run(BLUR, pixels))
    assert tables(out / "d.jpg") == tables(folder / "d.jpg")

    for path in bad:
        path.unlink()
    succeeded, log = run()
    assert succeeded
    assert not re.search("deprecated|missing arg", log, re.IGNORECASE), log
