"""python3 tests/detect/scored.py LIBRARY [COUNT]

Generated scenes with known answers, which vary spacing, contrast, scale, clutter and noise. As a
program, this prints precision and recall beside OpenCV's and Leptonica's.
Defaults were chosen on seeds below 1000. With GPUBOX_TEST_FILES set, real pictures follow.
"""

import ctypes
import json
import os
import sys
from functools import partial
from pathlib import Path

import cv2
import numpy as np
import real
import scenes

HELD_OUT = 1000


def finish(r, canvas):
    """Uneven light, a lens and a sensor."""
    light = 1 - r.uniform(0, 0.3) * np.linspace(0, 1, canvas.shape[1])
    soft = cv2.GaussianBlur(canvas * light, (0, 0), r.uniform(0.3, 1))
    return scenes.add_noise(soft, r.choice([0, 2, 5]), r.integers(1 << 30))


def write(r, canvas, rows, left, right, scale, level):
    ink = np.zeros(canvas.shape, np.uint8)
    for y in rows:
        text = "".join(r.choice(list("etaoinshrdlucmfwypg    "), int((right - left) / 19 / scale)))
        cv2.putText(ink, text, (int(left), int(y)), 3, scale, 255, 1, cv2.LINE_AA)
    return canvas + (level - canvas) * (ink / 255)


def paint_segment(canvas, ends, width, level):
    (x1, y1), (x2, y2) = ends
    y, x = np.ogrid[: canvas.shape[0], : canvas.shape[1]]
    length = np.hypot(x2 - x1, y2 - y1)
    along = ((x - x1) * (x2 - x1) + (y - y1) * (y2 - y1)) / length
    across = np.abs((x - x1) * (y2 - y1) - (y - y1) * (x2 - x1)) / length
    cover = (width / 2 + 0.5 - across).clip(0, 1) * ((along >= 0) & (along <= length))
    canvas += (level - canvas) * cover


def lines(seed):
    """Staves, a table with text, or sticks on a texture; and the ends of each line."""
    r = np.random.default_rng(seed)
    side, kind = r.integers(500, 1000), seed % 3
    ground, width = r.uniform(190, 250), r.uniform(1, 3)
    canvas = np.full((side, side), ground)
    low, high = 0.12 * side, 0.88 * side
    if kind == 0:
        gap = r.uniform(9, 20)
        rows = [y + i * gap for y in np.arange(low, high - 4 * gap, 9 * gap) for i in range(5)]
        truth = [((low, y), (high, y)) for y in rows]
    elif kind == 1:
        rows, columns = np.linspace(low, high, r.integers(5, 10)), np.linspace(low, high, 4)
        truth = [((low, y), (high, y)) for y in rows] + [((x, low), (x, high)) for x in columns]
        for x in columns[:-1]:
            right = x + (high - low) / 3 - 25
            canvas = write(r, canvas, rows[1:] - 14, x + 10, right, r.uniform(0.45, 0.7), 20)
    else:
        canvas += r.uniform(0, 0.25) * (scenes.texture(seed, canvas.shape, 4) - 255.0)
        angles = r.uniform(0, np.pi) + np.arange(r.integers(3, 8)) * 0.4
        arms = [np.array([np.cos(a), np.sin(a)]) * r.uniform(0.12, 0.3) * side for a in angles]
        centres = r.uniform(0.32, 0.68, (len(arms), 2)) * side
        truth = [(centre - arm, centre + arm) for centre, arm in zip(centres, arms, strict=True)]
    matrix = cv2.getRotationMatrix2D((side / 2, side / 2), r.uniform(-6, 6), 1)
    canvas = cv2.warpAffine(canvas, matrix, (side, side), borderMode=cv2.BORDER_REFLECT)
    truth = np.array(truth) @ matrix[:, :2].T + matrix[:, 2]
    contrast = r.uniform(60, 180)
    for ends in truth:
        paint_segment(canvas, ends, width, max(ground - contrast * r.uniform(0.8, 1.5), 0))
    return finish(r, canvas), truth


def is_line(found, ends):
    rho, theta = found
    return np.abs(ends @ [np.cos(theta), np.sin(theta)] - rho).max() <= 3


def circles(seed):
    """Discs that lie apart, touch, pass the frame or are small; and each centre and radius."""
    r = np.random.default_rng(seed)
    side, kind = r.integers(400, 800), seed % 4
    canvas = 60 + r.uniform(0, 0.25) * scenes.texture(seed, (side, side), r.uniform(2, 6))
    typical, truth = r.uniform(5, 8) if kind == 3 else r.uniform(18, side / 10), []
    for _ in range(300):
        radius = typical * r.uniform(0.85, 1.2)
        margin = radius * (0.3 if kind == 2 else 1.3)
        centre = r.uniform(margin, side - margin, 2)
        if kind == 1 and truth:
            x, y, other = truth[r.integers(len(truth))]
            angle = r.uniform(0, 2 * np.pi)
            centre = np.array([x, y]) + (other + radius - 0.5) * np.array(
                [np.cos(angle), np.sin(angle)]
            )
        gaps = [np.hypot(*(centre - (x, y))) - radius - other for x, y, other in truth]
        is_inside = margin <= centre.min() and centre.max() <= side - margin
        if len(truth) < 20 and is_inside and min(gaps, default=9) > (-1 if kind == 1 else 6):
            truth.append((*centre, radius))
    contrast = r.uniform(40, 120)
    for circle in truth:
        canvas += (120 + contrast * r.uniform(0.8, 1.1) - canvas) * scenes.disc(
            canvas.shape, *circle
        )
    if seed % 8 >= 4:
        canvas = 255 - canvas
    return finish(r, canvas), np.array(truth)


def is_circle(found, circle):
    return np.abs(np.array(found) - circle).max() <= max(2, 0.1 * circle[2])


def score(make, matches, find, seeds):
    """Precision and recall. Each true shape accounts for one that is found."""
    hits = listed = wanted = 0
    for seed in seeds:
        picture, truth = make(seed)
        found = find(picture)
        hits += sum(any(matches(each, shape) for each in found) for shape in truth)
        listed, wanted = listed + len(found), wanted + len(truth)
    return min(hits / max(listed, 1), 1), hits / wanted


def gpubox_lines(gpubox, picture):
    found = gpubox.find("hough-lines", picture)
    return [(each["rho"], np.radians(each["theta"])) for each in found]


def gpubox_circles(gpubox, picture, settings=""):
    found = gpubox.find(f"hough-circles {settings}", picture)
    return [(each["x"], each["y"], each["radius"]) for each in found]


def score_lines(gpubox, seeds):
    return score(lines, is_line, partial(gpubox_lines, gpubox), seeds)


def score_circles(gpubox, seeds):
    return score(circles, is_circle, partial(gpubox_circles, gpubox), seeds)


def photograph(seed):
    """A sheet of A4 on a cluttered table, under a shadow; and its corners."""
    r = np.random.default_rng(seed)
    width, height = 1200, 1600
    table = r.uniform(40, 130) + r.uniform(0.1, 0.4) * scenes.texture(
        seed, (height // 4, width // 4), r.uniform(1, 5)
    )
    canvas = cv2.resize(table, (width, height))
    for _ in range(r.integers(0, 10)):
        box = r.uniform(0, 1, 2) * (width, height), r.uniform(20, 420, 2), r.uniform(0, 180)
        cv2.fillPoly(canvas, [cv2.boxPoints(box).astype(np.int32)], r.uniform(10, 190))
    sheet = np.array([[-1, -1, 0], [1, -1, 0], [1, 1, 0], [-1, 1, 0]]) * (1, 297 / 210, 0)
    turn = cv2.Rodrigues(r.uniform(-1, 1, 3) * (0.5, 0.3, 0.3))[0]
    seen = sheet @ turn.T + (*r.uniform(-0.1, 0.1, 2), r.uniform(4.3, 5.5))
    corners = seen[:, :2] / seen[:, 2:] * r.uniform(1200, 1500) + (width / 2, height / 2)
    paper = scenes.page(seed, (891, 630)) * 0.8 + 25
    source = np.float32([[0, 0], [630, 0], [630, 891], [0, 891]]) - 0.5
    matrix = cv2.getPerspectiveTransform(source, corners.astype(np.float32))
    cover, paper = (
        cv2.warpPerspective(each, matrix, (width, height)) for each in (np.ones_like(paper), paper)
    )
    shadow = scenes.disc((height // 8, width // 8), *r.uniform(0, 150, 2), r.uniform(30, 90))
    light = 1 - r.uniform(0, 0.55) * cv2.resize(
        cv2.GaussianBlur(shadow, (0, 0), r.uniform(1, 6)), (width, height)
    )
    return finish(r, (canvas * (1 - cover) + paper) * light), corners


def score_pages(gpubox, seeds):
    """The worst corner's miss in each scene, and the error in the proportions."""
    for seed in seeds:
        picture, corners = photograph(seed)
        (sheet,), (result,) = gpubox.fit("page", picture)
        miss = np.hypot(*(result["corners"] - corners).T).max() if result["found"] else np.inf
        yield miss, abs(sheet.shape[0] / sheet.shape[1] / (297 / 210) - 1)


def skewed(seed):
    """From one line of text to a full page, at any height; and its angle."""
    r = np.random.default_rng(seed)
    scale, count = r.uniform(0.5, 1), r.choice([1, 2, 4, 12, 22])
    rows = r.uniform(200, 1500 - 50 * count * scale) + 50 * scale * np.arange(count)
    canvas = write(r, np.full((1754, 1240), 255.0), rows, 200, r.uniform(600, 1000), scale, 0)
    degrees = r.choice([-1, 1]) * r.uniform(0.3, 6.5)
    ink = r.uniform(0.3, 0.9)
    return finish(r, 240 - ink * (255 - scenes.turn(canvas, degrees))), degrees


def score_skews(measure, seeds, make=skewed):
    """Precision and recall. `measure` gives an angle or None, and is right within 0.2 degrees."""
    misses = np.array([(measure(page) or np.nan) - angle for page, angle in map(make, seeds)])
    hits = (np.abs(misses) <= 0.2).sum()
    return hits / max(np.isfinite(misses).sum(), 1), hits / len(misses)


def score_real_lines(find, folder, name):
    """Only the staves of the music are labelled, so its upright lines do not count."""

    def find_labelled(picture):
        return [each for each in find(picture) if name != real.MUSIC or np.sin(each[1]) > 0.7]

    pair = real.read(folder, name), real.LINES[name]
    return score(lambda _: pair, real.is_line, find_labelled, [name])


def score_real_circles(find, folder, name):
    pair = real.read(folder, name), real.CIRCLES[name]
    return score(lambda _: pair, real.is_circle, find, [name])


def score_real_skews(measure, folder):
    cases = [(name, degrees) for name in real.SKEWS for degrees in real.TURNS]
    return score_skews(measure, cases, lambda case: real.skewed(folder, *case))


def gpubox_skew(gpubox, picture):
    result = json.loads(gpubox.run("deskew", picture)[1])
    return result["angle"] if result["rotated"] else None


def leptonica_skew(picture):
    """It takes black and white, and turns a page from a confidence of 3."""
    leptonica = ctypes.CDLL("liblept.so.5")
    leptonica.pixReadMem.restype = ctypes.c_void_p
    bits = cv2.threshold(picture, 0.75 * np.median(picture), 255, cv2.THRESH_BINARY)[1]
    file = cv2.imencode(".pbm", bits)[1].tobytes()
    pix = ctypes.c_void_p(leptonica.pixReadMem(file, ctypes.c_size_t(len(file))))
    angle, confidence = ctypes.c_float(), ctypes.c_float()
    leptonica.pixFindSkew(pix, ctypes.byref(angle), ctypes.byref(confidence))
    leptonica.pixDestroy(ctypes.byref(pix))
    return -angle.value if confidence.value >= 3 else None


def opencv_lines(picture):
    found = cv2.HoughLines(cv2.Canny(picture, 50, 150), 1, np.pi / 720, int(0.25 * len(picture)))
    return [] if found is None else found[:, 0]


def opencv_circles(picture):
    found = cv2.HoughCircles(picture, cv2.HOUGH_GRADIENT_ALT, 1.5, 8, param1=150, param2=0.8)
    return [] if found is None else found[0]


def print_row(name, *scores):
    print(f"| {name} |", " | ".join(f"{share:.1%}" for pair in scores for share in pair), "|")


def print_real(gpubox, folder):
    finders = partial(gpubox_lines, gpubox), opencv_lines
    for name in real.LINES:
        print_row(name, *(score_real_lines(find, folder, name) for find in finders))
    for name in real.TEXTS:
        print(f"Lines in {name}:", *(len(find(real.read(folder, name))) for find in finders))
    finders = partial(gpubox_circles, gpubox), opencv_circles
    for name in real.CIRCLES:
        print_row(name, *(score_real_circles(find, folder, name) for find in finders))
    nested = partial(gpubox_circles, gpubox, settings="min-distance=0")
    print_row("The same with min-distance=0", score_real_circles(nested, folder, real.RINGS))
    measures = partial(gpubox_skew, gpubox), leptonica_skew
    print_row("Real skews", *(score_real_skews(measure, folder) for measure in measures))


def main():
    from conftest import Gpubox, Library

    gpubox = Gpubox(Library(Path(sys.argv[1])), "cpu")
    seeds = range(HELD_OUT, HELD_OUT + int(sys.argv[2] if len(sys.argv) > 2 else 60))
    rows = {
        "Lines": (score_lines(gpubox, seeds), score(lines, is_line, opencv_lines, seeds)),
        "Circles": (score_circles(gpubox, seeds), score(circles, is_circle, opencv_circles, seeds)),
        "Skews": (
            score_skews(lambda picture: gpubox_skew(gpubox, picture), seeds),
            score_skews(leptonica_skew, seeds),
        ),
    }
    for name, (ours, theirs) in rows.items():
        print_row(name, ours, theirs)
    misses, errors = np.array(list(score_pages(gpubox, seeds))).T
    found = misses <= 3
    print(f"Pages: {found.mean():.1%} within 3 pixels; proportions {errors[found].max():.1%}")
    if (folder := os.environ.get("GPUBOX_TEST_FILES")) and real.is_present(Path(folder)):
        print_real(gpubox, Path(folder))


if __name__ == "__main__":
    main()
