"""The command line."""

import argparse
import math
import os
import re
import shlex
from pathlib import Path

from pictures import Format

DESCRIPTION = """\
Times gpubox beside its peers and the hosts' built-ins, and checks every output.

  A  kernels on the GPU        D  whole ImageMagick commands   G  GIMP
  B  host to host on the GPU   E  `auto` by size and threads   M  size and memory
  C  the CPU back end          F  a folder of JPEG files       P  from file to file

The picture is a mosaic of the photographs in $GPUBOX_TEST_FILES, or else scikit-image's.
The exit status is 1 if gpubox fails or gives a wrong result; a missed target is only printed.
"""
EXAMPLES = """\
examples:
  python3 tests/bench --module FOLDER --gimp FOLDER --json figures.json
  python3 tests/bench --tables A --rows 'gaussian.*u16' --no-peers
  python3 tests/bench --chain 'box '{1,2,4,8} --format rgba-u8 rgb-u16
  ncu python3 tests/bench --chain 'gaussian 10' --once
"""


def size(text: str) -> tuple[int, int]:
    width, height = map(positive, text.split("x"))
    return width, height


def positive(text: str) -> int:
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def setting(text: str) -> tuple[str, str]:
    key, value = text.split("=", 1)
    return key, value


def tables(text: str) -> str:
    if not re.fullmatch("[A-GMP]+", text.upper()):
        raise ValueError(text)
    return text.upper()


def pattern(text: str) -> re.Pattern[str]:
    try:
        return re.compile(text)
    except re.error as error:
        raise argparse.ArgumentTypeError(str(error)) from error


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="python3 tests/bench",
        description=DESCRIPTION,
        epilog=EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("--library", type=Path, default="build/core/libgpubox.so", help="default: %(default)s")
    add("--size", type=size, default="6000x4000", help="default: %(default)s")
    add("--threads", type=positive, default=len(os.sched_getaffinity(0)), help="default: all")
    add("--set", type=setting, action="append", default=[], metavar="KEY=VALUE", help="run setting")
    add("--repeats", type=positive, help="timed runs of gpubox (default: 3 to 21, by their length)")
    add("--json", type=Path, metavar="FILE", help="write all figures, with each peer's variants")
    add("--markdown", type=Path, metavar="FILE", help="write the tables")

    add = parser.add_argument_group("tables").add_argument
    add("--tables", type=tables, help="such as AC (default: all that can run)")
    add("--rows", type=pattern, default="", metavar="REGEX", help="rows whose names match")
    add("--no-peers", action="store_true", help="time gpubox alone")
    add(
        "--peer-limit",
        type=float,
        default=math.inf,
        metavar="SECONDS",
        help="skip a peer if a strip of the picture shows that it would take longer",
    )
    add("--variants", action="store_true", help="print every peer's time, not only the fastest")

    add = parser.add_argument_group("hosts").add_argument
    add("--module", type=Path, metavar="FOLDER", help="where the ImageMagick module is")
    add("--gimp", type=Path, metavar="FOLDER", help="where the plug-in and the operations are")
    add("--magick", default="magick", help="default: %(default)s")
    add("--gpubox", default="gpubox", help="the command; default: %(default)s")
    add(
        "--prefix",
        type=shlex.split,
        default="",
        metavar="COMMAND",
        help="runs `sh` where the hosts are; the folders and $TMPDIR need the same paths there",
    )
    add("--files", type=positive, default=200, help="in table F (default: %(default)s)")
    add(
        "--built-in-limit",
        type=float,
        default=3,
        metavar="SECONDS",
        help="in table F, estimate a slower built-in from a few files; no target depends on one"
        " (default: %(default)s; `inf` runs them all)",
    )

    add = parser.add_argument_group("any chains, in place of the tables").add_argument
    add("--chain", nargs="+", action="extend", help="each is timed in each format")
    add(
        "--format",
        type=Format.parse,
        nargs="+",
        action="extend",
        help="{gray,rgb,cmyk}[a]-{u8,u16,f32}, then -varying for alpha that is not opaque, or"
        " -from8 for only 256 values (default: rgba-u8)",
    )
    add("--backend", choices=("cuda", "cpu"), nargs="+", default=["cuda"], help="default: cuda")
    add("--once", action="store_true", help="one cold run with no check, for a profiler")
    return parser.parse_args()
