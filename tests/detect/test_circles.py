import json
import math

import cv2
import numpy as np
import pytest
import scenes


def discs(shape, *circles):
    return (255 * sum(scenes.disc(shape, *circle) for circle in circles)).astype(np.uint8)


def assert_are(circles, expected, tolerance=1.0):
    found = [(circle["x"], circle["y"], circle["radius"]) for circle in circles]
    assert len(found) == len(expected)
    for wanted in expected:
        assert min(np.abs(np.subtract(found, wanted)).max(axis=1)) <= tolerance


def test_two_discs_are_two_circles(each):
    pixels = np.zeros((80, 150), np.uint8)
    for x in 40, 110:
        cv2.circle(pixels, (x, 40), 20, 255, cv2.FILLED)
    assert_are(each.find("hough-circles", pixels), [(40, 40, 20), (110, 40, 20)])


@pytest.mark.parametrize("radius", [8, 13, 21, 23, 45, 90, 170, 400])
def test_the_score_does_not_depend_on_the_radius(cpu, radius):
    side = 3 * radius
    circle = side / 2 + 0.3, side / 2 - 0.2, radius
    pixels = discs((side, side), circle)
    (whole,) = cpu.find("hough-circles", pixels)
    assert_are([whole], [circle], 0.4)
    assert whole["score"] == 1

    # The frame hides a third of it.
    (part,) = cpu.find("hough-circles min-score=0.5", pixels[: 2 * radius])
    assert part["score"] == pytest.approx(2 / 3, abs=0.07)


@pytest.mark.parametrize("seed", range(8))
def test_finds_discs_and_rings_among_other_things(cpu, seed):
    random = np.random.default_rng(seed)
    cell = int(random.integers(60, 260))
    shape = 3 * cell, 4 * cell
    pixels = 110 + scenes.texture(seed, shape, 30) / 8
    truth = []
    for index in range(12):
        x, y = (np.array([index % 4, index // 4]) + random.uniform(0.45, 0.55, 2)) * cell
        radius = random.uniform(0.17, 0.4) * cell
        coverage = scenes.disc(shape, x, y, radius)
        if index % 4 == 3:
            rows, columns = np.indices(shape)
            coverage = (np.abs(columns - x) < radius) & (np.abs(rows - y) < radius)
        else:
            truth.append((x, y, radius))
        if index % 4 == 2:
            coverage = scenes.disc(shape, x, y, radius + 1) - scenes.disc(shape, x, y, radius - 1)
        pixels += coverage * random.choice([-1, 1]) * random.uniform(60, 100)
    pixels = scenes.add_noise(pixels, random.uniform(0, 6), seed)
    # A ring may be given by either of its edges.
    assert_are(cpu.find("hough-circles", pixels), truth, 2)


def test_respects_the_range_and_the_spacing(cpu):
    small, middle, large = (40, 100, 12), (110, 100, 30), (230, 100, 70)
    pixels = discs((200, 320), small, middle, large)
    assert_are(cpu.find("hough-circles", pixels), [small, middle, large])
    assert_are(cpu.find("hough-circles 14 max-radius=65", pixels), [middle])
    assert_are(cpu.find("hough-circles 30 max-radius=30", pixels), [middle], 0.2)
    assert_are(cpu.find("hough-circles 32", pixels), [large])
    assert_are(cpu.find("hough-circles min-distance=130", pixels), [small, large])
    assert len(cpu.find("hough-circles count=2", pixels)) == 2


def test_concentric_circles(cpu):
    outer, inner = (100, 100, 80), (100, 100, 50)
    pixels = discs((200, 200), outer) - discs((200, 200), inner)
    assert_are(cpu.find("hough-circles", pixels), [outer])
    assert_are(cpu.find("hough-circles min-distance=0", pixels), [outer, inner])


@pytest.mark.parametrize("scale", [0.5, 0.75, 1, 1.4, 2, 5])
@pytest.mark.parametrize(
    ("name", "count"), [("skimage/coins.png", 24), ("opencv/smarties.png", 12)]
)
def test_counts(cpu, read, name, count, scale):
    how = cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC
    circles = cpu.find(
        "hough-circles", cv2.resize(read(name), None, fx=scale, fy=scale, interpolation=how)
    )
    # Two more sweets lie on the bottom of the frame, with their centres on it or past it.
    cut = [circle for circle in circles if circle["y"] / scale > 345 and circle["x"] / scale < 90]
    assert len(circles) - len(cut) == count and len(cut) <= 2
    assert all(16 < circle["radius"] / scale < 34 for circle in circles)


@pytest.mark.parametrize("sigma", [0.3, 1, 2, 3])
def test_a_texture_has_no_circles(cpu, sigma):
    text = cpu.run("hough-circles", scenes.texture(6, (600, 700), sigma))[1]
    assert json.loads(text) == {"circles": []}


def test_pictures(each):
    pixels = discs((90, 120), (70, 40, 25))
    y, x = np.nonzero(each.apply("hough-circles output=circles line-width=3", pixels) > 127)
    assert np.abs(np.hypot(x - 70, y - 40) - 25).max() < 1.8
    assert len(x) == pytest.approx(3 * 2 * math.pi * 25, rel=0.05)
    votes = each.apply("hough-circles output=accumulator", pixels)
    assert math.dist(np.unravel_index(votes.argmax(), votes.shape), (40, 70)) < 3


@pytest.mark.parametrize("width", [2, 4, 8])
def test_a_ring_has_its_own_centre(cpu, width):
    for radius in 16, 23, 31, 50, 77, 110, 140:
        outer, inner = (200, 150, radius + width / 2), (200, 150, radius - width / 2)
        pixels = 255 - discs((300, 400), outer) + discs((300, 400), inner)
        circles = cpu.find("hough-circles", pixels)
        assert circles
        for circle in circles:
            assert math.dist((circle["x"], circle["y"]), (200, 150)) < 0.5, radius
            assert abs(circle["radius"] - radius) < width / 2 + 1


def test_a_heap_of_discs(each):
    truth = [(60 + 50 * i + 25 * (j % 2), 60 + 43.3 * j, 25.6) for i in range(6) for j in range(5)]
    cover = np.max([scenes.disc((300, 400), *circle) for circle in truth], axis=0)
    assert_are(each.find("hough-circles", (30 + 170 * cover).astype(np.uint8)), truth)


def test_rings_about_one_centre(each):
    radii = 60, 90, 120, 150, 180
    rings = (
        scenes.disc((400, 400), 200, 200, r + 1.5) - scenes.disc((400, 400), 200, 200, r - 1.5)
        for r in radii
    )
    found = each.find("hough-circles min-distance=0", (255 - 255 * sum(rings)).astype(np.uint8))
    assert_are(found, [(200, 200, r) for r in radii], 2)


def test_letters_are_no_small_circles(cpu):
    assert cpu.find("hough-circles", scenes.page(1, (1300, 1000), scale=0.9)) == []
