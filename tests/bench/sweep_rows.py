"""Table M: series of rows that differ in size."""

import math
from collections.abc import Iterator, Sequence

from alignment import DemonsDefaults
from command_rows import FILTERS
from detectors import Canny
from lenses import Denoise, Guided, LensBlur
from pictures import Scene
from row import Row
from rows import GRAY8, RGB16, RGB16_FROM8, scaled
from targets import EachBackendWithin, Frugal, Target
from work import Box, Gaussian, Median, Step

MEGAPIXELS = 2.4, 24, 240
# Below this, the buffers whose size is fixed outweigh the picture.
LEAST_WEIGHED_MEGAPIXELS = 10
MEMORY_SETTING = 64 << 20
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
            targets.append(EachBackendWithin(tenth, 12, "a tenth"))
        if megapixels >= LEAST_WEIGHED_MEGAPIXELS:
            targets.append(Frugal())
        row = Row((step,), scene, tuple(targets), series=step.label)
        names[megapixels] = row.name
        yield row


def sizes(scale: float) -> list[Row]:
    rows = [row for step in SWEPT_STEPS for row in _by_size(step, MEGAPIXELS, scale)]
    for step in *FILTERS, LensBlur(10), Guided(8), Denoise("fast"):
        if step not in SWEPT_STEPS:
            rows += _by_size(step, (2.4, 24), scale)
    rows += _by_size(DemonsDefaults(), (1, 10), scale)
    settings, whole = (("memory", str(MEMORY_SETTING)),), Scene(RGB16, scaled((6000, 4000), scale))
    return [*rows, Row((Gaussian(10),), whole, (Frugal(MEMORY_SETTING),), settings=settings)]
