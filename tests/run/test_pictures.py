"""Pixels and metadata are those of `magick IN -process 'gpubox CHAIN' OUT`."""

import json
import re
import shutil
import struct
import zlib
from pathlib import Path

import numpy as np
import pytest
from harness import process, write_pam, write_pams, write_profile
from runner import CHAIN, list_files, make, read_results


def read_timeless(path):
    data = Path(path).read_bytes()
    return re.sub(rb"(?s)(tIME.{7}|date:timestamp\0.{25}).{4}", b"", data)


def assert_as_magick(gpubox, chain, *options, extension=None, magick_options=()):
    for source in Path("in").iterdir():
        name = source.with_suffix(f".{extension}").name if extension else source.name
        gpubox.magick(source, chain, Path("right", name), *magick_options)
    gpubox(chain, "in", "--output", "out", *options)
    assert list_files("out") == list_files("right") != []
    for name in list_files("out"):
        assert read_timeless(Path("out", name)) == read_timeless(Path("right", name)), name


def add_exif(path):
    """Makes a JPEG file a camera's that was held sideways."""
    entries = struct.pack("<HHI4s", 0x10F, 2, 4, b"Cam\0") + struct.pack("<HHII", 0x112, 3, 1, 6)
    exif = b"Exif\0\0II*\0" + struct.pack("<IH", 8, 2) + entries + bytes(4)
    data = Path(path).read_bytes()
    Path(path).write_bytes(
        data[:2] + b"\xff\xe1" + struct.pack(">H", len(exif) + 2) + exif + data[2:]
    )


@pytest.fixture
def assorted(gpubox):
    host = gpubox.host
    write_pam("rgb.pam", host.noise(30, 40, 3))
    write_pams("three.pam", [host.noise(30, 40, 4, seed) for seed in range(3)])
    Path("in").mkdir()
    for name, *words in [
        ("camera.JPG", "rgb.pam", "-quality", "81", "-sampling-factor", "2x1", "-density", "300"),
        ("deep.png", "three.pam[0]", "-set", "comment", "kept", "-repage", "+3+4"),
        ("few.png", "rgb.pam", "-colors", "5"),
        ("ink.tif", "rgb.pam", "-colorspace", "CMYK", "-compress", "LZW"),
        ("fax.tif", "rgb.pam", "-threshold", "50%", "-compress", "Group4"),
        ("pages.tif", "three.pam"),
        ("film.gif", "-delay", "7", "three.pam", "-loop", "2", "-layers", "optimize"),
        ("plain.tga", "rgb.pam"),
    ]:
        host.run(*words, f"in/{name}")
    add_exif("in/camera.JPG")
    shutil.copy("in/camera.JPG", "in/no extension")


@pytest.mark.usefixtures("assorted")
def test_files_equal_those_of_magick(gpubox):
    assert_as_magick(gpubox, "median 1 gaussian 1.5 shrink 2")
    facts = gpubox.host.text("out/camera.JPG", "-format", "%[exif:Make] %[orientation] %Q", "info:")
    assert facts == "Cam RightTop 81"


@pytest.mark.usefixtures("assorted")
def test_pages_get_a_file_each_where_the_format_holds_one(gpubox):
    assert_as_magick(gpubox, "box 2", "--format", "png", extension="png")
    assert {"pages-0.png", "pages-2.png", "film-1.png"} <= set(list_files("out"))


@pytest.mark.usefixtures("assorted")
def test_quality(gpubox):
    options = "--format=.jpg", "--quality", "37"
    assert_as_magick(gpubox, "box 2", *options, extension="jpg", magick_options=["-quality", "37"])


@pytest.mark.usefixtures("assorted")
def test_compress(gpubox):
    gpubox("threshold 5", "in/camera.JPG", "-o", "out", "--format", "tif", "--compress", "group4")
    assert gpubox.host.text("out/camera.tif", "-format", "%C %z", "info:") == "Group4 1"


@pytest.mark.usefixtures("assorted")
def test_auto_orient(gpubox):
    gpubox("resize 20", "in/camera.JPG", "-o", "out", "--auto-orient")
    gpubox.host.run("in/camera.JPG", "-auto-orient", *process("resize 20"), "right.jpg")
    assert (gpubox.host.picture("out/camera.JPG") == gpubox.host.picture("right.jpg")).all()
    facts = gpubox.host.text("out/camera.JPG", "-format", "%[exif:Make] %[orientation]", "info:")
    assert facts == "Cam TopLeft"


def test_auto_orient_turns_a_faxs_oblong_pixels(gpubox):
    gpubox.host.run("rose:", "-density", "204x98", "-orient", "RightTop", "fax.tif")
    gpubox("add 1", "fax.tif", "-o", "out", "--auto-orient")
    assert gpubox.host.text("out/fax.tif", "-format", "%w %x %y", "info:") == "46 98 204"


@pytest.mark.usefixtures("assorted")
def test_strip_turns_a_webp(gpubox):
    gpubox.host.run("in/camera.JPG", "sideways.webp")
    gpubox("add 1", "sideways.webp", "-o", "out", "--strip")
    height = gpubox.host.text("sideways.webp", "-format", "%h", "info:")
    assert gpubox.host.text("out/sideways.webp", "-format", "%w", "info:") == height


@pytest.mark.parametrize("option", ["--strip", "--auto-orient"])
@pytest.mark.parametrize("place", [33, -12], ids=["before the pixels", "after them"])
def test_a_png_is_turned_by_its_exif(gpubox, option, place):
    gpubox.host.run("rose:", "-strip", "plain.png")
    chunk = b"eXIfII*\0" + struct.pack("<IHHHIII", 8, 1, 0x112, 3, 1, 6, 0)
    chunk = struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))
    data = Path("plain.png").read_bytes()
    Path("a.png").write_bytes(data[:place] + chunk + data[place:])
    upright = np.rot90(gpubox.host.picture("plain.png"), -1)
    for _ in range(2):
        gpubox("add 0", "a.png", "--in-place", option)
        assert np.array_equal(gpubox.host.picture("a.png"), upright)


@pytest.mark.usefixtures("assorted")
def test_resuming_in_place_does_not_pass_a_file_as_stripped(gpubox):
    file = "in/camera.JPG", "--in-place"
    gpubox("add 1", *file)
    assert "'add 0' as the chain" in gpubox("add 1", *file, "--resume", "--strip", status=1)
    gpubox("add 0", *file, "--resume", "--strip")
    assert b"Exif" not in Path("in/camera.JPG").read_bytes()


@pytest.mark.usefixtures("assorted")
@pytest.mark.parametrize("extension", ["jpg", "png", "tif"])
def test_strip_leaves_only_the_colour_profile(gpubox, extension):
    write_profile("colours.icc")
    extras = "-profile", "colours.icc", "-set", "comment", "a secret"
    gpubox.host.run("in/camera.JPG", *extras, "tagged.jpg")
    gpubox("box 1", "tagged.jpg", "-o", "out", "--strip", "--format", extension)
    output = Path(f"out/tagged.{extension}")
    said = gpubox.host.text(output, "-verbose", "info:")
    assert "Profile-icc" in said
    assert not re.search(r"secret|Cam\b|Profile-exif", said)
    assert b"secret" not in output.read_bytes()
    width, height = gpubox.host.text("tagged.jpg", "-format", "%w %h", "info:").split()
    assert gpubox.host.text(output, "-format", "%w %h", "info:").split() == [height, width]


def test_an_escape_has_each_pictures_value(gpubox):
    Path("in").mkdir()
    for side in 20, 60:
        write_pam(f"in/{side}.pam", gpubox.host.noise(side, side, 3))
    chain = "box %[fx:w/20]"
    assert_as_magick(gpubox, chain)
    assert "2 done earlier" in gpubox(chain, "in", "-o", "out", "--resume")
    assert "2 filtered" in gpubox("box %[fx:w/10]", "in", "-o", "out", "--resume")


def test_public_files(gpubox, public_files):
    Path("in").mkdir()
    for path in [
        *sorted(public_files.glob("pngsuite/[bt]*"))[::4],
        *public_files.glob("tiff/*-16*"),
    ]:
        shutil.copy(path, "in")
    assert_as_magick(gpubox, "gaussian 1")


def test_the_variant_is_that_of_the_users_magick(gpubox):
    write_pam("a.pam", np.full((4, 4), 200, np.uint8))
    gpubox.host.run("a.pam", "-define", "quantum:format=floating-point", "-depth", "32", "a.miff")
    gpubox("add 100", "a.miff", "-o", "out")
    brightest = float(gpubox.host.text("out/a.miff", "-format", "%[fx:maxima]", "info:"))
    assert brightest == pytest.approx(300 / 255 if gpubox.host.hdri else 1, abs=1e-3)


def test_results_have_a_line_for_each_picture(gpubox):
    page = np.full((120, 160), 255, np.uint8)
    page[20::20, 10:-10] = 0
    write_pams("two.pam", [page, page.T.copy()])
    Path("bad.png").write_text("not a picture")
    words = "hough-lines", "two.pam", "bad.png", "-o", "out", "--format", "png"
    gpubox(*words, "--results", "results.jsonl", status=1)

    bad, *pages = read_results()
    assert (bad["input"], bad["status"]) == ("bad.png", "failed")
    assert "cannot be read" in bad["error"]
    assert len(pages) == 2
    for index, line in enumerate(pages):
        show = "-format", "%[gpubox:result]", "info:"
        found = json.loads(gpubox.host.text(f"two.pam[{index}]", *process("hough-lines"), *show))
        assert line == {
            "input": "two.pam",
            "status": "filtered",
            "output": f"out/two-{index}.png",
            "page": index,
            "backend": "cpu",
            "result": found,
        }

    gpubox(*words, "--resume", "--results", "-", status=1)
    kept = [line for line in map(json.loads, gpubox.stdout.splitlines()) if "result" in line]
    assert [(line["status"], line["result"]) for line in kept] == [
        ("kept", line["result"]) for line in pages
    ]


def test_a_chain_combines_the_pages_of_a_file(gpubox):
    Path("in").mkdir()
    write_pams("in/pair.pam", [gpubox.host.noise(32, 32, 1, seed) for seed in range(2)])
    assert_as_magick(gpubox, "demons iterations=2")

    before = Path("in/pair.pam").read_bytes()
    assert "lose pages" in gpubox("demons iterations=2", "in", "--in-place", status=1)
    assert Path("in/pair.pam").read_bytes() == before
    make("single.pgm")
    assert "has one page" in gpubox("demons", "single.pgm", "-o", "out", status=1)


@pytest.mark.parametrize("kind", ["jpg", "png", "gif", "tif", "bmp", "ppm", "tga"])
def test_a_damaged_file_is_named_and_the_rest_go_on(gpubox, kind):
    write_pam("noise.pam", gpubox.host.noise(64, 64, 3))
    Path("in").mkdir()
    gpubox.host.run("noise.pam", f"in/sound.{kind}")
    whole = Path(f"in/sound.{kind}").read_bytes()
    damaged = {"cut": whole[: len(whole) // 2], "empty": b"", "junk": b"<html>Not found</html>"}
    for name, data in damaged.items():
        Path(f"in/{name}.{kind}").write_bytes(data)

    for destination in "--output=out", "--in-place":
        printed = gpubox(CHAIN, "in", destination, status=1)
        assert "1 filtered" in printed and "3 failed" in printed
        for name, data in damaged.items():
            assert f"gpubox: in/{name}.{kind}: " in printed
            assert Path(f"in/{name}.{kind}").read_bytes() == data
    assert list_files("out") == [f"sound.{kind}"]


def test_one_gpu_serves_all_the_workers(gpubox):
    if not gpubox.host.standin:
        pytest.skip("built without CUDA")
    Path("in").mkdir()
    for seed in range(6):
        write_pam(f"in/{seed}.pam", gpubox.host.noise(20, 30, 3, seed))
    gpubox("box 2", "in", "-o", "cpu", "--backend", "cpu")
    words = "box 2", "in", "-o", "gpu", "--backend", "cuda", "--jobs", "4"
    assert "(6 on the GPU)" in gpubox(*words, LD_LIBRARY_PATH=gpubox.host.standin)
    for name in list_files("cpu"):
        assert Path("gpu", name).read_bytes() == Path("cpu", name).read_bytes()
