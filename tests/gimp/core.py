"""The core library through ctypes, with pictures in plain memory: what the hosts must equal."""

import ctypes as c
import itertools
import os

import numpy as np

RESIZES, COMBINES = 1, 2


class Filter(c.Structure):
    _fields_ = (
        *((name, c.c_char_p) for name in ("name", "label", "summary", "help")),
        ("flags", c.c_int),
    )


class Image(c.Structure):
    _fields_ = (
        *((name, c.c_int64) for name in ("width", "height")),
        *((name, c.c_int) for name in ("sample", "model", "channels", "alpha", "linear")),
        ("range", c.c_float),
        *((name, c.c_void_p) for name in ("pixels", "stride", "transfer", "data", "concurrent")),
    )


library = c.CDLL(os.environ["GPUBOX_TEST_LIBRARY"])
library.gpubox_filter_get.restype = c.POINTER(Filter)


def filters():
    """Each filter's name and flags."""
    found = (library.gpubox_filter_get(c.c_size_t(i)) for i in itertools.count())
    return {f.contents.name.decode(): f.contents.flags for f in itertools.takewhile(bool, found)}


def make(function, *arguments):
    function.restype = c.c_void_p
    made = function(*arguments, None)
    assert made, function.__name__
    return c.c_void_p(made)


def describe(pixels, linear):
    height, width, channels = pixels.shape
    sample = ["uint8", "uint16", "float32"].index(pixels.dtype.name)
    model, alpha = channels >= 3, channels % 2 == 0
    return Image(width, height, sample, model, channels, alpha, linear, 0, pixels.ctypes.data)


def run(text, pixels, linear=False):
    """Applies a chain that keeps the size. `linear` says what the samples are, and makes linear
    light the default."""
    source = np.ascontiguousarray(pixels)
    result = np.empty_like(source)
    chain = make(library.gpubox_chain_parse, text.encode())
    light = b"linear" if linear else b"encoded"
    assert library.gpubox_chain_set_default(chain, b"light", light, None)
    one = c.c_size_t(1)
    job = make(library.gpubox_job_new, chain, None, c.byref(describe(source, linear)), one)
    assert library.gpubox_job_run(job, c.byref(describe(result, linear)), one, None)
    library.gpubox_job_free(job)
    library.gpubox_chain_free(chain)
    return result


def is_linear(text):
    """Whether the chain works in linear light where that is the default."""
    chain = make(library.gpubox_chain_parse, text.encode())
    assert library.gpubox_chain_set_default(chain, b"light", b"linear", None)
    linear = library.gpubox_chain_is_linear(chain)
    library.gpubox_chain_free(chain)
    return bool(linear)
