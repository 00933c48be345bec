"""Table P: what ImageMagick's settings make of writing a PNG, with no filter."""

import shlex

import numpy as np

from magick import Magick
from mosaic import Mosaic
from pictures import read_picture
from results import Result
from row import Row


def measure_row(magick: Magick, mosaic: Mosaic, row: Row, result: Result) -> None:
    (source,) = mosaic.netpbm_files(row.scene)
    output = mosaic.folder / "written.png"
    output.unlink(missing_ok=True)
    result.name = row.way or "the default"
    result.seconds = magick.run([str(source), *shlex.split(row.way), str(output)])[0]
    result.sizes["file"] = output.stat().st_size
    same = np.array_equal(read_picture(output), mosaic.pixels(row.scene))
    result.check(None if same else "the file has other pixels")
