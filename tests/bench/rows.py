"""What tables A to C measure, and the targets. A new filter adds a step and rows."""

import math

from alignment import Align, DemonsClassic, DemonsDefaults, StackMedian
from detectors import Canny, HoughCircles, HoughLines, HoughPeaks
from geometry import Resize, Rotate
from lenses import Deconvolve, Denoise, Guided, LensBlur
from motion import MOTIONS, SpinBlur
from pictures import Format, Scene, Size
from row import Row
from shapes import Clahe, Convolve, Dilate, DiscMedian
from targets import Faster, Target, Under, Within
from volumes import VolumeBox, VolumeGaussian
from work import Bilateral, Box, Gaussian, Median, Shrink, Step, Threshold, Unsharp

GRAY8 = Format.parse("gray-u8")
GRAY16 = Format.parse("gray-u16")
EDGES8 = Format.parse("gray-u8-edges")
RGB8 = Format.parse("rgb-u8")
RGBA8 = Format.parse("rgba-u8")
VARYING8 = Format.parse("rgba-u8-varying")
RGB16 = Format.parse("rgb-u16")  # what ImageMagick hands over
RGB16_FROM8 = Format.parse("rgb-u16-from8")
RGBA32 = Format.parse("rgba-f32")  # what GEGL hands over
RGBA32_FROM8 = Format.parse("rgba-f32-from8")

# The likely winner comes first, so that a trial on a strip can rule the others out.
GPU = ("NPP", "CuPy")
CPU = ("OpenCV",)

BILATERAL = Bilateral(sigma=3, range=25)
THRESHOLD = Threshold(radius=12, percent=5)
ITERATION = DemonsClassic(iterations=40)
BLURS = (*map(Box, (2, 32, 128, 1024)), *map(Gaussian, (2, 10, 50, 200)))
SEARCHES = (HoughLines(), HoughCircles())
THUMBNAILS = Resize(100 * 1600 / 6000)
SHAPERS = (THUMBNAILS, Rotate(7), Convolve(3), Dilate(10), Clahe())
MEDIANS = (Median(1), Median(2), Median(7), Median(15), Median(50))


def scaled(size: Size, scale: float) -> Size:
    """Every picture shrinks with the mosaic, which makes a trial run quick."""
    return max(round(size[0] * scale), 16), max(round(size[1] * scale), 16)


def row(step: Step, form: Format | Scene, *targets: Target, peers: tuple[str, ...] = ()) -> Row:
    return Row((step,), form if isinstance(form, Scene) else Scene(form), targets, peers)


def within(limit: float, other: Step) -> Within:
    return Within(row(other, RGBA8).name, limit, other.label)


def per_pixel(step: Step, form: Format, limit: float | None) -> Row:
    return row(step, form, Within(row(step, RGBA8).name, limit, str(RGBA8)))


def per_byte(step: Step, form: Format, faster: float | None = None, base: Format = RGBA8) -> Row:
    scale = form.pixel_size / base.pixel_size
    target = Within(row(step, base).name, 1.5, "u8 per byte", scale)
    if faster is None:
        return row(step, form, target)
    return row(step, form, Faster(faster), target, peers=GPU)


def pair(scale: float) -> Scene:
    return Scene(GRAY8, scaled((2048, 2048), scale), pair=True)


def peaks(scale: float) -> HoughPeaks:
    """A line's votes shrink with the picture's side."""
    return HoughPeaks(threshold=math.ceil(700 * scale))


def kernels(scale: float) -> list[Row]:
    volume = Scene(GRAY16, scaled((320, 320), scale), slices=max(round(231 * scale), 16))
    return [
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
        per_byte(Box(32), RGB16),
        per_byte(Box(128), RGB16),
        per_byte(Gaussian(2), RGB16, faster=1),
        per_byte(Gaussian(10), RGB16, faster=1),
        per_byte(Gaussian(50), RGB16, faster=1),
        per_byte(Box(2), RGBA32, faster=1.25),
        per_byte(Box(32), RGBA32),
        per_byte(Box(128), RGBA32),
        per_byte(Gaussian(2), RGBA32, faster=1.8),
        per_byte(Gaussian(10), RGBA32, faster=1),
        per_byte(Gaussian(50), RGBA32, faster=10),
        row(Median(1), RGBA8, Faster(2), peers=GPU),
        row(Median(2), RGBA8, Faster(3), peers=GPU),
        row(Median(7), RGBA8, Faster(15), peers=GPU),
        row(Median(15), RGBA8, Faster(100), peers=CPU + GPU),
        row(Median(50), RGBA8, within(3, Median(15))),
        *(per_pixel(step, RGB16, 3) for step in MEDIANS),
        *(per_pixel(step, RGBA32, 6) for step in MEDIANS),
        row(BILATERAL, RGB8, Faster(2.5), peers=GPU),
        per_byte(BILATERAL, RGB16, base=RGB8),
        per_byte(BILATERAL, RGBA32, base=RGB8),
        *(row(step, RGBA8, Under(ms=5)) for step in MOTIONS),
        *(per_byte(step, form) for step in MOTIONS for form in (RGB16, RGBA32)),
        row(SpinBlur(30), RGBA8),
        row(Unsharp(2), RGBA8, Under(ms=0.35), peers=GPU),
        per_byte(Unsharp(2), RGB16),
        per_byte(Unsharp(2), RGBA32),
        row(THRESHOLD, GRAY8, peers=GPU),
        row(THRESHOLD, RGBA8, Under(ms=0.4)),
        per_byte(THRESHOLD, RGB16),
        per_byte(THRESHOLD, RGBA32),
        row(Canny(), GRAY8, Faster(1), peers=("NPP",)),
        per_byte(Canny(), RGB16_FROM8, base=GRAY8),
        per_byte(Canny(), RGBA32_FROM8, base=GRAY8),
        row(peaks(scale), EDGES8, Faster(6), peers=("NPP",)),
        row(HoughCircles(), GRAY8, Faster(100), peers=CPU),
        *(row(step, RGBA8) for step in SEARCHES),
        *(per_byte(step, form) for step in SEARCHES for form in (RGB16, RGBA32)),
        row(Shrink(2), RGBA8, Faster(1), peers=GPU),
        per_byte(Shrink(2), RGB16, faster=1),
        per_byte(Shrink(2), RGBA32, faster=1),
        row(THUMBNAILS, RGBA8, Faster(5), peers=("PyTorch",)),
        row(Resize(200), RGBA8, Faster(2), peers=("NPP",)),
        row(Rotate(7), RGBA8, Faster(1.2), peers=("NPP",)),
        row(Convolve(3), RGBA8, Faster(1.5), peers=("NPP",)),
        row(Convolve(10), RGBA8, Faster(1.5), peers=("NPP",)),
        row(Dilate(3), RGBA8, Faster(5), peers=("NPP",)),
        row(Dilate(10), RGBA8, Faster(15), peers=("NPP",)),
        row(Dilate(50), RGBA8, Faster(60), peers=("NPP",)),
        row(Clahe(), RGBA8, Under(ms=1)),
        *(per_byte(step, form) for step in SHAPERS for form in (RGB16, RGBA32)),
        row(LensBlur(10), RGBA8, Faster(3), peers=("NPP",)),
        row(LensBlur(50), RGBA8, Faster(1.5), peers=("CuPy",)),
        *(row(Guided(radius), RGBA8, Under(ms=3)) for radius in (2, 8, 60)),
        row(Deconvolve(), RGBA8, Under(ms=15)),
        row(Denoise("best"), RGB8, Faster(6), peers=("Triton",)),
        row(Denoise("fast"), RGB8, Faster(30), peers=("Triton",)),
        row(Median(10), RGBA8),
        row(DiscMedian(10), RGBA8, within(3, Median(10))),
        row(VolumeGaussian(2), volume, Faster(4), peers=("CuPy",)),
        row(VolumeBox(4), volume, Faster(4), peers=("CuPy",)),
        row(ITERATION, pair(scale), Under(ms=0.15)),
        row(StackMedian(), Scene(RGB8, scaled((3000, 2000), scale), shots=5)),
    ]


def host_to_host(scale: float) -> list[Row]:
    return [
        *(row(step, RGBA8, Under(ms=12)) for step in BLURS),
        Row((Gaussian(2), Box(8), Gaussian(10)), Scene(RGBA8), (Under(ms=15),)),
        *(row(step, RGBA8) for step in SEARCHES),
        row(DemonsDefaults(), pair(scale), Faster(5), peers=CPU),
        row(Align(), Scene(RGB8, shots=2), Faster(30), peers=CPU),
    ]


def on_one_thread(scale: float) -> list[Row]:
    """Some peers use only one, which flatters a ratio on many. These pictures are smaller."""

    def alone(step: Step, form: Format, faster: float = 0, peers: tuple[str, ...] = CPU) -> Row:
        scene = Scene(
            form, scaled((1500, 1000) if isinstance(step, Denoise) else (3000, 2400), scale)
        )
        targets = (Faster(faster),) if faster else ()
        return Row((step,), scene, targets, peers, settings=(("threads", "1"),))

    return [
        alone(Box(2), RGBA8),
        alone(Gaussian(2), RGBA8),
        alone(Gaussian(10), RGBA8),
        alone(Median(2), RGBA8),
        alone(Median(7), RGBA8, 2),
        alone(THUMBNAILS, RGB8, 1.2, ("libvips",)),
        alone(Rotate(7), RGBA8, 1.2),
        alone(Dilate(10), RGBA8, 1.5),
        alone(Dilate(50), RGBA8, 5),
        alone(Clahe(), GRAY8, 1),
        alone(LensBlur(50), RGBA8, 15),
        alone(Denoise("fast"), RGB8, 3),
        alone(Denoise("best"), RGB8, peers=()),
    ]


def on_the_cpu(scale: float) -> list[Row]:
    return [
        row(Box(2), RGBA8, Faster(2), peers=CPU),
        # The CPU skips the weighting where rows are opaque.
        per_pixel(Box(2), VARYING8, None),
        row(Box(32), RGBA8, Faster(3), peers=CPU),
        row(Gaussian(2), RGBA8, Faster(1), peers=CPU),
        row(Gaussian(10), RGBA8, Faster(5), peers=CPU),
        row(Gaussian(50), RGBA8, Faster(30), peers=CPU),
        row(Median(1), RGBA8, Faster(1), peers=CPU),
        row(Median(2), RGBA8, Faster(2), peers=CPU),
        row(Median(7), RGBA8, Faster(5), peers=CPU),
        row(BILATERAL, RGB8, Faster(2), peers=CPU),
        *(row(step, RGBA8) for step in MOTIONS),
        row(Unsharp(2), RGBA8, peers=CPU),
        row(THRESHOLD, GRAY8, peers=CPU),
        row(Canny(), GRAY8, Faster(1), peers=CPU),
        row(peaks(scale), EDGES8, Faster(3), peers=CPU),
        row(HoughCircles(), GRAY8, peers=CPU),
        row(Shrink(2), RGBA8, Faster(1), peers=CPU),
        row(THUMBNAILS, RGB8, Faster(1.2), peers=("libvips",)),
        row(Rotate(7), RGBA8, Faster(1.2), peers=CPU),
        row(Convolve(3), RGBA8, peers=CPU),
        row(Dilate(10), RGBA8, Faster(1.5), peers=CPU),
        row(Dilate(50), RGBA8, Faster(5), peers=CPU),
        row(Clahe(), GRAY8, Faster(1), peers=CPU),
        row(LensBlur(50), RGBA8, Faster(15), peers=CPU),
        row(Denoise("fast"), RGB8, Faster(3), peers=CPU),
        row(DemonsDefaults(), pair(scale), peers=CPU),
        row(Align(), Scene(RGB8, shots=2), peers=CPU),
        *on_one_thread(scale),
    ]
