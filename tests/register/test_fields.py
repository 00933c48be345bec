"""The defaults find known fields. It is the field that is judged, since a picture can look aligned
under a wrong one."""

import cv2
import numpy as np
import pytest
from warps import blobs, distance, least_jacobian, warp, waves

PHOTOGRAPHS = [
    "skimage/camera.png",
    "skimage/coins.png",
    "opencv/building.jpg",
    "opencv/rubberwhale1.png",
    "opencv/sudoku.png",
    "tiff/poppies.tif",
]
MARGIN = 24


def make_pair(picture, field, tone=lambda levels: levels):
    """Each picture gets its own noise."""
    random = np.random.default_rng(3)
    levels = picture.astype(np.float32)
    return [
        np.clip(np.rint(each + random.normal(0, 1, each.shape)), 0, 255).astype(np.uint8)
        for each in (warp(levels, field), tone(levels))
    ]


@pytest.mark.parametrize("name", PHOTOGRAPHS)
@pytest.mark.parametrize(("gain", "wavelength"), [(1, 300), (0.8, 400)])
def test_beats_dis(align, read, name, gain, wavelength):
    picture = read(name)[:512, :640]
    field = waves(picture.shape, 12, wavelength, wavelength + len(name))
    fixed, moving = make_pair(picture, field, lambda levels: gain * levels)
    aligned = align("", fixed, moving)
    dis = cv2.DISOpticalFlow_create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM).calc(fixed, moving, None)
    ours, theirs = (distance(each, field, MARGIN) for each in (aligned.field, dis))
    print(f"{name}: {ours:.2f} px; DIS {theirs:.2f} px")
    assert ours < min(0.5, theirs)
    assert not aligned.warning


TONES = {
    "darker": lambda levels: 0.8 * levels + 10,
    "gamma": lambda levels: 255 * (levels / 255) ** 1.6,
    "uneven": lambda levels: levels * np.linspace(0.6, 1, levels.shape[1]),
}


@pytest.mark.parametrize(
    ("tone", "match", "too_simple"),
    [
        ("darker", "linear", "none"),
        ("gamma", "histogram", "linear"),
        ("uneven", "local", "histogram"),
    ],
)
def test_brightness(align, read, tone, match, too_simple):
    picture = read("skimage/coins.png")
    field = waves(picture.shape, 8, 300, 1)
    pair = make_pair(picture, field, TONES[tone])
    errors = [
        distance(align(f"match={each}", *pair).field, field, MARGIN) for each in (match, too_simple)
    ]
    assert errors[0] < 0.5 < errors[1]


@pytest.mark.parametrize("variant", ["classic", "diffeomorphic"])
def test_other_variants(align, read, variant):
    picture = read("skimage/coins.png")
    field = waves(picture.shape, 12, 300, 2)
    aligned = align(f"variant={variant}", *make_pair(picture, field, TONES["darker"]))
    assert distance(aligned.field, field, MARGIN) < 0.5


def test_reach(align, read):
    """A shift of a twelfth of the picture."""
    picture = read("opencv/rubberwhale1.png")
    field = waves(picture.shape, 4, 400, 3) + np.float32([42, -25])
    assert distance(align("", *make_pair(picture, field)).field, field, 2 * MARGIN) < 0.5


def test_volume(align):
    shape = 40, 56, 64
    z, y, x = np.indices(shape) / 14
    field = 3 * np.stack([np.sin(y), np.cos(z), np.sin(x + 1)], axis=-1)
    aligned = align("volume=true", blobs(shape, field), 0.8 * blobs(shape, 0))
    assert distance(aligned.field, field, 6) < 0.5


@pytest.mark.parametrize("smoothing", ["sigma=0.6", "sigma=0 update-sigma=1", "sigma=0"])
def test_never_folds(align, read, smoothing):
    """Unrelated pictures pull every way at once."""
    pictures = [read(name)[100:220, 100:260] for name in PHOTOGRAPHS[:2]]
    volumes = [blobs((18, 20, 24), shift) for shift in (0, 100)]
    for pair, volume in (pictures, ""), (volumes, "volume=true"):
        free, kept = (
            align(f"30 variant={variant} {smoothing} {volume}", *pair)
            for variant in ("symmetric", "diffeomorphic")
        )
        assert least_jacobian(free.field) < 0 < least_jacobian(kept.field)
        assert kept.result["metric-after"] < kept.result["metric-before"]


@pytest.mark.parametrize("spacing_z", [0.2, 5])
def test_long_steps_never_fold(align, spacing_z):
    """Such spacings allow steps of more than half a slice, or half a pixel."""
    volumes = [blobs((18, 20, 24), shift) for shift in (0, 100)]
    free, kept = (
        align(f"30 variant={variant} sigma=0.6 volume=true spacing-z={spacing_z}", *volumes)
        for variant in ("symmetric", "diffeomorphic")
    )
    assert least_jacobian(free.field) < 0 < least_jacobian(kept.field)
    assert kept.result["metric-after"] < kept.result["metric-before"]


def test_warns_of_unlike_pictures(align, read):
    camera, coins = (read(name)[60:260, 100:340] for name in PHOTOGRAPHS[:2])
    dark = np.random.default_rng(1).integers(4, 12, camera.shape, np.uint8)
    for pair in (camera, coins), (dark, camera), (camera, dark):
        assert "picture 2: the result does not resemble" in align("", *pair).warning


def test_noise_and_shadow_are_no_cause_for_warning(align, read):
    random = np.random.default_rng(2)
    page = read("opencv/imageTextN.png")[:200, :240].astype(np.float32)
    fixed = warp(page, waves(page.shape, 3, 300, 6))
    for noise, light in (10, 1), (1, np.linspace(0.3, 1, 240)):
        pair = [each + random.normal(0, noise, page.shape) for each in (fixed, light * page)]
        assert not align("", *(np.float32(each / 255) for each in pair)).warning


def test_a_speck_is_not_blank(align):
    fixed, moving = np.full((2, 500, 600), 255, np.uint8)
    fixed[300:302, 200:202] = moving[300:302, 201:203] = 0
    assert "blank" not in (align("", fixed, moving).warning or "")


def test_real_motion(align, read):
    fixed, moving = (read(f"opencv/rubberwhale{i}.png", cv2.IMREAD_COLOR) for i in (1, 2))
    aligned = align("", fixed, moving)
    before, after = (np.square(each - 1.0 * fixed).mean() for each in (moving, aligned.pixels))
    assert after < before / 8
    assert aligned.result["metric-after"] < aligned.result["metric-before"] / 8
    assert not aligned.warning


def test_interpolation(align, read):
    """Linear is OpenCV's, which rounds places to 1/32 pixel. Cubic comes closer to the truth."""
    moving = read("opencv/rubberwhale1.png", cv2.IMREAD_COLOR)[:200, :240].astype(np.float32) / 255
    fixed = warp(moving, waves(moving.shape, 5, 300, 4), cv2.INTER_LANCZOS4)
    linear, cubic = (align(f"interpolation={each}", fixed, moving) for each in ("linear", "cubic"))
    assert np.abs(linear.pixels - warp(moving, linear.field, cv2.INTER_LINEAR)).max() < 1 / 64
    errors = [np.abs(each.pixels - fixed)[8:-8, 8:-8].mean() for each in (cubic, linear)]
    assert errors[0] < 0.75 * errors[1]


def test_page_in_uneven_light(align, read):
    """At a small scale only the shadow is left, and that must not be what is aligned."""
    page = read("opencv/imageTextN.png")
    field = waves(page.shape, 3, 400, 5)
    aligned = align("", *make_pair(page, field, TONES["uneven"]))
    assert distance(aligned.field, field, MARGIN) < 0.5


@pytest.mark.parametrize("name", ["skimage/camera.png", "opencv/imageTextN.png"])
def test_aligned_already(align, read, name):
    fixed = read(name)[:300, :400]
    moving = np.rint(0.8 * fixed).astype(np.uint8)
    aligned = align("", fixed, moving)
    assert np.array_equal(aligned.pixels, moving)
    assert not aligned.warning


def test_small_thing_on_a_still_ground(align, read):
    ground, thing = (
        read("opencv/building.jpg")[:400, :500],
        read("skimage/camera.png")[90:150, 200:260],
    )
    fixed, moving = ground.copy(), ground.copy()
    fixed[200:260, 200:260] = moving[204:264, 207:267] = thing
    field = align("", fixed, moving).field
    assert distance(field[200:260, 200:260], (7, 4), 15) < 0.5
    assert distance(field[:150], 0) < 0.1


@pytest.mark.parametrize("name", ["skimage/coins.png", "opencv/building.jpg"])
def test_starts_from_a_turn(align, read, name):
    picture = read(name)
    y, x = np.indices(picture.shape, np.float32)
    bent = np.dstack([x, y]) + waves(picture.shape, 4, 300, 1)
    turn = cv2.getRotationMatrix2D((picture.shape[1] / 2, picture.shape[0] / 2), 40, 0.8)
    field = (bent @ turn[:, :2].T + turn[:, 2] - np.dstack([x, y])).astype(np.float32)
    pair, margin = make_pair(picture, field), picture.shape[0] // 4
    assert distance(align("", *pair).field, field, margin) < 0.3
    assert distance(align("robust=false", *pair).field, field, margin) > 3


def test_a_filled_form_is_not_bent(align):
    blank = np.full((500, 600), 240, np.uint8)
    for y in range(60, 480, 70):
        cv2.line(blank, (30, y), (570, y), 40)
        cv2.putText(blank, f"Field {y}:", (32, y - 40), 0, 0.45, 30, 1, cv2.LINE_AA)
    for x in 30, 300, 570:
        cv2.line(blank, (x, 20), (x, 480), 40)
    filled = blank.copy()
    for y in range(60, 480, 70):
        cv2.putText(filled, "Seventeen 12 St", (60 + y % 90, y - 6), 6, 1.3, 50, 2, cv2.LINE_AA)
    moved = np.roll(filled, (2, 3), (0, 1))
    errors = [
        np.linalg.norm(align(how, blank, moved).field - (3, 2), axis=2)[filled != blank].mean()
        for how in ("", "robust=false")
    ]
    assert errors[0] < 1 and errors[1] > 4


@pytest.mark.parametrize("swapped", [False, True])
def test_a_face_in_one_picture_follows_its_surroundings(align, read, swapped):
    ground = read("opencv/rubberwhale1.png")
    other = ground.copy()
    other[100:210, 140:240] = read("skimage/camera.png")[80:190, 180:280]
    fixed, moving = (other, ground) if swapped else (ground, other)
    field = align("", fixed, np.roll(moving, (2, 3), (0, 1))).field
    assert distance(field[100:210, 140:240], (3, 2)) < 1


def test_a_blurred_picture_is_not_left_out(align, read):
    picture = read("skimage/coins.png")
    field = waves(picture.shape, 8, 300, 2)
    fixed, moving = make_pair(picture, field)
    fixed = cv2.GaussianBlur(fixed, None, 2)
    ours, plain = (
        distance(align(how, fixed, moving).field, field, MARGIN) for how in ("", "robust=false")
    )
    assert ours < 1.1 * plain


@pytest.mark.parametrize(("side", "shift"), [(110, 8), (110, 14), (50, 7), (200, 16)])
def test_a_thing_that_moved_is_not_left_out(align, read, side, shift):
    ground, thing = read("opencv/building.jpg")[:400, :560], read("skimage/coins.png")[:side, :side]
    fixed, moving = ground.copy(), ground.copy()
    place = np.s_[120 : 120 + side, 200 : 200 + side]
    fixed[place] = moving[:, shift:][place] = thing
    ours, plain = (
        distance(align(how, fixed, moving).field[place], (shift, 0), 5)
        for how in ("", "robust=false")
    )
    assert ours <= plain + 0.01
