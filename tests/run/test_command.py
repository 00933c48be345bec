"""The command line, and what it prints."""

import os
import pty
import re
import shutil
from contextlib import suppress
from pathlib import Path

import pytest
from runner import CHAIN, list_files, make, read_level

SOURCE = Path(__file__).parents[2]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("", "needs a chain"),
        ("a.pgm -o out", "needs a chain"),
        ("box a.pgm", "either --output"),
        ("box a.pgm -o out --in-place", "either --output"),
        ("box a.pgm --in-place --format png", "keeps each file's name"),
        ("box a.pgm --in-place=no", "takes no value"),
        ("box a.pgm --output", "needs a value"),
        ("box a.pgm --output --resume", "needs a value"),
        ("box a.pgm --outptu out", "unknown option --outptu"),
        ("gausian a.pgm -o out", "gaussian"),
        ("gaussian 3 a.pgm --in-place", "in quotes"),
        ("median gaussian a.pgm --in-place", "in quotes"),
        ("box a.pgm -o out --jobs 0", "--jobs must"),
        ("box a.pgm -o out -j0", "--jobs must"),
        ("box a.pgm -o out --quality high", "--quality must"),
        ("box a.pgm -o out --compress tight", "no compression"),
        ("-strip a.pgm -o out", "takes --auto-orient, --strip"),
        ("box a.pgm -o out --shard 3/2", "--shard must"),
        ("box a.pgm -o out --shard 3", "--shard must"),
        ("box a.pgm -o out --backend gpu", "cuda"),
        ("box a.pgm -o out --memory lots", "512M"),
    ],
)
def test_mistakes(gpubox, words, message):
    make("a.pgm")
    assert message in gpubox(*words.split(), status=2)
    assert (list_files("."), read_level("a.pgm")) == (["a.pgm"], 100)


def test_a_mistake_in_the_environment(gpubox):
    assert "GPUBOX_THREADS" in gpubox("box", ".", "-o", "out", status=2, GPUBOX_THREADS="many")


def test_the_manual_has_every_option(gpubox):
    gpubox("--help")
    options = set(re.findall(r"--[a-z-]+", gpubox.stdout)) - {"--help"}
    assert "--resume" in options
    for page in "core/cli/gpubox.1", "docs/folders.md":
        text = (SOURCE / page).read_text().replace("\\-", "-")
        assert options <= set(re.findall(r"--[a-z-]+", text)), page


@pytest.mark.parametrize("gpus", [2, 1])
def test_the_manuals_recipe_for_two_gpus(gpubox, gpus):
    if not shutil.which("parallel") or not gpubox.host.standin:
        pytest.skip("needs GNU parallel, and a build with CUDA")
    names = [f"it's {index}.pgm" for index in range(6)]
    make(*(f"photos/{name}" for name in names))
    (recipe,) = re.findall(r"```sh\n(.*?)```", (SOURCE / "docs/folders.md").read_text(), re.S)
    (gpubox.aside / "gpubox").symlink_to(gpubox.command[0])
    gpubox.command = ["/bin/sh", "-ec", f"PATH=$PATH:{os.environ['PATH']}; {recipe}"]
    settings = {"GPUBOX_BACKEND": "cuda", "GPUBOX_STANDIN_DEVICES": gpus, "HOME": gpubox.aside}
    printed = gpubox(status=2 - gpus, LD_LIBRARY_PATH=gpubox.host.standin, **settings)
    if gpus == 1:
        assert "GPU 1" in printed
    else:
        # The median takes away the one odd pixel.
        assert list_files("filtered") == names
        assert {Path("filtered", name).read_bytes()[-64:] for name in names} == {bytes([100]) * 64}


def test_without_imagemagick_it_says_what_to_install(gpubox):
    library = Path(gpubox.command[0]).parents[1]
    gpubox.command[0] = shutil.copy(gpubox.command[0], gpubox.aside)
    printed = gpubox("box", ".", "-o", "out", status=1, LD_LIBRARY_PATH=library)
    assert "gpubox-imagemagick" in printed


def test_a_pipe_gets_the_summary_alone(gpubox):
    make("a.pgm")
    assert re.fullmatch(r"gpubox: 1 filtered in \d+\.\d s\n", gpubox(CHAIN, "a.pgm", "-o", "out"))
    assert gpubox.stdout == gpubox(CHAIN, "a.pgm", "-o", "out", "--quiet") == ""


def test_a_terminal_gets_a_bar(gpubox):
    make("in/a.pgm", "in/b.pgm")
    screen, terminal = pty.openpty()
    gpubox(CHAIN, "in", "-o", "out", stderr=terminal, TERM="xterm")
    os.close(terminal)
    shown = b""
    with suppress(OSError), open(screen, "rb", buffering=0) as file:
        while more := file.read(4096):
            shown += more
    assert re.fullmatch(rb"(\r\033\[K\[[# ]+\] \d/2[^\r]*)+\r\033\[Kgpubox: 2 filtered.*\n", shown)
