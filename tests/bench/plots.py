"""Draws the benchmark's saved figures as an SVG chart.

    python3 tests/bench/plots.py docs/images/speed.svg figures.json [more.json...]

A row in a later file takes the place of the same row in an earlier one.
"""

import json
import sys
from pathlib import Path
from typing import Any

from svg import BLUE, GRAY, GRID, ORANGE, Axis, Canvas

Saved = dict[str, Any]  # a result, as the JSON has it
Tables = dict[str, dict[str, Saved]]  # by table, then by name

# For each table, a title, and the starts of the names of its rows with their labels.
HEADLINES = {
    "D": (
        "A whole ImageMagick command, against the built-in",
        {
            "gaussian sigma=2 rgb": "gaussian 2",
            "gaussian sigma=50 rgb": "gaussian 50",
            "median r=7 rgb": "median 7",
            "canny sigma=1 rgb": "canny",
        },
    ),
    "G": (
        "GIMP 3, against the built-in",
        {
            "gaussian sigma=10 rgb-u8 operation backend=auto": "gaussian 10",
            "median r=15 rgb-u8 operation backend=auto": "median 15",
        },
    ),
    "A": (
        "GPU kernels, against the fastest of NPP, CuPy, PyTorch and bm3d-triton",
        {
            "box r=2 rgba-u8": "box 2",
            "box r=32 rgba-u8": "box 32",
            "gaussian sigma=2 rgba-u8": "gaussian 2",
            "gaussian sigma=50 rgba-u8": "gaussian 50",
            "median r=7 rgba-u8": "median 7",
            "denoise quality=fast": "denoise quality=fast",
            "resize": "resize to 1600 pixels",
            "dilate disc r=10 ": "dilate 10",
            "canny": "canny",
            "hough-lines": "hough-lines",
            "volume gaussian": "gaussian 2, volume",
        },
    ),
    "C": (
        "The CPU back end, against OpenCV",
        {
            "box r=2": "box 2",
            "gaussian sigma=2": "gaussian 2",
            "gaussian sigma=50": "gaussian 50",
            "median r=7": "median 7",
            "bilateral": "bilateral 3",
            "dilate disc r=10 ": "dilate 10",
        },
    ),
}


def _ratio(row: Saved) -> tuple[float, bool] | None:
    """How many times as fast as the peer, and whether that is an estimate."""
    if row["faults"] or not row["seconds"]:
        return None
    if row["speedup"]:
        return row["speedup"], False
    estimates = [peer["estimate"] for peer in row["peers"] if peer["estimate"]]
    return (min(estimates) / row["seconds"], True) if estimates else None


def headlines(tables: Tables) -> Canvas | None:
    groups = {}
    for table, (title, labels) in HEADLINES.items():
        bars = {}
        for start, label in labels.items():
            rows = (row for row in tables.get(table, {}).values() if row["name"].startswith(start))
            if (row := next(rows, None)) and (found := _ratio(row)):
                bars[label] = found
            elif table in tables:
                print(f"no bar for {label}: table {table} has no ratio in a row `{start}...`")
        if bars:
            groups[title] = bars
    if not groups:
        return None

    bottom = 10 + sum(30 + 18 * len(bars) for bars in groups.values())
    canvas = Canvas(640, bottom + 40, "How many times as fast gpubox is")
    ratios = [ratio for bars in groups.values() for ratio, _ in bars.values()]
    axis = Axis(min(1, *ratios), max(10, *ratios), 160, 560)
    ticks = [tick for tick in (1, 3, 10, 30, 100, 300, 1000) if tick <= axis.high]
    y = 10
    for title, bars in groups.items():
        canvas.text((12, y + 16), title, bold=True)
        y += 22
        for tick in ticks:
            ends = (axis(tick), y), (axis(tick), y + 18 * len(bars) + 2)
            canvas.line(ends, GRAY if tick == 1 else GRID)
        for label, (ratio, estimated) in bars.items():
            y += 18
            canvas.text((150, y - 4), label, "end")
            canvas.line(
                ((axis(1), y - 8), (axis(ratio), y - 8)), BLUE if ratio >= 1 else ORANGE, 12
            )
            words = f"{'about ' * estimated}{ratio:.{int(ratio < 10)}f}×"
            canvas.text((axis(max(ratio, 1)) + 5, y - 4), words)
        y += 8
    for tick in ticks:
        canvas.text((axis(tick), bottom + 10), f"{tick}×", "middle")
    canvas.text((360, bottom + 28), "times as fast, on a logarithmic scale", "middle")
    return canvas


def main() -> None:
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    chart, *files = map(Path, sys.argv[1:])
    tables: Tables = {}
    for file in files:
        for table, rows in json.loads(file.read_text())["tables"].items():
            tables.setdefault(table, {}).update({row["name"]: row for row in rows})
    chart.write_text(str(headlines(tables) or sys.exit("the figures have no ratio to draw")))


if __name__ == "__main__":
    main()
