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
SHAPE = dict(radius=2.5, shape="diamond", iterations=2, edge="mirror")
TYPED_SHAPE = dict(kernel="3x2:1,0,1,1,1,0", plain=True)
# Each property has another value than its default somewhere. The part after a comma is a label.
SETTINGS = {
    "add": dict(value=-20.5),
    "bilateral": dict(sigma=1.7, range=40, edge="wrap", light="linear"),
    "box": dict(radius=3, radius_y=1, edge="mirror", light="encoded"),
    "canny": dict(sigma=0.9, low=150, high=400, edge="black", transparency="opaque", paper=False),
    "chain": dict(chain="median 1 -blur 0x0.8 dilate 2 lens-blur 2 add 10%"),
    "clahe": dict(clip=3.5, tiles=3, tiles_y=2, bins=64),
    "clahe, typed": dict(size="16x12"),
    **{name: SHAPE for name in ("close", "dilate", "erode", "open")},
    **{f"{name}, typed": TYPED_SHAPE for name in ("close", "dilate", "erode", "open")},
    "convolve": dict(
        kernel="3x2:1,0,-2,3,1,0",
        normalize=False,
        bias=12,
        gain=0.3,
        correlate=True,
        alpha="keep",
        edge="wrap",
        light="encoded",
    ),
    "convolve, plain": dict(plain=True),
    "deconvolve": dict(sigma=1.3, iterations=7, damping=0.5, light="encoded"),
    "denoise": dict(noise=14, strength=0.8, quality="fast"),
    "deskew": dict(
        max_angle=20,
        min_confidence=0.1,
        format="csv",
        min_angle=1,
        background="black",
        size="keep",
        aspect=1.2,
    ),
    "gaussian": dict(
        sigma=2.6,
        sigma_y=0.7,
        kernel="discrete",
        max_error=0.15,
        max_radius=3,
        edge="transparent",
        light="encoded",
    ),
    "guided": dict(radius=3, range=30, edge="mirror", light="linear"),
    "lens-blur": dict(
        radius=4.5,
        blades=5,
        rotation=20,
        highlights=2,
        edge="wrap",
        light="encoded",
    ),
    "median": dict(radius=2, radius_y=3, percentile=30, shape="disc", edge="white"),
    "median, typed": dict(size="4x3", plain=True),
    "motion-blur": dict(length=9, angle=65, fade=3, edge="mirror", light="encoded"),
    "pixelate": dict(size=5, light="encoded"),
    "sobel": dict(output="y", gain=0.6, edge="wrap", transparency="opaque", paper=False),
    "spin-blur": dict(angle=25, x=30, y=80, edge="black", light="encoded"),
    "threshold": dict(radius=4, offset=3.5, channels="apart", edge="black", paper=False),
    "threshold, typed": dict(size="6x9", plain=True),
    "unsharp": dict(sigma=1.2, amount=0.7, threshold=6, edge="wrap", light="encoded"),
    "unsharp, typed": dict(kernel="Gaussian:0x1.5", plain=True),
    "zoom-blur": dict(amount=35, x=70, y=20, edge="mirror", light="encoded"),
}

# What these leave out must keep the value that it has now.
DEFAULTS = {
    **{
        f"{name}, defaults": {} for name in ("bilateral", "canny", "denoise", "guided", "threshold")
    },
    "chain, defaults": dict(chain="denoise clahe guided motion-blur"),
}


def list_unset():
    """The frozen properties that no entry moves from its default. `clip-extent` has a test of its
    own, since GIMP 3.0 misplaces any live filter that grows its layer when a script merges it."""
    unset = set()
    for line in listing.read("operations"):
        if not line.startswith(" "):
            entries = [s for n, s in SETTINGS.items() if f"gpubox:{n.split(',')[0]}" == line]
            operation = line
            continue
        name, _, default = line.split()[:3]
        values = {str(entry.get(name.replace("-", "_"), default)) for entry in entries}
        if values <= {default} and not name.startswith(("dialog-", "clip-extent")):
            unset.add(f"{operation} {name}")
    return unset


def draw(alpha):
    """Tilted lines of print over a noisy, partly translucent ground."""
    y, x = np.indices(SIZE[::-1])
    pixels = np.dstack([waves(SIZE) // 4 + noise(size=SIZE) // 16 + 170, 255 - x]).astype("u1")
    pixels[(y - x * 0.12) % 10 < 2.5, :3] //= 6
    return pixels if alpha else pixels[..., :3]


def main():
    assert not list_unset(), list_unset()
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
                assert not np.array_equal(layer.pixels, before.pixels), (
                    f"{layer.name} shows nothing"
                )
            assert "gpubox:" not in (log := gimp.take_log()), log
        number = len(list(listing.FROZEN.glob("*.xcf"))) + 1
        shutil.copy(folder / "out.xcf", listing.FROZEN / f"filters-{number}.xcf")


if __name__ == "__main__":
    main()
