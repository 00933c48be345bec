"""The benchmark's picture: a mosaic of photographs with light seeded noise, in any format."""

import importlib.util
import os
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cv2
import numpy as np

from pictures import CANNY_THRESHOLDS, Format, Pixels, Scene, read_picture, resized, write_picture

SEED = 1
NOISE_LEVELS = 3
# A volume's slices are windows that slide across the mosaic, this far from each to the next.
SLICE_SHIFT = 2
# A pair's second picture is moved by waves of this height and length, in pixels.
WAVE_HEIGHT, WAVE_LENGTH = 2.0, 200
# Each shot of a burst is turned by this many degrees more than the last, and shifted this far.
SHAKE_DEGREES, SHAKE_PIXELS = 0.3, (7.3, -4.6)
TEST_PHOTOGRAPHS = (
    "opencv/building.jpg",
    "opencv/rubberwhale1.png",
    "opencv/smarties.png",
    "opencv/sudoku.png",
    "skimage/camera.png",
    "skimage/coins.png",
)
SKIMAGE_PHOTOGRAPHS = (
    "astronaut.png",
    "chelsea.png",
    "coffee.png",
    "ihc.png",
    "motorcycle_left.png",
    "rocket.jpg",
)


def find_photographs() -> list[Path]:
    if folder := os.environ.get("GPUBOX_TEST_FILES"):
        return [Path(folder, name) for name in TEST_PHOTOGRAPHS]
    spec = importlib.util.find_spec("skimage")
    if spec is None or spec.origin is None:
        raise FileNotFoundError("no photographs: set GPUBOX_TEST_FILES or install scikit-image")
    return [Path(spec.origin).parent / "data" / name for name in SKIMAGE_PHOTOGRAPHS]


def warp(gray: Pixels, field: Pixels) -> Pixels:
    """result(p) = gray(p + field(p))"""
    y, x = np.indices(gray.shape[:2], np.float32)
    places = x + field[..., 0].astype(np.float32), y + field[..., 1].astype(np.float32)
    gray = np.ascontiguousarray(gray)
    return cv2.remap(gray, *places, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)[..., None]


def shake(shot: int) -> Pixels:
    """The two rows of the matrix that takes a place in a burst's first shot to that in another."""
    matrix: Pixels = cv2.getRotationMatrix2D((0, 0), shot * SHAKE_DEGREES, 1)
    matrix[:, 2] = np.multiply(shot, SHAKE_PIXELS)
    return matrix


def _shoot(first: Pixels, shot: int) -> Pixels:
    how = cv2.INTER_CUBIC, cv2.BORDER_REFLECT
    moved = cv2.warpAffine(first, shake(shot), first.shape[1::-1], None, *how)
    random = np.random.default_rng(SEED + shot)
    noisy: Pixels = random.integers(-NOISE_LEVELS, NOISE_LEVELS + 1, moved.shape, np.int16) + moved
    return noisy.clip(0, 255, out=noisy).astype(np.uint8)


class Mosaic:
    """Makes each scene once, and keeps it in `folder` for the processes that do the work."""

    def __init__(self, width: int, height: int, folder: Path) -> None:
        self.width, self.height, self.folder = width, height, folder
        self.photographs = find_photographs()
        self.rgb = self._assemble()

    def prepare(self, scenes: Iterable[Scene]) -> None:
        """Makes many files at once, which is quicker than each when it is first wanted."""
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            pool.map(self.file, set(scenes))  # `file` meets any failure again

    def file(self, scene: Scene) -> Path:
        path = self._path(scene, "npy")
        if not path.exists():
            draft = self._path(scene, "draft.npy")
            np.save(draft, self._make(scene))
            draft.rename(path)
        return path

    def pixels(self, scene: Scene) -> Pixels:
        pixels: Pixels = np.load(self.file(scene), mmap_mode="r")
        return pixels

    def netpbm_files(self, scene: Scene) -> list[Path]:
        paths = []
        for index, picture in enumerate(scene.split(self.pixels(scene))):
            paths.append(self._path(scene, f"{index}.{'pgm' if picture.shape[2] == 1 else 'ppm'}"))
            if not paths[-1].exists():
                write_picture(paths[-1], picture)
        return paths

    def _path(self, scene: Scene, suffix: str) -> Path:
        return self.folder / f"{str(scene).replace(' ', '-')}{'-pair' * scene.pair}.{suffix}"

    def _assemble(self) -> Pixels:
        # Photographs keep their own scale, because enlarging them would smooth the detail that
        # medians and edge detectors pay for.
        photographs = [read_picture(path) for path in self.photographs]
        shelf = min(len(photograph) for photograph in photographs)
        random = np.random.default_rng(SEED)
        mosaic = np.empty((self.height, self.width, 3), np.int16)
        for y in range(0, self.height, shelf):
            x = 0
            while x < self.width:
                photograph = photographs[random.integers(len(photographs))]
                top = random.integers(len(photograph) - shelf + 1)
                place = mosaic[y : y + shelf, x : x + photograph.shape[1]]
                place[:] = photograph[top : top + place.shape[0], : place.shape[1]]
                x += photograph.shape[1]
        mosaic += random.integers(-NOISE_LEVELS, NOISE_LEVELS + 1, mosaic.shape, np.int16)
        pixels: Pixels = mosaic.clip(0, 255, out=mosaic).astype(np.uint8)
        return pixels

    def _make(self, scene: Scene) -> Pixels:
        width, height = scene.size or (self.width, self.height)
        rgb = self.rgb
        if scene.size:
            rgb = resized(rgb, (width + SLICE_SHIFT * scene.slices, height))
        pixels = self._arrange(rgb, scene.form)
        if scene.slices:
            lefts = range(0, SLICE_SHIFT * scene.slices, SLICE_SHIFT)
            pixels = np.stack([pixels[:, left : left + width, 0] for left in lefts])
        if scene.pair:
            waves = np.sin(np.indices((height, width)) * (2 * np.pi / WAVE_LENGTH))
            pixels = np.dstack([pixels, warp(pixels, WAVE_HEIGHT * np.dstack([*waves]))])
        if scene.shots:
            pixels = np.dstack([pixels, *(_shoot(pixels, shot) for shot in range(1, scene.shots))])
        return self._deepen(pixels, scene.form)

    @staticmethod
    def _arrange(rgb: Pixels, form: Format) -> Pixels:
        gray: Pixels = cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)
        if form.edges:
            gray = cv2.Canny(gray, *CANNY_THRESHOLDS, L2gradient=True)
        planes: list[Pixels] = [gray] if form.model == "gray" else list(cv2.split(rgb))
        if form.model == "cmyk":
            planes = [~plane for plane in (*planes, gray)]
        if form.varying:
            # Nowhere opaque, so no shortcut applies; nowhere clear, so every colour is defined.
            planes.append(gray[::-1] // 4 * 3 + 32)
        elif form.alpha:
            planes.append(np.full_like(gray, 255))
        return cv2.merge(planes).reshape(*gray.shape, form.channels)

    @staticmethod
    def _deepen(pixels: Pixels, form: Format) -> Pixels:
        if form.sample == "u8":
            return pixels
        deep: Pixels = pixels.astype(np.uint16)
        deep <<= 8
        if form.from8:
            deep |= pixels
        else:
            deep |= np.random.default_rng(SEED).integers(0, 256, pixels.shape, np.uint8)
        if form.alpha and not form.varying:
            deep[..., -1] = 65535
        if form.sample == "f32":
            deep = np.divide(deep, 65535, dtype=np.float32)
        return deep
