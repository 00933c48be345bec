import json

import cv2
import numpy as np
import pytest
import scenes


def deskew(gpubox, pixels, settings=""):
    picture, text = gpubox.run(f"deskew {settings}", pixels)
    return picture, json.loads(text)


def assert_finds(gpubox, pixels, degrees):
    result = deskew(gpubox, pixels)[1]
    assert result["angle"] == pytest.approx(degrees, abs=0.1)
    assert result["rotated"]


def assert_leaves(gpubox, pixels, settings=""):
    picture, result = deskew(gpubox, pixels, settings)
    assert not result["rotated"]
    assert (picture == pixels).all()


@pytest.mark.parametrize("degrees", [0.3, -7, 12, 20, -40])
def test_a_printed_page(cpu, read, degrees):
    assert_finds(cpu, scenes.turn(read("opencv/imageTextN.png"), degrees, grow=True), degrees)


def test_a_straight_printed_page_is_left_alone(each, read):
    assert_leaves(each, read("opencv/imageTextN.png"))


@pytest.mark.parametrize("degrees", [-45, -26.57, -0.2, 0.15, 1.9, 33.3, 44.9])
def test_any_angle(cpu, degrees):
    assert_finds(cpu, scenes.turn(scenes.page(1), degrees, grow=True), degrees)


@pytest.mark.parametrize("lines", [4, 22])
@pytest.mark.parametrize("degrees", [0.4, -3])
@pytest.mark.parametrize("border", [25, 70, 100])
def test_faint_text_in_a_scanners_border(cpu, lines, degrees, border):
    pixels = 205 + scenes.turn(scenes.page(2, lines=lines), degrees) * (25 / 255)
    pixels[:border] = pixels[:, -border:] = 10
    assert_finds(cpu, scenes.add_noise(pixels, 1.5), degrees)


@pytest.mark.parametrize("corner", [(300, 120), (200, 900), (300, 1650)])
@pytest.mark.parametrize("degrees", [2, -5])
def test_a_lone_line(cpu, corner, degrees):
    pixels = np.full((1754, 1240), 255, np.uint8)
    cv2.putText(pixels, "This page is left blank", corner, 3, 0.8, 20, 1, cv2.LINE_AA)
    assert_finds(cpu, scenes.turn(pixels, degrees), degrees)


def test_what_has_no_skew_is_left_alone(each):
    assert_leaves(each, np.full((120, 90), 255, np.uint8))
    assert_leaves(each, scenes.texture(1, (200, 150), 1))
    assert_leaves(each, scenes.page(3, (300, 240), 8))


def test_limits(cpu):
    pixels = scenes.turn(scenes.page(4), 12)
    assert_leaves(cpu, pixels, "max-angle=5")
    assert_leaves(cpu, pixels, "min-angle=13")
    assert_leaves(cpu, pixels, "min-confidence=1")
    assert cpu.run("deskew format=csv", pixels)[1].startswith("angle,confidence,rotated\n1")


def catmull_rom(distance):
    d = np.abs(distance)
    return np.where(d < 1, 1.5 * d**3 - 2.5 * d**2 + 1, -0.5 * d**3 + 2.5 * d**2 - 4 * d + 2)


def test_turns_back_with_bicubic_interpolation(each):
    pixels = scenes.turn(scenes.page(5, (360, 301), 8), 6)
    actual, result = deskew(each, pixels)
    c, s = np.cos(np.radians(result["angle"])), np.sin(np.radians(result["angle"]))
    y, x = np.indices(pixels.shape) - np.array([179.5, 150])[:, None, None]
    margin = 40
    u, v = x * c - y * s + 150 + margin, x * s + y * c + 179.5 + margin
    padded = np.pad(pixels, margin, constant_values=255)
    expected = sum(
        padded[row, column] * catmull_rom(v - row) * catmull_rom(u - column)
        for row in (v.astype(int) + j for j in range(-1, 3))
        for column in (u.astype(int) + i for i in range(-1, 3))
    )
    assert np.abs(actual - expected.clip(0, 255)).max() < 0.51
    assert abs(deskew(each, actual)[1]["angle"]) < 0.1


def test_backgrounds_and_alpha(cpu):
    turned = scenes.turn(scenes.page(6), 9)
    pixels = np.dstack([np.full_like(turned, 200), np.maximum(~turned, 40)])
    assert deskew(cpu, pixels)[0][0, 0].tolist() == [0, 0]
    assert deskew(cpu, pixels, "background=white")[0][0, 0].tolist() == [255, 255]
    assert deskew(cpu, pixels, "background=black")[0][0, 0].tolist() == [0, 255]
    assert deskew(cpu, pixels, "background=clamp")[0][0, 0].tolist() == [200, 40]
    clear = deskew(cpu, pixels, "background=transparent")[0]
    assert clear[0, 0, 1] == 0
    assert (clear[clear[..., 1] > 0, 0] == 200).all()
