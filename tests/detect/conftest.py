"""Runs chains in this process, through the benchmark's binding."""

import json
import os
from pathlib import Path

import cv2
import numpy as np
import pytest
from libgpubox import GpuboxError, Library, Request
from pictures import Format

MODELS = {1: "gray", 2: "graya", 3: "rgb", 4: "rgba"}
SAMPLES = {1: "u8", 2: "u16", 4: "f32"}


class Gpubox:
    def __init__(self, library, backend):
        self.library, self.backend = library, backend

    def run(self, chain, pixels):
        """The picture and the text."""
        source = np.ascontiguousarray(np.atleast_3d(pixels))
        form = Format.parse(f"{MODELS[source.shape[2]]}-{SAMPLES[source.itemsize]}")
        request = Request(chain, {"backend": self.backend}, source, form)
        output = np.empty(self.library.output_shape(request), source.dtype)
        found = self.library.run(request, output).found
        return output if pixels.ndim == 3 else output[..., 0], found

    def fit(self, chain, *pictures):
        """The pictures and their parsed results, where filters may choose the size."""
        sources = [np.ascontiguousarray(np.atleast_3d(each)) for each in pictures]
        form = Format.parse(f"{MODELS[sources[0].shape[2]]}-{SAMPLES[sources[0].itemsize]}")
        request = Request(chain, {"backend": self.backend}, sources, form, fits=True)
        outputs, report = self.library.apply(request)
        return outputs, [json.loads(text) for text in report.results if text]

    def apply(self, chain, pixels):
        return self.run(chain, pixels)[0]

    def find(self, chain, pixels):
        """The list of lines or circles."""
        result = json.loads(self.run(f"{chain} output=none", pixels)[1])
        return result["lines" if "lines" in result else "circles"]


@pytest.fixture(scope="session")
def library():
    return Library(Path(os.environ["GPUBOX_TEST_LIBRARY"]))


@pytest.fixture(scope="session")
def cpu(library):
    """For tests of judgement, which the back ends share."""
    return Gpubox(library, "cpu")


@pytest.fixture(scope="session", params=["cpu", "cuda"])
def each(request, library):
    """For tests of exact results."""
    if request.param == "cuda":
        try:
            library.describe_cuda()
        except GpuboxError as error:
            pytest.skip(str(error))
    return Gpubox(library, request.param)


@pytest.fixture(scope="session")
def read(public_files):
    def read(name, gray=False):
        pixels = cv2.imread(str(public_files / name), cv2.IMREAD_COLOR)
        return cv2.cvtColor(pixels, cv2.COLOR_BGR2GRAY if gray else cv2.COLOR_BGR2RGB)

    return read
