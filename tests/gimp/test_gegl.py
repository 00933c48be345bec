"""The operations from the `gegl` command."""

import os
import shutil
import subprocess

import numpy as np
import pytest
from host import PATIENCE
from numpy.testing import assert_array_equal
from pictures import noise

import core

pytestmark = [
    pytest.mark.usefixtures("operations"),
    pytest.mark.skipif(not shutil.which("gegl"), reason="the gegl command is not installed"),
]
PIXELS = noise()
BLUR = "box 3 edge=wrap light=encoded"


@pytest.fixture
def gegl(tmp_path, profile):
    def run(*graph, **variables):
        """Returns the output's pixels, and what the command printed."""
        height, width, _ = PIXELS.shape
        (tmp_path / "in.ppm").write_bytes(b"P6\n%d %d\n255\n" % (width, height) + PIXELS.tobytes())
        save = ["gegl:ppm-save", "path=out.ppm", "bitdepth=8"]
        done = subprocess.run(
            ["gegl", "in.ppm", "-o", "unused.ppm", "--", *graph, *save],
            cwd=tmp_path,
            env=profile | variables,
            capture_output=True,
            text=True,
            check=True,
            timeout=PATIENCE,
        )
        _, size, _, data = (tmp_path / "out.ppm").read_bytes().split(b"\n", 3)
        width, height = map(int, size.split())
        return np.frombuffer(data, "u1").reshape(height, width, 3), done.stdout + done.stderr

    return run


def test_each_filter_that_keeps_one_pictures_size_is_an_operation(profile):
    listed = subprocess.run(["gegl", "--list-all"], env=profile, capture_output=True, text=True)
    suited = [n for n, flags in core.filters().items() if not flags & core.NO_OPERATION]
    ours = {name for name in listed.stdout.split() if name.startswith("gpubox:")}
    assert ours == {f"gpubox:{name}" for name in (*suited, "chain")}


def test_properties(gegl):
    result, _ = gegl("gpubox:box", "radius=4", "edge=mirror", "light=encoded")
    assert_array_equal(result, core.run("box 4 edge=mirror", PIXELS))


def test_a_picture_away_from_the_origin_in_small_pieces(gegl):
    crop = ["gegl:crop", "x=40", "y=30", "width=200", "height=150"]
    result, _ = gegl(*crop, "gpubox:chain", f"chain={BLUR}", GEGL_CHUNK_SIZE="4096")
    assert_array_equal(result, core.run(BLUR, PIXELS[30:180, 40:240]))


def test_a_blur_grows_beyond_its_picture(gegl):
    crop = ["gegl:crop", "x=-4", "y=-4", "width=309", "height=211"]
    grown, _ = gegl("gpubox:box", "radius=4", "light=encoded", "clip-extent=false", *crop)
    padded = np.pad(
        np.dstack([PIXELS, np.full_like(PIXELS[..., 0], 255)]), [(4, 4), (4, 4), (0, 0)]
    )
    assert_array_equal(grown, core.run("box 4", padded)[..., :3])


def test_output_has_a_stand_in_for_the_dialog(gegl):
    result, _ = gegl("gpubox:sobel", "dialog-output=direction")
    assert_array_equal(result, core.run("sobel output=direction", PIXELS))


def test_a_filter_that_measures_runs_on_large_pieces(gegl):
    result, log = gegl("gpubox:denoise", "quality=fast", GEGL_CHUNK_SIZE="4096")
    assert_array_equal(result, core.run("denoise quality=fast", PIXELS))
    assert log.count(" run backend=") == 1


def test_an_endless_picture(gegl):
    crop = ["gegl:crop", "x=0", "y=0", "width=301", "height=203"]
    result, _ = gegl("gegl:tile", "gpubox:box", "radius=3", "light=encoded", *crop)
    assert_array_equal(result, core.run(BLUR, PIXELS))


def test_bad_run_settings_cost_a_message_and_not_the_result(gegl):
    result, log = gegl("gpubox:chain", f"chain={BLUR}", GPUBOX_BACKEND="abacus")
    assert_array_equal(result, core.run(BLUR, PIXELS))
    assert log.count("abacus") == 1


def test_a_bad_chain_keeps_the_picture(gegl):
    result, log = gegl("gpubox:chain", "chain=gausian")
    assert_array_equal(result, PIXELS)
    assert log.count("The picture is not filtered") == 1


def test_info_expects_the_operations_that_there_are(tmp_path, profile):
    (tmp_path / "gegl").symlink_to(shutil.which("gegl"))
    command = [f"{os.environ['GPUBOX_TEST_BUILD']}/core/cli/gpubox", "info"]
    environment = profile | {"PATH": str(tmp_path), "LC_ALL": "C"}
    report = subprocess.check_output(command, env=environment, text=True)
    assert f"GEGL ({tmp_path}/gegl): ready" in report
