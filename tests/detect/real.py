"""The scored set's real part: public scans and photographs, and their model-labelled answers.

Names are relative to the folder of public test files, and the data sets lie beside that.
"""

from pathlib import Path

import cv2
import numpy as np

MUSIC = "../data/leptonica/ortiz-03.tif"
RINGS = "../data/leptonica/copernicus.png"
DIBCO = "../data/dibco2009/DIBCO2009_{}_source.png"

# fmt: off
# From the rows' sums: each staff's top line at x = 500 and at x = 1900, and its spacing.
STAVES = [
    (364, 367, 15.1), (526, 529, 15.1), (688, 691, 15.5), (856, 859, 15.1), (1016, 1021, 15.1),
    (1356, 1360, 15.3), (1521, 1526, 14.4), (1682, 1687, 14.9), (1846, 1851, 15.3),
    (2012, 2017, 14.9), (2347, 2353, 15.1), (2512, 2516, 15.2), (2677, 2681, 14.6),
    (2837, 2842, 15.4), (3001, 3005, 15.3),
]
# The paper is bent, so these lie on the straight part of each line: the grid's, then the others'.
SUDOKU = [
    (74, 86, 37, 514), (119, 90, 88, 515), (165, 91, 141, 516), (211, 89, 196, 516),
    (257, 88, 250, 517), (304, 88, 303, 518), (351, 87, 356, 518), (397, 84, 410, 519),
    (444, 79, 465, 520), (491, 70, 519, 520),
    (120, 89, 300, 88), (120, 127, 300, 127), (115, 169, 300, 170), (115, 214, 300, 215),
    (110, 260, 350, 262), (105, 309, 400, 309), (100, 359, 450, 359), (100, 410, 450, 411),
    (90, 463, 450, 465), (90, 515, 450, 519),
    (70, 49, 180, 52), (70, 80, 180, 82), (280, 37, 400, 31), (30, 540, 310, 543),
]
LINES = {
    "opencv/sudoku.png": SUDOKU,
    MUSIC: [(500, a + i * gap, 1900, b + i * gap) for a, b, gap in STAVES for i in range(5)],
}
TEXTS = ["opencv/imageTextN.png", *(DIBCO.format(each) for each in ("H01", "H03", "P02", "P04"))]

CIRCLES = {
    "skimage/coins.png": [
        (44, 54, 21), (100, 56, 18), (155, 51, 23), (215, 51, 23), (276, 52, 20), (335, 43, 29),
        (45, 124, 21), (103, 126, 19), (153, 127, 19), (205, 124, 20), (270, 119, 25),
        (336, 125, 19), (44, 197, 19), (102, 196, 21), (154, 198, 19), (212, 193, 23),
        (274, 194, 22), (347, 187, 31), (46, 260, 28), (114, 266, 21), (172, 262, 27),
        (244, 264, 24), (301, 263, 25), (358, 268, 22),
    ],
    # The last two are mostly outside the frame.
    "opencv/smarties.png": [
        (377, 82, 27), (269, 118, 27), (387, 170, 27), (205, 212, 27), (288, 213, 26),
        (348, 238, 27), (33, 229, 26), (99, 259, 27), (152, 272, 27), (220, 306, 28),
        (294, 321, 27), (135, 327, 27), (8, 356, 27), (77, 363, 26),
    ],
    RINGS: [
        (746, 846, radius) for radius in (663, 553, 418, 310, 231, 163, 123, 75, 10)
    ],
}
# fmt: on

# Each scan's own skew: the angle at which the sums of its ink along rows are sharpest.
SKEWS = {
    MUSIC: 0.18,
    "opencv/imageTextN.png": -0.02,
    DIBCO.format("P01"): 0.02,
    DIBCO.format("P02"): 0.08,
    DIBCO.format("P03"): 0.14,
    DIBCO.format("P04"): -0.82,
    DIBCO.format("P05"): -0.2,
}
TURNS = [-6, -3.3, -1.1, 1.7, 2.9, 5.2]


def is_present(folder: Path) -> bool:
    return all((folder / name).exists() for name in (*LINES, *TEXTS, *CIRCLES, *SKEWS))


def read(folder: Path, name: str) -> np.ndarray:
    return cv2.imread(str(folder / name), cv2.IMREAD_GRAYSCALE)


def is_line(found: tuple[float, float], ends: tuple[float, ...]) -> bool:
    rho, theta = found
    return np.abs(np.reshape(ends, (2, 2)) @ [np.cos(theta), np.sin(theta)] - rho).max() <= 4


def is_circle(found: tuple[float, ...], circle: tuple[float, ...]) -> bool:
    return np.abs(np.subtract(found, circle)).max() <= 3 + 0.02 * circle[2]


def skewed(folder: Path, name: str, degrees: float) -> tuple[np.ndarray, float]:
    """A scan, turned clockwise on more of its paper; and its angle."""
    scan = read(folder, name)
    paper, margin = float(np.median(scan)), max(scan.shape) // 16
    # A hard seam would be a long straight edge that the page does not have.
    y, x = (np.minimum(np.arange(side), np.arange(side)[::-1]) for side in scan.shape)
    fade = (np.minimum.outer(y, x) / 24).clip(0, 1)
    faded = (paper + fade * (scan - paper)).round().astype(np.uint8)
    sheet = np.pad(faded, margin, constant_values=paper)
    height, width = sheet.shape
    matrix = cv2.getRotationMatrix2D((width / 2, height / 2), -degrees, 1)
    turned = cv2.warpAffine(sheet, matrix, (width, height), borderValue=paper)
    return turned, SKEWS[name] + degrees
