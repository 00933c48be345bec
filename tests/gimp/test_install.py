"""Where `meson install` puts things, and what GIMP makes of the result."""

import json
import os
import subprocess
from pathlib import Path

import host

PLUG_IN = f"gpubox-gimp{host.MAJOR}"


def output(*command, **options):
    return subprocess.run(command, capture_output=True, text=True, check=True, **options).stdout


def list_installed(build):
    return set(json.loads(output("meson", "introspect", "--installed", build)).values())


def test_a_system_install_goes_where_gimp_looks():
    installed = list_installed(os.environ["GPUBOX_TEST_BUILD"])
    gimp_dir = output(
        "gimptool-2.0" if host.MAJOR == 2 else "gimptool-3", "--gimpplugindir"
    ).strip()
    assert f"{gimp_dir}/plug-ins/{PLUG_IN}/{PLUG_IN}" in installed
    if host.MAJOR == 2:
        data_dir = output("gimptool-2.0", "--gimpdatadir").strip()
        assert f"{data_dir}/scripts/gpubox-defaults.scm" in installed
    if os.environ.get("GPUBOX_TEST_GEGL"):
        gegl_dir = Path(output("pkg-config", "--variable=pluginsdir", "gegl-0.4").strip())
        assert (gegl_dir / "gegl-core.so").exists()
        assert str(gegl_dir / "gpubox-gegl.so") in installed
