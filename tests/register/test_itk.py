"""Each variant gives the field of its ITK filter."""

import numpy as np
import pytest
from warps import blobs, distance, warp, waves

FILTERS = {
    "classic": "DemonsRegistrationFilter",
    "symmetric": "FastSymmetricForcesDemonsRegistrationFilter",
    "diffeomorphic": "DiffeomorphicDemonsRegistrationFilter",
}


def run_itk(sitk, variant, fixed, moving, iterations, sigma=1, update_sigma=0, spacing_z=1):
    """The field, in pixels and slices."""
    demons = getattr(sitk, FILTERS[variant])()
    demons.SetNumberOfIterations(iterations)
    demons.SetMaximumRMSError(0)
    demons.SetStandardDeviations(sigma)
    demons.SetSmoothUpdateField(update_sigma > 0)
    demons.SetUpdateFieldStandardDeviations(update_sigma)
    spacing = (1, 1, spacing_z)[: fixed.ndim]
    images = [sitk.GetImageFromArray(each.astype(np.float32)) for each in (fixed, moving)]
    for image in images:
        image.SetSpacing(spacing)
    return sitk.GetArrayFromImage(demons.Execute(*images)) / spacing


def recipe(variant, iterations, sigma=1, update_sigma=0):
    noise = "" if variant == "classic" else " noise=0"
    return (
        f"variant={variant} levels=1 iterations={iterations} sigma={sigma} "
        f"update-sigma={update_sigma} match=none{noise}"
    )


def assert_same_field(ours, theirs):
    print(f"mean distance {distance(ours, theirs):.2g} px")
    assert np.abs(theirs).max() > 1
    assert distance(ours, theirs) < 0.01


@pytest.mark.parametrize("variant", FILTERS)
@pytest.mark.parametrize(("sigma", "update_sigma"), [(1, 0), (1, 1), (2.5, 0), (5, 2)])
def test_photograph(sitk, align, read, variant, sigma, update_sigma):
    moving = read("skimage/camera.png")[80:208, 180:340]
    fixed = warp(moving, waves(moving.shape, 3, 150, 1))
    ours = align(recipe(variant, 60, sigma, update_sigma), fixed, moving)
    assert_same_field(ours.field, run_itk(sitk, variant, fixed, moving, 60, sigma, update_sigma))


def test_discs(sitk, align):
    y, x = np.indices((128, 128))
    fixed, moving = (
        np.where(np.hypot(x - centre, y - 64) <= radius, 250, 15).astype(np.uint8)
        for centre, radius in ((62, 32), (64, 30))
    )
    ours = align(recipe("classic", 200), fixed, moving)
    assert_same_field(ours.field, run_itk(sitk, "classic", fixed, moving, 200))


@pytest.mark.parametrize("variant", FILTERS)
@pytest.mark.parametrize("spacing_z", [1, 2.5])
def test_volume(sitk, align, variant, spacing_z):
    """12 bits in 16, as a scanner writes them."""
    fixed, moving = (
        np.rint(4095 * blobs((20, 28, 36), shift)).astype(np.uint16)
        for shift in ((1.5, -1, 0.7), 0)
    )
    ours = align(f"{recipe(variant, 20)} volume=true spacing-z={spacing_z}", fixed, moving)
    assert_same_field(ours.field, run_itk(sitk, variant, fixed, moving, 20, spacing_z=spacing_z))


@pytest.mark.parametrize("interpolation", ["linear", "nearest"])
def test_warped_volume(sitk, align, interpolation):
    fixed, moving = (blobs((20, 28, 36), shift) for shift in ((1.7, -1, 0.7), 0))
    ours = align(f"volume=true interpolation={interpolation}", fixed, moving)
    field = sitk.GetImageFromArray(ours.field.astype(np.float64), isVector=True)
    theirs = sitk.Resample(
        sitk.GetImageFromArray(moving),
        sitk.DisplacementFieldTransform(field),
        sitk.sitkLinear if interpolation == "linear" else sitk.sitkNearestNeighbor,
    )
    inside = np.s_[3:-3, 3:-3, 3:-3]
    assert np.abs(ours.pixels - sitk.GetArrayFromImage(theirs))[inside].max() < 1e-5
