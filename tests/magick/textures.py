"""Smooth textures that have moved by a known amount."""

import numpy as np

HEIGHT, WIDTH = 48, 64
INSIDE = np.s_[..., 8:-8, 8:-8, :]


def texture(channels, x=0.0, y=0.0, z=0.0):
    """Values from 0 to 1. The point at the origin of the unmoved texture is now at (x, y, z)."""
    rows, columns = np.mgrid[:HEIGHT, :WIDTH]
    points = np.stack([columns - x, rows - y, np.full(rows.shape, -z)], axis=-1)
    random = np.random.default_rng(1)
    waves = np.sin(points @ random.normal(0, 0.25, (3, 24)) + random.uniform(0, 7, 24))
    level = np.clip(0.5 + waves.sum(axis=-1, keepdims=True) / 22, 0, 1)
    colour = level * [1, 0.9, 0.6] if channels >= 3 else level
    return colour if channels % 2 else np.dstack([colour, 0.8 + level / 5])


def scene(host, channels, *shift):
    return np.round(texture(channels, *shift) * host.white).astype(host.sample)
