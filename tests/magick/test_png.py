"""Our PNG writer: the stock writer's chunks, a TIFF's pixels, and errors that show."""

import os
import struct
import subprocess
import zlib
from pathlib import Path

import cv2
import numpy as np
import pytest
from harness import assert_near, process, spread, write_pam, write_profile

BY_HOST = ("-define", "gpubox:png=host")
SAME = process("add 0")
# The stock writer records the time of writing.
EPOCH = {"SOURCE_DATE_EPOCH": 1700000000}


def read_chunks(path):
    data, chunks, at = Path(path).read_bytes(), [], 8
    while at < len(data):
        size, kind = struct.unpack_from(">I4s", data, at)
        chunks.append((kind, data[at + 8 : at + 8 + size]))
        at += size + 12
    return chunks


def idat(path):
    return b"".join(body for kind, body in read_chunks(path) if kind == b"IDAT")


def outline(path):
    """Every chunk in order, with one mark for a run of IDAT chunks."""
    chunks = [(kind, b"" if kind == b"IDAT" else body) for kind, body in read_chunks(path)]
    return [chunk for i, chunk in enumerate(chunks) if i == 0 or chunk != chunks[i - 1]]


def is_ours(path):
    """A zlib header names the level, and ours names another than the stock writer's."""
    return idat(path)[:2] == b"\x78\x9c"


def decode(path):
    """RGBA of 16 bits, as libpng reads it for OpenCV."""
    pixels = np.atleast_3d(cv2.imread(str(path), cv2.IMREAD_UNCHANGED))
    return widen(pixels[..., [2, 1, 0, 3][: pixels.shape[2]]] if pixels.shape[2] > 1 else pixels)


def widen(pixels, depth=None):
    scale = 257 if (depth or 8 * pixels.itemsize) == 8 else 1
    pixels = spread(pixels.astype(np.int64) * scale)
    opaque = np.full((*pixels.shape[:2], 4 - pixels.shape[2]), 65535)
    return np.dstack([pixels, opaque])


def complaints(path):
    return subprocess.run(["pngcheck", "-q", path], capture_output=True, text=True).stdout


def write_both(host, *arguments, prefix=""):
    """Writes ours.png and host.png in one command, and checks that only their IDAT differs."""
    done = host.attempt(
        *arguments, "-write", f"{prefix}ours.png", *BY_HOST, f"{prefix}host.png", **EPOCH
    )
    assert done.returncode == 0, done.stderr
    assert not is_ours("host.png")
    assert outline("ours.png") == outline("host.png")
    assert_near(decode("ours.png"), decode("host.png"))
    assert complaints("ours.png") == complaints("host.png").replace("host.png", "ours.png")
    return done


def noise(height, width, channels, dtype=np.uint8):
    top = np.iinfo(dtype).max
    return np.random.default_rng(0).integers(0, top, (height, width, channels), dtype, True)


def few(colors, height=23, width=37):
    """A picture that has each of these colours."""
    colors = np.array(colors, np.uint8).reshape(len(colors), -1)
    order = np.random.default_rng(1).permutation(height * width) % len(colors)
    return colors[order].reshape(height, width, -1)


def ramp(count):
    return [(i % 256, i // 256, 7) for i in range(count)]


def ending_in(pixels, color):
    """Only the last pixel, many bands down, tells this picture from a simpler one."""
    pixels = np.tile(pixels, (16, 16, 1))
    pixels[-1, -1] = color
    return pixels


GRAY16 = noise(40, 40, 1, np.uint16).repeat(3, 2)
OPAQUE = np.dstack([noise(40, 40, 3), np.full((40, 40), 255, np.uint8)])
PICTURES = {
    **{f"noise-{n}": noise(23, 37, n) for n in (1, 2, 3, 4)},
    **{f"deep-{n}": noise(23, 37, n, np.uint16) for n in (1, 2, 3, 4)},
    "one-pixel": few([(9, 8, 7)], 1, 1),
    "one-row": noise(1, 900, 3),
    "one-column": noise(900, 1, 3),
    "gray-1-bit": few([0, 255]),
    "gray-2-bit": few([0, 85, 170, 255]),
    "gray-4-bit": few(range(0, 256, 17)),
    **{f"colors-{n}": few(ramp(n)) for n in (3, 15, 255, 256, 257)},
    "keyed": few([(1, 2, 3, 0), (9, 9, 0, 255), (0, 9, 9, 255)]),
    "keyed-gray": few([(1, 0), (9, 255), (77, 255)]),
    "translucent": few([(1, 2, 3, 0), (9, 9, 0, 100), (0, 9, 9, 255)]),
    "opaque-alpha": OPAQUE,
    "shallow-in-16": noise(23, 37, 3).astype(np.uint16) * 257,
    "late-color": ending_in(GRAY16, (1, 2, 3)),
    "late-depth": ending_in(noise(40, 40, 3).astype(np.uint16) * 257, (1, 2, 3)),
    "late-gray": ending_in(few([0, 255], 40, 40), 3),
    "late-overflow": ending_in(few(ramp(255), 40, 40), (9, 9, 9)),
}


@pytest.mark.parametrize("name", PICTURES)
def test_same_file_as_without_gpubox(host, name):
    write_pam("in.pam", PICTURES[name])
    host.run("in.pam", "-write", "stock.png", *SAME, "ours.png", **EPOCH)
    assert is_ours("ours.png") and not is_ours("stock.png")
    assert complaints("ours.png") == ""
    # A changed picture gets a tIME chunk.
    ours, stock = ([c for c in outline(f) if c[0] != b"tIME"] for f in ("ours.png", "stock.png"))
    assert ours == stock
    assert_near(decode("ours.png"), decode("stock.png"))


@pytest.mark.parametrize(
    ("options", "kind"),
    [
        (["-repage", "90x80+5-6"], b"caNv"),
        (["-repage", "37x1"], b"caNv"),
        (["-repage", "1x257"], b"caNv"),
        (["-units", "PixelsPerInch", "-density", "300x150"], b"pHYs"),
        (["-set", "comment", "long " * 900], b"zTXt"),
        ([], b"eXIf"),
        (["-profile", "in.icc"], b"iCCP"),
        (["-background", "#123456"], b"bKGD"),
        (["-strip"], b"IHDR"),
        (["-define", "png:exclude-chunk=all"], b"IHDR"),
        (["-colorspace", "RGB"], b"IHDR"),
        (["-colorspace", "CMYK"], b"IHDR"),
        (["-colorspace", "Lab"], b"IHDR"),
        (["-alpha", "set", "-alpha", "deactivate"], b"IHDR"),
        (["-type", "TrueColorAlpha"], b"IHDR"),
        (["-type", "Grayscale"], b"IHDR"),
        (["-depth", "4"], b"IHDR"),
        (["-channel", "R"], b"IHDR"),
    ],
)
def test_metadata(host, options, kind):
    jpeg = cv2.imencode(".jpg", noise(23, 37, 3))[1].tobytes()
    exif = b"Exif\0\0II*\0" + struct.pack("<IHHHIII", 8, 1, 274, 3, 1, 6, 0)
    Path("in.jpg").write_bytes(
        jpeg[:2] + struct.pack(">HH", 0xFFE1, 2 + len(exif)) + exif + jpeg[2:]
    )
    write_profile("in.icc")
    write_both(host, "in.jpg", *process("box 1"), *options)
    assert kind in dict(outline("ours.png"))


def test_public_files(host):
    if not (folder := os.environ.get("GPUBOX_TEST_FILES")):
        pytest.skip("GPUBOX_TEST_FILES is not set")
    # PngSuite's damaged files begin with x.
    files = [path for path in sorted(Path(folder).rglob("*.png")) if path.name[0] != "x"]
    assert files
    for chain in ("add 0", "box 1"):
        outputs = ("-write", "ours-%d.png", *BY_HOST, "host-%d.png")
        done = host.attempt(*files, *process(chain), *outputs, **EPOCH)
        assert done.returncode == 0, done.stderr
        for i, path in enumerate(files):
            ours, stock = f"ours-{i}.png", f"host-{i}.png"
            assert is_ours(ours) and outline(ours) == outline(stock), path
            assert np.array_equal(decode(ours), decode(stock)), path
        subprocess.run(["pngcheck", "-q", *Path().glob("ours-*.png")], check=True)


WAYS = [
    "out.png",
    "PNG24:out.png",
    "PNG32:out.png",
    "PNG00:out.png",
    "-quality 90 out.png",
    "-interlace PNG out.png",
    "-define gpubox:png=host out.png",
    "-define png:compression-level=1 out.png",
    "-define png:color-type=2 -define png:bit-depth=8 out.png",
    "-define png:format=png24 -quality 10 out.png",
    "-depth 8 out.png",
    "-strip -quality 90 -depth 8 out.png",
    "-limit memory 0 -limit map 0 -flip -flip out.png",
]


@pytest.mark.parametrize("way", WAYS)
def test_rounds_to_nearest(host, way):
    pixels = noise(40, 50, 3)
    write_pam("in.pam", pixels)
    host.run("in.pam", *process("box 3"), *way.split())
    exact = cv2.blur(pixels.astype(float), (7, 7), borderType=cv2.BORDER_REPLICATE)
    assert_near(decode("out.png")[..., :3] / 257, exact, 0.5)


@pytest.mark.parametrize("way", ["out.png", "PNG8:out.png"])
def test_palettes_round_to_nearest(host, way):
    pixels = few([(10, 20, 30), (13, 20, 34)])
    write_pam("in.pam", pixels)
    host.run("in.pam", *process("box 1"), *way.split())
    assert dict(outline("out.png"))[b"IHDR"][9] == 3
    exact = cv2.blur(pixels.astype(float), (3, 3), borderType=cv2.BORDER_REPLICATE)
    # ImageMagick 7.1.2 merges near colours for PNG8, whatever made them.
    write_pam("rounded.pam", exact.round().astype(np.uint8))
    host.run("rounded.pam", way.replace("out", "stock"))
    assert_near(decode("out.png"), decode("stock.png"))
    if way == "out.png":
        assert_near(decode("out.png")[..., :3] / 257, exact, 0.5)


def test_an_images_own_palette_rounds_to_nearest(host):
    write_pam("in.pam", noise(30, 40, 3))
    command = ("in.pam", *process("box 1"), "-colors", 16)
    host.run(*command, "out.png")
    assert_near(decode("out.png"), widen(host.picture(*command, depth=8), 8))


def test_lists_and_mogrify_round_to_nearest(host):
    write_pam("in.pam", noise(30, 40, 4))
    expected = widen(host.picture("in.pam", *process("box 1"), depth=8), 8)
    host.run("in.pam", "in.pam", *process("box 1"), "-quality", 90, "list.png")
    host.run("-format", "png", *process("box 1"), "-depth", 8, "in.pam", command=host.mogrify)
    for name in ("list-0.png", "list-1.png", "in.png"):
        assert_near(decode(name), expected)


@pytest.mark.parametrize("depth", [1, 4, 8, 12])
def test_a_following_depth_rounds_to_nearest(host, depth):
    if depth >= host.depth:
        pytest.skip("the host has no more bits than that")
    write_pam("in.pam", noise(30, 40, 4, np.uint16))
    top = 2**depth - 1
    exact = host.picture("in.pam", *SAME) * top / host.white
    reduced = host.picture("in.pam", *SAME, "-depth", depth) * top / host.white
    assert_near(np.rint(reduced), exact, 0.5)


def test_operators_before_depth_keep_their_precision(host):
    write_pam("in.pam", noise(30, 40, 3))
    steps = ("-evaluate", "multiply", 1.9, "-depth", 8)
    host.run("in.pam", *process("box 1"), "-depth", host.depth, "fine.miff")
    # HDRI keeps more than the file does.
    assert_near(
        host.picture("in.pam", *process("box 1"), *steps, depth=8),
        host.picture("fine.miff", *steps, depth=8),
        int(host.hdri),
    )


def test_rounding_needs_no_more_room_than_the_stock_writer(host):
    if host.version == 7:
        pytest.skip("it keeps a clone of what it writes, and its default limits allow for that")
    write_pam("in.pam", noise(300, 400, 4))
    copy = 300 * 400 * 4 * (4 if host.hdri else host.depth // 8)
    limits = ("-limit", "memory", 0, "-limit", "map", 0, "-limit", "disk", int(2.7 * copy))
    host.run(*limits, "in.pam", *process("box 1"), "-quality", 10, "out.png")
    assert_near(decode("out.png"), widen(host.picture("in.pam", *process("box 1"), depth=8), 8))


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
@pytest.mark.parametrize("channels", [1, 2, 3, 4])
def test_pixels_are_a_tiffs(host, channels, dtype):
    write_pam("in.pam", noise(30, 40, channels, dtype))
    write_both(host, "in.pam", *process("unsharp 2"), "-write", "out.tif")
    assert_near(decode("ours.png"), widen(host.picture("out.tif"), host.depth))


@pytest.mark.parametrize(
    ("prefix", "dtype", "depth"), [("PNG24:", np.uint16, 8), ("PNG48:", np.uint8, 16)]
)
def test_the_format_overrules_the_depth(host, prefix, dtype, depth):
    write_pam("in.pam", noise(30, 40, 3, dtype))
    write_both(host, "in.pam", *process("box 1"), prefix=prefix)
    expected = host.picture("in.pam", *process("box 1"), depth=min(depth, host.depth))
    assert_near(decode("ours.png"), widen(expected, min(depth, host.depth)))


@pytest.mark.parametrize("options", [(), BY_HOST])
def test_later_outputs_keep_their_precision(host, options):
    write_pam("in.pam", noise(30, 40, 3))
    alone = host.picture("in.pam", *process("box 1"))
    assert_near(host.picture("in.pam", *process("box 1"), *options, "-write", "a.png"), alone)


def test_masks_do_not_stop_the_rounding(host):
    write_pam("in.pam", noise(30, 40, 3))
    write_pam("mask.pam", few([0, 255], 30, 40))
    mask = "-write-mask" if host.version == 7 else "-mask"
    write_both(host, "in.pam", *process("box 1"), mask, "mask.pam")
    expected = host.picture("in.pam", *process("box 1"), depth=8)
    assert_near(decode("ours.png"), widen(expected, 8))


@pytest.mark.parametrize(
    "options",
    [BY_HOST, ("-quality", 75), ("-define", "png:compression-strategy=1"), ("-interlace", "PNG")],
)
def test_settings_choose_the_stock_writer(host, options):
    write_pam("in.pam", noise(30, 40, 3))
    host.run("in.pam", *options, "stock.png")
    host.run("in.pam", *options, *SAME, "out.png")
    assert idat("out.png") == idat("stock.png")


def test_environment_and_bad_setting(host):
    host.run("rose:", *SAME, "out.png", GPUBOX_PNG="host")
    assert not is_ours("out.png")
    done = host.attempt("rose:", *SAME, "-define", "gpubox:png=hots", "bad.png")
    assert done.returncode == 1 and "gpubox:png=hots" in done.stderr


def test_lists_pipes_and_mogrify(host):
    host.run("rose:", *SAME, "rose:", "out.png")
    assert is_ours("out-0.png") and not is_ours("out-1.png")
    Path("piped.png").write_bytes(host.run("rose:", *SAME, "png:-"))
    host.run(*SAME, "out-1.png", command=host.mogrify)
    assert idat("out-0.png") == idat("piped.png") == idat("out-1.png")


def test_other_programs_keep_their_writer(host):
    write_pam("in.pam", noise(30, 40, 3))
    host.run("box", 0, "in.pam", "out.png", command=[os.environ["GPUBOX_TEST_EMBEDDER"]])
    assert not is_ours("out.png")


def make_scene(name):
    """Pictures of three bands, which between them reach each coder."""
    grain = noise(700, 1100, 3)
    smooth = cv2.resize(noise(35, 55, 3), (1100, 700), interpolation=cv2.INTER_CUBIC)
    page = np.full_like(grain, 255)
    for y in range(20, 700, 18):
        cv2.putText(page, f"{y**7} the quick brown fox " * 4, (5, y), 0, 0.5, (y, 0, 0), 1, 16)
    return {
        "grainy": smooth // 2 + grain // 32,
        "smooth": smooth,
        "blurred": cv2.GaussianBlur(smooth, (0, 0), 10),
        "page": page,
        "tiles": np.tile(grain[:7], (100, 1, 1)),
        "mixed": np.where(
            (np.arange(700) % 317 // 106 == 1)[:, None, None], grain, grain[[0, 1] * 350]
        ),
        "flat": np.full_like(grain, 77),
    }[name]


@pytest.mark.parametrize("name", ["grainy", "smooth", "blurred", "page", "tiles", "mixed", "flat"])
def test_bands(host, name):
    pixels = make_scene(name)
    write_pam("in.pam", pixels)
    threads = [("-define", f"gpubox:threads={n}", "-write", f"{n}.png") for n in (1, 2)]
    host.run("in.pam", "-write", "stock.png", *SAME, *threads[0], *threads[1], "null:")
    assert is_ours("1.png") and idat("1.png") == idat("2.png")
    zlib.decompress(idat("1.png"))  # which checks the Adler sum
    assert complaints("1.png") == ""
    assert_near(decode("1.png"), widen(pixels))
    limit = 1.05 if name in ("grainy", "smooth", "blurred") else 1.1
    assert os.path.getsize("1.png") <= limit * os.path.getsize("stock.png")


@pytest.mark.parametrize("options", [(), BY_HOST])
@pytest.mark.parametrize("size", [4, 200])
def test_failed_writes_are_errors(host, size, options):
    write_pam("in.pam", noise(size, size, 3))
    command = [host.program, "in.pam", *SAME, *options]

    def attempt(output, **streams):
        done = subprocess.run(
            [*command, output], env=host.environment(), stderr=subprocess.PIPE, text=True, **streams
        )
        assert done.returncode == 1
        return done.stderr

    assert "No space left" in attempt("png:/dev/full")
    assert "No such file" in attempt("missing/out.png")
    with open("/dev/full", "wb") as full:
        assert "No space left" in attempt("png:-", stdout=full)
    reader, writer = os.pipe()
    os.close(reader)
    # Python ignores SIGPIPE, and so then does the command.
    assert "Broken pipe" in attempt("png:-", stdout=writer, restore_signals=False)
    os.close(writer)


def test_the_stock_writers_warnings_remain(host):
    done = write_both(host, "rose:", *SAME, "-define", "png:bit-depth=3")
    alone = host.attempt("rose:", *SAME, "-define", "png:bit-depth=3", "out.png")
    assert is_ours("out.png") and "png:bit-depth" in alone.stderr and "png:bit-depth" in done.stderr
