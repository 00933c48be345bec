"""Which files are inputs, what their outputs are called, and that no original is lost to one."""

import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from harness import snapshot, write_pams
from runner import CHAIN, list_files, make, read_level, read_results

ODD_NAMES = [
    "a[0].pgm",
    "b[2x2]",
    "100%d.pgm",
    "%[fx:1].pgm",
    "png:c.pgm",
    "null:",
    "@list.pgm",
    "-dash.pgm",
    "-",
    "*.pgm",
    "{d,e}.pgm",
    "|f.pgm",
    " spaces .pgm",
    "quote\"'\\.pgm",
    "line\nbreak.pgm",
    "żółć.pgm",
    os.fsdecode(b"latin\xe9\xff.pgm"),
    ".hidden.pgm",
    "x" * 251 + ".pgm",
    "dir[1]%03d:/g.pgm",
]


def test_the_tree_is_mirrored_and_other_files_are_counted(gpubox):
    make("in/a.pgm", "in/deep/er/b.PGM", "elsewhere/c.pgm", "in/a.pgm_original")
    others = {
        "notes.txt": "P5 is a format",
        "a.pgm.xmp": "<?xpacket?>",
        "._a.pgm": "\0\5\26\7",
        "README": "BMW photographs",
        "main.c": "#define x 1",
        "logo.svg": "<svg/>",
        "bill.pdf": "%PDF-1.4",
        "film.mp4": "",
    }
    for name, text in others.items():
        Path("in", name).write_text(text)
    os.mkfifo("in/pipe.pgm")
    printed = gpubox(CHAIN, "in/", "elsewhere/c.pgm", "--output", "new/out")
    assert "3 filtered" in printed and "10 skipped" in printed
    assert list_files("new/out") == ["a.pgm", "c.pgm", "deep/er/b.PGM"]
    assert {read_level(Path("new/out", name)) for name in list_files("new/out")} == {110}


@pytest.mark.parametrize(
    ("words", "outputs"),
    [
        ("-o out", ["IMG_1.JPG", "img_2.jpeg"]),
        ("-o out --format jpg", ["IMG_1.jpg", "img_2.jpg"]),
        ("--in-place", []),
    ],
)
def test_of_a_raw_and_jpeg_pair_the_jpeg_is_taken(gpubox, words, outputs):
    make("in/IMG_1.CR2", "in/img_2.nef")
    gpubox.host.run("rose:", "-write", "in/IMG_1.JPG", "in/img_2.jpeg")
    printed = gpubox(CHAIN, "in", *words.split())
    assert "2 filtered" in printed and "2 skipped as the RAW" in printed
    assert list_files("out") == outputs
    assert read_level("in/IMG_1.CR2") == read_level("in/img_2.nef") == 100


def test_a_raw_that_is_alone_or_named_is_not_skipped(gpubox):
    make("in/alone.CR2", "in/pair.CR2", "in/done.CR2", "done.pgm")
    gpubox.host.run("rose:", "in/pair.JPG")
    # As if an earlier run had developed done.CR2.
    gpubox(CHAIN, "done.pgm", "-o", "in", "--format", "jpg")
    gpubox(CHAIN, "in", "in/pair.CR2", "-o", "out", "--results", "results.jsonl", status=1)
    refused = [line["input"] for line in read_results() if "--format" in line.get("error", "")]
    assert refused == ["in/alone.CR2", "in/done.CR2", "in/pair.CR2"]


def test_odd_names_are_only_names(gpubox):
    make(*(Path("in", name) for name in ODD_NAMES))
    gpubox(CHAIN, "in", "-o", "out[0]%d:", "--results", "results.jsonl")
    assert list_files("out[0]%d:") == sorted(ODD_NAMES)
    assert [line["input"] for line in read_results()] == sorted(f"in/{name}" for name in ODD_NAMES)

    os.chdir("in")
    gpubox("--in-place", CHAIN, *ODD_NAMES)
    assert list_files(".") == sorted(ODD_NAMES)
    for name in ODD_NAMES:
        assert read_level(name) == read_level(Path("../out[0]%d:", name)) == 110


def test_a_number_is_no_extension(gpubox):
    make("in/scan.001", "in/scan.002")
    gpubox(CHAIN, "in", "-o", "out", "--format", "pgm")
    assert list_files("out") == ["scan.001.pgm", "scan.002.pgm"]


def test_missing_files_are_named(gpubox):
    make("in/a.pgm")
    Path("in/dangling.pgm").symlink_to("gone.pgm")
    printed = gpubox(CHAIN, "absent.png", "in", "-o", "out", "--quiet", status=1)
    assert sorted(printed.splitlines()) == [
        "gpubox: absent.png: No such file or directory",
        "gpubox: in/dangling.pgm: No such file or directory",
    ]
    assert list_files("out") == ["a.pgm"]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("x/a.pgm y/a.pgm -o out", "x/a.pgm and y/a.pgm would both"),
        ("x y -o out", "would both"),
        ("y -o out --format png", "y/a.pgm and y/a.pnm would both"),
        ("x -o x", "is an input"),
        ("x -o y/../x/.", "is an input"),
        ("x/a.pgm -o link", "is an input"),
        ("pointer/a.pgm -o x", "is an input"),
        ("pointer -o pointer", "is an input"),
        ("z -o z/2020", "z/2020/a.pgm lies in an input folder"),
        ("x -o out --results x/a.pgm", "is an input"),
        ("x -o out --results y/a.pgm", "is a picture"),
        ("x -o out --results out/a.pgm", "is also the output"),
        ("x -o x/a.pgm", "needs a folder"),
        ("x -o out --format nef", "cannot write"),
        ("x -o out --format ../png", "cannot write"),
    ],
)
def test_a_plan_that_would_lose_a_file_is_refused_whole(gpubox, words, message):
    make("x/a.pgm", "y/a.pgm", "y/a.pnm", "z/a.pgm", "z/2020/a.pgm")
    Path("link").symlink_to("x")
    Path("pointer").mkdir()
    Path("pointer/a.pgm").symlink_to("../x/a.pgm")
    before = snapshot()
    assert message in gpubox(CHAIN, *words.split(), status=2)
    assert snapshot() == before
    assert not Path("out").exists()


def test_a_page_takes_no_other_files_name(gpubox):
    make("in/a-1.pgm")
    write_pams("in/a.pam", [np.zeros((4, 4), np.uint8)] * 2)
    assert "also the output of in/a-1.pgm" in gpubox(
        CHAIN, "in", "-o", "out", "--format=png", status=1
    )
    assert list_files("out") == ["a-1.png"]


def test_an_output_inside_its_input_is_never_read(gpubox):
    make("in/a.pgm", "in/sub/b.pgm")
    for _ in range(2):
        gpubox(CHAIN, "in", "-o", "in/sub/out")
        assert list_files("in/sub/out") == ["a.pgm", "sub/b.pgm"]
        assert read_level("in/sub/out/a.pgm") == 110


def test_another_format_may_go_beside_the_input(gpubox):
    make("in/a.pnm")
    for _ in range(2):
        gpubox(CHAIN, "in", "-o", "in", "--format", "pgm")
        assert (read_level("in/a.pnm"), read_level("in/a.pgm")) == (100, 110)


def test_nothing_is_written_through_a_link(gpubox):
    make("in/a.pgm", "in/b.pgm", "precious.pgm")
    Path("out").mkdir()
    Path("out/a.pgm").symlink_to("../in/a.pgm")
    os.link("precious.pgm", "out/b.pgm")
    gpubox(CHAIN, "in", "-o", "out")
    assert [read_level(name) for name in ("in/a.pgm", "precious.pgm")] == [100, 100]
    assert [read_level(name) for name in ("out/a.pgm", "out/b.pgm")] == [110, 110]


def test_in_place_filters_each_file_once_and_keeps_links(gpubox):
    make("in/a.pgm", "outside/b.pgm")
    Path("in/soft.pgm").symlink_to("a.pgm")
    Path("in/circle").symlink_to(".")
    Path("in/away").symlink_to("../outside")
    os.link("in/a.pgm", "in/hard.pgm")
    os.link("in/a.pgm", "backup.pgm")
    gpubox(CHAIN, "in", "./in/a.pgm", "in", "--in-place")
    assert Path("in/soft.pgm").is_symlink()
    assert [read_level(f"in/{name}.pgm") for name in ("a", "soft", "hard")] == [110] * 3
    assert [read_level(name) for name in ("backup.pgm", "outside/b.pgm")] == [100, 100]


def test_permissions(gpubox):
    make("in/private.pgm", "in/shared.pgm")
    os.chmod("in/private.pgm", 0o600)
    os.chmod("in/shared.pgm", 0o664)
    owner = (1234, 5678) if os.geteuid() == 0 else (os.geteuid(), os.getegid())
    os.chown("in/shared.pgm", *owner)
    os.utime("in/shared.pgm", (0, 0))
    gpubox(CHAIN, "in", "-o", "out")
    assert Path("out/private.pgm").stat().st_mode & 0o777 == 0o600

    gpubox(CHAIN, "in", "--in-place")
    shared = Path("in/shared.pgm").stat()
    assert (shared.st_mode & 0o777, shared.st_uid, shared.st_gid) == (0o664, *owner)
    # Backups find changed files by their time.
    assert shared.st_mtime > 0


def test_in_place_keeps_extended_attributes(gpubox):
    make("a.pgm")
    try:
        os.setxattr("a.pgm", "user.xdg.tags", b"holiday")
    except OSError:
        pytest.skip("this file system has none")
    gpubox(CHAIN, "a.pgm", "--in-place")
    assert os.getxattr("a.pgm", "user.xdg.tags") == b"holiday"


def test_in_place_spares_what_is_write_protected(gpubox):
    make("a.pgm")
    os.chmod("a.pgm", 0o444)
    # Root may write anything, unless it gives that up.
    through = [shutil.which("setpriv"), "--bounding-set=-dac_override"] * (os.geteuid() == 0)
    assert "Permission denied" in gpubox(CHAIN, "a.pgm", "--in-place", through=through, status=1)
    assert read_level("a.pgm") == 100


def test_in_place_spares_a_drawing(gpubox):
    Path("a.svg").write_text('<svg width="4" height="4"><rect width="2" height="2"/></svg>')
    before = snapshot()
    gpubox(CHAIN, "a.svg", "--in-place", status=1)
    assert snapshot() == before


def test_shards_share_one_folder(gpubox):
    names = sorted(f"{folder}/{index}.pgm" for folder in "ab" for index in range(15))
    make(*(f"in/{name}" for name in names))
    words = CHAIN, "in", "-o", "in/out", "--results", "-", "--shard"
    children = [gpubox.start(*words, f"{index}/3") for index in (1, 2, 3)]
    counts = [len(child.communicate()[0].splitlines()) for child in children]
    assert [child.returncode for child in children] == [0, 0, 0]
    assert sum(counts) == 30 and min(counts) > 0
    assert list_files("in/out") == names


def test_separate_runs_never_share_an_output(gpubox):
    for index in range(20):
        make(f"x/{index}.pgm", level=100)
        make(f"y/{index}.pgm", level=200)
    children = [
        gpubox.start(CHAIN, name, "-o", "out", "--results", f"{name}.jsonl") for name in "xy"
    ]
    assert sum(child.communicate()[1].count("already the result of") for child in children) == 20
    written = [line for name in "xy" for line in read_results(f"{name}.jsonl") if "output" in line]
    assert len(written) == len(list_files("out")) == 20
    for line in written:
        assert read_level(line["output"]) == read_level(line["input"]) + 10
