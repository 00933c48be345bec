"""Aligns pictures in this process, on the CPU: the core's tests show that a GPU gives the same."""

import json
import os
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import pytest
from libgpubox import Library, Request
from pictures import Format

MODELS = {1: "gray", 2: "graya", 3: "rgb", 4: "rgba"}
SAMPLES = {1: "u8", 2: "u16", 4: "f32"}


@dataclass
class Aligned:
    pixels: np.ndarray
    field: np.ndarray
    result: dict
    warning: str


@pytest.fixture(scope="session")
def align():
    library = Library(Path(os.environ["GPUBOX_TEST_LIBRARY"]))

    def align(parameters, fixed, moving):
        """With volume=true in the parameters, the first axis is z."""
        volume = "volume=true" in parameters
        slices = [*fixed, *moving] if volume else [fixed, moving]
        slices = [np.ascontiguousarray(np.atleast_3d(each)) for each in slices]
        form = Format.parse(f"{MODELS[slices[0].shape[2]]}-{SAMPLES[slices[0].itemsize]}")
        outputs, report = library.apply(
            Request(f"demons {parameters}", {"backend": "cpu"}, slices, form, keep_fields=True)
        )
        field = np.stack(report.fields[len(outputs) :])
        pixels = np.reshape(outputs, moving.shape)
        return Aligned(
            pixels, field if volume else field[0], json.loads(report.found), report.warning
        )

    return align


@pytest.fixture(scope="session")
def read(public_files):
    def read(name, flags=cv2.IMREAD_GRAYSCALE):
        return cv2.imread(str(public_files / name), flags)

    return read
