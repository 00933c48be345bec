"""Inside another program, which can cancel, has a locale, and must never be ended by us."""

import json
import os
import subprocess
from pathlib import Path

import numpy as np
import pytest
import reference
from harness import assert_near, process, write_pams

HEIGHT = 60


@pytest.fixture
def pictures(host):
    """The two pictures in in.pam."""
    pictures = [host.noise(HEIGHT, 50, 3, seed) for seed in range(2)]
    write_pams("in.pam", pictures)
    return pictures


@pytest.fixture(scope="module")
def german(tmp_path_factory):
    """Variables that select a locale with a decimal comma."""
    folder = tmp_path_factory.mktemp("locales")
    # This character set compiles several times faster than UTF-8.
    made = subprocess.run(["localedef", "-i", "de_DE", "-f", "ISO-8859-1", folder / "de_DE"])
    if made.returncode:
        pytest.skip("the locales package is not installed")
    return {"LOCPATH": folder, "LC_ALL": "de_DE"}


def embed(host, chain, stop=0, **environment):
    """The number of the monitor's calls, the error, the result, and the pictures afterwards."""
    program = [os.environ["GPUBOX_TEST_EMBEDDER"]]
    output = host.run(chain, stop, "in.pam", "out.pam", command=program, **environment)
    calls, error, result = output.decode(errors="replace").split("\n", 2)
    return int(calls), error, result, host.pictures("out.pam")


def test_monitor_sees_every_row(host, pictures):
    calls, error, _, after = embed(host, "box")
    assert (calls, error) == (2 * HEIGHT, "")
    assert_near(np.stack(after), np.stack([reference.box(pixels, 2) for pixels in pictures]))


@pytest.mark.parametrize("stop", [1, HEIGHT + 1, 2 * HEIGHT])
@pytest.mark.parametrize("memory", ["1G", "40K"], ids=["new images", "in place"])
def test_cancelling_leaves_every_image_as_it_was(host, pictures, stop, memory):
    calls, error, _, after = embed(host, "box", stop, MAGICK_MEMORY_LIMIT=memory)
    assert calls == stop
    assert "cancel" in error
    assert_near(np.stack(after), np.stack(pictures))


def test_the_reference_leaves_the_list_unless_cancelled(host, pictures):
    assert_near(np.stack(embed(host, "demons 1", HEIGHT // 2)[3]), np.stack(pictures))
    _, error, _, after = embed(host, "demons 0")
    assert error == ""
    assert_near(np.stack(after), np.stack(pictures[1:]))


def test_an_error_does_not_end_the_program(host, pictures):
    _, error, _, after = embed(host, "gausian")
    assert "gausian" in error
    assert_near(np.stack(after), np.stack(pictures))


@pytest.mark.parametrize("text", ["%n%s%n", "%[fx:1+1]", "%w"])
def test_a_programs_text_stays_text(host, pictures, text):
    assert text in embed(host, text)[1]


def test_german_locale_changes_no_number(host, pictures, german):
    chain = "gaussian 1.5 hough-lines 5"
    _, error, result, after = embed(host, chain, **german)
    assert error == ""
    assert any(isinstance(line["rho"], float) for line in json.loads(result)["lines"])
    expected = host.pictures("in.pam", *process(chain))
    assert_near(np.stack(after), np.stack(expected))

    host.run("in.pam", *process(chain), "german.pam", **german)
    assert Path("german.pam").read_bytes() == Path("out.pam").read_bytes()
