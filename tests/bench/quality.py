"""python3 tests/bench/quality.py LIBRARY PHOTOGRAPHS [PAIRS]

How close denoise and deconvolve come to the truth, as the mean PSNR over a folder of PNG files.
PAIRS holds real noisy shots, as NAME_real.png, with the mean of many as NAME_mean.png.
"""

import importlib
import sys
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from libgpubox import Library, Request
from pictures import Format, Pixels, read_picture

Method = Callable[[Pixels], Pixels]
# Pictures are floats from 0 to 1. A pair is a spoilt one and the truth.
Pairs = Sequence[tuple[Pixels, Pixels]]
LEVEL = 1 / 255


def apply(library: Library, chain: str, pixels: Pixels) -> Pixels:
    source = np.ascontiguousarray(pixels, np.float32)
    output = np.empty_like(source)
    library.run(Request(chain, {}, source, Format.parse("rgb-f32")), output)
    return output


def psnr(method: Method, pairs: Pairs, rim: int = 0) -> float:
    inside = (slice(rim, -rim or None),) * 2
    errors = [((method(bad).clip(0, 1) - good)[inside] ** 2).mean() for bad, good in pairs]
    return float(np.mean(-10 * np.log10(np.maximum(errors, 1e-10))))


def _as_bytes(pixels: Pixels) -> Pixels:
    rounded: Pixels = np.round(pixels.clip(0, 1) * 255) / 255
    return rounded


def _normal(pixels: Pixels, seed: int = 0) -> Pixels:
    return np.random.default_rng([seed, int(pixels.sum())]).standard_normal(pixels.shape)


def _blur(pixels: Pixels, sigma: float) -> Pixels:
    return cv2.GaussianBlur(pixels, (0, 0), sigma, borderType=cv2.BORDER_REFLECT)


def white(levels: float, pixels: Pixels) -> Pixels:
    return pixels + levels * LEVEL * _normal(pixels)


def camera(pixels: Pixels) -> Pixels:
    """Noise that grows with brightness, and is smoothed as demosaicing does."""
    grain = _blur(_normal(pixels), 0.6)
    return _as_bytes(pixels + grain / grain.std() * np.sqrt(16 + 300 * pixels) * LEVEL)


def blotches(pixels: Pixels) -> Pixels:
    coarse = _blur(_normal(pixels, 1), 3)
    coarse -= coarse.mean(axis=2, keepdims=True)
    return _as_bytes(white(8, pixels) + coarse / coarse.std() * 6 * LEVEL)


def _through_jpeg(pixels: Pixels) -> Pixels:
    levels = (_as_bytes(pixels) * 255).round().astype(np.uint8)
    coded = cv2.imencode(".jpg", levels[..., ::-1], (cv2.IMWRITE_JPEG_QUALITY, 85))[1]
    return np.asarray(np.asarray(cv2.imdecode(coded, cv2.IMREAD_COLOR))[..., ::-1] * LEVEL)


def jpeg(pixels: Pixels) -> Pixels:
    return _through_jpeg(white(15, pixels))


def soft_jpeg(sigma: float, pixels: Pixels) -> Pixels:
    """With 3 levels of a camera's grain."""
    grain = _blur(_normal(pixels), 0.6)
    return _through_jpeg(_blur(pixels, sigma) + grain / grain.std() * 3 * LEVEL)


def soft(sigma: float, noise: float, pixels: Pixels) -> Pixels:
    return _as_bytes(white(noise, _blur(pixels, sigma)))


def scikit_image(sigma: float, pixels: Pixels) -> Pixels:
    restore = importlib.import_module("skimage.restoration").richardson_lucy
    bell = cv2.getGaussianKernel(2 * int(np.ceil(4 * sigma)) + 1, sigma)
    return np.dstack([restore(pixels[..., c], bell @ bell.T, 20) for c in range(3)])


def read_pairs(folder: Path) -> Pairs:
    shots = sorted(folder.glob("*_real.png"))
    means = (shot.with_name(shot.name.replace("_real", "_mean")) for shot in shots)
    return [
        (read_picture(a) * LEVEL, read_picture(b) * LEVEL)
        for a, b in zip(shots, means, strict=True)
    ]


def _row(*cells: str | float) -> None:
    texts = (cell if isinstance(cell, str) else f"{cell:.2f}" for cell in cells)
    print(f"| {' | '.join(texts)} |", flush=True)


def main() -> None:
    library = Library(Path(sys.argv[1]))
    photographs = [read_picture(path) * LEVEL for path in sorted(Path(sys.argv[2]).glob("*.png"))]

    def spoil(how: Method) -> Pairs:
        return [(how(each), each) for each in photographs]

    def ours(chain: str) -> Method:
        return partial(apply, library, chain)

    noises: dict[str, Method] = {f"White, {n} levels": partial(white, n) for n in (15, 25, 50)}
    noises |= {"A camera's": camera, "Colour blotches": blotches, "JPEG": jpeg, "None": np.array}
    sets = {name: spoil(how) for name, how in noises.items()}
    if len(sys.argv) > 3:
        sets["Real shots"] = read_pairs(Path(sys.argv[3]))
    _row("Noise", "Before", "`denoise`", "`quality=fast`")
    for name, pairs in sets.items():
        methods = np.array, ours("denoise"), ours("denoise quality=fast")
        _row(name, *(psnr(method, pairs) for method in methods))

    print()
    _row(
        "Blur, without a rim of 24 pixels",
        "Before",
        "`deconvolve`",
        "Given sigma",
        "And `damping=0`",
        "scikit-image",
        "With the rim: `deconvolve`",
        "scikit-image",
    )
    blurs: list[tuple[int, str, Method]] = [
        (sigma, f"noise {n}", partial(soft, sigma, n)) for n in (0, 2) for sigma in (1, 2)
    ]
    blurs += [(sigma, "grain and JPEG", partial(soft_jpeg, sigma)) for sigma in (1, 2)]
    for sigma, name, how in blurs:
        pairs = spoil(how)
        peer = partial(scikit_image, sigma)
        restorers = (
            np.array,
            ours("deconvolve"),
            ours(f"deconvolve {sigma}"),
            ours(f"deconvolve {sigma} damping=0"),
            peer,
        )
        results = [[(each(bad), good) for bad, good in pairs] for each in restorers]
        inner = (psnr(np.asarray, each, 24) for each in results)
        _row(f"Sigma {sigma}, {name}", *inner, *(psnr(np.asarray, results[i]) for i in (1, -1)))


if __name__ == "__main__":
    main()
