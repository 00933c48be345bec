"""Filters every picture in a folder with GIMP 3, and saves it under its name in another folder.

A file that fails is named, the others go on, and GIMP then exits with an error. From this folder:

    gimp-console -i --batch-interpreter=python-fu-eval --quit -b \
      'import runpy; runpy.run_path("filter_folder.py")["run"]("in", "*.png", "out", "gaussian 2")'
"""

import sys
from pathlib import Path

from gi.repository import Gimp, Gio  # type: ignore[import-not-found]

JPEG_SUFFIXES = ".jpg", ".jpeg"


def call(name: str, **arguments: object) -> Gimp.ValueArray:
    procedure = Gimp.get_pdb().lookup_procedure(name)
    config = procedure.create_config()
    config.set_property("run-mode", Gimp.RunMode.NONINTERACTIVE)
    for key, value in arguments.items():
        if isinstance(value, list):
            config.set_core_object_array(key, value)
        else:
            config.set_property(key, value)
    # A procedure that fails raises nothing, so its status must be read.
    values = procedure.run(config)
    if values.index(0) != Gimp.PDBStatusType.SUCCESS:
        raise RuntimeError(Gimp.get_pdb().get_last_error())
    return values


def save(image: Gimp.Image, target: Path) -> None:
    file = Gio.File.new_for_path(str(target))
    # GIMP notes a JPEG file's quality in the second byte of this parasite.
    if "jpeg-settings" in image.get_parasite_list() and target.suffix.lower() in JPEG_SUFFIXES:
        quality = image.get_parasite("jpeg-settings").get_data()[1] / 100
        call("file-jpeg-export", image=image, file=file, quality=quality)
    else:
        call("gimp-file-save", image=image, file=file)


def filter_file(source: Path, target: Path, chain: str) -> None:
    image = call("gimp-file-load", file=Gio.File.new_for_path(str(source))).index(1)
    try:
        if image.get_base_type() == Gimp.ImageBaseType.INDEXED:
            image.convert_rgb()
        call("plug-in-gpubox-chain", image=image, drawables=image.get_layers(), chain=chain)
        save(image, target)
    finally:
        image.delete()


def run(source_folder: str, pattern: str, target_folder: str, chain: str) -> None:
    sources = sorted(Path(source_folder).glob(pattern))
    if not sources:
        raise FileNotFoundError(f"No file matches {pattern} in {source_folder}")
    Path(target_folder).mkdir(parents=True, exist_ok=True)
    failures = 0
    for source in sources:
        try:
            filter_file(source, Path(target_folder) / source.name, chain)
        except RuntimeError as error:
            print(f"gpubox: failed: {source}: {error}", file=sys.stderr)
            failures += 1
    if failures:
        raise RuntimeError(f"Files that failed: {failures}")
