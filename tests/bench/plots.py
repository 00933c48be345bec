"""Draws the benchmark's saved figures as SVG files.

    python3 tests/bench/plots.py docs/images figures.json [more.json...]

A row in a later file takes the place of the same row in an earlier one.
"""

import json
import math
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from svg import BLUE, GRAY, GREEN, GRID, INK, ORANGE, Axis, Canvas, decades

Saved = dict[str, Any]  # a result, as the JSON has it
Tables = dict[str, dict[tuple[str, str | None], Saved]]  # by table, then by name and series

WIDTH = 840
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
        "GPU kernels, against the faster of NPP and CuPy",
        {
            "box r=2 rgba-u8": "box 2",
            "box r=32 rgba-u8": "box 32",
            "gaussian sigma=2 rgba-u8": "gaussian 2",
            "gaussian sigma=50 rgba-u8": "gaussian 50",
            "median r=7 rgba-u8": "median 7",
            "bilateral": "bilateral 3",
            "canny": "canny",
            "hough-lines": "hough-lines",
            "volume gaussian": "gaussian 2, volume",
        },
    ),
    "C": (
        "The CPU back end, against OpenCV (demons: SimpleITK)",
        {
            "box r=2": "box 2",
            "gaussian sigma=2": "gaussian 2",
            "gaussian sigma=50": "gaussian 50",
            "median r=7": "median 7",
            "bilateral": "bilateral 3",
            "demons iteration": "demons, one iteration",
        },
    ),
}
# For each kind of series, its table and what varies.
SWEEPS = {
    "size": ("M", "megapixels"),
    "radius": ("S", "radius or sigma"),
    "width": ("S", "width in pixels"),
    "channels": ("S", "channels"),
}
TIMES = ("cpu", "CPU", BLUE), ("cuda", "GPU", ORANGE), ("kernels", "GPU, on the device", GREEN)
MEMORIES = ("cpu host", BLUE), ("cuda host", ORANGE), ("cuda device", GREEN)
FEWEST_POINTS = 3
LEAST_MEGABYTES = 1.0

Curve = tuple[str, list[tuple[float, float]]]  # a colour and points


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
    axis = Axis((min(1, *ratios), max(10, *ratios)), 160, 560, logarithmic=True)
    ticks = [tick for tick in (1, 3, 10, 30, 100, 300, 1000) if tick <= axis.ticks[-1]]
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


def _panel(canvas: Canvas, x: Axis, top: float, curves: Sequence[Curve], span: list[float]) -> None:
    y = Axis(decades(span), top + 130, top, logarithmic=True)
    for tick in y.ticks:
        canvas.line(((x.start, y(tick)), (x.end, y(tick))), GRID)
        canvas.text((x.start - 8, y(tick) + 4), f"{tick:g}", "end")
    for colour, points in curves:
        places = [(x(across), y(value)) for across, value in points]
        canvas.line(places, colour, 1 if colour == GRAY else 2, dashed=colour == GRAY)
        for place in places if colour != GRAY else ():
            canvas.dot(place, colour)


def _curves(rows: Sequence[Saved]) -> tuple[list[Curve], list[Curve]]:
    """Milliseconds, and megabytes."""

    def megabytes(key: str, copies: int = 1) -> list[tuple[float, float]]:
        sizes = [(row["x"], row["sizes"][key]) for row in rows if key in row["sizes"]]
        return [(x, max(copies * size / 1e6, LEAST_MEGABYTES)) for x, size in sizes]

    times = [
        (colour, [(row["x"], row["details"][key] * 1e3) for row in rows if row["details"].get(key)])
        for key, _, colour in TIMES
    ]
    return times, [*((c, megabytes(key)) for key, c in MEMORIES), (GRAY, megabytes("picture", 2))]


def sweep(tables: Tables, kind: str) -> Canvas | None:
    table, varying = SWEEPS[kind]
    series: dict[str, list[Saved]] = {}
    for row in tables.get(table, {}).values():
        if (row["series"] or "").startswith(f"{kind}: ") and not row["faults"]:
            series.setdefault(row["series"].removeprefix(f"{kind}: "), []).append(row)
    series = {name: rows for name, rows in series.items() if len(rows) >= FEWEST_POINTS}
    if not series:
        return None

    canvas = Canvas(WIDTH, 420, f"Time and extra memory by {varying}")
    legend = *((label, colour) for _, label, colour in TIMES), ("Two copies of the picture", GRAY)
    left = 50
    for label, colour in legend:
        canvas.line(((left, 16), (left + 20, 16)), colour, 2, dashed=colour == GRAY)
        canvas.text((left + 26, 20), label)
        left += 56 + 6 * len(label)
    curves = {name: _curves(rows) for name, rows in series.items()}
    # The panels of a row share one scale.
    spans = [
        [y for each in curves.values() for _, line in each[k] for _, y in line] for k in (0, 1)
    ]
    step = WIDTH / len(series)
    for index, (name, rows) in enumerate(series.items()):
        xs, left = [row["x"] for row in rows], round(index * step + 50)
        x = Axis((min(xs), max(xs)), left, left + step - 72, kind in ("size", "radius"))
        for k, (top, unit) in enumerate(((60, "time, ms"), (240, "extra MB"))):
            canvas.text((left, top - 12), f"{name}: {unit}", bold=True)
            _panel(canvas, x, top, curves[name][k], spans[k] or [LEAST_MEGABYTES])
            last = -math.inf
            for value in xs:
                if x(value) - last >= 30:
                    last = x(value)
                    canvas.line(((last, top + 130), (last, top + 134)), INK)
                    canvas.text((last, top + 146), f"{value:.4g}", "middle")
        canvas.text(((x.start + x.end) / 2, 406), varying, "middle")
    return canvas


def main() -> None:
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    folder, *files = map(Path, sys.argv[1:])
    tables: Tables = {}
    for file in files:
        for table, rows in json.loads(file.read_text())["tables"].items():
            tables.setdefault(table, {}).update({(r["name"], r["series"]): r for r in rows})
    plots = {
        "speed": headlines(tables),
        **{f"speed-{kind}": sweep(tables, kind) for kind in SWEEPS},
    }
    for name, canvas in plots.items():
        if canvas:
            (folder / f"{name}.svg").write_text(str(canvas))
        print(folder / f"{name}.svg" if canvas else f"no figures for {name}.svg")


if __name__ == "__main__":
    main()
