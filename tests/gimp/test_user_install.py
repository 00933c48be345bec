"""The single-user install, as GIMP finds it with no variables set, and in German."""

import os
import shutil
import subprocess
from pathlib import Path

import host
import pytest
from numpy.testing import assert_array_equal
from pictures import noise
from xcf import Image, Layer

import core


def install(folder):
    if not os.environ.get("GPUBOX_TEST_GEGL"):
        pytest.skip("the script needs GEGL's development files")
    # Only so that it builds quickly.
    options = ["-Dcuda=disabled", "-Doptimization=0"]
    if " avx2 " in Path("/proc/cpuinfo").read_text():
        options.append("-Donly_avx2=true")
    return subprocess.run(
        [host.SOURCE / "scripts/install-gimp-user", *options],
        env=make_environment(folder) | {"BUILD_DIR": str(folder / "build")},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )


def make_environment(folder):
    return {"HOME": str(folder), "PATH": os.environ["PATH"], "LANG": "C.UTF-8"}


def test_the_profile_is_left_for_gimp_to_make(tmp_path):
    """GIMP carries over the settings of its previous version only if there is no profile yet."""
    done = install(tmp_path)
    assert done.returncode != 0
    assert "start it once" in done.stdout
    assert not (tmp_path / ".config").exists()
    assert not (tmp_path / ".local").exists()


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    """The environment of a user who has run the script."""
    folder = tmp_path_factory.mktemp("user")
    environment = make_environment(folder)
    version = subprocess.check_output(
        ["pkg-config", "--modversion", f"gimp-{host.MAJOR}.0"], text=True
    )
    (folder / ".config/GIMP" / version.rpartition(".")[0]).mkdir(parents=True)
    done = install(folder)
    assert done.returncode == 0, done.stdout
    installed = (folder / "build/meson-logs/install-log.txt").read_text().splitlines()
    assert all(line.startswith(("#", str(folder))) for line in installed)
    shutil.rmtree(folder / "build")
    return environment


@pytest.fixture(scope="module")
def german_gimp(tmp_path_factory, home):
    folder = tmp_path_factory.mktemp("german")
    made = subprocess.run(["localedef", "-i", "de_DE", "-f", "UTF-8", folder / "de_DE.UTF-8"])
    if made.returncode != 0:
        pytest.skip("the locales package is not installed")
    with host.Gimp(folder, home | {"LOCPATH": str(folder), "LANG": "de_DE.UTF-8"}) as gimp:
        yield gimp


def test_fractions_work_where_the_decimal_mark_is_a_comma(german_gimp, way):
    pixels = noise()
    image = german_gimp.open(Image([Layer(pixels)], linear=True))
    getattr(german_gimp, way)("gaussian", image, sigma=1.5)
    result = german_gimp.save(image).layers[0].pixels
    assert_array_equal(result, core.run("gaussian 1.5", pixels, linear=True))


def test_a_fraction_as_a_default_works_there_too(german_gimp):
    pixels = noise()
    image = german_gimp.open(Image([Layer(pixels)]))
    german_gimp.procedure("threshold", image)
    assert_array_equal(german_gimp.save(image).layers[0].pixels, core.run("threshold", pixels))


def test_the_translation_loads(german_gimp):
    image = german_gimp.open(Image([Layer(noise())]))
    german_gimp.eval(f"(gimp-item-set-lock-content {german_gimp.layers(image)[0]} TRUE)")
    with pytest.raises(host.ScriptError, match="ihre Pixel sind gesperrt"):
        german_gimp.procedure("chain", image, chain="box")
