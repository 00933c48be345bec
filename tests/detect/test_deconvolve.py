"""The blur that deconvolve measures on writing, whose thin strokes hide a part of it."""

import cv2
import numpy as np
import pytest
import scenes


def measure(cpu, pixels):
    return cpu.fit("deconvolve iterations=1", pixels)[1][0]["sigma"]


def write(font):
    """Small print with a pen of 1.5 pixels, by way of a finer picture."""
    fine = np.full((1200, 1600), 240, np.uint8)
    text = "The quick brown fox jumps over the lazy dog. Sphinx of black quartz, judge my vow. " * 2
    for line in range(14):
        cv2.putText(fine, text[7 * line :], (10, 70 + 81 * line), font, 2.2, 20, 6, cv2.LINE_AA)
    return cv2.resize(fine, (400, 300), interpolation=cv2.INTER_AREA)


FONTS = [cv2.FONT_HERSHEY_SIMPLEX, cv2.FONT_HERSHEY_COMPLEX]


@pytest.mark.parametrize("font", FONTS)
@pytest.mark.parametrize("sigma", [1, 1.5])
@pytest.mark.parametrize("ink", ["dark", "light"])
def test_blurred_writing(cpu, font, sigma, ink):
    soft = cv2.GaussianBlur(write(font) if ink == "dark" else 255 - write(font), (0, 0), sigma)
    assert measure(cpu, scenes.add_noise(soft, 1)) == pytest.approx(sigma, rel=0.12)


@pytest.mark.parametrize("font", FONTS)
def test_sharp_writing(cpu, font):
    assert measure(cpu, write(font)) == 0
