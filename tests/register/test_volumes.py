"""The discrete Gaussian, the box and shrink give what ITK's filters do."""

import os
from pathlib import Path

import numpy as np
import pytest
from libgpubox import Library, Request
from pictures import Format


@pytest.fixture(scope="module")
def run():
    library = Library(Path(os.environ["GPUBOX_TEST_LIBRARY"]))

    def run(chain, voxels):
        form = Format.parse("gray-f32" if voxels.dtype == np.float32 else "gray-u16")
        slices = voxels.reshape(-1, *voxels.shape[-2:], 1)
        outputs, _ = library.apply(Request(chain, {"backend": "cpu"}, slices, form))
        return np.squeeze(outputs).astype(np.float64)

    return run


def noise(shape, low, high, dtype):
    return np.random.default_rng(5).uniform(low, high, shape).astype(dtype)


def gaussian(sitk, voxels, variance, max_radius=32, max_error=0.01):
    image = sitk.DiscreteGaussian(sitk.GetImageFromArray(voxels), variance, max_radius, max_error)
    return sitk.GetArrayFromImage(image).astype(np.float64)


@pytest.mark.parametrize("shape", [(150, 200), (30, 40, 50)])
@pytest.mark.parametrize("darkest", [0, 200])
def test_gaussian_on_floats(run, sitk, shape, darkest):
    voxels = noise(shape, darkest, 255, np.float32)
    ours = run(f"gaussian 2 sigma-z={2 * (len(shape) == 3)} kernel=discrete", voxels)
    error = np.sqrt(np.mean((ours - gaussian(sitk, voxels, 4)) ** 2))
    print(f"RMS {error:.2g}")
    assert error < 1.7e-5


@pytest.mark.parametrize(
    ("sigma", "max_radius", "max_error"),
    [
        (0.2, 32, 0.01),
        (3.4, 32, 0.01),
        (2, 3, 0.01),
        (5, 32, 0.0001),
        (15, 32, 0.01),
        (20, 99, 0.1),
    ],
)
def test_kernel_ends_where_itks_does(run, sitk, sigma, max_radius, max_error):
    voxels = noise((90, 120), 0, 255, np.float32)
    chain = f"gaussian {sigma} kernel=discrete max-radius={max_radius} max-error={max_error}"
    theirs = gaussian(sitk, voxels, sigma**2, max_radius, max_error)
    assert np.abs(run(chain, voxels) - theirs).max() < 1e-4


def test_gaussian_on_a_16_bit_scan(run, sitk):
    voxels = noise((231, 320, 320), 0, 65535, np.uint16)
    ours = run("gaussian 2 sigma-z=2 kernel=discrete", voxels)
    assert np.abs(ours - gaussian(sitk, voxels.astype(np.float32), 4)).max() < 0.52


def test_itk_truncates_after_each_axis(run, sitk):
    voxels = noise((20, 30, 40), 0, 65535, np.uint16)
    excess = run("gaussian 2 sigma-z=2 kernel=discrete", voxels) - gaussian(sitk, voxels, 4)
    assert 0 <= excess.min() <= excess.max() <= 3
    assert excess.mean() == pytest.approx(1.5, abs=0.05)


def test_box_against_the_mean_filter(run, sitk):
    voxels = noise((20, 30, 40), 0, 65535, np.uint16)
    exact = sitk.Mean(sitk.GetImageFromArray(voxels.astype(np.float64)), (4, 3, 2))
    ours = run("box 4 radius-y=3 radius-z=2", voxels)
    assert np.array_equal(ours, np.floor(sitk.GetArrayFromImage(exact) + 0.5))


def test_shrink_against_bin_shrink(run, sitk):
    pixels = noise((60, 90), 0, 65535, np.uint16)
    theirs = sitk.BinShrink(sitk.GetImageFromArray(pixels), (3, 3))
    assert np.array_equal(run("shrink 3", pixels), sitk.GetArrayFromImage(theirs))
