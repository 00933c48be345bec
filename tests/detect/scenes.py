"""Generated pictures whose lines, circles and angles are known."""

import cv2
import numpy as np


def texture(seed, shape, sigma):
    noise = cv2.GaussianBlur(np.random.default_rng(seed).random(shape), (0, 0), sigma)
    return cv2.normalize(noise, None, 0, 255, cv2.NORM_MINMAX).astype(np.uint8)


def add_noise(pixels, levels, seed=0):
    noise = np.random.default_rng(seed).normal(0, levels, pixels.shape)
    return (pixels + noise).round().clip(0, 255).astype(np.uint8)


def stroke(shape, rho, theta, width):
    """The coverage of a line across the whole picture."""
    y, x = np.indices(shape)
    distance = x * np.cos(np.radians(theta)) + y * np.sin(np.radians(theta)) - rho
    return (width / 2 + 0.5 - np.abs(distance)).clip(0, 1)


def disc(shape, x, y, radius):
    rows, columns = np.indices(shape)
    return (radius + 0.5 - np.hypot(columns - x, rows - y)).clip(0, 1)


def page(seed, size=(900, 700), lines=22, scale=0.6):
    random = np.random.default_rng(seed)
    pixels = np.full(size, 255, np.uint8)
    letters = list("etaoinshrdlucmfwypg    ")
    for line in range(lines):
        text = "".join(random.choice(letters, int(size[1] / 23 / scale)))
        corner = size[1] // 7, size[0] // 7 + round(line * 48 * scale)
        cv2.putText(pixels, text, corner, cv2.FONT_HERSHEY_COMPLEX, scale, 0, 1, cv2.LINE_AA)
    return pixels


def turn(pixels, degrees, grow=False):
    """Clockwise, on white."""
    height, width = pixels.shape[:2]
    size = (int(np.hypot(width, height)),) * 2 if grow else (width, height)
    matrix = cv2.getRotationMatrix2D(((width - 1) / 2, (height - 1) / 2), -degrees, 1)
    matrix[:, 2] += (size[0] - width) / 2, (size[1] - height) / 2
    return cv2.warpAffine(pixels, matrix, size, flags=cv2.INTER_CUBIC, borderValue=(255,) * 3)
