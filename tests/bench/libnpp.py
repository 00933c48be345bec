"""Finds NPP's libraries, and calls them through ctypes on CuPy's memory."""

import ctypes as c
import os
import shutil
import sys
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

import cupy

BORDER_REPLICATE = 2
FILTERS, GEOMETRY = "libnppif.so", "libnppig.so"
LIBRARIES = {"nppiFilter": FILTERS, "nppiDilate": "libnppim.so"}


class NppError(Exception):
    pass


class Pair(c.Structure):
    """NppiSize or NppiPoint."""

    _fields_ = (("x", c.c_int), ("y", c.c_int))


class Pointer:
    """An argument that points into a device array, and keeps the array alive."""

    def __init__(self, array: Any, offset: int = 0) -> None:
        self._array = array
        self._as_parameter_ = c.c_void_p(array.data.ptr + offset)


class _StreamContext(c.Structure):
    _fields_ = (
        ("stream", c.c_void_p),
        ("device", c.c_int),
        ("multiprocessors", c.c_int),
        ("threads_per_multiprocessor", c.c_int),
        ("threads_per_block", c.c_int),
        ("shared_memory_per_block", c.c_size_t),
        ("major", c.c_int),
        ("minor", c.c_int),
        ("stream_flags", c.c_uint),
        ("reserved", c.c_int),
    )


def _candidates(library: str) -> Iterator[str]:
    major = cupy.cuda.runtime.runtimeGetVersion() // 1000
    yield f"{library}.{major}"
    toolkits = [Path(os.environ[key]) for key in ("CUDA_HOME", "CUDA_PATH") if key in os.environ]
    if nvcc := shutil.which("nvcc"):
        toolkits.append(Path(nvcc).resolve().parent.parent)
    toolkits += Path("/usr/local").glob("cuda*")
    toolkits += (package for folder in sys.path for package in Path(folder).glob("nvidia/*"))
    for toolkit in toolkits:
        for folder in ("lib64", "lib", "targets/*/lib"):
            yield from map(str, sorted(toolkit.glob(f"{folder}/{library}*")))
    yield library


@cache
def _library(library: str) -> c.CDLL:
    for candidate in _candidates(library):
        try:
            return c.CDLL(candidate)
        except OSError:
            continue
    raise NppError(f"no {library}: add its folder to LD_LIBRARY_PATH")


@cache
def context() -> _StreamContext:
    """The default stream, on which CuPy also records events."""
    device = cupy.cuda.runtime.getDevice()
    properties = cupy.cuda.runtime.getDeviceProperties(device)
    return _StreamContext(
        None,
        device,
        properties["multiProcessorCount"],
        properties["maxThreadsPerMultiProcessor"],
        properties["maxThreadsPerBlock"],
        properties["sharedMemPerBlock"],
        properties["major"],
        properties["minor"],
    )


def version() -> str:
    function = _library(FILTERS).nppGetLibVersion
    function.restype = c.POINTER(c.c_int * 3)
    return ".".join(map(str, function().contents))


def call(name: str, *arguments: object) -> None:
    library = _library(LIBRARIES.get(name[: len("nppiFilter")], GEOMETRY))
    status = getattr(library, name)(*arguments)
    # A positive status is a warning, and the output is checked in any case.
    if status < 0:
        raise NppError(f"status {status}")
