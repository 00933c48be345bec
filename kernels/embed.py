#!/usr/bin/env python3
"""Writes the C file that embeds the fatbins: embed.py OUT.c ARCHS [FAMILY-NAME.fatbin...]."""

import sys
from pathlib import Path


def embed(index: int, fatbin: Path) -> str:
    start, end = f"gpubox_fatbin_{index}", f"gpubox_fatbin_end_{index}"
    return (
        f'__asm__(".pushsection .rodata\\n.balign 16\\n{start}:\\n"\n'
        f'        ".incbin \\"{fatbin.as_posix()}\\"\\n{end}:\\n.popsection");\n'
        f'__attribute__((visibility("hidden"))) extern const char {start}[], {end}[];\n'
    )


def main() -> None:
    out, archs, fatbins = Path(sys.argv[1]), sys.argv[2], list(map(Path, sys.argv[3:]))
    rows = "".join(
        f'    {{"{name}", gpubox_fatbin_{i}, gpubox_fatbin_end_{i}}},\n'
        for i, name in enumerate(f.stem.replace("-", "/") for f in fatbins)
    )
    out.write_text(
        '#include "cuda/fatbins.h"\n'
        + f"const int gpubox_fatbin_archs[] = {{{archs}}};\n"
        + "".join(embed(i, f) for i, f in enumerate(fatbins))
        + f"const GpuboxFatbin gpubox_fatbins[] = {{\n{rows}    {{0, 0, 0}},\n}};\n"
    )


if __name__ == "__main__":
    main()
