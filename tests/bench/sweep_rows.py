"""The sweeps: series of rows that differ in one thing."""

import math
from collections.abc import Iterator, Sequence

from alignment import DemonsDefaults
from command_rows import FILTERS
from detectors import Canny
from pictures import Format, Scene
from row import Row
from rows import GRAY8, RGB16, RGB16_FROM8, scaled
from targets import EachBackendWithin, Frugal, Target
from work import Box, Gaussian, Median, Step

# Each size but the first two has ten times the pixels of another.
MEGAPIXELS = 1, 2.4, 10, 24, 100, 240
# Below this, the buffers whose size is fixed outweigh the picture.
LEAST_WEIGHED_MEGAPIXELS = 10
MEMORY_SETTING = 64 << 20
SWEPT_SIZE = 3000, 2000
RADII = (
    ("box", [Box(radius) for radius in (1, 2, 3, 4, 6, 8, 12, 16, 32, 64, 128, 256, 512, 1024)]),
    ("gaussian", [Gaussian(sigma) for sigma in (0.5, 1, 2, 3, 4, 6, 10, 20, 50, 100, 200)]),
    ("median", [Median(radius) for radius in (1, 2, 3, 4, 7, 10, 15, 16, 25, 50)]),
)
WIDTHS = range(3069, 3076)  # about a multiple of 1024
MODELS = "gray", "graya", "rgb", "rgba", "cmyka"
SWEPT_STEPS = Box(2), Gaussian(10), Median(2)


def _by_size(step: Step, sizes: Sequence[float], scale: float) -> Iterator[Row]:
    pair = isinstance(step, DemonsDefaults)
    form = GRAY8 if pair else RGB16_FROM8 if isinstance(step, Canny) else RGB16
    names: dict[float, str] = {}
    for megapixels in sizes:
        height = math.sqrt(megapixels * 1e6 / 1.5)
        scene = Scene(form, scaled((round(1.5 * height), round(height)), scale), pair=pair)
        targets: list[Target] = []
        if tenth := names.get(megapixels / 10):
            targets.append(EachBackendWithin(tenth, 11, "a tenth"))
        if megapixels >= LEAST_WEIGHED_MEGAPIXELS:
            targets.append(Frugal())
        series = f"size: {step.label}"
        row = Row((step,), scene, tuple(targets), series=series, x=megapixels * scale**2)
        names[megapixels] = row.name
        yield row


def sizes(scale: float) -> list[Row]:
    rows = [row for step in SWEPT_STEPS for row in _by_size(step, MEGAPIXELS, scale)]
    for step in FILTERS:
        if step not in SWEPT_STEPS:
            rows += _by_size(step, (2.4, 24), scale)
    rows += _by_size(DemonsDefaults(), (1, 10), scale)
    settings, whole = (("memory", str(MEMORY_SETTING)),), Scene(RGB16, scaled((6000, 4000), scale))
    return [*rows, Row((Gaussian(10),), whole, (Frugal(MEMORY_SETTING),), settings=settings)]


def _series(name: str, points: Sequence[tuple[float, Step, Scene]]) -> Iterator[Row]:
    targets: tuple[Target, ...] = ()
    for x, step, scene in points:
        row = Row((step,), scene, targets, series=name, x=x)
        targets = (EachBackendWithin(row.name, None, "the last"),)
        yield row


def shapes(scale: float) -> list[Row]:
    width, height = size = scaled(SWEPT_SIZE, scale)
    rows: list[Row] = []
    for name, steps in RADII:
        reaches = [step.sigma if isinstance(step, Gaussian) else step.halo for step in steps]
        points = [(x, step, Scene(RGB16, size)) for x, step in zip(reaches, steps, strict=True)]
        rows += _series(f"radius: {name}", points)
    for step in SWEPT_STEPS:
        widths = [width + each - SWEPT_SIZE[0] for each in WIDTHS]
        rows += _series(
            f"width: {step.label}", [(x, step, Scene(RGB16, (x, height))) for x in widths]
        )
    for step in SWEPT_STEPS:
        forms = [Format.parse(f"{model}-u16") for model in MODELS]
        rows += _series(
            f"channels: {step.label}", [(f.channels, step, Scene(f, size)) for f in forms]
        )
    return rows
