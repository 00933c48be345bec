"""Checks that the folders of core/ and kernels/ include only those before them."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

SOURCE_DIR = Path(__file__).resolve().parent.parent
INCLUDE = re.compile(r'^#include "([^"]+)"', re.MULTILINE)


def list_layers() -> list[str]:
    """The folders in their order, as an #include names them."""
    build = (SOURCE_DIR / "core/filters/meson.build").read_text(encoding="utf-8")
    families = re.findall(r"'(\w+)'", build.split("families = [")[1].split("]")[0])
    layers = ["base", "chain", "kernels/common", "plan", "cpu", "cuda"]
    for family in families:
        layers += [f"kernels/{family}"] * (family != "common") + [f"filters/{family}"]
    return [*layers, "filters", "run"]


def may_include(layers: list[str], folder: str, other: str) -> bool:
    if other not in layers or layers.index(other) > layers.index(folder):
        return False
    if folder.startswith("kernels/"):
        return other.startswith("kernels/")
    # The engine knows no family, and neither back end knows the other.
    is_family = "/" in other and other != "kernels/common"
    return not (folder == "run" and is_family) and (folder, other) != ("cuda", "cpu")


def find_faults(layers: list[str]) -> Iterator[str]:
    for file in sorted([*SOURCE_DIR.glob("core/**/*.[ch]"), *SOURCE_DIR.glob("kernels/*/*")]):
        path = file.relative_to(SOURCE_DIR)
        folder = path.parent.as_posix().removeprefix("core/")
        if folder.split("/")[0] in ("cli", "include"):
            continue
        for name in INCLUDE.findall(file.read_text(encoding="utf-8")):
            if not may_include(layers, folder, Path(name).parent.as_posix()):
                yield f"{path}: {folder} must not include {name}"


if __name__ == "__main__":
    sys.exit("\n".join(find_faults(list_layers())) or None)
