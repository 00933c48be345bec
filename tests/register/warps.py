"""Known fields, and what is measured of fields. Vectors are (x, y) or (x, y, z)."""

import itertools

import cv2
import numpy as np


def waves(shape, longest, wavelength, seed):
    """A smooth field whose longest vector is `longest`."""
    phases = np.random.default_rng(seed).uniform(0, 2 * np.pi, 4)
    y, x = np.indices(shape[:2]) * (2 * np.pi / wavelength)
    field = np.dstack(
        [
            np.sin(y + phases[0]) * np.cos(x / 1.5 + phases[1]),
            np.sin(x + phases[2]) * np.cos(y / 1.3 + phases[3]),
        ]
    )
    return (field * longest / np.linalg.norm(field, axis=2).max()).astype(np.float32)


def warp(picture, field, method=cv2.INTER_CUBIC):
    y, x = np.indices(picture.shape[:2], np.float32)
    return cv2.remap(
        picture, x + field[..., 0], y + field[..., 1], method, borderMode=cv2.BORDER_REPLICATE
    )


def distance(field, other, margin=0):
    """The mean distance between two fields, `margin` pixels inside the frame."""
    lengths = np.linalg.norm(field - other, axis=-1)
    return lengths[tuple(slice(margin, side - margin) for side in lengths.shape)].mean()


def least_jacobian(field):
    """The least determinant at any corner of any cell. A fold is one of 0 or less."""
    axes = field.shape[-1]
    places = field[..., ::-1] + np.stack(np.indices(field.shape[:-1]), axis=-1)
    least = np.inf
    for corner in itertools.product((slice(None, -1), slice(1, None)), repeat=axes):
        edges = [
            np.diff(places, axis=axis)[(*corner[:axis], slice(None), *corner[axis + 1 :])]
            for axis in range(axes)
        ]
        least = min(least, np.linalg.det(np.stack(edges, axis=-1)).min())
    return least


def blobs(shape, shift):
    """A volume from 0 to 1, seen from `shift` further on."""
    random = np.random.default_rng(5)
    places = np.stack(np.indices(shape)[::-1], axis=-1) + shift
    ripples = np.sin(places @ random.normal(0, 0.25, (3, 24)) + random.uniform(0, 7, 24))
    return (0.5 + 0.5 * np.tanh(ripples.sum(axis=-1) / 6)).astype(np.float32)
