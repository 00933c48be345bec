"""What each table measures, and the targets. A new filter adds a step to work.py and rows here."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from detectors import Canny, HoughCircles, HoughLines, HoughPeaks
from pictures import Format
from targets import Faster, NearFloor, OverFloor, Target, Under, Within
from work import Bilateral, Box, Gaussian, Median, Step, Threshold, Unsharp

GRAY8 = Format.parse("gray-u8")
EDGES8 = Format.parse("gray-u8-edges")
RGB8 = Format.parse("rgb-u8")
RGBA8 = Format.parse("rgba-u8")
VARYING8 = Format.parse("rgba-u8-varying")
RGB16 = Format.parse("rgb-u16")  # what ImageMagick hands over
RGBA32 = Format.parse("rgba-f32")  # what GEGL hands over

# The likely winner comes first, so that a trial on a strip can rule the others out.
GPU = ("NPP", "CuPy")
CPU = ("OpenCV",)

BILATERAL = Bilateral(sigma=3, range=25)
THRESHOLD = Threshold(radius=12, percent=5)


@dataclass(frozen=True)
class Row:
    steps: tuple[Step, ...]
    form: Format
    targets: tuple[Target, ...] = ()
    peers: tuple[str, ...] = ()
    built_in: str = ""  # table D: the ImageMagick options that do the same work
    size: tuple[int, int] | None = None  # table D: a crop to use in place of the whole picture

    @property
    def name(self) -> str:
        picture = f"{self.size[0]}x{self.size[1]}" if self.size else self.form
        return f"{' + '.join(step.label for step in self.steps)} {picture}"

    @property
    def chain(self) -> str:
        return " ".join(step.chain for step in self.steps)


def row(step: Step, form: Format, *targets: Target, peers: tuple[str, ...] = ()) -> Row:
    return Row((step,), form, targets, peers)


def within(limit: float, other: Step) -> Within:
    return Within(limit, row(other, RGBA8).name, other.label)


def per_pixel(step: Step, form: Format, limit: float | None, peers: tuple[str, ...] = ()) -> Row:
    return row(step, form, Within(limit, row(step, RGBA8).name, str(RGBA8)), peers=peers)


def per_byte(step: Step, form: Format, faster: float | None = None, base: Format = RGBA8) -> Row:
    scale = form.pixel_size / base.pixel_size
    target = Within(1.5, row(step, base).name, "u8 per byte", scale)
    if faster is None:
        return row(step, form, target)
    return row(step, form, Faster(faster), target, peers=GPU)


def command(step: Step, built_in: str, *targets: Target) -> Row:
    return Row((step,), RGB8, targets, built_in=built_in)


def small_command(step: Step) -> Row:
    return Row((step,), RGB8, (OverFloor(ms=10),), size=(70, 46))


BLURS = (Box(2), Box(32), Box(128), Gaussian(2), Gaussian(10), Gaussian(50))
MEDIANS = (Median(1), Median(2), Median(7), Median(15), Median(50))

TABLES = {
    "A": (
        row(Box(2), RGBA8, Faster(2.5), peers=GPU),
        row(Box(32), RGBA8, Faster(15), peers=GPU),
        row(Box(128), RGBA8, Faster(1), within(1.5, Box(32)), peers=GPU),
        row(Gaussian(2), RGBA8, Faster(2), peers=GPU),
        row(Gaussian(10), RGBA8, Faster(3), peers=GPU),
        row(Gaussian(50), RGBA8, Faster(15), peers=GPU),
        # No peer weights colour by alpha.
        per_pixel(Box(2), VARYING8, None),
        per_pixel(Gaussian(2), VARYING8, None),
        per_pixel(Gaussian(50), VARYING8, None),
        per_byte(Box(2), RGB16, faster=1),
        per_byte(Box(32), RGB16, faster=1),
        per_byte(Box(128), RGB16, faster=1),
        per_byte(Gaussian(2), RGB16, faster=1),
        per_byte(Gaussian(10), RGB16, faster=1),
        per_byte(Gaussian(50), RGB16, faster=1),
        per_byte(Box(2), RGBA32, faster=1.25),
        per_byte(Box(32), RGBA32, faster=1),
        per_byte(Box(128), RGBA32, faster=1),
        per_byte(Gaussian(2), RGBA32, faster=1.8),
        per_byte(Gaussian(10), RGBA32, faster=1),
        per_byte(Gaussian(50), RGBA32, faster=10),
        row(Median(1), RGBA8, Faster(2), peers=GPU),
        row(Median(2), RGBA8, Faster(3), peers=GPU),
        row(Median(7), RGBA8, Faster(15), peers=GPU),
        row(Median(15), RGBA8, Faster(100), peers=CPU + GPU),
        row(Median(50), RGBA8, within(3, Median(15))),
        *(per_pixel(step, RGB16, 3, GPU if step.radius <= 7 else ()) for step in MEDIANS),
        *(per_pixel(step, RGBA32, 6, GPU if step.radius <= 7 else ()) for step in MEDIANS),
        row(BILATERAL, RGB8, Faster(2.5), peers=GPU),
        per_byte(BILATERAL, RGB16, base=RGB8),
        per_byte(BILATERAL, RGBA32, base=RGB8),
        row(Unsharp(2), RGBA8, peers=GPU),
        per_byte(Unsharp(2), RGB16),
        per_byte(Unsharp(2), RGBA32),
        row(THRESHOLD, GRAY8, peers=GPU),
        row(Canny(), GRAY8, Faster(1), peers=("NPP",)),
        per_byte(Canny(), Format.parse("rgb-u16-from8"), base=GRAY8),
        row(HoughPeaks(), EDGES8, Faster(6), peers=("NPP",)),
        row(HoughCircles(), GRAY8, Faster(100), peers=CPU),
    ),
    "B": (
        *(row(step, RGBA8, Under(ms=12)) for step in BLURS),
        Row((Gaussian(2), Box(8), Gaussian(10)), RGBA8, (Under(ms=15),)),
    ),
    "C": (
        row(Box(2), RGBA8, Faster(2), peers=CPU),
        row(Box(32), RGBA8, Faster(3), peers=CPU),
        row(Gaussian(2), RGBA8, Faster(1), peers=CPU),
        row(Gaussian(10), RGBA8, Faster(5), peers=CPU),
        row(Gaussian(50), RGBA8, Faster(30), peers=CPU),
        row(Median(1), RGBA8, Faster(1), peers=CPU),
        row(Median(2), RGBA8, Faster(2), peers=CPU),
        row(Median(7), RGBA8, Faster(5), peers=CPU),
        # OpenCV's median stops at 5x5 for these formats.
        row(Median(2), RGB16, peers=CPU),
        row(Median(7), RGB16),
        row(Median(2), RGBA32, peers=CPU),
        row(Median(7), RGBA32),
        row(BILATERAL, RGB8, Faster(2), peers=CPU),
        row(Unsharp(2), RGBA8, peers=CPU),
        row(THRESHOLD, GRAY8, peers=CPU),
        row(Canny(), GRAY8, Faster(1), peers=CPU),
        row(HoughPeaks(), EDGES8, Faster(3), peers=CPU),
        row(HoughCircles(), GRAY8, peers=CPU),
    ),
    "D": (
        command(Box(2), "-statistic mean 5x5"),
        command(Gaussian(2), "-blur 0x2", NearFloor(1.3)),
        command(Gaussian(10), "-blur 0x10", NearFloor(1.3)),
        command(Gaussian(50), "-blur 0x50", NearFloor(1.3)),
        command(Unsharp(2), "-unsharp 0x2+1+0", NearFloor(1.3)),
        command(THRESHOLD, "-lat 25x25-5%", NearFloor(1.3)),
        command(Median(2), "-statistic median 5x5", NearFloor(2.2)),
        command(Median(7), "-statistic median 15x15", NearFloor(2.2)),
        # The built-in -canny and -hough-lines find other things, so they are no peers here.
        command(Canny(), "", NearFloor(2)),
        command(HoughLines(), "", NearFloor(2)),
        *map(small_command, (Box(2), Gaussian(10), Median(7), BILATERAL, Unsharp(2), THRESHOLD)),
    ),
}


def select(rows: Sequence[Row], pattern: re.Pattern[str], has: Callable[[str], bool]) -> list[Row]:
    """The rows that match and whose filters exist, with the rows that their targets refer to."""
    names: set[str] = set()
    # A target refers only to an earlier row, so one backward pass finds them all.
    for each in reversed(rows):
        wanted = pattern.search(each.name) and all(has(step.name) for step in each.steps)
        if wanted or each.name in names:
            names.add(each.name)
            names.update(target.row for target in each.targets if isinstance(target, Within))
    return [each for each in rows if each.name in names]
