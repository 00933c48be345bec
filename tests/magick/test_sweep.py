"""Every public file goes through every filter, and gives what its plain twin gives.

A twin holds the same samples at the host's full depth, with no palette and no metadata. One process
takes all the files, since starting ImageMagick costs more than filtering most of them.
"""

import struct
from pathlib import Path

import numpy as np
import pytest
import reference
from harness import Host, process, spread

PLAIN = ["-evaluate", "multiply", 1, "-strip", "+repage"]
# %# is a hash of the samples, which version 6 takes at the image's depth.
DEEP = ["-depth", 32]
# The layout of a file shows in a corner of it, and many filters take long on the whole.
CORNER = ["-crop", "80x64+0+0"]
# ImageMagick 7 reads seven channels from this, which is more than some filters take.
BANDS = "shapes_hyper.tif"
# Floats far above 1, which only an HDRI build can hold.
HEIGHTS = "caspian.tif"


def add_exif(path):
    """Gives a JPEG file a maker, and an orientation of RightTop."""
    tags = struct.pack(">HHI4sHHIH2x", 0x10F, 2, 4, b"Cam", 0x112, 3, 1, 6)
    exif = b"Exif\0\0MM\0*" + struct.pack(">IH", 8, 2) + tags + bytes(4)
    data = path.read_bytes()
    path.write_bytes(data[:2] + struct.pack(">HH", 0xFFE1, len(exif) + 2) + exif + data[2:])


def make_more_files(host, folder):
    """The kinds that the public files lack."""
    frames = ["-page", "60x50+3+4", "rose:[30x20]", "-page", "60x50+19+1", "rose:[9x8]"]
    host.run("-delay", 7, "-dispose", "previous", *frames, "-coalesce", folder / "animation.gif")
    host.run(*frames, folder / "layers.miff")
    host.run("rose:", "-crop", "18x16", "+repage", folder / "pages.tif")
    rules = " ".join(f"line 0,{y} 79,{y + 8}" for y in range(2, 54, 7))
    host.run("-size", "80x64", "xc:white", "-draw", rules, "-depth", 8, folder / "tilted.png")
    host.run("rose:", "-type", "bilevel", "-compress", "group4", folder / "fax.tif")
    fading = [
        "-evaluate",
        "divide",
        3,
        "-alpha",
        "set",
        "-channel",
        "A",
        "-fx",
        "0.6+0.4*i/w",
        "+channel",
        "-depth",
        16,
    ]
    host.run("rose:", *fading, "-define", "tiff:alpha=associated", folder / "associated.tif")
    host.run("rose:", "-units", "PixelsPerInch", "-density", "300x150", folder / "camera.jpg")
    add_exif(folder / "camera.jpg")
    return sorted(folder.iterdir())


@pytest.fixture(scope="module")
def files(public_files, tmp_path_factory):
    public = sorted(public_files.glob("*/*"))
    public = [path for path in public if path.suffix in (".png", ".tif", ".tiff", ".jpg")]
    assert len(public) > 60
    return public + make_more_files(Host(), tmp_path_factory.mktemp("files"))


def trim(host):
    """One variant takes the large files whole. A corner of each keeps the others' sweeps short."""
    return [] if host.version == 7 and not host.hdri else CORNER


def write_twins(host, *inputs):
    # Other formats round floats, or compute gray from its three copies in version 6.
    host.run("-quiet", *inputs, *PLAIN, *DEEP, "twins.mpc")
    kinds = host.text("twins.mpc", "-format", "%r\n", "info:").splitlines()
    assert all(kind.startswith("DirectClass") for kind in kinds)


def apply_to_copies(example, count):
    """Options that print a line for each of `count` images: its size, pixels and findings."""
    run = [*process(example.chain), *DEEP, "-write", "info:-", "-delete", "0--1", ")"]
    if not example.needs_pair:
        return ["(", "-clone", "0--1", *run]
    moved = ["(", "+clone", "-roll", "+1+0", ")", "+swap"]
    return [word for index in range(count) for word in ["(", "-clone", index, *moved, *run]]


def describe(host, inputs, examples, count):
    options = [word for example in examples for word in apply_to_copies(example, count)]
    done = host.attempt(
        "-quiet", "-format", "%wx%h %# %[gpubox:result]\f", *inputs, *options, "null:"
    )
    return done.returncode, done.stderr, done.stdout.decode().split("\f")[:-1]


def test_every_file_equals_its_twin_in_every_filter(host, files, filters):
    refused = [BANDS] * (host.version == 7) + [HEIGHTS] * (not host.hdri)
    inputs = [*(path for path in files if path.name not in refused), *CORNER]
    write_twins(host, *inputs)
    pictures = host.text("-quiet", *inputs, *DEEP, "-format", "%f[%s] %#\n", "info:").splitlines()
    cases = [(name, *picture.split()) for name in filters for picture in pictures]

    status, errors, actual = describe(host, inputs, filters.values(), len(pictures))
    assert (status, errors) == (0, "")
    expected = describe(host, ["twins.mpc"], filters.values(), len(pictures))[2]
    rows = list(zip(cases, actual, expected, strict=True))
    assert [case[:2] for case, ours, twin in rows if ours != twin] == []
    assert {name for (name, _, before), ours, _ in rows if before not in ours} == set(filters)


def test_every_file_equals_its_twin_in_the_filters_for_whole_scenes(host, files):
    """These have no example. A picture aligns to its own copy, however little it shows."""
    inputs = [*(path for path in files if path.name not in (BANDS, HEIGHTS)), *CORNER]
    write_twins(host, *inputs)
    count = len(host.text("twins.mpc", "-format", "%f\n", "info:").splitlines())
    run = [*process("align stack method=median page"), *DEEP, "-write", "info:-", "+delete", ")"]
    options = [word for index in range(count) for word in ["(", "-clone", f"{index},{index}", *run]]
    ours, twins = (
        host.text("-quiet", "-format", "%wx%h %#\n", *pictures, *options, "null:").splitlines()
        for pictures in (inputs, ["twins.mpc"])
    )
    assert len(ours) == count and ours == twins


def test_many_channels_equal_their_twin_or_are_refused(host, public_files, filters):
    if host.version == 6:
        pytest.skip("ImageMagick 6 has no meta channels")
    inputs = [public_files / "tiff" / BANDS]
    write_twins(host, *inputs)
    accepted = []
    for name, example in filters.items():
        status, errors, actual = describe(host, inputs, [example], 1)
        if status:
            assert "channels" in errors
        else:
            assert actual == describe(host, ["twins.mpc"], [example], 1)[2], name
            accepted.append(name)
    assert {"box", "gaussian", "add", "median"} <= set(accepted)


def rewrite(host, files, folder, *options):
    Path(folder).mkdir()
    # Compressing a large PNG well takes longer than all the rest.
    quick = ["-define", "png:compression-level=0", "-define", "png:compression-filter=0"]
    host.run("-quiet", "-path", folder, *quick, *options, *files, command=host.mogrify)
    return [Path(folder, path.name) for path in files]


def test_every_file_keeps_its_metadata_and_its_new_levels(host, files):
    # ImageMagick cannot read its own copy of the first, and mixes up the second's gray and alpha.
    files = [path for path in files if path.stem not in ("caspian", "minisblack-2c-8b-alpha")]
    blurred = rewrite(host, files, "blurred", *trim(host), *process("box 1"))
    # Version 6 with HDRI fails to write floats without compression.
    copied = rewrite(host, files, "copied", *trim(host), *["-compress", "zip"] * host.hdri)

    facts = (
        "%f %wx%h %g %T %D %x %y %U %[gamma] %[orientation] %[profiles] %[profile:icc] %[EXIF:*]\f"
    )
    ours, hosts = (
        host.text("-quiet", *paths, "-format", facts, "info:") for paths in (blurred, copied)
    )
    assert ours.split("\f") == hosts.split("\f")
    assert all(word in ours for word in ["exif:Make=Cam", "RightTop", "icc", "300 150", "+19+1"])

    # JPEG and GIF cannot hold every result.
    exact = [i for i, path in enumerate(files) if path.suffix not in (".jpg", ".gif")]
    sources = ["-quiet", *(files[i] for i in exact), *trim(host)]
    kinds = host.text(*sources, "-format", "%f %A\n", "info:").splitlines()
    results = host.pictures("-quiet", *(blurred[i] for i in exact))
    wrong = {}
    for kind, before, after in zip(kinds, host.pictures(*sources), results, strict=True):
        name, alpha = kind.split()
        alpha = alpha not in ("False", "Undefined")
        expected = reference.box(before, 1, alpha=alpha)
        error = np.abs(spread(after) - spread(expected)).max() * 255 / host.white
        if error > 1:
            wrong[name] = error
    assert wrong == {}
