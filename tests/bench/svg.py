"""A small SVG canvas for the plots, on white so that it reads in light and dark pages."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from html import escape

INK, GRID = "#24292f", "#e3e6ea"
# These stay apart in the common kinds of colour blindness.
BLUE, ORANGE, GRAY = "#0072b2", "#d55e00", "#6e7781"

Point = tuple[float, float]


class Canvas:
    def __init__(self, width: int, height: int, title: str) -> None:
        self._parts = [
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}"'
            f' viewBox="0 0 {width} {height}" fill="{INK}"'
            ' font-family="sans-serif" font-size="11">',
            f"<title>{escape(title)}</title>",
            f'<rect width="{width}" height="{height}" fill="#fff"/>',
        ]

    def text(self, at: Point, words: str, anchor: str = "start", bold: bool = False) -> None:
        style = f' text-anchor="{anchor}"' * (anchor != "start") + ' font-weight="bold"' * bold
        self._parts.append(f'<text x="{at[0]:.0f}" y="{at[1]:.0f}"{style}>{escape(words)}</text>')

    def line(self, points: Sequence[Point], colour: str, width: int = 1) -> None:
        path = " ".join(f"{x:.1f},{y:.1f}" for x, y in points)
        style = f'stroke="{colour}" stroke-width="{width}"'
        self._parts.append(f'<polyline points="{path}" fill="none" {style}/>')

    def __str__(self) -> str:
        return "\n".join([*self._parts, "</svg>\n"])


@dataclass(frozen=True)
class Axis:
    """Takes values from `low` to `high` to positions from `start` to `end`, logarithmically."""

    low: float
    high: float
    start: float
    end: float

    def __call__(self, value: float) -> float:
        share = math.log(value / self.low, self.high / self.low)
        return self.start + (self.end - self.start) * share
