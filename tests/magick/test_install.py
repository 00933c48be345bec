"""`meson install` puts the module where its host looks."""

import os
import re
import subprocess
from pathlib import Path

import pytest
import reference
from harness import assert_near


def test_installed_module_is_found(host, tmp_path):
    if os.environ["GPUBOX_TEST_MAGICK_DIR"]:
        pytest.skip("the magick_dir option chooses the folder")
    build = host.module.parent.parent
    install = ["meson", "install", "-C", build, "--no-rebuild", "--destdir", tmp_path]
    subprocess.run(install, check=True, capture_output=True)

    configuration = host.text("-list", "configure")
    folder = Path(re.search(r"^FILTER_PATH\s+(.*)$", configuration, re.MULTILINE)[1])
    staged = tmp_path / folder.relative_to("/")
    library = next(tmp_path.rglob("libgpubox.so.*"))
    pixels = host.noise(9, 11, 3)
    actual = host.apply(pixels, "box", module=staged, LD_LIBRARY_PATH=library.parent)
    assert_near(actual, reference.box(pixels, 2))
