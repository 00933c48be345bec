"""What needs GIMP's windows: the procedure's dialog, repeating it, undo, Cancel, and the GPU."""

import contextlib
import os
import shutil
import subprocess
import time
from pathlib import Path

import host
import numpy as np
import pytest
from numpy.testing import assert_array_equal
from pictures import noise, waves
from xcf import Image, Layer

import core

BLUR = "box 3 light=encoded"
DEEP_BLUR = "box 1 radius-z=1 light=encoded"
IMAGE_WINDOW = "xcf.* GIMP$"


@pytest.fixture(scope="module")
def display():
    if not shutil.which("Xvfb") or not shutil.which("xdotool"):
        pytest.skip("Xvfb or xdotool is not installed")
    reader, writer = os.pipe()
    command = ["Xvfb", "-displayfd", str(writer), "-screen", "0", "1280x900x24", "-nolisten", "tcp"]
    with subprocess.Popen(command, pass_fds=[writer]) as server, open(reader) as number:
        os.close(writer)
        yield ":" + number.readline().strip()
        server.terminate()


@pytest.fixture(scope="module")
def gimp(tmp_path_factory, profile, display):
    variables = {"DISPLAY": display, "LD_PRELOAD": os.environ["GPUBOX_TEST_PAUSE"]}
    with host.Gimp(tmp_path_factory.mktemp("windows"), profile | variables, "gimp") as running:
        yield running


def xdotool(gimp, *arguments):
    command = ["xdotool", *arguments]
    return subprocess.check_output(command, env=gimp.environment, text=True, timeout=host.PATIENCE)


def focus(gimp, title):
    search = ("search", "--sync", "--onlyvisible", "--name", title, "windowfocus", "--sync")
    try:
        xdotool(gimp, *search)
    except subprocess.CalledProcessError:  # another window closed while it was being looked at
        xdotool(gimp, "sleep", "1", *search)


def wait_for_pixels(gimp, image, expected):
    deadline = time.monotonic() + host.PATIENCE
    while time.monotonic() < deadline:
        if all(map(np.array_equal, (layer.pixels for layer in gimp.save(image).layers), expected)):
            break
        time.sleep(0.1)
    for layer, pixels in zip(gimp.save(image).layers, expected, strict=True):
        assert_array_equal(layer.pixels, pixels)


def undo(gimp, image, expected):
    gimp.eval("(gimp-displays-flush)")
    focus(gimp, IMAGE_WINDOW)
    xdotool(gimp, "key", "ctrl+z")
    wait_for_pixels(gimp, image, expected)


@contextlib.contextmanager
def shown(gimp, pictures):
    image = gimp.open(Image([Layer(pixels) for pixels in pictures]))
    window = gimp.number(f"(gimp-display-new {image})")
    gimp.eval(f"(gimp-image-clean-all {image})")
    yield image
    gimp.eval(f"(gimp-display-delete {window})")


@contextlib.contextmanager
def held_at(gimp, step, script):
    """Runs the script, and holds the plug-in at a step that pause.c knows."""
    pipe = gimp.folder / step
    os.mkfifo(pipe)
    gimp.send(script)
    deadline = time.monotonic() + host.PATIENCE
    end = None
    while end is None:
        assert time.monotonic() < deadline, gimp.take_log()
        time.sleep(0.05)
        with contextlib.suppress(OSError):  # until the plug-in opens the other end
            end = os.open(pipe, os.O_WRONLY | os.O_NONBLOCK)
    try:
        yield
    finally:
        os.close(end)
        pipe.unlink()


def click_cancel(gimp):
    """Clicks where the button is while there is one: at the bottom right of a window that has no
    docks. GIMP 2.10 shows a script's progress in a window of its own."""
    xdotool(gimp, "sleep", "0.3")
    try:
        xdotool(gimp, "search", "--onlyvisible", "--name", "^Progress$", "windowfocus", "--sync")
    except subprocess.CalledProcessError:
        focus(gimp, IMAGE_WINDOW)
    lines = xdotool(gimp, "getwindowfocus", "getwindowgeometry", "--shell").split()
    window = {key: int(value) for key, value in (line.split("=") for line in lines)}
    x, y = window["X"] + window["WIDTH"] - 35, window["Y"] + window["HEIGHT"] - 20
    xdotool(gimp, "mousemove", str(x), str(y), "sleep", "0.2", "click", "1", "sleep", "0.3")


def test_cancel_changes_nothing_up_to_the_last_moment(gimp):
    before = [noise(seed=seed) for seed in range(2)]
    with shown(gimp, before) as image:
        script = gimp.call("chain", image, gimp.layers(image)[:1], chain=DEEP_BLUR)
        with held_at(gimp, "send-2", script):
            click_cancel(gimp)
            with contextlib.suppress(host.ScriptError):
                gimp.receive()
        assert not gimp.is_dirty(image)
        wait_for_pixels(gimp, image, before)


def test_once_a_layer_has_changed_there_is_no_cancelling(gimp):
    before = [noise(seed=seed) for seed in range(2)]
    with shown(gimp, before) as image:
        script = gimp.call("chain", image, gimp.layers(image)[:1], chain=DEEP_BLUR)
        with held_at(gimp, "merge-2", script):
            click_cancel(gimp)
        gimp.receive()
        wait_for_pixels(gimp, image, core.run_list(DEEP_BLUR, before[::-1])[::-1])
        undo(gimp, image, before)


def test_choosing_and_keeping_a_reference(gimp):
    before = top, middle, bottom = [waves((70, 50), shift) for shift in range(3)]
    aligned = [top, *core.run_list("demons", [top, middle, bottom])[1:]]
    with shown(gimp, before) as image:
        layers = gimp.layers(image)[:1]
        gimp.send(gimp.call("demons", image, layers, "RUN-INTERACTIVE"))
        focus(gimp, "^Warp to Match$")
        # The list of layers has the focus, and starts at the bottom one.
        xdotool(gimp, "key", "Home", "alt+o")
        gimp.receive()
        wait_for_pixels(gimp, image, aligned)
        undo(gimp, image, before)

        gimp.eval(gimp.call("demons", image, layers, "RUN-WITH-LAST-VALS"))
        wait_for_pixels(gimp, image, aligned)


def test_shrinking_is_one_undo_step(gimp):
    before = [noise()]
    with shown(gimp, before) as image:
        gimp.procedure("shrink", image)
        undo(gimp, image, before)
        assert gimp.save(image).size == before[0].shape[1::-1]


def test_dialog_repeat_undo_and_closing(gimp):
    before = [noise(seed=seed) for seed in range(2 if host.MAJOR >= 3 else 1)]
    once = [core.run(BLUR, pixels) for pixels in before]
    twice = [core.run(BLUR, pixels) for pixels in once]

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

    undo(gimp, image, once)
    undo(gimp, image, before)

    # The dialog outlives its image.
    gimp.eval(f"(gimp-image-clean-all {image})")
    gimp.send(call("RUN-INTERACTIVE"))
    focus(gimp, "^Filter Chain$")
    focus(gimp, IMAGE_WINDOW)
    xdotool(gimp, "key", "ctrl+w")
    focus(gimp, "^GNU Image Manipulation Program$")
    focus(gimp, "^Filter Chain$")
    xdotool(gimp, "type", "--delay", "300", "add")
    xdotool(gimp, "key", "Escape")
    with contextlib.suppress(host.ScriptError):
        gimp.receive()
    assert "crashed" not in gimp.take_log()
    assert gimp.eval(f"(car (gimp-image-{'id-' * (host.MAJOR >= 3)}is-valid {image}))") == "0"


@pytest.fixture
def watched(tmp_path, profile, display):
    """A GIMP with the stand-in driver, and files that counters.c keeps up to date."""
    if not os.environ.get("GPUBOX_TEST_STANDIN"):
        pytest.skip("the CUDA back end is not built")
    for program in host.find_program("gimp"), os.environ["GPUBOX_TEST_PLUGIN"]:
        (tmp_path / f"counters-{Path(program).name}").write_text("0 0")
    variables = {
        "DISPLAY": display,
        "LD_PRELOAD": os.environ["GPUBOX_TEST_PAUSE"],
        "LD_LIBRARY_PATH": os.environ["GPUBOX_TEST_STANDIN"],
        "XDG_RUNTIME_DIR": str(tmp_path),
    }
    with host.Gimp(tmp_path, profile | variables, "gimp") as running:
        yield running


def count_held(gimp, program):
    """Contexts, and bytes on the device."""
    return tuple(map(int, (gimp.folder / f"counters-{Path(program).name}").read_text().split()))


def wait_for_held(gimp, program, held):
    deadline = time.monotonic() + host.PATIENCE
    while count_held(gimp, program) != held:
        assert time.monotonic() < deadline, (count_held(gimp, program), gimp.take_log())
        time.sleep(0.1)


def test_a_procedures_dialog_starts_the_gpu(watched):
    with shown(watched, [noise(size=(41, 30))]) as image:
        watched.send(watched.call("add", image, watched.layers(image), "RUN-INTERACTIVE"))
        wait_for_held(watched, os.environ["GPUBOX_TEST_PLUGIN"], (1, 0))
        focus(watched, "^Add Brightness$")
        xdotool(watched, "key", "alt+o")
        watched.receive()


@pytest.mark.skipif(host.MAJOR < 3, reason="the menu has no operations")
@pytest.mark.usefixtures("operations")
def test_an_operations_dialog_starts_the_gpu_and_idleness_releases_it(watched):
    program = host.find_program("gimp")
    with shown(watched, [noise(size=(41, 30))]) as image:
        watched.operation("add", image, value=1)
        xdotool(watched, "sleep", "0.5")
        assert count_held(watched, program) == (0, 0)

        focus(watched, IMAGE_WINDOW)
        xdotool(watched, "key", "slash")
        focus(watched, "^Search Actions$")
        xdotool(watched, "type", "Add Brightness")
        xdotool(watched, "sleep", "2", "key", "Return")
        wait_for_held(watched, program, (1, 0))
        wait_for_held(watched, program, (0, 0))

        focus(watched, "^Add Brightness")
        # The slider is there.
        xdotool(watched, "getwindowfocus", "mousemove", "--window", "%1", "200", "88")
        xdotool(watched, "sleep", "0.3", "click", "1")
        wait_for_held(watched, program, (1, 0))
        xdotool(watched, "key", "Escape")
        watched.eval(f"(gimp-image-clean-all {image})")
