"""Runs clang-tidy once on each C and C++ file that the given builds compile."""

import argparse
import json
import os
import re
import shlex
import subprocess
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

SOURCE_DIR = Path(__file__).resolve().parent.parent
# What decides how a file parses. The other flags are the compiler's own business.
PARSING_FLAG = re.compile(r"-(I|D|U|isystem|std=|m|pthread|fopenmp)")
# A third of the paths that the analyzer would follow in each function.
ANALYZER_FLAGS = ["-Xclang", "-analyzer-config", "-Xclang", "max-nodes=75000"]
SYSTEM_FOLDER = re.compile(r"^-(I|isystem)/usr/")
# This holds half of the C library's headers, which must not come before those of this system.
ARCHITECTURE_FOLDER = re.compile(r"^-I(?=/usr/include/[^/]+-linux-gnu$)")


def read_build(build: Path, root: Path) -> Iterator[tuple[Path, Path, list[str]]]:
    """Yields each file, its build and its flags, with the system's headers under `root`."""
    for entry in json.loads((build / "compile_commands.json").read_text(encoding="utf-8")):
        file = (build / entry["file"]).resolve()
        if file.is_relative_to(SOURCE_DIR) and not file.is_relative_to(build):
            flags = filter(PARSING_FLAG.match, shlex.split(entry["command"]))
            late = (ARCHITECTURE_FOLDER.sub(f"-idirafter{root}", flag) for flag in flags)
            moved = [SYSTEM_FOLDER.sub(f"-isystem{root}/usr/", flag) for flag in late]
            yield file, build, [*moved, f"-idirafter{root}/usr/include"]


def tidy(file: Path, build: Path, flags: list[str]) -> bool:
    # The analyzer takes most of the time, and the sanitizers see the tests' own paths.
    checks = ["--checks=-clang-analyzer-*"] if file.is_relative_to(SOURCE_DIR / "tests") else []
    command = ["clang-tidy", "--quiet", *checks, str(file), "--", *flags, *ANALYZER_FLAGS]
    done = subprocess.run(command, cwd=build, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        print(done.stdout or done.stderr, flush=True)
    return done.returncode == 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("root_build", type=Path, nargs="?", help="a build made inside --root")
    parser.add_argument("--root", type=Path, default=Path("/"))
    arguments = parser.parse_args()

    units = list(read_build(arguments.build.resolve(), Path("/")))
    if arguments.root_build:
        units += read_build(arguments.root_build.resolve(), arguments.root)
    # A file that is compiled in several ways is checked in the first.
    first = {unit[0]: unit for unit in reversed(units)}
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        results = list(pool.map(lambda unit: tidy(*unit), first.values()))
    print(f"{results.count(True)} of {len(results)} files are clean")
    return 0 if results and all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
