"""What needs GIMP's windows: the procedure's dialog, repeating it, and undo."""

import contextlib
import os
import shutil
import subprocess
import time

import host
import pytest
from numpy.testing import assert_array_equal
from pictures import noise
from xcf import Image, Layer

import core

BLUR = "box 3 light=encoded"


@pytest.fixture
def display():
    if not shutil.which("Xvfb") or not shutil.which("xdotool"):
        pytest.skip("Xvfb or xdotool is not installed")
    reader, writer = os.pipe()
    command = ["Xvfb", "-displayfd", str(writer), "-screen", "0", "1280x900x24", "-nolisten", "tcp"]
    with subprocess.Popen(command, pass_fds=[writer]) as server, open(reader) as number:
        os.close(writer)
        yield ":" + number.readline().strip()
        server.terminate()


def xdotool(gimp, *arguments):
    subprocess.run(["xdotool", *arguments], env=gimp.environment, check=True, timeout=host.PATIENCE)


def focus(gimp, title):
    xdotool(gimp, "search", "--sync", "--onlyvisible", "--name", title, "windowfocus", "--sync")


def wait_for_pixels(gimp, image, expected):
    deadline = time.monotonic() + host.PATIENCE
    while (gimp.save(image).layers[0].pixels != expected[0]).any() and time.monotonic() < deadline:
        time.sleep(0.1)
    for layer, pixels in zip(gimp.save(image).layers, expected, strict=True):
        assert_array_equal(layer.pixels, pixels)


def test_dialog_repeat_undo_and_closing(tmp_path, profile, display):
    before = [noise(seed=seed) for seed in range(2 if host.MAJOR >= 3 else 1)]
    once = [core.run(BLUR, pixels) for pixels in before]
    twice = [core.run(BLUR, pixels) for pixels in once]

    with host.Gimp(tmp_path, profile | {"DISPLAY": display}, "gimp") as gimp:
        image = gimp.open(Image([Layer(pixels) for pixels in before]))
        gimp.eval(f"(gimp-display-new {image})")

        def call(mode):
            return gimp.call("chain", image, gimp.layers(image), mode, chain="add 99")

        gimp.send(call("RUN-INTERACTIVE"))
        focus(gimp, "^Filter Chain$")
        xdotool(gimp, "type", BLUR)
        xdotool(gimp, "key", "Return")
        gimp.receive()
        wait_for_pixels(gimp, image, once)

        gimp.eval(call("RUN-WITH-LAST-VALS"))
        wait_for_pixels(gimp, image, twice)

        for expected in (once, before):
            focus(gimp, "xcf.* GIMP$")
            xdotool(gimp, "key", "ctrl+z")
            wait_for_pixels(gimp, image, expected)

        # The dialog outlives its image.
        gimp.eval(f"(gimp-image-clean-all {image})")
        gimp.send(call("RUN-INTERACTIVE"))
        focus(gimp, "^Filter Chain$")
        focus(gimp, "xcf.* GIMP$")
        xdotool(gimp, "key", "ctrl+w")
        focus(gimp, "^GNU Image Manipulation Program$")
        focus(gimp, "^Filter Chain$")
        xdotool(gimp, "type", "--delay", "300", "add")
        xdotool(gimp, "key", "Escape")
        with contextlib.suppress(host.ScriptError):
            gimp.receive()
        assert "crashed" not in gimp.take_log()
        assert gimp.eval(f"(car (gimp-image-{'id-' * (host.MAJOR >= 3)}is-valid {image}))") == "0"
