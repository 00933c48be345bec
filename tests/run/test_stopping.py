"""Signals, full disks, and going on afterwards."""

import os
import re
import shutil
import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest
from harness import write_pams
from runner import CHAIN, list_files, make, read_level, read_results

NAMES = [f"{index}.pgm" for index in range(4)]


@pytest.mark.parametrize("stamps", [{}, {"MISHAP_NO_XATTR": 1}], ids=["attributes", "files"])
@pytest.mark.parametrize("moment", ["write", "before", "after"])
@pytest.mark.parametrize("folder", ["in", "out"])
def test_a_kill_leaves_whole_files_and_resume_does_the_rest_once(gpubox, folder, moment, stamps):
    make(*(f"in/{name}" for name in NAMES))
    words = CHAIN, "in", "--in-place" if folder == "in" else "--output=out", "--jobs=1"
    gpubox(*words, status=-signal.SIGKILL, MISHAP_AT=moment, **stamps)
    done = 2 if moment == "after" else 1
    levels = [read_level(path) for path in sorted(Path(folder).glob("*.pgm"))]
    assert levels == [110] * done + [100] * (4 - done) * (folder == "in")

    for kept in done, 4:
        printed = gpubox(*words, "--resume", "--results", "results.jsonl", **stamps)
        assert f"{4 - kept} filtered" in printed and f"{kept} done earlier" in printed
        assert list_files(folder) == NAMES
        assert [read_level(Path(folder, name)) for name in NAMES] == [110] * 4
        assert [line["input"] for line in read_results()] == [f"in/{name}" for name in NAMES]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_stops_the_run_cleanly(gpubox, number):
    make(*(f"in/{name}" for name in NAMES))
    mishap = {"MISHAP_AT": "write", "MISHAP_SIGNAL": int(number)}
    printed = gpubox(CHAIN, "in", "-o", "out", "-j", "1", status=-number, **mishap)
    assert "2 filtered" in printed and "2 left for --resume" in printed
    assert list_files("out") == NAMES[:2]
    assert read_level("out/1.pgm") == 110


def test_ctrl_c_drops_the_work_in_hand(gpubox):
    make("a.pgm")
    make("b.pgm", side=3000)
    # The large picture would take many minutes.
    with gpubox.start("bilateral 32 " * 4, "a.pgm", "b.pgm", "-o", "out", "--results=-") as child:
        child.stdout.readline()
        child.send_signal(signal.SIGINT)
        try:
            assert "1 left" in child.communicate(timeout=60)[1]
        finally:
            child.kill()
    assert list_files("out") == ["a.pgm"]


def test_resume_redoes_what_is_out_of_date(gpubox):
    make(*(f"in/{name}" for name in NAMES))
    gpubox(CHAIN, "in", "-o", "out")
    make("in/0.pgm", level=200)
    os.utime("in/0.pgm", (5, 5))
    os.unlink("out/1.pgm")
    make("out/2.pgm", level=0)
    os.utime("out/2.pgm", (5, 5))
    os.utime("out/3.pgm", (5, 5))
    assert "1 done earlier" in gpubox(CHAIN, "in", "-o", "out", "--resume")
    assert [read_level(f"out/{name}") for name in NAMES] == [210, 110, 110, 110]
    assert "4 filtered" in gpubox(CHAIN, "in", "-o", "out", "--resume", "--quality", "5")
    assert "4 filtered" in gpubox(CHAIN, "in", "-o", "out", "--resume", "--quality", "5", "--strip")
    assert "4 filtered" in gpubox("add 1", "in", "-o", "out", "--resume", "--quality", "5")


def test_resume_in_place_knows_a_moved_folder_and_another_spelling(gpubox):
    make("in/a.pgm")
    gpubox(CHAIN, "in", "--in-place")
    shutil.copytree("in", "moved")
    os.utime("moved/a.pgm", (5, 5))
    make("moved/new.pgm")
    gpubox(" ADD  10.0", "moved", "--in-place", "--resume", "--quality", "50")
    assert read_level("moved/a.pgm") == read_level("moved/new.pgm") == 110


def test_resume_knows_a_picture_by_its_bytes_wherever_it_lies(gpubox):
    make("in/a.pgm")
    make("other/a.pgm", level=200)
    shutil.copystat("in/a.pgm", "other/a.pgm")
    gpubox(CHAIN, "in", "-o", "out")
    os.rename("in", "moved")
    os.utime("moved/a.pgm", (5, 5))
    assert "1 done earlier" in gpubox(CHAIN, "moved", "-o", "out", "--resume")
    assert "of another picture" in gpubox(CHAIN, "other", "-o", "out", "--resume", status=1)
    assert read_level("out/a.pgm") == 110
    assert "1 filtered" in gpubox(CHAIN, "moved", "-o", "out")


@pytest.mark.parametrize("stamps", [{}, {"MISHAP_NO_XATTR": 1}], ids=["attributes", "files"])
@pytest.mark.parametrize("folder", ["out", "secret"])
def test_a_stamp_tells_nothing_of_the_input(gpubox, folder, stamps):
    make("secret/a.pgm", side=1111)
    os.utime("secret/a.pgm", (1234567890, 1234567890))
    size = Path("secret/a.pgm").stat().st_size
    destination = "--output=out" if folder == "out" else "--in-place"
    gpubox("shrink 2", "secret", destination, **stamps)
    sidecar = Path(folder, ".gpubox/a.pgm")
    if sidecar.exists():
        stamp = sidecar.read_text()
    else:
        stamp = os.getxattr(f"{folder}/a.pgm", "user.gpubox").decode()
    assert "shrink" in stamp
    assert not re.search(rf"secret|{Path.cwd().name}|1234567890|\b{size}\b", stamp)


def test_resume_redoes_renumbered_files_of_one_size_and_time(gpubox):
    make("in/a.pgm")
    make("in/b.pgm", level=200)
    shutil.copystat("in/a.pgm", "in/b.pgm")
    gpubox(CHAIN, "in", "-o", "out")
    os.rename("in/b.pgm", "in/a.pgm")
    gpubox(CHAIN, "in", "-o", "out", "--resume")
    assert read_level("out/a.pgm") == 210


@pytest.mark.parametrize("stamps", [{}, {"MISHAP_NO_XATTR": 1}], ids=["attributes", "files"])
def test_resume_follows_a_picture_that_is_moved_and_then_edited(gpubox, stamps):
    make("in/a.pgm")
    gpubox(CHAIN, "in", "-o", "out", **stamps)
    os.rename("in", "moved")
    assert "1 done earlier" in gpubox(CHAIN, "moved", "-o", "out", "--resume", **stamps)
    make("moved/a.pgm", level=200)
    gpubox(CHAIN, "moved", "-o", "out", "--resume", **stamps)
    assert read_level("out/a.pgm") == 210


def test_pages_that_an_input_has_lost_are_removed_unless_edited(gpubox):
    def run_with(pages):
        write_pams("a.pam", [np.zeros((4, 4), np.uint8)] * pages)
        gpubox(CHAIN, "a.pam", "-o", "out", "--format", "png", "--resume")
        return list_files("out")

    run_with(4)
    with open("out/a-3.png", "ab") as edited:
        edited.write(b"mine")
    assert run_with(2) == ["a-0.png", "a-1.png", "a-3.png"]
    assert run_with(1) == ["a-3.png", "a.png"]
    assert run_with(2) == ["a-0.png", "a-1.png", "a-3.png"]


def test_resume_wants_every_page(gpubox):
    write_pams("a.pam", [np.zeros((4, 4), np.uint8)] * 3)
    words = CHAIN, "a.pam", "-o", "out", "--format", "png", "--resume"
    gpubox(*words)
    assert "1 done earlier" in gpubox(*words)
    os.unlink("out/a-2.png")
    gpubox(*words)
    assert list_files("out") == ["a-0.png", "a-1.png", "a-2.png"]


def test_an_edit_during_the_run_is_not_lost(gpubox):
    make("a.pgm")
    assert "another program" in gpubox(CHAIN, "a.pgm", "--in-place", status=1, MISHAP_TOUCH="a.pgm")
    assert Path("a.pgm").read_bytes().endswith(b"edited")
    assert list_files(".") == ["a.pgm"]


@pytest.mark.parametrize("destination", ["--in-place", "--output=disk/out"])
def test_a_full_disk(gpubox, destination):
    unshare = [shutil.which("unshare"), "--map-root-user", "--mount"]
    if subprocess.run([*unshare, "mount", "-t", "tmpfs", "none", "."]).returncode:
        pytest.skip("cannot mount a small disk")
    make("in/large.pgm", side=400)
    make("in/small.pgm")
    Path("disk").mkdir()
    script = """PATH=$PATH:/usr/bin:/bin; mount -t tmpfs -o size=256k none disk && cp -r in disk
                "$@"; status=$?; cp -r disk after; exit $status"""
    through = [*unshare, "/bin/sh", "-c", script, "-"]
    printed = gpubox(CHAIN, "disk/in", destination, "--jobs=1", through=through, status=1)
    assert "large.pgm: No space left" in printed
    levels = {name: read_level(Path("after", name)) for name in list_files("after")}
    expected = {"in/large.pgm": 100, "in/small.pgm": 100}
    assert levels == expected | {"in/small.pgm" if "place" in destination else "out/small.pgm": 110}


@pytest.mark.parametrize("kind", ["jpg", "png", "tif", "gif", "pgm"])
def test_a_limit_on_file_size_cuts_no_file(gpubox, kind):
    write_pams("a.pam", [gpubox.host.noise(200, 200, 3)])
    through = shutil.which("prlimit"), "--fsize=4096"
    assert "a.pam: " in gpubox(
        CHAIN, "a.pam", "-o", "out", "--format", kind, through=through, status=1
    )
    assert list_files("out") == []


def test_results_that_cannot_be_written_fail_the_run(gpubox):
    make("a.pgm")
    assert "No space" in gpubox(CHAIN, "a.pgm", "-o", "out", "--results", "/dev/full", status=1)


def test_a_missing_gpu_ends_the_run_early(gpubox):
    make(*(f"in/{index}.pgm" for index in range(40)))
    printed = gpubox(CHAIN, "in", "-o", "out", "--backend=cuda", "--jobs=1", status=1)
    assert "16 failed, 24 left" in printed
