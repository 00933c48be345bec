"""The interface of the last release still holds, except where the changelog says otherwise."""

import os
import re
import sys
from pathlib import Path

import interface
import pytest

pytestmark = pytest.mark.skipif(sys.maxsize < 2**32, reason="the listing is for 64-bit machines")


@pytest.fixture(scope="module")
def facts():
    return interface.list_facts(Path(os.environ["GPUBOX_TEST_BUILD"]))


def test_every_break_is_announced(facts):
    changelog = interface.CHANGELOG.read_text()
    broken = interface.list_unannounced(*interface.read_listing(), facts, changelog)
    advice = [f"{fact}  (name {sorted(interface.list_names(fact))})" for fact in broken]
    assert not broken, "keep these, or give their upgrade step in CHANGELOG.md:\n" + "\n".join(
        advice
    )


@pytest.mark.parametrize(
    ("fact", "entry"),
    [
        ("param box radius place=0 type=0 unit=1 volumetric=0 default=9", "`box radius=9`"),
        ("param box radius range 0 1e9", "`box` has\n  a shorter `radius`"),
        ("param box edge choice 9 smear", "`box edge=smear`"),
        ("result deskew format=json: .tilt number", "`deskew` has no `tilt`"),
        ("function gpubox_gone(int) -> void", "`gpubox_gone()`"),
        ("enum GpuboxError GPUBOX_ERROR_GONE 9", "`GPUBOX_ERROR_GONE`"),
        ("command gone", "`gpubox gone`"),
    ],
)
def test_only_its_own_entry_excuses_a_break(facts, fact, entry):
    def excuses(text):
        return not interface.list_unannounced(
            "0.2.0", [fact], facts, f"# Changelog\n## Unreleased\n{text}\n"
        )

    assert excuses(f"### Changed\n- Another.\n- {entry}\n### Fixed")
    assert not excuses(f"### Changed\n- {entry.replace('`', '')}")
    assert not excuses("### Changed\n- `box`, `deskew`\n- `radius`, `edge`, `smear`, `tilt`")
    assert not excuses(f"### Changed\n### Fixed\n- {entry}")
    assert excuses(f"## 0.10.0 (2027-01-01)\n### Changed\n- {entry}")
    assert not excuses(f"## 0.2.0\n### Changed\n- {entry}")
    assert not excuses(f"## 0.1.0\n### Changed\n- {entry}")


def test_the_packages_have_the_librarys_version():
    version = interface.read_version(Path(os.environ["GPUBOX_TEST_BUILD"]))
    packaged = interface.CHANGELOG.with_name("debian").joinpath("changelog").read_text()
    assert packaged.startswith(f"gpubox ({version}) ")


def test_the_library_exports_what_the_header_declares(facts):
    text = "\n".join(facts)
    declared = re.findall(r"^function (gpubox_\w+)", text, re.MULTILINE)
    assert sorted(declared) == sorted(re.findall(r"^symbol (.*)", text, re.MULTILINE))


@pytest.mark.parametrize(
    ("old", "new", "lost"),
    [
        ("    GPUBOX_SAMPLE_U16,", "GPUBOX_SAMPLE_F16, GPUBOX_SAMPLE_U16,", "GPUBOX_SAMPLE_F32"),
        ("} GpuboxImage;", "int in_the_padding; } GpuboxImage;", "struct GpuboxImage fields"),
        ("    double seconds;", "    float seconds;", "GpuboxReport seconds"),
        ("filter_get(size_t index)", "filter_get(int index)", "gpubox_filter_get"),
        ("MAX_CHANNELS 64", "MAX_CHANNELS 63", "GPUBOX_MAX_CHANNELS"),
        ("MAX_CHANNELS 64", "MAX_CHANNELS 65", None),
        ("} GpuboxReport;", "int more; } GpuboxReport;", None),
        ("} GpuboxError;", "GPUBOX_ERROR_MORE } GpuboxError;", None),
    ],
)
def test_only_a_break_is_noticed(old, new, lost):
    text = interface.HEADER.read_text()
    assert old in text
    changed = interface.list_header(text.replace(old, new))
    broken = [fact for fact in interface.list_header(text) if not interface.holds(fact, changed)]
    assert any(lost in fact for fact in broken) if lost else not broken
