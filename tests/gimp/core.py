"""The core library through ctypes, with pictures in plain memory: what the hosts must equal."""

import ctypes as c
import itertools
import os

import numpy as np

RESIZES, COMBINES, TRACES, MERGES = 1, 2, 16, 128
NO_OPERATION = RESIZES | COMBINES | TRACES | MERGES
INT, REAL, BOOL, CHOICE, TEXT = range(5)


class Param(c.Structure):
    _fields_ = (
        *((name, c.c_char_p) for name in ("name", "label", "help")),
        *((name, c.c_int) for name in ("type", "unit")),
        *((name, c.c_double) for name in ("min", "max", "slider_min", "slider_max", "initial")),
        ("choices", c.POINTER(c.c_char_p * 2)),
        ("follows", c.c_char_p),
        *((name, c.c_int) for name in ("automatic", "volumetric")),
        *((name, c.c_char_p) for name in ("initial_text", "example")),
    )


class Filter(c.Structure):
    _fields_ = (
        *((name, c.c_char_p) for name in ("name", "label", "summary", "help")),
        ("flags", c.c_int),
        ("params", c.POINTER(c.POINTER(Param))),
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
library.gpubox_filter_find.restype = c.POINTER(Filter)
# An image begins with its format.
library.gpubox_job_get_output_format.restype = c.POINTER(Image)


def filters():
    """Each filter's name and flags."""
    found = (library.gpubox_filter_get(c.c_size_t(i)) for i in itertools.count())
    return {f.contents.name.decode(): f.contents.flags for f in itertools.takewhile(bool, found)}


def vary(name):
    """A value near the default for each of a filter's numbers, the last of each choice and an
    example of each text. The picture stays a single one."""
    params = library.gpubox_filter_find(name.encode(), None).contents.params
    values = {}
    for param in (found.contents for found in itertools.takewhile(bool, params)):
        key = param.name.decode()
        if param.type == CHOICE:
            *_, last = itertools.takewhile(bool, (choice[0] for choice in param.choices))
            values[key] = last.decode()
        elif param.type == TEXT:
            values[key] = param.example.decode()
        elif param.type != BOOL and not param.automatic and not param.volumetric:
            value = min(param.initial + (2.25 if param.follows else 1.25), param.max)
            values[key] = int(value) if param.type == INT else value
    return values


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


def make_output(job, index, source):
    found = library.gpubox_job_get_output_format(job, c.c_size_t(index))
    if not found:
        return source.copy()
    form = found.contents
    return np.empty((form.height, form.width, form.channels), source.dtype)


def run_list(text, pictures, linear=False):
    """Applies a chain; a reference comes back as it is. `linear` says what the samples are, and
    makes linear light the default."""

    def describe_all(arrays):
        return (Image * len(arrays))(*(describe(pixels, linear) for pixels in arrays))

    sources = [np.ascontiguousarray(pixels) for pixels in pictures]
    chain = make(library.gpubox_chain_parse, text.encode())
    light = b"linear" if linear else b"encoded"
    assert library.gpubox_chain_set_default(chain, b"light", light, None)
    count = c.c_size_t(len(sources))
    job = make(library.gpubox_job_new, chain, None, describe_all(sources), count)
    results = [make_output(job, index, source) for index, source in enumerate(sources)]
    assert library.gpubox_job_run(job, describe_all(results), count, None)
    library.gpubox_job_free(job)
    library.gpubox_chain_free(chain)
    return results


def run(text, pixels, linear=False):
    return run_list(text, [pixels], linear)[0]


def is_linear(text):
    """Whether the chain works in linear light where that is the default."""
    chain = make(library.gpubox_chain_parse, text.encode())
    assert library.gpubox_chain_set_default(chain, b"light", b"linear", None)
    linear = library.gpubox_chain_is_linear(chain)
    library.gpubox_chain_free(chain)
    return bool(linear)
