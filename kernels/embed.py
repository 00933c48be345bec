#!/usr/bin/env python3
"""Writes the C file that embeds the kernels' fatbins: embed.py OUT.c [NAME.fatbin...]."""

import sys
from pathlib import Path


def embed(fatbin: Path) -> str:
    symbol = f"gpubox_fatbin_{fatbin.stem}"
    return (
        f'__asm__(".pushsection .rodata\\n.balign 16\\n{symbol}:\\n"\n'
        f'        ".incbin \\"{fatbin.as_posix()}\\"\\n.popsection");\n'
        f'extern const char {symbol}[] __attribute__((visibility("hidden")));\n'
    )


def main() -> None:
    out, *fatbins = map(Path, sys.argv[1:])
    rows = "".join(f'    {{"{f.stem}", gpubox_fatbin_{f.stem}}},\n' for f in fatbins)
    out.write_text(
        '#include "cuda/fatbins.h"\n'
        + "".join(map(embed, fatbins))
        + f"const GpuboxFatbin gpubox_fatbins[] = {{\n{rows}    {{0, 0}},\n}};\n"
    )


if __name__ == "__main__":
    main()
