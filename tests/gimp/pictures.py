"""Generated pictures, and the results that they should give."""

import struct

import numpy as np

import core

# Several of GEGL's tiles each way, and a multiple of no tile size.
WIDTH, HEIGHT = 301, 203


def white(dtype):
    return np.iinfo(dtype).max if np.dtype(dtype).kind == "u" else 1


def from_unit(values, dtype):
    if np.dtype(dtype).kind == "u":
        values = np.rint(np.clip(values, 0, 1) * white(dtype))
    return values.astype(dtype)


def to_unit(pixels):
    return pixels.astype("f8") / white(pixels.dtype)


def noise(dtype="u1", channels=3, size=(WIDTH, HEIGHT), seed=1):
    values = np.random.default_rng(seed).uniform(0.02, 1, (size[1], size[0], channels))
    return from_unit(values, dtype)


def waves(size, shift=0):
    """A smooth picture, moved to the right by `shift` pixels."""
    y, x, channel = np.indices((size[1], size[0], 3))
    x = x - shift
    return from_unit(0.5 + np.sin(x / 4 + channel / 3) / 4 + np.cos(y / 3 + x / 9) / 5, "u1")


def map_colour(function, values):
    result = values.copy()
    colours = 3 if values.shape[2] >= 3 else 1
    result[..., :colours] = function(values[..., :colours])
    return result


def decode(v):
    return np.where(v <= 0.04045, v / 12.92, ((v + 0.055) / 1.055) ** 2.4)


def encode(v):
    return np.where(v <= 0.0031308, v * 12.92, 1.055 * np.maximum(v, 0) ** (1 / 2.4) - 0.055)


def in_linear_light(chain, pixels, curve=(decode, encode)):
    """The chain's result for encoded pixels, in the range 0 to 1 and not rounded."""
    linear = map_colour(curve[0], to_unit(pixels)).astype("f4")
    return map_colour(curve[1], core.run(chain, linear, linear=True).astype("f8"))


def assert_close(pixels, expected):
    """Allows the rounding to the pixels' type, and babl's approximation of a tone curve."""
    step = 2**-11 if pixels.dtype == "f2" else 1 / white(pixels.dtype) * (pixels.dtype.kind == "u")
    np.testing.assert_allclose(to_unit(pixels), expected, rtol=0, atol=max(step, 1e-4))


def gamma_profile(gamma):
    """An ICC profile with the primaries of sRGB and a plain power as its curve."""

    def xyz(*values):
        return b"XYZ \0\0\0\0" + struct.pack(">3i", *(round(v * 65536) for v in values))

    d50 = xyz(0.9642, 1, 0.8249)
    curve = b"curv\0\0\0\0" + struct.pack(">IHxx", 1, round(gamma * 256))
    tags = {
        b"wtpt": d50,
        b"rXYZ": xyz(0.43607, 0.22249, 0.01392),
        b"gXYZ": xyz(0.38515, 0.71687, 0.09708),
        b"bXYZ": xyz(0.14307, 0.06061, 0.71410),
    } | dict.fromkeys((b"rTRC", b"gTRC", b"bTRC"), curve)
    table, body = struct.pack(">I", len(tags)), b""
    start = 128 + 4 + 12 * len(tags)
    for name, data in tags.items():
        table += name + struct.pack(">II", start + len(body), len(data))
        body += data
    header = struct.pack(
        ">I4xI12s12x4s28x", start + len(body), 0x02100000, b"mntrRGB XYZ ", b"acsp"
    )
    return (header + d50[8:]).ljust(128, b"\0") + table + body
