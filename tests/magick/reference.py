"""The filters in double precision, written from their definitions."""

import numpy as np

PADDING = {"clamp": "edge", "mirror": "symmetric", "wrap": "wrap"}


def average(pixels, taps, alpha=False, edge="clamp"):
    """A separable weighted mean. `edge` is a mode's name, or the pixel that lies outside."""
    pixels = np.atleast_3d(pixels).astype(np.float64)
    height, width, channels = pixels.shape
    reach = len(taps) // 2
    if isinstance(edge, str):
        padded = np.pad(pixels, [(reach, reach), (reach, reach), (0, 0)], PADDING[edge])
    else:
        padded = np.full((height + 2 * reach, width + 2 * reach, channels), edge, np.float64)
        padded[reach : reach + height, reach : reach + width] = pixels
    if alpha:
        padded[..., :-1] *= padded[..., -1:]
    rows = sum(tap * padded[i : i + height] for i, tap in enumerate(taps))
    sums = sum(tap * rows[:, i : i + width] for i, tap in enumerate(taps))
    means = sums / np.sum(taps) ** 2
    if alpha:
        means[..., :-1] = sums[..., :-1] / np.maximum(sums[..., -1:], 1e-30)
    return means


def box(pixels, radius, **options):
    """Rounded half up, as for integer samples."""
    return np.floor(average(pixels, np.ones(2 * radius + 1), **options) + 0.5)


def gaussian(pixels, sigma, **options):
    reach = int(6 * sigma) + 1
    return average(pixels, np.exp(-0.5 * (np.arange(-reach, reach + 1) / sigma) ** 2), **options)


def box_along_z(slices, radius, alpha=False):
    """The mean of each slice and its neighbours, with the end slices repeated. Not rounded."""
    padded = np.pad(np.array(slices, np.float64), [(radius, radius), *[(0, 0)] * 3], "edge")
    if alpha:
        padded[..., :-1] *= padded[..., -1:]
    means = np.mean([padded[i : i + len(slices)] for i in range(2 * radius + 1)], axis=0)
    if alpha:
        means[..., :-1] /= np.maximum(means[..., -1:], 1e-30)
    return means
