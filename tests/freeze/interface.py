"""Lists the interface of a build, a fact a line.

`python3 tests/freeze/interface.py BUILD_DIR` writes them to interface.txt, for a release.
"""

import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree

LISTING = Path(__file__).with_name("interface.txt")
HEADER = Path(__file__).parents[2] / "core/include/gpubox/gpubox.h"
CHANGELOG = Path(__file__).parents[2] / "CHANGELOG.md"
HEADING = """\
# The interface of gpubox {}; see docs/compatibility.md. Written by interface.py, and never
# by hand. Offsets are for 64-bit machines.
"""
# Programs see these only through the library's pointers, and never as arrays.
GROWING = {"GpuboxFilter", "GpuboxParam", "GpuboxField", "GpuboxReport"}
RANGE = re.compile(r"(.*) range (-?\d\S*) (-?\d\S*)")


def output(*command: str | Path) -> str:
    environment = os.environ | {"LC_ALL": "C", "GPUBOX_BACKEND": "cpu"}
    return subprocess.check_output(command, text=True, env=environment)


def split_declaration(text: str) -> tuple[str, list[str]]:
    """`const char *name` or `double x, y` as a type and names."""
    first, *others = text.split(",")
    kind, name = re.findall(r"^\s*(.*?)\s*(\w+(?:\[\w+\])?)\s*$", first)[0]
    return kind, [name, *map(str.strip, others)]


def list_functions(header: str) -> Iterator[str]:
    pattern = r"(?:; |^)(?:GPUBOX_API|typedef) ([\w *]+?) ?(?:\(\*)?(\w+)\)?\(([^()]*)\)"
    for result, name, arguments in re.findall(pattern, header):
        kinds = [split_declaration(word)[0] for word in arguments.split(",") if word != "void"]
        yield f"function {name}({', '.join(kinds)}) -> {result}"


def list_expressions(header: str, limits: list[str]) -> Iterator[tuple[str, str]]:
    """What only the compiler knows: facts that end in a number, and that number in C."""
    for name in limits:
        yield f"limit {name} range 1", name
    for kind, body, name in re.findall(r"typedef (enum|struct) \{(.*?)\} (\w+);", header):
        if kind == "enum":
            for value in re.findall(r"(?:^|,) ?(GPUBOX_\w+)", body):
                yield f"enum {name} {value}", value
            continue
        if name not in GROWING:
            yield (
                f"struct {name} fields={body.count(';') + body.count(',')} size",
                f"sizeof({name})",
            )
        for declaration in body.split(";")[:-1]:
            field_kind, fields = split_declaration(declaration)
            for field in fields:
                yield f"struct {name} {field} ({field_kind}) at", f"offsetof({name}, {field})"


def list_header(text: str) -> list[str]:
    limits = re.findall(r"^#define (GPUBOX_MAX_\w+)", text, re.MULTILINE)
    bare = re.sub(r"/\*.*?\*/|^(#|G_[A-Z_]+)[^\n]*", "", text, flags=re.DOTALL | re.MULTILINE)
    header = " ".join(bare.split())
    prints = "".join(
        f'printf("{fact} %lld\\n", (long long)({expression}));\n'
        for fact, expression in list_expressions(header, limits)
    )
    with tempfile.TemporaryDirectory() as folder:
        source, program = Path(folder, "layout.c"), Path(folder, "layout")
        source.write_text(f"{text}\n#include <stdio.h>\nint main(void) {{\n{prints}}}\n")
        output(
            "cc", source, "-o", program, *shlex.split(output("pkg-config", "--cflags", "glib-2.0"))
        )
        return [*list_functions(header), *output(program).splitlines()]


def list_keys(value: object, path: str = "") -> Iterator[str]:
    if isinstance(value, dict):
        for key, item in value.items():
            yield from list_keys(item, f"{path}.{key}")
    elif isinstance(value, list):
        for item in value[:1]:
            yield from list_keys(item, path + "[]")
    else:
        yield f"{path} {'number' if type(value) in (int, float) else type(value).__name__}"


def list_result(chain: str, text: str) -> Iterator[str]:
    if "format=json" in chain:
        yield from list_keys(json.loads(text))
    elif "format=csv" in chain:
        yield from (f"column {i} {name}" for i, name in enumerate(text.split("\n")[0].split(",")))
    else:
        for element in ElementTree.fromstring(text).iter():
            yield from (f"{element.tag.split('}')[-1]} {name}" for name in element.attrib)


def list_facts(build: Path) -> list[str]:
    library = build / "core/libgpubox.so"
    facts = ["soname " + re.findall(r"SONAME\s+(\S+)", output("objdump", "-p", library))[0]]
    symbols = output("nm", "--dynamic", "--defined-only", "--format=just-symbols", library)
    facts += [f"symbol {name}" for name in symbols.split() if not name.startswith("_")]
    facts += list_header(HEADER.read_text())
    for line in output(build / "tests/freeze/describe").splitlines():
        if line.startswith("sample "):
            chain, text = line.removeprefix("sample ").split("\t")
            facts += [
                f"result {chain}: {key}" for key in list_result(chain, json.loads(f'"{text}"'))
            ]
        else:
            facts.append(line)
    usage = output(build / "core/cli/gpubox", "help")
    facts += [f"command {name}" for name in re.findall(r"^  (\w+)", usage, re.MULTILINE)]
    return list(dict.fromkeys(facts))


def holds(fact: str, facts: list[str]) -> bool:
    """A range may widen. Everything else stays as it is."""
    then = RANGE.fullmatch(fact)
    if not then:
        return fact in facts
    return any(
        now[1] == then[1] and float(now[2]) <= float(then[2]) and float(now[3]) >= float(then[3])
        for now in filter(None, map(RANGE.fullmatch, facts))
    )


def list_names(fact: str) -> set[str]:
    """The names by which users know what the fact is about."""
    kind, *words = re.findall(r"[\w-]+", fact)
    if kind == "result":  # the filter, and its key, column or attribute
        return {words[0], words[-2 if "format=json" in fact else -1]}
    choice = {words[-1]} if "choice" in words else set()
    if kind == "enum":
        return {words[1]}
    return set(words[: 2 if kind == "param" else 1]) | choice


def is_later(heading: str, release: str) -> bool:
    """Whether a heading of the changelog, such as "0.2.0" or "Unreleased", follows `release`."""
    version = re.match(r"\d+(\.\d+)*", heading)
    return not version or [*map(int, version[0].split("."))] > [*map(int, release.split("."))]


def list_announcements(changelog: str, release: str) -> list[set[str]]:
    """For each entry under "Changed" since `release`, the names that it has in backticks."""
    sections = re.split(r"^## ", changelog, flags=re.M)[1:]
    changed = "".join(
        entries
        for section in sections
        if is_later(section, release)
        for entries in re.findall(r"^### Changed\n(.*?)(?=^### |\Z)", section, re.M | re.S)
    )
    return [
        set(re.findall(r"[\w-]+", " ".join(re.findall(r"`([^`]+)`", entry))))
        for entry in re.split(r"^- ", changed, flags=re.M)
    ]


def list_unannounced(
    release: str, released: list[str], facts: list[str], changelog: str
) -> list[str]:
    announcements = list_announcements(changelog, release)
    return [
        fact
        for fact in released
        if not holds(fact, facts) and not any(list_names(fact) <= names for names in announcements)
    ]


def read_listing() -> tuple[str, list[str]]:
    """The last release's version, and its facts."""
    lines = LISTING.read_text().splitlines()
    release = re.findall(r"gpubox ([\d.]+);", lines[0])[0]
    return release, [line for line in lines if not line.startswith("#")]


def read_version(build: Path) -> str:
    return output(build / "core/cli/gpubox", "version").split()[1]


def main() -> None:
    build = Path(sys.argv[1])
    LISTING.write_text(HEADING.format(read_version(build)) + "\n".join(list_facts(build)) + "\n")


if __name__ == "__main__":
    main()
