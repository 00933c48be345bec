"""`-define gpubox:field=PATH` writes files that others can read, or leaves all files alone."""

import os
import struct
from pathlib import Path

import numpy as np
import pytest
from harness import assert_refused, process, snapshot, write_pam, write_pams
from textures import HEIGHT, INSIDE, WIDTH, scene

cv2 = pytest.importorskip("cv2")

PAIR = ["fixed.pam", "moving.pam"]
SHIFT = (1.5, -1)
QUICK = "demons iterations=1"


@pytest.fixture(autouse=True)
def pair(host):
    write_pam("fixed.pam", scene(host, 3))
    write_pam("moving.pam", scene(host, 3, *SHIFT))


def align(path, chain="demons", images=PAIR):
    return [*images, "-define", f"gpubox:field={path}", *process(chain)]


def assert_shift(field, shift, tolerance=0.25):
    assert np.linalg.norm(field[INSIDE] - shift, axis=-1).mean() < tolerance


def test_opencv_reads_the_field_and_repeats_the_warp(host):
    aligned = host.picture(*align("field.flo"))
    field = cv2.readOpticalFlow("field.flo")
    assert field.shape == (HEIGHT, WIDTH, 2)
    assert_shift(field, SHIFT)

    rows, columns = np.mgrid[:HEIGHT, :WIDTH].astype(np.float32)
    moving = scene(host, 3, *SHIFT)
    warped = cv2.remap(moving, columns + field[..., 0], rows + field[..., 1], cv2.INTER_CUBIC)
    assert np.abs(warped - aligned)[INSIDE].mean() < host.white / 200


def test_itk_reads_the_same_field(host, sitk):
    host.run(*align("field.flo"), "null:")
    host.run(*align("FIELD.MHA"), "null:")
    Path("FIELD.MHA").rename("field.mha")
    field = sitk.ReadImage("field.mha")
    assert (field.GetSpacing(), field.GetOrigin()) == ((1, 1), (0, 0))
    assert np.array_equal(sitk.GetArrayFromImage(field), cv2.readOpticalFlow("field.flo"))


def test_itk_reads_a_volumes_field(host, sitk):
    for name, s in zip(PAIR, (0, 1), strict=True):
        write_pams(name, [scene(host, 1, 1.5 * s, -s, 0.7 * s - z) for z in range(12)])
    host.run(*align("field.mha", "demons volume=true"), "null:")
    field = sitk.GetArrayFromImage(sitk.ReadImage("field.mha"))
    assert field.shape == (12, HEIGHT, WIDTH, 3)
    assert_shift(field[3:-3], (*SHIFT, 0.7), 0.4)


def test_the_files_layout_is_fixed(host):
    still = ["fixed.pam", "fixed.pam"]
    zeros = bytes(HEIGHT * WIDTH * 8)
    host.run(*align("a.flo", QUICK, still), "null:")
    host.run(*align("a.mha", QUICK, still), "null:")
    header = (
        "ObjectType = Image\nNDims = 2\nBinaryData = True\nBinaryDataByteOrderMSB = False\n"
        f"CompressedData = False\nDimSize = {WIDTH} {HEIGHT}\nElementNumberOfChannels = 2\n"
        "ElementType = MET_FLOAT\nElementDataFile = LOCAL\n"
    )
    for name, start in {
        "a.flo": struct.pack("<fii", 202021.25, WIDTH, HEIGHT),
        "a.mha": header.encode(),
    }.items():
        data = Path(name).read_bytes()
        assert (data[: len(start)], len(data)) == (start, len(start + zeros))
        assert not np.frombuffer(data[len(start) :], "<f4").any()


@pytest.mark.parametrize("images", [[*PAIR, "fixed.pam"], ["pages.tif"]], ids=["files", "pages"])
def test_fields_are_numbered_like_the_pictures(host, images):
    host.run(*PAIR, "fixed.pam", "pages.tif")
    host.run(*align("out-%02d.flo", images=images), "out-%02d.png")
    pictures = sorted(Path().glob("out-*.png"))
    moved, still = (cv2.readOpticalFlow(str(path.with_suffix(".flo"))) for path in pictures)
    assert_shift(moved, SHIFT)
    assert not still.any()


def test_path_is_plain_text(host):
    host.run(*align("%s%n %[fx:1] 100%% é-%d.flo", QUICK), "null:")
    assert [path.name for path in Path().glob("*.flo")] == ["%s%n %[fx:1] 100% é-0.flo"]


def test_later_filters_leave_the_field_alone(host):
    host.run(*align("field.flo"), *process("unsharp"), *process("box"), "null:")
    assert_shift(cv2.readOpticalFlow("field.flo"), SHIFT)


def test_replacing_keeps_links_and_modes(host):
    Path("real.flo").write_text("old")
    Path("real.flo").chmod(0o640)
    Path("link.flo").symlink_to("real.flo")
    host.run(*align("link.flo", QUICK), "null:")
    assert Path("link.flo").is_symlink()
    assert Path("real.flo").read_bytes().startswith(b"PIEH")
    assert Path("real.flo").stat().st_mode & 0o777 == 0o640
    assert sorted(os.listdir()) == ["fixed.pam", "link.flo", "moving.pam", "real.flo"]


MISTAKES = {
    "extension": (align("field.png"), [".flo or .mha"]),
    "empty": (align(""), [".flo or .mha"]),
    "missing folder": (align("nowhere/field.flo"), ["nowhere/field.flo", "no such"]),
    "file for a folder": (align("old.flo/field.flo"), ["not a directory"]),
    "folder for a file": (align("folder.flo"), ["not a regular file"]),
    "no demons": (align("old.flo", "box"), ["demons"]),
    "no number": (align("old.flo", images=[*PAIR, "fixed.pam"]), ["%d"]),
    "volume": (align("old.flo", "demons volume=true"), [".mha"]),
}


@pytest.fixture
def before():
    """The files, among which is an older field."""
    Path("old.flo").write_text("old")
    Path("folder.flo").mkdir()
    return snapshot()


@pytest.mark.parametrize("mistake", MISTAKES)
def test_mistake_is_named_before_the_work(host, before, mistake):
    options, words = MISTAKES[mistake]
    # The work would fail with another message.
    assert_refused(host.attempt(*options, "out.pam", GPUBOX_BACKEND="cuda"), *words)
    assert snapshot() == before


def test_read_only_folder_is_named(host):
    Path("locked").mkdir(0o555)
    # Root may write anywhere, unless it gives that power up.
    powerless = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    options = [*align("locked/field.flo"), "null:"]
    done = host.attempt(*options, command=[*powerless, host.program], GPUBOX_BACKEND="cuda")
    assert_refused(done, "permission denied")


def test_failed_run_writes_no_field(host, before):
    assert_refused(host.attempt(*align("old.flo"), "out.pam", GPUBOX_BACKEND="cuda"), "cuda")
    assert snapshot() == before


def test_full_disk_keeps_the_old_field(host, before):
    # Past this limit of 8 KiB, writing fails as on a full disk.
    limited = ["bash", "-c", 'trap "" XFSZ; ulimit -f 8; exec "$@"', "-", host.program]
    done = host.attempt(*align("old.flo", QUICK), "null:", command=limited)
    assert_refused(done, "old.flo", "too large")
    assert snapshot() == before


def test_mogrify_is_refused(host):
    host.run(*PAIR, "pages.tif")
    files = snapshot()
    words = ["-format", "pam", *align("field.flo", images=[]), "pages.tif"]
    done = host.attempt(*words, command=host.mogrify)
    assert_refused(done, "each file")
    assert snapshot() == files


@pytest.mark.parametrize(
    "path", ["closed/field.flo", "./open/../closed/field.flo", "link/field.flo"]
)
def test_path_policy_is_obeyed(host, path):
    for folder in "closed", "open":
        Path(folder).mkdir()
    Path("link").symlink_to("closed")
    rule = f'<policy domain="path" rights="read" pattern="{Path("closed").resolve()}/*"/>'
    Path("policy.xml").write_text(f"<policymap>{rule}</policymap>")
    done = host.attempt(*align(path, QUICK), "null:", MAGICK_CONFIGURE_PATH=Path.cwd())
    assert_refused(done, "policy")
    assert os.listdir("closed") == []
    host.run(*align("open/field.flo", QUICK), "null:", MAGICK_CONFIGURE_PATH=Path.cwd())
    assert os.listdir("open") == ["field.flo"]
