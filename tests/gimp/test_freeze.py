"""What released scripts and stored files depend on must still be there. frozen/*.txt list it, and
one listing of procedures serves both versions of GIMP. Additions need no entry until a release."""

import os
import re

import listing
import pytest
from host import MAJOR


def parse(lines):
    """For each procedure or operation, its lines as (name, type, default, choices)."""
    found, entries = {}, []
    for line in lines:
        if not line.startswith(" "):
            entries = found[line] = []
            continue
        name, kind, default, choices = re.fullmatch(
            r"  ((?:returns )?\S+) (\S+) (.*?)(?: of (.*))?", line
        ).groups()
        entries.append((name, kind, default, set((choices or "").replace(",", "").split())))
    return found


def find_breaks(released, offered, scripted):
    """A script passes arguments by position and relies on their defaults. A file holds every
    property by name, with a choice as its number."""
    breaks = []
    offered = parse(offered)
    for owner, entries in parse(released).items():
        present = offered.get(owner, [])
        by_name = {entry[0]: entry for entry in present}
        for position, (name, kind, default, choices) in enumerate(entries):
            now = by_name.get(name)
            if not now or now[1] != kind or not choices <= now[3]:
                breaks.append(f"{owner} {name} is now {now}")
            elif scripted and now[2] != default:
                breaks.append(f"{owner} {name} has the default {now[2]}")
            elif scripted and present.index(now) != position and not name.startswith("returns"):
                breaks.append(f"{owner} {name} has moved")
    return breaks


@pytest.fixture(scope="module")
def offered(running_gimp, tmp_path_factory, profile):
    if MAJOR == 2:
        return listing.ask_gimp2(running_gimp), None
    return listing.ask_gimp3(tmp_path_factory.mktemp("listing"), profile)


def test_scripts_keep_working(offered):
    """A break that users gain from changes its line, and has an upgrade step in CHANGELOG.md."""
    assert find_breaks(listing.read("procedures"), offered[0], scripted=True) == []


@pytest.mark.skipif(MAJOR < 3 or "GPUBOX_TEST_GEGL" not in os.environ, reason="nothing is stored")
def test_stored_filters_keep_their_properties(offered):
    assert find_breaks(listing.read("operations"), offered[1], scripted=False) == []


@pytest.mark.parametrize(
    ("old", "new", "count"),
    [
        ("  b enum x of x=0 y=1", "  b enum x of x=0 y=1 z=2\n  c int 0", 0),
        ("f\n", "g\n", 2),
        ("a int 1", "a double 1", 1),
        ("a int 1", "a int 2", 1),
        ("x=0 y=1", "y=0 x=1", 1),
        ("  b enum", "  c int 0\n  b enum", 1),
    ],
)
def test_only_additions_pass(old, new, count):
    released = "f\n  a int 1\n  b enum x of x=0 y=1"
    changed = released.replace(old, new)
    assert len(find_breaks(released.splitlines(), changed.splitlines(), scripted=True)) == count
