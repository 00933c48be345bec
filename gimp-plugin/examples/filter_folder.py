"""Filters every picture in a folder with GIMP 3, and saves it under its name in another folder.

The first failure stops the batch, and GIMP then exits with an error. From this folder:

    gimp-console -i --batch-interpreter=python-fu-eval --quit -b \
      'import runpy; runpy.run_path("filter_folder.py")["run"]("in", "*.png", "out", "gaussian 2")'
"""

from pathlib import Path

from gi.repository import Gimp, Gio  # type: ignore[import-not-found]


def filter_file(source: Path, target: Path, chain: str) -> None:
    image = Gimp.file_load(Gimp.RunMode.NONINTERACTIVE, Gio.File.new_for_path(str(source)))
    if image is None:
        raise RuntimeError(f"{source}: {Gimp.get_pdb().get_last_error()}")
    if image.get_base_type() == Gimp.ImageBaseType.INDEXED:
        image.convert_rgb()

    procedure = Gimp.get_pdb().lookup_procedure("plug-in-gpubox-chain")
    config = procedure.create_config()
    config.set_property("run-mode", Gimp.RunMode.NONINTERACTIVE)
    config.set_property("image", image)
    config.set_core_object_array("drawables", image.get_layers())
    config.set_property("chain", chain)
    # A procedure that fails raises nothing, so its status must be read.
    if procedure.run(config).index(0) != Gimp.PDBStatusType.SUCCESS:
        raise RuntimeError(f"{source}: {Gimp.get_pdb().get_last_error()}")

    file = Gio.File.new_for_path(str(target))
    if not Gimp.file_save(Gimp.RunMode.NONINTERACTIVE, image, file, None):
        raise RuntimeError(f"{target}: {Gimp.get_pdb().get_last_error()}")
    image.delete()


def run(source_folder: str, pattern: str, target_folder: str, chain: str) -> None:
    sources = sorted(Path(source_folder).glob(pattern))
    if not sources:
        raise FileNotFoundError(f"No file matches {pattern} in {source_folder}")
    for source in sources:
        filter_file(source, Path(target_folder) / source.name, chain)
