"""Mogrify gives what `magick` gives for the same words, and never loses a file or a message."""

import os
import shlex
import shutil
from pathlib import Path

import numpy as np
import pytest
import reference
from harness import (
    assert_near,
    assert_refused,
    format_pam,
    parse_pams,
    process,
    snapshot,
    write_pam,
    write_pams,
)

BLUR = "-process 'gpubox gaussian 3'"
ORDERS = [
    f"-region 10x10+0+0 {BLUR} -region 10x10+20+10 {BLUR}",
    f"-region 10x10+5+5 {BLUR} +region -resize 50%",
    f"-region 10x10+5+5 {BLUR} -region 10x10+5+5 -negate +region",
    f"-flip {BLUR} -crop 20x10+3+3 +repage -process 'gpubox add 9' -rotate 90",
    f"-channel R {BLUR} +channel -negate",
    f"-mask mask.pam {BLUR} +mask -roll +3+0",
    f"{BLUR} -virtual-pixel black {BLUR}",
    f"{BLUR} -gravity center -extent 50x50 -quality 90 -strip",
    f"-duplicate 1 -append -resize 50% {BLUR} -duplicate 1 +append -flop",
    f"-colorspace Lab {BLUR} -colorspace sRGB",
]


def assert_mogrify_equals_magick(host, words, inputs):
    for index, pictures in enumerate(inputs):
        write_pams(f"{index}.pam", pictures)
    names = [f"{index}.pam" for index in range(len(inputs))]
    Path("out").mkdir(exist_ok=True)
    host.run("-path", "out", *words, *names, command=host.mogrify)
    for name in names:
        assert Path("out", name).read_bytes() == host.run(name, *words, "pam:-"), words


@pytest.mark.parametrize("words", ORDERS)
def test_options_run_in_their_order(host, words):
    write_pam("mask.pam", host.noise(24, 36, 1))
    if host.version == 7:
        words = words.replace("-mask", "-write-mask").replace("+mask", "+write-mask")
    inputs = [[host.noise(24, 36, 3, seed)] for seed in range(2)]
    assert_mogrify_equals_magick(host, shlex.split(words), inputs)


def test_every_filter_gives_what_magick_gives(host, filters):
    pixels = host.picture("rose:").astype(host.sample)
    for chain, needs_pair in filters.values():
        pages = [pixels, np.roll(pixels, 1, 1)] if needs_pair else [pixels]
        words = ["-flip", *process(chain), "-negate", "-resize", "60%"]
        assert_mogrify_equals_magick(host, words, [pages])


def test_both_regions_of_a_redaction_are_blurred(host):
    pixels = host.noise(24, 36, 3)
    write_pam("in.pam", pixels)
    regions = ["-region", "9x24+0+0", *process(), "-region", "9x24+27+0", *process()]
    host.run(*regions, "in.pam", command=host.mogrify)
    expected = reference.box(pixels, 2)
    expected[:, 9:27] = pixels[:, 9:27]
    assert_near(host.picture("in.pam"), expected)


@pytest.mark.parametrize("between", ["", "-define gpubox:backend=cpu"])
def test_a_region_outlasts_a_chain(host, between):
    pixels = host.noise(24, 36, 3)
    write_pam("in.pam", pixels)
    words = ["-region", "9x24+0+0", *process(), *between.split(), *process(), "+region"]
    assert_near(host.picture("in.pam", *words)[:, 9:], pixels[:, 9:])


def test_an_operator_after_a_chain_keeps_to_the_region_or_is_refused(host):
    pixels = host.noise(24, 36, 3)
    write_pam("in.pam", pixels)
    words = ["-region", "9x24+0+0", *process(), "-negate", "+region"]
    if host.version == 6:
        assert_refused(host.attempt("in.pam", *words, "null:"), "-region 9x24+0+0 again")
    host.run(*words, "in.pam", command=host.mogrify)
    expected = host.white - reference.box(pixels, 2)
    expected[:, 9:] = pixels[:, 9:]
    assert_near(host.picture("in.pam"), expected)


def test_each_file_gets_the_options_before_its_name(host):
    pixels = host.noise(12, 15, 3)
    for name in "abc":
        write_pam(f"{name}.pam", pixels)
    host.run("-flip", "a.pam", *process(), "b.pam", "-negate", "c.pam", command=host.mogrify)
    blurred = reference.box(pixels[::-1], 2)
    expected = [pixels[::-1], blurred, host.white - blurred]
    assert_near(np.stack(host.pictures("a.pam", "b.pam", "c.pam")), np.stack(expected))


@pytest.mark.parametrize(
    "words",
    [
        "-format png a.ppm",
        "-path out -format png in/b.ppm",
        "-path out 'in/*.ppm' 'a.ppm[0]'",
        "ppm:a.ppm",
        "-size 70x46 -depth 8 rgb:c.raw",
        "-format png two.tif",
    ],
)
def test_files_go_where_mogrify_puts_them(host, words):
    Path("theirs/in").mkdir(parents=True)
    Path("theirs/out").mkdir()
    copies = ["-write", "theirs/a.ppm", "-write", "theirs/in/b.ppm", "-write", "rgb:theirs/c.raw"]
    host.run("rose:", *copies, "rose:", "theirs/two.tif")
    for path in Path("theirs").rglob("*.*"):
        os.utime(path, (1e9, 1e9))
    shutil.copytree("theirs", "ours")

    def outcome(folder, *options):
        os.chdir(folder)
        host.run("-strip", *options, *shlex.split(words), command=host.mogrify)
        files = {path: (data, time == 10**18) for path, (data, time) in snapshot().items()}
        os.chdir("..")
        return files

    ours, theirs = outcome("ours", *process("add 0")), outcome("theirs")
    assert {path: old for path, (_, old) in ours.items()} == {
        path: old for path, (_, old) in theirs.items()
    }
    assert all(ours[path] == theirs[path] for path in ours if path.suffix != ".png")


def test_a_file_keeps_its_time_on_request(host):
    host.run("rose:", "a.ppm")
    before = Path("a.ppm").read_bytes()
    os.utime("a.ppm", (1e9, 1e9))
    host.run(*process(), "-define", "preserve-timestamp=true", "a.ppm", command=host.mogrify)
    data, time = snapshot()[Path("a.ppm")]
    assert data != before
    assert time == 10**18


@pytest.mark.parametrize(
    "words",
    ["-path out a.ppm in/a.ppm", "-format pam a.ppm in/../a.pam", "-format pgm a.ppm a.pam"],
)
def test_a_result_never_replaces_another_file_of_the_command(host, words):
    Path("in").mkdir()
    Path("out").mkdir()
    host.run("rose:", "-write", "a.ppm", "-flip", "-write", "in/a.ppm", "a.pam")
    flipped = host.picture("a.pam")
    assert_refused(host.attempt(*process("add 0"), *words.split(), command=host.mogrify), "replace")
    assert_near(host.picture("a.pam"), flipped)
    assert all(path.read_bytes() == Path("a.ppm").read_bytes() for path in Path("out").iterdir())


def test_a_private_file_stays_private(host):
    host.run("rose:", "a.ppm")
    Path("a.ppm").chmod(0o600)
    host.run(*process(), "a.ppm", command=host.mogrify)
    assert Path("a.ppm").stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("pipe", ["-", "pam:-"])
def test_a_pipe_is_filtered_or_refused(host, pipe):
    pixels = host.noise(12, 15, 3)
    Path("in.pam").write_bytes(format_pam(pixels))
    piped = ["sh", "-c", 'cat in.pam | "$@"', "-", *host.mogrify]
    (actual,) = parse_pams(host.run("-flip", *process(), "-quality", 90, pipe, command=piped))
    assert_near(actual, reference.box(pixels[::-1], 2))
    done = host.attempt(*process(), "-flip", pipe, command=piped)
    assert_refused(done, "magick", "gpubox run")
    assert done.stdout == b""


@pytest.mark.parametrize("name", ["Mogrify", "mogrify-7", "MOGRIFY.sh"])
def test_the_tool_is_known_by_any_of_its_names(host, name):
    host.run("rose:", "a.jpg")
    Path(name).symlink_to(host.mogrify[0])
    commands = [[f"./{name}"]] + ([[host.program, name]] if host.version == 7 else [])
    before = snapshot()
    for command in commands[: 2 if name == "Mogrify" else 1]:
        assert_refused(host.attempt(*process("gausian"), "a.jpg", command=command), "gausian")
        assert snapshot() == before


# ---- Damage ----


@pytest.fixture
def photos(host):
    """Two whole files, one that is cut short, and one that is no picture."""
    host.run("rose:", "-write", "a.jpg", "b.jpg")
    Path("cut.jpg").write_bytes(Path("a.jpg").read_bytes()[:-500])
    Path("junk.jpg").write_text("no picture")
    return host.run("a.jpg", *process(), "jpg:-")


@pytest.mark.parametrize("bad", ["cut.jpg", "junk.jpg", "missing.jpg"])
@pytest.mark.parametrize("place", [0, 1, 2])
def test_a_bad_file_is_named_and_kept_and_the_rest_go_on(
    host, photos, bad, place, outlives_a_bad_start
):
    names = ["a.jpg", "b.jpg"]
    names.insert(place, bad)
    expected = {path: data for path, (data, _) in snapshot().items()}
    if outlives_a_bad_start or place > 0 or bad == "cut.jpg":
        expected |= {Path("a.jpg"): photos, Path("b.jpg"): photos}
    done = host.attempt(*process(), *process("add 0"), *names, command=host.mogrify)
    assert done.returncode == 1
    assert bad in done.stderr
    assert {path: data for path, (data, _) in snapshot().items()} == expected


def test_a_fax_with_lost_rows_is_kept(host):
    host.run("rose:", "-resize", "400%", "-monochrome", "-compress", "group4", "fax.tif")
    data = bytearray(Path("fax.tif").read_bytes())
    data[200:400] = np.random.default_rng(0).bytes(200)
    Path("fax.tif").write_bytes(data)
    assert host.attempt(*process(), "fax.tif", command=host.mogrify).returncode == 1
    assert Path("fax.tif").read_bytes() == data


def test_a_remark_on_a_whole_file_is_shown_and_stops_nothing(host):
    host.run("rose:", "a.tif")
    # Renames the PageNumber tag to one that nobody knows.
    data = (
        Path("a.tif").read_bytes().replace(b"\x29\x01\x03\x00\x02\x00", b"\x2a\x01\x03\x00\x02\x00")
    )
    Path("a.tif").write_bytes(data)
    if "298" not in host.attempt("a.tif", "null:").stderr:
        pytest.skip("this ImageMagick says nothing of unknown tags")
    done = host.attempt(*process(), "a.tif", command=host.mogrify)
    assert done.returncode == 0
    assert "298" in done.stderr
    assert Path("a.tif").read_bytes() != data


@pytest.mark.parametrize(("option", "status"), [("-strip", 0), ("-regard-warnings", 1)])
def test_a_damaged_file_may_go_to_another_folder_with_its_warning(host, photos, option, status):
    Path("out").mkdir()
    words = [option, "-path", "out", *process(), "cut.jpg", "a.jpg"]
    done = host.attempt(*words, command=host.mogrify)
    assert done.returncode == status
    assert "Premature end" in done.stderr
    assert Path("out/cut.jpg").exists()


@pytest.mark.parametrize("bad", ["cut.jpg", "junk.jpg", "missing.jpg"])
def test_convert_shows_the_messages_of_its_inputs(host, photos, bad):
    words = [bad, "a.jpg", *process(), *process(), "null:"]
    done = host.attempt("-regard-warnings", *words, command=host.convert)
    assert done.returncode == 1
    assert bad in done.stderr


def test_a_failed_write_is_named_and_keeps_the_original(host):
    host.run("rose:", "-resize", "400%", "-write", "a.pam", "b.pam")
    before = snapshot()
    done = host.attempt("-path", "nowhere", *process(), "a.pam", "b.pam", command=host.mogrify)
    assert done.returncode == 1
    assert "nowhere/a.pam" in done.stderr

    # ImageMagick leaves a signal alone if it is ignored.
    limited = ["bash", "-c", 'trap "" XFSZ; ulimit -f 8; exec "$@"', "-", *host.mogrify]
    done = host.attempt(*process(), "a.pam", "b.pam", command=limited)
    assert done.returncode == 1
    assert "a.pam" in done.stderr
    assert snapshot() == before
    assert sorted(os.listdir()) == ["a.pam", "b.pam"]

    # The signal now ends the command in the middle of a file.
    killed = ["bash", "-c", 'ulimit -c 0 -f 8; "$@" || exit 1', "-", *host.mogrify]
    assert host.attempt(*process(), "a.pam", command=killed).returncode == 1
    assert before.items() <= snapshot().items()


@pytest.mark.parametrize("name", ["a.jpg", "a.webp", "a.ppm", "a.tif"])
def test_a_file_whose_last_bytes_find_no_room_replaces_nothing(host, name):
    host.run("rose:", name)
    size = len(host.run(name, *process(), f"{name[2:]}:-"))
    before = snapshot()
    limit = f'trap "" XFSZ; exec prlimit --fsize={size - 20} "$@"'
    done = host.attempt(*process(), name, command=["bash", "-c", limit, "-", *host.mogrify])
    assert done.returncode == 1
    assert name in done.stderr
    assert snapshot() == before
