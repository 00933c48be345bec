"""Drives a real ImageMagick, and carries numpy arrays in and out of it as PAM files."""

import os
import re
import struct
import subprocess
from pathlib import Path
from typing import NamedTuple

import numpy as np

LAYOUTS = {
    "GRAYSCALE": 1,
    "GRAYSCALE_ALPHA": 2,
    "RGB": 3,
    "RGB_ALPHA": 4,
    "CMYK": 4,
    "CMYK_ALPHA": 5,
}
USUAL_LAYOUT = {1: "GRAYSCALE", 2: "GRAYSCALE_ALPHA", 3: "RGB", 4: "RGB_ALPHA", 5: "CMYK_ALPHA"}


class Example(NamedTuple):
    """A chain, and whether it combines two pictures."""

    chain: str
    needs_pair: bool = False


def format_pam(pixels, layout=None):
    """Takes rows of pixels, whose type is uint8 or uint16."""
    pixels = np.atleast_3d(pixels)
    height, width, channels = pixels.shape
    header = (
        f"P7\nWIDTH {width}\nHEIGHT {height}\nDEPTH {channels}\n"
        f"MAXVAL {np.iinfo(pixels.dtype).max}\n"
        f"TUPLTYPE {layout or USUAL_LAYOUT[channels]}\nENDHDR\n"
    )
    return header.encode() + pixels.astype(pixels.dtype.newbyteorder(">")).tobytes()


def write_pam(path, pixels, layout=None):
    Path(path).write_bytes(format_pam(pixels, layout))


def write_pams(path, pictures):
    Path(path).write_bytes(b"".join(map(format_pam, pictures)))


def parse_pams(data):
    """Every picture in a PAM stream, as int64 arrays of rows, columns and channels."""
    pictures = []
    while data:
        header, data = data.split(b"ENDHDR\n", 1)
        fields = dict(re.findall(r"^([A-Z]+) (.*)$", header.decode(), re.MULTILINE))
        shape = [int(fields[key]) for key in ("HEIGHT", "WIDTH", "DEPTH")]
        sample = ">u2" if int(fields["MAXVAL"]) > 255 else "u1"
        pixels = np.frombuffer(data, sample, np.prod(shape))
        pictures.append(pixels.reshape(shape).astype(np.int64))
        data = data[pixels.nbytes :]
    return pictures


class Host:
    """One variant of ImageMagick with our module, as tests/magick/meson.build describes it."""

    def __init__(self):
        self.program = os.environ["GPUBOX_TEST_MAGICK"]
        self.module = Path(os.environ["GPUBOX_TEST_MODULE"])
        major, quantum = self.module.name.split(".")
        self.version = int(major)
        self.hdri = quantum.endswith("HDRI")
        self.depth = int(quantum.removeprefix("Q").removesuffix("HDRI"))
        self.sample = np.uint8 if self.depth == 8 else np.uint16
        self.white = 2**self.depth - 1
        self.standin = os.environ.get("GPUBOX_TEST_STANDIN")
        if self.version == 7:
            self.mogrify = [self.program, "mogrify"]
            self.convert = [self.program, "convert"]
        else:
            path = Path(self.program)
            self.mogrify = [path.with_name(path.name.replace("convert", "mogrify"))]
            self.convert = [self.program]

    def environment(self, module=None, **more):
        """Ignores the user's own settings, and hides any real GPU."""
        names = (name for name in os.environ if not name.startswith(("GPUBOX_", "MAGICK_")))
        folder = str(module or self.module)
        result = {name: os.environ[name] for name in names} | {
            "MAGICK_CODER_FILTER_PATH": folder,
            "MAGICK_FILTER_MODULE_PATH": folder,
            "CUDA_VISIBLE_DEVICES": "",
            "LC_ALL": "C",
        }
        if preload := os.environ.get("GPUBOX_TEST_PRELOAD"):
            # ImageMagick has leaks of its own.
            result |= {"LD_PRELOAD": preload, "ASAN_OPTIONS": "detect_leaks=0:abort_on_error=1"}
        return result | {name: str(value) for name, value in more.items()}

    def attempt(self, *arguments, command=None, **environment):
        """Runs a command that may fail, but not crash."""
        words = [str(word) for word in [*(command or [self.program]), *arguments]]
        done = subprocess.run(
            words, env=self.environment(**environment), capture_output=True, timeout=300
        )
        done.stderr = done.stderr.decode(errors="replace")
        assert done.returncode >= 0, done.stderr
        return done

    def run(self, *arguments, **options):
        """Runs a command that must succeed in silence, and returns its output."""
        done = self.attempt(*arguments, **options)
        assert (done.returncode, done.stderr) == (0, "")
        return done.stdout

    def text(self, *arguments, **options):
        return self.run(*arguments, **options).decode()

    def pictures(self, *arguments, depth=None, **options):
        """The pictures that a command ends with."""
        pictures = parse_pams(self.run(*arguments, "-depth", self.depth, "pam:-", **options))
        # We round to a lower depth ourselves, since -depth truncates in ImageMagick 6.9.11.
        step = self.white // (2 ** (depth or self.depth) - 1)
        return [(picture + step // 2) // step for picture in pictures]

    def picture(self, *arguments, **options):
        (picture,) = self.pictures(*arguments, **options)
        return picture

    def apply(self, pixels, chain, *before, layout=None, **options):
        """Filters an array at its own depth. `before` are options for the command."""
        write_pam("in.pam", pixels, layout)
        depth = 8 * pixels.itemsize
        return self.picture("in.pam", *before, *process(chain), depth=depth, **options)

    def noise(self, height, width, channels, seed=0):
        random = np.random.default_rng(seed)
        return random.integers(0, self.white, (height, width, channels), self.sample, endpoint=True)


def process(chain=""):
    return "-process", f"gpubox {chain}".strip()


def assert_near(actual, expected, tolerance=0):
    expected = np.atleast_3d(expected)
    assert actual.shape == expected.shape
    assert np.abs(actual - expected).max() <= tolerance


def spread(pixels):
    """Turns gray into RGB, and leaves alpha and other pictures as they are."""
    channels = {1: [0, 0, 0], 2: [0, 0, 0, 1]}.get(pixels.shape[-1], slice(None))
    return pixels[..., channels]


def assert_refused(done, *words):
    assert done.returncode > 0
    # Version 7 discourages its `convert`.
    lines = [line for line in done.stderr.splitlines() if line and "deprecated" not in line]
    (message,) = lines
    assert "gpubox" in message
    for word in words:
        assert word in message.lower()


def snapshot():
    """Every file under the current folder."""
    files = (path for path in Path().rglob("*") if path.is_file())
    return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in files}


def write_profile(path):
    """An ICC profile for RGB that coders accept. It has no tags, and too much noise to deflate."""
    header = struct.pack(
        ">I4xI12s12x4s28x3I", 400, 2 << 24, b"mntrRGB XYZ ", b"acsp", 63190, 65536, 54061
    )
    Path(path).write_bytes(header.ljust(132, b"\0") + np.random.default_rng(1).bytes(268))
