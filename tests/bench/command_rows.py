"""What the tables of ImageMagick commands measure, and the targets."""

from alignment import DemonsDefaults
from detectors import BlurredCanny, Canny, Deskew, HoughCircles, HoughLines
from geometry import Resize, Rotate
from lenses import Denoise
from motion import MOTIONS, Trail
from pictures import Scene
from row import Row
from rows import BILATERAL, GRAY8, RGB8, SEARCHES, THRESHOLD, scaled
from shapes import Clahe, Convolve, Dilate
from targets import Compact, Faster, NearBestBackend, NearFloor, OverFloor, Under
from work import Add, Box, Gaussian, Median, Shrink, Sobel, Step, Unsharp

AUTO = NearBestBackend(1.15)
THUMBNAIL = 70, 46
# Each takes one picture. Demons takes a pair.
FILTERS = (
    *(Box(2), Gaussian(10), Median(7), BILATERAL, Unsharp(2), THRESHOLD, Add(10), Shrink(2)),
    *(Sobel(), Canny(), HoughLines(), HoughCircles(), Deskew()),
    *MOTIONS,
    *(Resize(50), Rotate(7), Convolve(3), Dilate(10), Clahe()),
)
FEW_THREADS = (("threads", "2"),)


def commands(scale: float) -> list[Row]:
    def command(step: Step, built_in: str, limit: float | None = None) -> Row:
        targets = (NearFloor(limit), AUTO) if limit else (AUTO,)
        return Row((step,), Scene(RGB8), targets, built_in=built_in)

    def small(step: Step, scene: Scene) -> Row:
        return Row((step,), scene, (OverFloor(ms=10), AUTO))

    return [
        command(Box(2), "-statistic mean 5x5"),
        command(Gaussian(2), "-blur 0x2", 1.3),
        command(Gaussian(10), "-blur 0x10", 1.3),
        command(Gaussian(50), "-blur 0x50", 1.3),
        command(Unsharp(2), "-unsharp 0x2+1+0", 1.3),
        command(Trail(12, 30), "-motion-blur 0x12+30", 1.3),
        command(Rotate(7), "-virtual-pixel black -distort SRT 7", 1.3),
        command(Dilate(10), "-morphology Dilate Disk:10", 1.3),
        command(Clahe(), "-clahe 12.5%x12.5%+256+2", 1.3),
        command(THRESHOLD, "-lat 25x25-5%", 1.3),
        command(Median(2), "-statistic median 5x5", 2.2),
        command(Median(7), "-statistic median 15x15", 2.2),
        command(BlurredCanny(1), "-canny 0x1+10%+30%", 2),
        command(HoughLines(), "-canny 0x1+10%+30% -hough-lines 9x9+700", 2),
        Row((Denoise("best"),), Scene(RGB8), (Under(ms=1300), AUTO)),
        *(small(step, Scene(RGB8, THUMBNAIL)) for step in FILTERS),
        small(DemonsDefaults(), Scene(GRAY8, THUMBNAIL, pair=True)),
    ]


def choices(scale: float) -> list[Row]:
    scenes = (
        Scene(RGB8, THUMBNAIL),
        Scene(RGB8, scaled((1224, 816), scale)),
        Scene(RGB8, scaled((3873, 2582), scale)),
        # In RGB it would pass the memory that Debian's policy allows ImageMagick, and go to disk.
        Scene(GRAY8, scaled((12248, 8165), scale)),
    )
    filters = [
        Row((step,), scene, (AUTO,), settings=settings)
        for step in (Gaussian(10), Median(7))
        for settings in (FEW_THREADS, ())
        for scene in scenes
    ]
    # What a search costs depends on the picture, so these are the hardest to foretell.
    return filters + [Row((step,), Scene(RGB8), (AUTO,), settings=FEW_THREADS) for step in SEARCHES]


def folders(scale: float) -> list[Row]:
    scene = Scene(RGB8, scaled((800, 600), scale))
    blur, median = (Gaussian(2),), (Median(7),)
    return [
        Row(blur, scene, (AUTO,), built_in="-blur 0x2", way="mogrify"),
        Row(median, scene, (AUTO,), built_in="-statistic median 15x15", way="mogrify"),
        Row(median, scene, (AUTO,), settings=FEW_THREADS, way="mogrify"),
        Row(blur, scene, (AUTO,), built_in="-blur 0x2", way="parallel"),
        Row(median, scene, (AUTO,), way="parallel"),
    ]


def whole_files(scale: float) -> list[Row]:
    def png(scene: Scene, limit: float, settings: tuple[tuple[str, str], ...] = ()) -> Row:
        targets = NearFloor(limit), Faster(1), Compact(1.05)
        return Row((Box(2),), scene, targets, built_in="box=5", settings=settings, way="PNG")

    camera = Scene(RGB8, scaled((4000, 3000), scale))
    thumbnail = f"thumbnail={scaled((1600, 1200), scale)[0]}"
    return [
        png(Scene(RGB8), 1.4),
        png(Scene(RGB8, scaled((3000, 2000), scale)), 3.5, FEW_THREADS),
        Row((Resize(40), Unsharp(0.7)), camera, (Faster(1.2), AUTO), built_in=thumbnail, way="run"),
        Row((Median(7),), camera, (NearFloor(1.2), AUTO), way="run"),
    ]
