"""Adds frozen/filters-N.xcf, which every later version must open and render the same.

Run `ninja -C build gimp-release-xcf` for a release that adds an operation or a property, after
adding it below, and bring frozen/*.txt up to date. The older files are never changed.
"""

import shutil
import tempfile
from pathlib import Path

import host
import listing
import numpy as np
from pictures import noise, waves
from xcf import Image, Layer

SIZE = (48, 32)
SETTINGS = {
    "add": dict(value=-20.5),
    "bilateral": dict(sigma=1.7, range=40, edge="wrap", light="encoded"),
    "box": dict(radius=3, radius_y=1, edge="mirror", light="encoded"),
    "canny": dict(sigma=0.9, low=150, high=400, edge="black"),
    "chain": dict(chain="median 1 gaussian sigma=0.8 edge=white add 10%"),
    "deskew": dict(max_angle=20, min_confidence=0.1, format="csv", min_angle=1, background="black"),
    "gaussian": dict(
        sigma=2.6,
        sigma_y=0.7,
        kernel="discrete",
        max_error=0.15,
        max_radius=3,
        edge="transparent",
        light="encoded",
    ),
    "median": dict(radius=2, radius_y=3, percentile=30, edge="white"),
    "sobel": dict(output="y", gain=0.6, edge="wrap"),
    "threshold": dict(radius=4, offset=3.5, channels="apart", edge="black"),
    "unsharp": dict(sigma=1.2, amount=0.7, threshold=6, edge="wrap", light="encoded"),
}


# What these leave out must keep the value that it has now. The part after the comma is a label.
DEFAULTS = {
    "bilateral, defaults": {},
    "gaussian, defaults": dict(sigma=14, kernel="discrete"),
    "chain, empty": dict(chain=""),
    "chain, bilateral": dict(chain="median bilateral 1.5"),
    "chain, discrete": dict(chain="gaussian 14 kernel=discrete"),
    "chain, two readings": dict(chain="unsharp 2 threshold 5"),
}


def draw(alpha):
    """Tilted lines of print over a noisy, partly translucent ground."""
    y, x = np.indices(SIZE[::-1])
    pixels = np.dstack([waves(SIZE) // 4 + noise(size=SIZE) // 16 + 170, 255 - x]).astype("u1")
    pixels[(y - x * 0.12) % 10 < 2.5, :3] //= 6
    return pixels if alpha else pixels[..., :3]


def main():
    filters = SETTINGS | DEFAULTS
    pictures = [
        Layer(draw(n in SETTINGS), name=f"gpubox:{n}{end}")
        for n in filters
        for end in ("", " result")
    ]
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        with host.Gimp(folder, host.make_profile(folder / "home")) as gimp:
            image = gimp.open(Image(pictures))
            layers = iter(gimp.layers(image))
            for name, settings in filters.items():
                for how in ("append", "merge"):
                    gimp.operation(name.split(",")[0], image, [next(layers)], how, **settings)
            for layer, before in zip(gimp.save(image).layers[1::2], pictures[1::2], strict=True):
                assert (layer.pixels != before.pixels).any(), f"{layer.name} shows nothing"
        number = len(list(listing.FROZEN.glob("*.xcf"))) + 1
        shutil.copy(folder / "out.xcf", listing.FROZEN / f"filters-{number}.xcf")


if __name__ == "__main__":
    main()
