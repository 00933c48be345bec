import cv2
import numpy as np
import pytest
import scenes

DEPTHS = {
    "u8": lambda pixels: pixels,
    "u16": lambda pixels: pixels.astype(np.uint16) * 257,
    "f32": lambda pixels: pixels / np.float32(255),
}


def assert_equals_opencv(gpubox, pixels, low, high, deepen=DEPTHS["u8"]):
    expected = cv2.Canny(pixels, low, high, L2gradient=True)
    assert expected.any()
    actual = gpubox.apply(f"canny sigma=0 low={low} high={high}", deepen(pixels))
    assert (np.atleast_3d(actual) == np.atleast_3d(deepen(expected))).all()


@pytest.mark.parametrize("depth", DEPTHS)
@pytest.mark.parametrize(("sigma", "low", "high"), [(0.1, 200, 700), (1.5, 20.5, 170), (6, 0, 45)])
def test_equals_opencv(each, depth, sigma, low, high):
    pixels = scenes.texture(1, (131, 203), sigma)
    assert_equals_opencv(each, pixels, low, high, DEPTHS[depth])


def test_equals_opencv_where_gradients_tie(each):
    pixels = scenes.texture(2, (97, 160), 1) // 64 * 5
    assert_equals_opencv(each, pixels, 10, 20)


def test_equals_opencv_in_colour(each):
    assert_equals_opencv(each, scenes.texture(3, (90, 150, 3), 2), 40, 130)


@pytest.mark.parametrize("name", ["opencv/building.jpg", "skimage/camera.png"])
def test_equals_opencv_on_photographs(each, read, name):
    assert_equals_opencv(each, read(name, gray=True), 30, 150)


@pytest.mark.parametrize(("contrast", "noise"), [(200, 0), (8, 0), (120, 12), (25, 3)])
def test_chooses_thresholds(cpu, contrast, noise):
    pixels = scenes.add_noise(30 + contrast * scenes.disc((300, 400), 200, 150, 90), noise)
    y, x = np.nonzero(cpu.apply("canny", pixels))
    assert (np.abs(np.hypot(x - 200, y - 150) - 90) < 1.5).mean() > 0.9
    assert len(set((np.degrees(np.arctan2(y - 150, x - 200)) % 360 // 4).tolist())) == 90


def test_a_flat_picture_has_no_edges(each):
    assert not each.apply("canny", np.full((40, 50), 77, np.uint8)).any()


def test_noise_alone_has_almost_no_edges(cpu):
    assert (cpu.apply("canny", scenes.add_noise(np.full((300, 400), 128), 20)) > 0).mean() < 0.001
