"""The interface keeps every fact of interface.txt, and has none that the file lacks."""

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


def test_nothing_is_lost_or_changed(facts):
    broken = [fact for fact in interface.read_listing() if not interface.holds(fact, facts)]
    assert not broken, "users rely on:\n" + "\n".join(broken)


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
