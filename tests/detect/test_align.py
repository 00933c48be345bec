import cv2
import numpy as np
import pytest
import scenes
from libgpubox import GpuboxError

MOTIONS = {
    "shift": [[1, 0, 7.3], [0, 1, -4.6], [0, 0, 1]],
    "rigid": [*cv2.getRotationMatrix2D((250, 200), 100, 1), [0, 0, 1]],
    "similar": [*cv2.getRotationMatrix2D((200, 150), -12, 0.7), [0, 0, 1]],
    "affine": [[1.03, 0.04, -9], [-0.01, 0.96, 12], [0, 0, 1]],
    "perspective": [[1.02, 0.05, -20], [-0.03, 1.04, 8], [1e-4, -8e-5, 1]],
}


def shoot(scene, matrix, size=(500, 400), seed=0):
    """The view in which point p of the first one lies at matrix p, by way of a finer picture."""
    finer = np.array([[2, 0, 0.5], [0, 2, 0.5], [0, 0, 1]])
    centred = np.array([[1, 0, -120], [0, 1, -90], [0, 0, 1]])
    large = cv2.warpPerspective(
        scene,
        finer @ matrix @ centred,
        (2 * size[0], 2 * size[1]),
        flags=cv2.INTER_CUBIC,
        borderMode=cv2.BORDER_REFLECT,
    )
    return scenes.add_noise(cv2.resize(large, size, interpolation=cv2.INTER_AREA), 2, seed)


def worst_miss(result, matrix):
    points = np.array([[[x, y] for x in (60, 440) for y in (60, 340)]], float)
    found, true = (
        cv2.perspectiveTransform(points, np.array(m, float)) for m in (result["matrix"], matrix)
    )
    return np.hypot(*(found - true)[0].T).max()


@pytest.fixture(scope="module")
def scene():
    layers = [scenes.texture(sigma, (600, 760), sigma) for sigma in (1, 3, 9)]
    return np.mean(layers, axis=0).astype(np.float32)


@pytest.mark.parametrize("model", MOTIONS)
def test_finds_the_simplest_motion(cpu, scene, model):
    pictures = shoot(scene, np.eye(3)), shoot(scene, np.array(MOTIONS[model]), seed=1)
    (first, second), (_, result) = cpu.fit("align", *pictures)
    assert result["model"] == model
    assert worst_miss(result, MOTIONS[model]) <= 0.05
    assert (first[..., 0] == pictures[0]).all() and (first[..., 1] == 255).all()
    covered = second[..., 1] == 255
    assert 0.5 < covered.mean() < 1 or model == "similar"
    assert np.abs(second[..., 0] - pictures[0].astype(float))[covered].mean() < 3


@pytest.mark.parametrize("model", MOTIONS)
def test_size_exposure_and_an_intruder(cpu, read, model):
    scene = read("opencv/building.jpg", gray=True).astype(np.float32)
    moving = shoot(150 * (scene / 255) ** 1.3 + 10, np.array(MOTIONS[model]), (560, 380), 1)
    moving[100:300, 50:200] = scenes.texture(5, (200, 150), 2)
    (_, aligned), (_, result) = cpu.fit(
        f"align {'model=' + model}", shoot(scene, np.eye(3)), moving
    )
    assert aligned.shape[:2] == (400, 500)
    assert worst_miss(result, MOTIONS[model]) <= 0.1


@pytest.mark.parametrize(("sigma", "most"), [(8, 0.3), (14, 1)])
def test_a_picture_out_of_focus(cpu, sigma, most):
    layers = [scenes.texture(size, (900, 1300), size) for size in (1, 3, 9)]
    scene = np.mean(layers, axis=0).astype(np.float32)
    matrix = np.array([[0.98, 0, 12.3], [0, 0.98, 5.6], [0, 0, 1]])
    sharp, soft = shoot(scene, np.eye(3), (1000, 700)), cv2.GaussianBlur(scene, (0, 0), sigma)
    result = cpu.fit("align", sharp, shoot(soft, matrix, (1000, 700), 1))[1][1]
    assert worst_miss(result, matrix) <= most
    with pytest.raises(GpuboxError, match="does not match"):
        cpu.fit("align", sharp, shoot(soft[::-1], matrix, (1000, 700), 1))


def test_other_text_in_the_same_layout_is_no_match(cpu):
    with pytest.raises(GpuboxError, match="does not match"):
        cpu.fit("align", scenes.page(1), scenes.page(2))


def test_rows_that_nearly_repeat(cpu):
    sheet = np.full((700, 600), 255, np.uint8)
    for row in range(22):
        cv2.putText(
            sheet, f"{row * 37:4} Item of the same kind, each", (30, 30 * row + 25), 0, 0.8, 0, 2
        )
    result = cpu.fit("align", sheet[:600], sheet[33:633])[1][1]
    assert result["matrix"] == [[1, 0, 0], [0, 1, -33], [0, 0, 1]]


def test_deskew_keeps_the_size_for_a_stack(cpu):
    tight = scenes.turn(scenes.page(1), 5)[160:-200, 130:-130]
    (merged,), _ = cpu.fit("align deskew stack", tight, np.roll(tight, 3, axis=1))
    assert merged.shape[:2] == tight.shape


def test_no_match_is_an_error(cpu, scene):
    for other in scenes.texture(7, (400, 500), 2), np.full((400, 500), 99, np.uint8):
        with pytest.raises(GpuboxError, match="picture 3 does not match"):
            cpu.fit("align", shoot(scene, np.eye(3)), shoot(scene, np.eye(3), seed=1), other)
    with pytest.raises(GpuboxError, match="two pictures or more"):
        cpu.fit("align", scenes.texture(7, (40, 50), 2))


def test_a_burst_loses_its_noise_and_its_passer_by(each, scene):
    shots = []
    for i in range(5):
        matrix = np.array([*cv2.getRotationMatrix2D((90 * i, 0), 0.4 * i, 1), [0, 0, 1]])
        shots.append(scenes.add_noise(shoot(scene, matrix, (240, 160)), 8, i + 1))
        shots[-1][50:120, 10 + 45 * i : 35 + 45 * i] = 0
    (merged,), _ = each.fit("align stack method=median", *shots)
    error = merged[..., 0] - shoot(scene, np.eye(3), (240, 160)).astype(float)
    assert (merged[..., 1] == 255).all()
    assert error.std() < 5 and np.abs(error).max() < 35


@pytest.mark.parametrize("method", ["mean", "median", "min", "max"])
@pytest.mark.parametrize("count", [2, 3, 6, 19])
@pytest.mark.parametrize("sample", [np.uint8, np.float32])
def test_stack_against_numpy(each, method, count, sample):
    r = np.random.default_rng(count)
    pictures = r.integers(0, 256, (count, 5, 171, 4)).astype(float)
    pictures[1:, ..., 3] *= r.random((count - 1, 5, 171)) > 0.3
    pictures[0, ..., 3] += pictures[0, ..., 3] == 0
    colours, alphas = pictures[..., :3], pictures[..., 3:]
    if method == "mean":
        expected = (colours * alphas).sum(0) / alphas.sum(0)
    else:
        expected = getattr(np, f"nan{method}")(np.where(alphas > 0, colours, np.nan), 0)
    unit = 1 if sample == np.uint8 else 255
    (merged,), _ = each.fit(f"stack method={method}", *(pictures / unit).astype(sample))
    assert np.abs(merged * unit - np.dstack([expected, alphas.max(0)])).max() <= (
        0.501 if unit == 1 else 1e-3
    )
