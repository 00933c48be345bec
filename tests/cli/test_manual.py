"""The man page and the pages on limits and troubleshooting say what the program does."""

import re
import subprocess
from pathlib import Path

import pytest
from test_cli import DOCS, output

SOURCE = Path(__file__).parents[2]
MAN_PAGE = SOURCE / "core/cli/gpubox.1"


def list_entries(section):
    text = re.search(rf"^\.SH {section}\n(.*?)^\.SH", MAN_PAGE.read_text(), re.M | re.S)[1]
    return re.findall(r"^\.TP\n\.BR? (\w+)", text, re.M)


def test_man_page_has_every_command():
    assert list_entries("COMMANDS") == re.findall(r"^  (\w+)", output("help"), re.M)


def test_man_page_has_every_setting():
    listing = (SOURCE / "tests/freeze/interface.txt").read_text()
    variables = [f"GPUBOX_{key.upper()}" for key in re.findall(r"^setting (\S+)$", listing, re.M)]
    assert [name for name in list_entries("ENVIRONMENT") if "GPUBOX" in name] == variables


def test_man_page_is_well_formed():
    try:
        command = ["groff", "-man", "-Tutf8", "-ww", "-z", MAN_PAGE]
        done = subprocess.run(command, capture_output=True, text=True, check=True)
    except FileNotFoundError:
        pytest.skip("groff is not installed")
    assert done.stderr == ""


def test_stated_limits_are_the_real_ones():
    stated = re.findall(r"`([\w-]+) ([\w-]+)=(\d+)`", (DOCS / "limits.md").read_text())
    assert stated
    for name, param, most in stated:
        assert re.search(rf"^  {param}=\S+\.\.{most} ", output("help", name), re.M), (name, param)


def test_troubleshooting_quotes_real_messages():
    files = [
        file
        for top in ("core", "magick-module", "gimp-plugin")
        for file in (SOURCE / top).rglob("*.c")
    ]
    strings = re.sub(r'"\s+"', "", "".join(file.read_text() for file in files))
    quoted = re.findall(r"^\| `([^`]+)` \|", (DOCS / "troubleshooting.md").read_text(), re.M)
    assert quoted
    assert [message for message in quoted if message not in strings] == []
