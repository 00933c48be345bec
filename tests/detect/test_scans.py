"""threshold with no parameters, page, and the pages that deskew must get right."""

import cv2
import numpy as np
import pytest
import scenes
import scored


def f_measure(picture, ink):
    found = picture < 128
    return 200 * (found & ink).sum() / (found.sum() + ink.sum())


def stained(scale):
    """Text with a headline and a bar, under a shadow and a stain; and where its ink is."""
    clean = cv2.resize(
        scenes.page(1, (450, 350), 9),
        None,
        fx=2 * scale,
        fy=2 * scale,
        interpolation=cv2.INTER_CUBIC,
    )
    cv2.putText(clean, "NEWS", (60 * scale, 780 * scale), 0, 5 * scale, 0, 30 * scale)
    clean[820 * scale : 880 * scale, 40 * scale : 660 * scale] = 0
    stain = cv2.GaussianBlur(
        scenes.disc(clean.shape, 300 * scale, 250 * scale, 90 * scale), (0, 0), 6 * scale
    )
    light = np.linspace(1, 0.55, clean.shape[1]) * (1 - 0.3 * stain)
    return scenes.add_noise((25 + 0.8 * clean) * light, 3), clean < 128


@pytest.mark.parametrize("scale", [1, 3])
def test_ink_at_any_resolution(cpu, scale):
    picture, ink = stained(scale)
    result = cpu.apply("threshold", picture)
    assert f_measure(result, ink) > 95
    assert (result[830 * scale : 870 * scale, 50 * scale : 650 * scale] == 0).all()


def test_light_writing_stays_light(each):
    picture, ink = stained(1)
    assert f_measure(~each.apply("threshold", ~picture), ink) > 95


def written(lines, ground=255):
    """Each line is a size, a stroke width and a level. Also gives each line's ink."""
    picture, inks, y = np.full((1000, 1400), float(ground)), [], 20
    for size, width, level in lines:
        y += int(40 * size)
        ink = np.zeros(picture.shape, np.uint8)
        text = "Quill fin, illicit jig in silk. " * 4
        cv2.putText(ink, text[: int(70 / size)], (40, y), 0, size, 255, width, cv2.LINE_AA)
        picture += (level - picture) * (ink / 255)
        inks.append(ink > 191)
    return scenes.add_noise(cv2.GaussianBlur(picture, (0, 0), 0.5), 1), inks


@pytest.mark.parametrize(
    "lines",
    [
        [(0.6, 1, 0), (0.6, 2, 0), (7, 40, 0), (7, 40, 0)],
        *([(1, 2, 0)] * 10 + [(1, 2, level)] * 3 for level in (130, 160, 190, 215)),
    ],
)
def test_small_and_gray_print_survives_beside_bold(cpu, lines):
    picture, inks = written(lines)
    result = cpu.apply("threshold", picture)
    assert min((result[ink] == 0).mean() for ink in inks) > 0.95
    assert (result[picture > 245] == 0).sum() < 0.01 * (result == 0).sum()


@pytest.mark.parametrize("ground", [60, 130, 175])
def test_white_writing_on_gray(cpu, ground):
    picture, inks = written([(1, 2, 255)] * 12, ground)
    assert f_measure(~cpu.apply("threshold", picture), np.any(inks, axis=0)) > 85


@pytest.mark.parametrize("level", [0, 110, 150])
def test_writing_on_a_band_stays_apart_from_it(cpu, level):
    picture = written([(1, 2, 0)] * 12)[0]
    band, (ink,) = written([(1.2, 3, 255)], level)
    picture[700:800, 30:-30] = band[:100, 30:-30]
    result = cpu.apply("threshold", picture)[700:800]
    assert (result[ink[:100]] == 255).mean() > 0.95
    assert (result[5:-5, 35:-35][band[5:95, 35:-35] < level + 10] == 0).mean() > 0.95


@pytest.mark.parametrize("level", [60, 120, 170])
def test_a_gray_solid_is_not_hollowed(cpu, level):
    picture = written([(1, 2, 0)] * 12)[0]
    picture[650:850, 200:500] = level
    assert (cpu.apply("threshold", picture)[655:845, 205:495] == 0).all()


@pytest.mark.parametrize(("size", "level"), [(0.5, 20), (0.5, 120), (1, 120)])
@pytest.mark.parametrize("share", [0.1, 0.4, 0.8])
def test_print_survives_between_redaction_bars(cpu, size, level, share):
    random = np.random.default_rng(1)
    ink, bars = np.zeros((2, 1400, 1100), np.uint8)
    for y in range(100, 1300, int(45 * size)):
        for x in range(60, 900, int(200 * size)):
            if random.random() < share:
                bars[y - int(27 * size) : y + int(8 * size), x : x + int(180 * size)] = 1
            else:
                cv2.putText(ink, "quill in silk", (x, y), 0, size, 255, 1, cv2.LINE_AA)
    light = 235 - (235 - level) * (ink / 255) - 225.0 * bars
    result = cpu.apply("threshold", scenes.add_noise(blurred(light, 0.9), 3))
    assert (result[ink > 191] == 0).mean() > 0.95
    assert (result[cv2.erode(bars, np.ones((3, 3))) > 0] == 0).mean() > 0.99
    assert (result[cv2.dilate(ink | bars, np.ones((5, 5))) == 0] == 0).mean() < 0.001


def test_a_gray_heading_with_soft_rims_survives_beside_crisp_print(cpu):
    black, gray = np.zeros((2, 1200, 1400), np.uint8)
    for y in range(100, 700, 80):
        cv2.putText(black, "Quill fin, illicit jig in silk.", (60, y), 0, 2, 255, 4, cv2.LINE_AA)
    cv2.putText(gray, "INFORMATION", (60, 1100), 0, 2.4, 255, 7, cv2.LINE_AA)
    light = 255 - blurred(black * 0.95, 0.5) - blurred(gray * 0.25, 1.5)
    assert (cpu.apply("threshold", np.uint8(light))[gray > 191] == 0).mean() > 0.95


def test_a_tables_dark_header_stays_solid(cpu):
    picture, _ = written([(1, 2, 20)] * 12, 230)
    picture[698:792, 98:1302] = 15
    picture[700:790, 100:1300] = 80
    cv2.putText(picture, "Title", (600, 760), 0, 1.5, 230, 3, cv2.LINE_AA)
    result = cpu.apply("threshold", picture)
    assert (result[705:785, 105:580] == 0).all()
    assert (result[700:790, 100:1300][picture[700:790, 100:1300] > 220] == 255).all()


def surround(page: np.ndarray, kind: str) -> tuple[np.ndarray, int]:
    """Also gives the width of what was added."""
    width = {"border": 6, "table": 250}.get(kind, 60)
    picture = np.pad(page, width, "edge" if kind == "rules" else "constant")
    if kind == "rules":
        picture[:, 30:38] = picture[:, -38:-30] = 0
    elif kind != "black":
        picture = np.maximum(picture, scenes.add_noise(np.full(picture.shape, 12), 3))
    return picture, width


@pytest.mark.parametrize("kind", ["black", "border", "table", "rules"])
def test_what_surrounds_a_page_does_not_change_its_print(cpu, kind):
    clean = scenes.page(1, (300, 400), 12, 0.35)
    page = scenes.add_noise(130 + 0.3 * cv2.GaussianBlur(clean, (0, 0), 0.6), 2)
    alone = cpu.apply("threshold", page) == 0
    picture, width = surround(page, kind)
    result = cpu.apply("threshold", picture)[width:-width, width:-width]
    assert alone[clean < 128].mean() > 0.95
    assert f_measure(result[4:-4, 4:-4], alone[4:-4, 4:-4]) > 95


@pytest.mark.parametrize("kind", ["black", "table", "side"])
def test_a_dark_surround_is_no_writing(cpu, kind):
    page, inks = written([(1, 2, 0)] * 12, 220)
    page[800:803] = 0
    if kind == "side":
        picture, sheet = np.pad(page, ((0, 0), (0, 90))), np.s_[:, :-90]
    else:
        picture, width = surround(page, kind)
        sheet = np.s_[width:-width, width:-width]
    result = cpu.apply("threshold", picture)
    assert (result[sheet][np.any(inks, axis=0)] == 0).mean() > 0.95
    assert (result[sheet][800:803, 10:-10] == 0).all()
    result[sheet] = 255
    assert (result == 0).mean() < 0.0001


def test_a_banner_at_the_frame_is_no_surround(cpu):
    picture = written([(1, 2, 0)] * 12)[0]
    picture[-120:] = 10
    cv2.putText(picture, "Menu", (600, 950), 0, 1, 255, 2)
    banner, result = picture[-115:], cpu.apply("threshold", picture)[-115:]
    assert f_measure(~result, banner > 128) > 90


def test_the_ground_of_a_shape_is_no_surround(cpu):
    shape = scenes.disc((600, 700), 350, 300, 270)
    assert (
        f_measure(cpu.apply("threshold", scenes.add_noise(15 + 220 * shape, 2)), shape < 0.5) > 99
    )


def script(seed: int, width: int, shift: int = 0) -> np.ndarray:
    """The coverage of ten lines of handwriting."""
    random, ink = np.random.default_rng(seed), np.zeros((800, 1100), np.uint8)
    for y in range(80 + shift, 780, 70):
        text = "".join(random.choice(list("etaoinshrdlgpy  "), 30))
        cv2.putText(ink, text, (40, y), cv2.FONT_HERSHEY_SCRIPT_SIMPLEX, 2, 255, width, cv2.LINE_AA)
    return ink / 255


def blurred(coverage: np.ndarray, sigma: float) -> np.ndarray:
    return cv2.GaussianBlur(coverage, (0, 0), sigma)


@pytest.mark.parametrize("shift", [0, 25])
def test_what_shows_through_goes_where_it_touches_the_writing(cpu, shift):
    front, back = script(1, 5), script(2, 7, shift)[:, ::-1]
    light = 220 * (1 - 0.4 * blurred(front, 1)) * (1 - 0.28 * blurred(back, 3.5))
    result = cpu.apply("threshold", scenes.add_noise(light, 1.5))
    assert f_measure(result, front > 0.5) > 93


def test_writing_out_of_focus_does_not_show_through(cpu):
    ink = script(1, 5)
    far = np.linspace(0, 1, len(ink))[:, None]
    seen = (1 - far) * blurred(ink, 0.8) + far * blurred(ink, 3)
    result = cpu.apply("threshold", scenes.add_noise(220 - 150 * seen, 2))
    assert min((part == 0).mean() for part in np.array_split(result[ink > 0.9], 10)) > 0.97


def test_pencil_between_lines_of_ink_does_not_show_through(cpu):
    ink, pencil = script(1, 5), script(2, 2, 35)
    ink[(np.arange(800) - 30) % 140 > 70] = pencil[(np.arange(800) - 65) % 140 > 70] = 0
    light = 230 * (1 - 0.85 * blurred(ink, 1)) * (1 - 0.45 * blurred(pencil, 1))
    result = cpu.apply("threshold", scenes.add_noise(light, 1.5))
    assert (result[(pencil > 0.9) & (blurred(ink, 3) < 0.01)] == 0).mean() > 0.95


def test_print_on_dark_paper_under_a_white_lid(cpu):
    picture, ink = stained(1)
    result = cpu.apply("threshold", np.pad(picture // 3, 80, constant_values=255))
    assert f_measure(result[120:720, 120:-120], ink[40:640, 40:-40]) > 85


def test_faint_uneven_print_keeps_every_letter(cpu):
    random = np.random.default_rng(1)
    picture, letters = np.full((400, 600), 240.0), []
    for y, x in np.ndindex(7, 16):
        ink = np.zeros(picture.shape, np.uint8)
        cv2.putText(ink, random.choice(list("aenosc")), (25 + 35 * x, 50 + 50 * y), 0, 1.4, 1, 4)
        letters.append(ink > 0)
        picture[ink > 0] -= random.uniform(16, 45)
    result = cpu.apply("threshold", scenes.add_noise(cv2.GaussianBlur(picture, (0, 0), 1.8), 1))
    assert min((result[ink] == 0).mean() for ink in letters) > 0.5
    assert f_measure(result, np.any(letters, axis=0)) > 85


def test_hairlines_of_small_print_stay_joined(cpu):
    hairlines, stems = np.zeros((2, 200, 300), bool)
    hairlines[20:180:12, 20:280] = True
    stems[20:184, 20:280:5] = (np.arange(164) % 12 < 8)[:, None]
    picture = scenes.add_noise(220 - np.maximum(150 * stems, 57 * hairlines), 1)
    assert f_measure(cpu.apply("threshold", picture), hairlines | stems) > 99


def test_close_lines_are_not_the_papers_grain(cpu):
    ink = scenes.texture(1, (300, 400), 2)
    ink = ink < np.percentile(ink, 55)
    picture = scenes.add_noise(cv2.GaussianBlur(220 - 150.0 * ink, (0, 0), 1), 2)
    assert f_measure(cpu.apply("threshold", picture), ink) > 85


@pytest.mark.parametrize("noise", [4, 12])
def test_blank_paper_stays_white(cpu, noise):
    paper = scenes.add_noise(np.tile(np.linspace(230, 120, 400), (300, 1)), noise)
    assert (cpu.apply("threshold", paper) == 255).all()


@pytest.mark.parametrize(("level", "noise"), [(255, 4), (255, 12), (262, 12)])
def test_blank_paper_that_white_clips_stays_white(cpu, level, noise):
    paper = scenes.add_noise(np.full((900, 700), float(level)), noise)
    assert (cpu.apply("threshold", paper) == 255).all()


def test_faint_print_that_fills_a_white_page_is_no_noise(cpu):
    ink = np.zeros((600, 800), np.uint8)
    for y in range(12, 610, 16):
        cv2.putText(ink, "quill in silk " * 12, (-y % 50 - 50, y), 0, 0.5, 255, 1, cv2.LINE_AA)
    result = cpu.apply("threshold", np.uint8(255 - ink // 8))
    assert (result[ink > 191] == 0).mean() > 0.95


def test_dibco_2009(cpu, public_files):
    sources = sorted((public_files.parent / "data/dibco2009").glob("*_source.png"))
    if not sources:
        pytest.skip("the DIBCO 2009 pages are absent")
    scores = []
    for source in sources:
        truth = cv2.imread(str(source).replace("_source", "_target"), cv2.IMREAD_GRAYSCALE)
        result = cpu.apply("threshold", cv2.imread(str(source))[..., ::-1])
        scores.append(f_measure(result[..., 0], truth < 128))
    assert np.mean(scores) >= 91


def test_page_leaves_other_pictures_alone(cpu, read):
    for picture in (
        scenes.page(1),
        read("opencv/building.jpg", True),
        scenes.texture(1, (300, 400), 9),
    ):
        (same,), results = cpu.fit("page", picture)
        assert results == [{"found": False}] and (same[..., 0] == picture).all()


def test_a_field_of_a_form_is_no_sheet(cpu):
    form = written([(1, 2, 0)] * 23, 205)[0]
    form[250:750, 350:1050] = 255
    assert cpu.fit("page", form)[1] == [{"found": False}]


def cover() -> np.ndarray:
    """A title whose letters close into a light block."""
    picture = np.full((300, 220), 110, np.uint8)
    for i, letter in enumerate("BEHD"):
        cv2.putText(picture, letter, (15 + 40 * i, 170), cv2.FONT_HERSHEY_DUPLEX, 2.3, 255, 7)
    return picture


def tiles() -> np.ndarray:
    levels = np.random.default_rng(4).uniform(60, 230, (6, 8))
    return np.kron(levels, np.pad(np.ones((52, 52)), 3, constant_values=0.2))[20:-20, 20:-20]


def window() -> np.ndarray:
    """With bars, beside the picture's centre."""
    picture = 50 + 0.3 * scenes.texture(1, (300, 400), 3)
    picture[40:200, 30:150] = 220
    picture[40:200, 30:150][(np.indices((160, 120)) % 27 > 23).any(axis=0)] = 20
    return picture


@pytest.mark.parametrize("draw", [cover, tiles, window])
def test_what_closes_into_a_block_is_no_sheet(cpu, draw):
    assert cpu.fit("page", scenes.add_noise(draw(), 2))[1] == [{"found": False}]


def floor(kind: str, side: int = 260, joint: int = 12) -> np.ndarray:
    """The tile in the middle is light."""
    y, x = np.indices((720, 960)) - np.array([360, 480])[:, None, None] + side // 2
    if kind == "bricks":
        x += y // side % 2 * (side // 2)
    if kind == "chess":
        return np.where((x // side + y // side) % 2, 70.0, 200.0)
    levels = np.where((x // side == 0) & (y // side == 0), 200.0, 150.0)
    return np.where((x % side < joint) | (y % side < joint), 50, levels)


@pytest.mark.parametrize("degrees", [0, 12])
@pytest.mark.parametrize("kind, joint", [("grid", 20), ("grid", 60), ("bricks", 20), ("chess", 0)])
def test_a_tile_is_no_sheet(cpu, kind, joint, degrees):
    picture = scenes.turn(floor(kind, joint=joint), degrees)[70:-70, 150:-150]
    assert cpu.fit("page", scenes.add_noise(picture, 4))[1] == [{"found": False}]


def assert_finds(cpu, picture: np.ndarray, left: int, top: int, width: int, height: int) -> None:
    (result,) = cpu.fit("page", scenes.add_noise(picture, 3))[1]
    corners = np.array([[0, 0], [1, 0], [1, 1], [0, 1]]) * (width, height) + (left, top) - 0.5
    assert np.abs(result["corners"] - corners).max() < 1.5


@pytest.mark.parametrize("lines", [0, 14])
@pytest.mark.parametrize("side", [130, 560])
def test_a_sheet_on_tiles(cpu, side, lines):
    picture = 0.85 * floor("grid", side)
    picture[210:510, 380:590] = 0.9 * scenes.page(1, (300, 210), lines, 0.3)
    assert_finds(cpu, picture, 380, 210, 210, 300)


def test_a_blank_sheet_along_the_grain_of_wood(cpu):
    picture = 40 + 0.4 * cv2.resize(scenes.texture(1, (720, 6), 1.5), (960, 720))
    picture[150:570, 330:630] = 230
    assert_finds(cpu, picture, 330, 150, 300, 420)


def test_a_blank_page_beside_its_facing_page(cpu):
    picture = np.full((600, 500), 50.0)
    picture[90:510, :140] = picture[90:510, 170:470] = 230
    assert_finds(cpu, picture, 170, 90, 300, 420)


def test_written_sheets_in_a_row_are_no_tiles(cpu):
    picture = np.full((600, 1300), 50.0)
    for left in 160, 500, 840:
        picture[90:510, left : left + 300] = 0.9 * scenes.page(left, (420, 300), 18, 0.35)
    assert_finds(cpu, picture[:, 280:-280], 220, 90, 300, 420)


@pytest.mark.parametrize("left", [30, 220])
@pytest.mark.parametrize("colour", [(240, 240, 235), (240, 200, 70), (120, 170, 230)])
def test_a_small_sheet_with_a_picture_under_a_shadow(cpu, colour, left):
    sheet = scenes.page(1, (280, 200), 14, 0.3)
    sheet[20:130, 15:185] = scenes.texture(2, (110, 170), 3)
    picture = np.dstack([30 + 0.3 * scenes.texture(1, (480, 640), 4)] * 3)
    picture[100:380, left : left + 200] = sheet[..., None] / 255 * colour
    picture *= np.interp(np.arange(480), (280, 300), (1, 0.6))[:, None, None]
    (result,) = cpu.fit("page", scenes.add_noise(picture, 3))[1]
    corners = np.array([[0, 0], [200, 0], [200, 280], [0, 280]]) + np.array([left - 0.5, 99.5])
    assert np.abs(result["corners"] - corners).max() < 1


def test_a_photograph_becomes_a_scan(each):
    picture = cv2.resize(
        scored.photograph(3)[0], None, fx=0.75, fy=0.75, interpolation=cv2.INTER_AREA
    )
    (scan,), _ = each.fit("page trim=0 deskew threshold", picture)
    seen = cv2.resize(scan, (630, 891), interpolation=cv2.INTER_AREA)[20:-20, 20:-20]
    soft = (
        cv2.GaussianBlur(each, (0, 0), 2).ravel()
        for each in (seen, scenes.page(3, (891, 630))[20:-20, 20:-20])
    )
    assert set(np.unique(scan)) == {0, 255} and np.corrcoef(*soft)[0, 1] > 0.95


def test_without_a_fit_the_sheet_lies_in_the_old_canvas(cpu):
    picture = scored.photograph(3)[0]
    result = cpu.apply("page", picture)
    assert result.shape == picture.shape and np.percentile(result[:, 60:-60], 20) > 80


def test_a_sideways_page(cpu):
    (result,) = cpu.fit("deskew", scenes.turn(np.rot90(scenes.page(1)).copy(), 3))[1]
    assert result["rotated"] and result["angle"] == pytest.approx(3, abs=0.1)


def test_a_halftone_is_not_turned(cpu):
    y, x = np.indices((800, 900))
    screen = 128 + 64 * (np.cos((x + y) * 0.45) + np.cos((x - y) * 0.45))
    dots = 255 * (scenes.texture(1, (800, 900), 40) > screen).astype(np.uint8)
    assert not cpu.fit("deskew", np.pad(dots, 100, constant_values=255))[1][0]["rotated"]


def test_a_fax_is_turned_on_paper(cpu):
    fax = cv2.resize(
        scenes.turn(scenes.page(1), 3), None, fx=1, fy=0.5, interpolation=cv2.INTER_AREA
    )
    (straight,), (result,) = cpu.fit("deskew aspect=2 size=keep", fax)
    expected = cv2.resize(scenes.page(1), None, fx=1, fy=0.5, interpolation=cv2.INTER_AREA)
    assert result["angle"] == pytest.approx(3, abs=0.1)
    assert np.corrcoef(straight.ravel(), expected.ravel())[0, 1] > 0.9


def test_turning_loses_no_ink_and_the_corners_are_paper(each):
    tight = (scenes.turn(scenes.page(1), 5)[160:-200, 130:-130] * 0.7).astype(np.uint8)
    (grown,), _ = each.fit("deskew", tight)
    assert grown[0, 0, 0] == grown[-1, -1, 0] == 178
    assert (178.0 - grown).sum() == pytest.approx((178.0 - tight).sum(), rel=0.02)
    assert each.fit("deskew size=keep", tight)[0][0].shape[:2] == tight.shape
    roomy = scenes.turn(scenes.page(1), 5)
    assert each.fit("deskew", roomy)[0][0].shape[:2] == roomy.shape
