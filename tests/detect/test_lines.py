import csv
import json
import math
from xml.etree import ElementTree

import cv2
import numpy as np
import pytest
import scenes


@pytest.fixture
def cross():
    pixels = np.zeros((100, 200), np.uint8)
    pixels[30] = pixels[:, 70] = 255
    return pixels


def offset(line, x, y):
    theta = math.radians(line["theta"])
    return abs(x * math.cos(theta) + y * math.sin(theta) - line["rho"])


def turn(line, theta):
    return abs(math.remainder(line["theta"] - theta, 180))


def test_lines_are_data(each, cross):
    row = {"rho": 30, "theta": 90, "votes": 200, "x1": 0, "y1": 30, "x2": 199, "y2": 30}
    column = {"rho": 70, "theta": 0, "votes": 100, "x1": 70, "y1": 0, "x2": 70, "y2": 99}
    assert each.find("hough-lines", cross) == [row, column]
    assert each.find("hough-lines", ~cross) == [row, column]
    assert each.find("hough-lines threshold=150", cross) == [row]
    assert each.find("hough-lines count=1", cross) == [row]
    assert each.find("hough-lines threshold=100 refine=false", cross)[0] == row


def test_formats_agree(cpu):
    pixels = (255 * scenes.stroke((90, 120), 70, 33.3, 2)).astype(np.uint8)
    (line,) = cpu.find("hough-lines", pixels)
    (row,) = csv.DictReader(cpu.run("hough-lines format=csv", pixels)[1].splitlines())
    assert {key: float(value) for key, value in row.items()} == line
    (element,) = ElementTree.fromstring(cpu.run("hough-lines format=svg", pixels)[1])
    assert {key: float(value) for key, value in element.items()}.items() < line.items()


def test_nothing_found_is_an_empty_list(each):
    blank = np.full((60, 80), 200, np.uint8)
    picture, text = each.run("hough-lines", blank)
    assert json.loads(text) == {"lines": []}
    assert (picture == blank).all()


def test_drawing(each, cross):
    colour = np.dstack([cross // 2] * 3)
    expected = np.zeros_like(cross)
    expected[29:32] = expected[:, 69:72] = 128
    expected[cross > 0] = 255
    assert (each.apply("hough-lines output=lines", cross) == expected).all()
    overlay = each.apply("hough-lines edges=given", colour)
    assert (overlay[..., 0] == expected).all()
    assert not overlay[..., 1:].any()
    assert (each.apply("hough-lines output=none", colour) == colour).all()


# The second is dense enough to vote in batches, and the third to split its range of rho.
@pytest.mark.parametrize(
    ("shape", "density", "rho_step", "theta_step"),
    [((90, 130), 0.05, 1, 1), ((150, 140), 0.7, 2.5, 7), ((20, 7000), 0.01, 0.25, 15)],
)
def test_votes_are_exact(each, shape, density, rho_step, theta_step):
    edges = np.random.default_rng(1).random(shape) < density
    steps = f"rho-step={rho_step} theta-step={theta_step}"
    chain = f"hough-lines edges=given refine=false output=accumulator {steps}"
    shown = each.apply(chain, edges.astype(np.float32))
    y, x = (axis.astype(np.float32) for axis in np.nonzero(edges))
    origin = math.ceil(shape[1] / rho_step) + 2
    votes = np.zeros(shown.shape, np.int64)
    for row in range(round(180 / theta_step)):
        theta = math.radians(row * theta_step)
        c, s = np.float32(math.cos(theta) / rho_step), np.float32(math.sin(theta) / rho_step)
        np.add.at(votes[row], np.rint(x * c + y * s).astype(int) + origin, 1)
    assert (np.rint(shown * votes.max()) == votes).all()


def test_the_strongest_of_very_many_peaks(each):
    edges = (np.random.default_rng(2).random((200, 260)) < 0.02).astype(np.uint8)
    chain = "hough-lines 1 edges=given refine=false theta-step=0.25"
    everything = each.find(f"{chain} count=100000", edges)
    assert len(everything) > 20000
    assert each.find(f"{chain} count=3000", edges) == everything[:3000]


def assert_agrees_with_opencv(gpubox, edges, threshold):
    def near(lines, rho, theta):
        return any(
            (abs(r - rho) <= 1.001 and abs(t - theta) <= 1.001)
            or (abs(r + rho) <= 1.001 and abs(t - theta) >= 178.999)
            for r, t in lines
        )

    def both(votes):
        ours = gpubox.find(f"hough-lines {votes + 1} refine=false count=9999", edges)
        theirs = cv2.HoughLines(edges, 1, np.pi / 180, votes).reshape(-1, 2)
        return [(x["rho"], x["theta"]) for x in ours], [(r, math.degrees(t)) for r, t in theirs]

    # OpenCV's angles drift in float, which moves a vote or two across the threshold.
    strong, weak = both(threshold), both(threshold - 5)
    assert len(strong[1]) >= 5
    assert all(near(weak[1], *line) for line in strong[0])
    assert all(near(weak[0], *line) for line in strong[1])


def test_peaks_agree_with_opencv(each):
    random = np.random.default_rng(3)
    edges = (random.random((240, 320)) < 0.01).astype(np.uint8) * 255
    for x, y in random.integers(0, 240, (8, 2)).tolist():
        cv2.line(edges, (0, x), (319, y), 255)
    assert_agrees_with_opencv(each, edges, 100)


def test_peaks_agree_with_opencv_on_a_photograph(cpu, read):
    assert_agrees_with_opencv(cpu, cv2.Canny(read("opencv/sudoku.png", gray=True), 50, 150), 170)


@pytest.mark.parametrize("degrees", [2.5, 0.1, 44.6, 45.3, 89.8, 90.2, 133.37, 179.5])
@pytest.mark.parametrize("antialiased", [False, True])
def test_one_line_comes_back_as_one(cpu, degrees, antialiased):
    pixels = np.zeros((1100, 1100), np.uint8)
    half = 500 * np.array([math.cos(math.radians(degrees)), math.sin(math.radians(degrees))])
    ends = [np.rint(550 + sign * half).astype(int).tolist() for sign in (-1, 1)]
    cv2.line(pixels, *ends, 255, lineType=cv2.LINE_AA if antialiased else cv2.LINE_8)
    (line,) = cpu.find("hough-lines", pixels)
    drawn = math.degrees(math.atan2(ends[1][1] - ends[0][1], ends[1][0] - ends[0][0]))
    assert turn(line, drawn + 90) < 0.05
    assert 0 <= line["theta"] < 180
    assert offset(line, 550, 550) < 0.6


@pytest.mark.parametrize("seed", range(8))
def test_finds_strokes_in_noise(cpu, seed):
    random = np.random.default_rng(seed)
    side = int(random.integers(300, 1500))
    shape = side, side * 4 // 3
    pixels, truth = np.full(shape, 200.0), []
    for theta in np.arange(0, 180, 30) + random.uniform(0, 15, 6):
        x, y = random.uniform(0.3, 0.7, 2) * side
        rho = x * math.cos(math.radians(theta)) + y * math.sin(math.radians(theta))
        pixels *= 1 - random.uniform(0.3, 0.9) * scenes.stroke(
            shape, rho, theta, random.uniform(1, 4)
        )
        truth.append((x, y, theta))
    lines = cpu.find("hough-lines", scenes.add_noise(pixels, random.uniform(0, 8), seed))
    assert len(lines) == len(truth)
    for x, y, theta in truth:
        assert any(turn(line, theta) < 0.05 and offset(line, x, y) < 1 for line in lines)


def test_finds_a_dotted_line(cpu):
    edges = (np.random.default_rng(4).random((400, 600)) < 0.003).astype(np.uint8) * 255
    x = np.arange(0, 600, 3)
    edges[np.rint(100 + 0.3 * x).astype(int), x] = 255
    (line,) = cpu.find("hough-lines", edges)
    assert turn(line, 90 + math.degrees(math.atan(0.3))) < 0.05


@pytest.mark.parametrize("sigma", [0.3, 1, 3])
def test_a_texture_has_no_lines(cpu, sigma):
    assert cpu.find("hough-lines", scenes.texture(5, (500, 600), sigma)) == []


def ends(lines):
    return sorted(tuple(round(line[key]) for key in ("x1", "y1", "x2", "y2")) for line in lines)


def test_segments(each):
    pixels = np.zeros((200, 400), np.uint8)
    pixels[50, 20:150] = pixels[50, 160:300] = pixels[80:190, 330] = pixels[120, 40:70] = 255
    left, right, down, short = (
        (20, 50, 149, 50),
        (160, 50, 299, 50),
        (330, 80, 330, 189),
        (40, 120, 69, 120),
    )

    def find(settings):
        return ends(each.find(f"hough-lines segments=true {settings}", pixels))

    assert find("min-length=30 max-gap=9") == [left, short, right, down]
    assert find("min-length=31 max-gap=9") == [left, right, down]
    assert find("min-length=31 max-gap=10") == [(20, 50, 299, 50), down]


def test_a_filled_shape_gives_its_sides(cpu):
    pixels = np.full((200, 300), 255, np.uint8)
    pixels[40:150, 60:220] = 0
    sides = [(60, 40, 60, 149), (60, 40, 219, 40), (60, 149, 219, 149), (219, 40, 219, 149)]
    assert ends(cpu.find("hough-lines segments=true", pixels)) == sides


@pytest.mark.parametrize("chain", ["hough-lines", "canny hough-lines"])
def test_sudoku_gives_each_rule_once(cpu, read, chain):
    # Model-labelled: where the grid's rules cross the row y = 290 and the column x = 200.
    across = [54, 103, 154, 204, 255, 306, 356, 406, 456, 505]
    down = [88, 127, 170, 215, 261, 309, 360, 411, 463, 517]
    lines = cpu.find(chain, read("opencv/sudoku.png"))
    # Perspective tilts the upright rules by up to 5 degrees, and the others by 1.
    for x in across:
        assert sum(turn(line, 0) < 8 and offset(line, x, 290) < 7 for line in lines) == 1
    for y in down:
        assert sum(turn(line, 90) < 4 and offset(line, 200, y) < 7 for line in lines) == 1
    assert len(lines) < 32


def test_every_run_gives_the_same(each, read):
    pixels = read("opencv/building.jpg")
    # The stand-in driver is slow, and has no races to show.
    runs = (
        2 if each.backend == "cuda" and "stand-in" in each.library.describe_cuda().lower() else 50
    )
    results = (each.run("canny hough-lines", pixels) for _ in range(runs))
    assert len({(hash(picture.tobytes()), text) for picture, text in results}) == 1


@pytest.mark.parametrize("theta", [45, 135, 44.7, 0, 26.565, 90.2])
@pytest.mark.parametrize("smooth", [False, True])
def test_a_line_does_not_cross_between_the_edges_of_a_stroke(cpu, theta, smooth):
    for width in np.arange(1, 5.1, 0.5):
        rho = 300 * math.cos(math.radians(theta)) + 200.3 * math.sin(math.radians(theta))
        coverage = scenes.stroke((400, 600), rho, theta, width)
        pixels = (255 * (coverage if smooth else coverage > 0.5)).astype(np.uint8)
        (line,) = cpu.find("hough-lines", pixels)
        assert abs((line["theta"] - theta + 90) % 180 - 90) <= 0.05, width


def test_lines_along_the_frame_are_whole(cpu):
    pixels = np.zeros((400, 600), np.uint8)
    pixels[0] = pixels[100] = pixels[:, 599] = 255
    expected = [(0, 0, 599, 0), (0, 100, 599, 100), (599, 0, 599, 399)]
    assert ends(cpu.find("hough-lines", pixels)) == expected


@pytest.mark.parametrize("share", [0.05, 0.3, 0.5])
def test_two_level_noise_has_no_lines(cpu, share):
    pixels = 255 * (np.random.default_rng(1).random((400, 600)) < share).astype(np.uint8)
    assert cpu.find("hough-lines", pixels) == []


def test_staves(each):
    rows = [50 + 90 * staff + 10 * i for staff in range(4) for i in range(5)]
    pixels = np.full((900, 1240), 255, np.uint8)
    pixels[rows, 100:1140] = 0
    assert sorted(round(line["rho"]) for line in each.find("hough-lines", pixels)) == rows


def test_pale_rules_beside_black_text(cpu):
    pixels, rows = scenes.page(1, lines=8), [500, 570, 640]
    pixels[rows, 60:640] = 217
    assert sorted(round(line["rho"]) for line in cpu.find("hough-lines", pixels)) == rows


def test_short_sides_beside_long_ones(cpu):
    pixels = np.zeros((1000, 800), np.uint8)
    pixels[450:550, 200:600] = 255
    assert len(cpu.find("hough-lines", pixels)) == 4


def test_text_has_no_segments(cpu):
    assert cpu.find("hough-lines segments=true", scenes.page(1)) == []


def test_a_range_of_angles(each):
    strokes = sum(scenes.stroke((200, 300), *line, 2) for line in ((100, 2), (-200, 177), (90, 90)))
    pixels = (255 - 200 * strokes.clip(0, 1)).astype(np.uint8)
    upright = each.find("hough-lines min-theta=-5 max-theta=5", pixels)
    assert sorted(round(line["theta"]) for line in upright) == [2, 177]
    assert [
        round(line["theta"]) for line in each.find("hough-lines min-theta=45 max-theta=135", pixels)
    ] == [90]


def form():
    """Small labels, whose letters run together, some in line with a rule; and the rules."""
    pixels = np.full((1800, 2400), 255, np.uint8)
    labels = ["Business address", "True name", "Home address", "Social security number"]
    for i in range(24):
        corner = 150 + 550 * (i % 4), 150 + 130 * (i // 4)
        cv2.putText(pixels, labels[i % 4 - i // 4 % 4], corner, 0, 0.9 + i / 100, 0, 3, cv2.LINE_AA)
    cv2.putText(pixels, "Number of agents", (150, 1200), 0, 1.1, 0, 3, cv2.LINE_AA)
    pixels[1200:1202, 470:1400] = pixels[1400:1402, 200:2200] = 0
    pixels = cv2.resize(pixels, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    return pixels, [(100, 700, 1099, 700), (235, 600, 699, 600)]


@pytest.mark.parametrize("settings", ["", "min-length=60"])
def test_a_form_gives_its_rules_and_no_words(cpu, settings):
    pixels, rules = form()
    found = ends(cpu.find(f"hough-lines segments=true {settings}", pixels))
    assert len(found) == len(rules)
    assert np.abs(np.array(found) - rules).max() <= 10


def test_small_print_has_no_lines(cpu):
    pixels = cv2.erode(scenes.page(2, (1400, 1200), 36), np.ones((2, 2), np.uint8))
    pixels = cv2.resize(pixels, None, fx=0.75, fy=0.75, interpolation=cv2.INTER_AREA)
    assert cpu.find("hough-lines", pixels) == []


@pytest.mark.parametrize("width", [1, 2, 3])
@pytest.mark.parametrize(("dash", "period"), [(3, 8), (6, 10), (12, 18), (30, 38)])
def test_a_dashed_rule_is_one_segment(cpu, width, dash, period):
    pixels, x = np.full((500, 800), 255, np.uint8), np.arange(700)
    pixels[250 : 250 + width, 50 + x[x % period < dash]] = 0
    (line,) = cpu.find("hough-lines segments=true", pixels)
    assert line["x1"] < 60 and line["x2"] > 730


def test_a_dashed_rule_after_a_long_label(cpu):
    pixels, x = np.full((400, 1200), 255, np.uint8), np.arange(400)
    label = "Number of agents engaged in receiving wagers on your behalf"
    cv2.putText(pixels, label, (40, 200), 0, 0.66, 0, 1, cv2.LINE_AA)
    pixels[200, 730 + x[x % 7 < 4]] = 0
    (found,) = ends(cpu.find("hough-lines segments=true", pixels))
    assert np.abs(np.array(found) - (730, 200, 1129, 200)).max() <= 5


@pytest.mark.parametrize("x", [200, 333, 471, 600])
def test_text_does_not_tilt_a_short_rule(cpu, x):
    pixels = scenes.page(x, (1600, 900), 44)
    pixels[40:190, x : x + 2] = 0
    (line,) = cpu.find("hough-lines", pixels)
    assert turn(line, 0) <= 0.1 and offset(line, x + 0.5, 115) <= 0.5


def test_a_long_strip_is_one_segment(cpu):
    pixels = np.full((1, 20000), 255, np.uint8)
    assert ends(cpu.find("hough-lines segments=true edges=given", pixels)) == [(0, 0, 19999, 0)]
