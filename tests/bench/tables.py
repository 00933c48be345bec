"""Joins each table's rows to the way in which they are measured."""

import math
from argparse import Namespace
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import partial

import command_rows
import gimp_table
import rows
import sweep_rows
from command_table import CommandBench
from file_table import FileBench
from folder_table import FolderBench
from library_tables import MODES, LibraryBench
from magick import Magick
from mosaic import Mosaic
from results import Result
from row import Row
from shell import Shell

# The commands go first, while no process keeps the GPU awake for them.
ORDER = "PDEFGABCM"
FULL_PIXELS = 6000 * 4000
# The name of this variable depends on ImageMagick's version.
MODULE_VARIABLES = "MAGICK_CODER_FILTER_PATH", "MAGICK_FILTER_MODULE_PATH"

# Fills in the result, which keeps what was measured before any exception.
Measure = Callable[[Row, Result], None]


class Unavailable(Exception):
    pass


@dataclass
class Tables:
    args: Namespace
    mosaic: Mosaic
    library: LibraryBench
    backends: Sequence[str]
    facts: dict[str, str]

    def rows(self, table: str) -> list[Row]:
        if table == "G":
            return gimp_table.rows(self.backends)
        return {
            "A": rows.kernels,
            "B": rows.host_to_host,
            "C": rows.on_the_cpu,
            "D": command_rows.commands,
            "E": command_rows.choices,
            "F": command_rows.folders,
            "M": sweep_rows.sizes,
            "P": command_rows.whole_files,
        }[table](math.sqrt(self.mosaic.width * self.mosaic.height / FULL_PIXELS))

    @contextmanager
    def open(self, table: str, chosen: Sequence[Row]) -> Iterator[Measure]:
        if table in MODES:
            if MODES[table].backend not in self.backends:
                raise Unavailable("no GPU")
            self.mosaic.prepare(row.scene for row in chosen)
            if self.library.with_peers:
                self.library.contest.prepare(chosen)
            yield partial(self.library.measure_row, mode=MODES[table])
        elif table == "M":
            self.library.close()
            self.library.contest.worker.close()
            self.mosaic.prepare(map(self.library.source_of_point, chosen))
            yield partial(self.library.measure_point, backends=self.backends)
        else:
            module = self.args.module
            environment = dict.fromkeys(MODULE_VARIABLES, str(module.resolve())) if module else {}
            # Perl, and so GNU parallel, prints a warning where the user's locale is not installed.
            environment["LC_ALL"] = "C"
            with closing(Shell(self.args.prefix, environment)) as shell:
                yield self._in_gimp(shell) if table == "G" else self._in_magick(table, shell)

    def _in_gimp(self, shell: Shell) -> Measure:
        bench = gimp_table.GimpBench(shell, self.mosaic, self.args.gimp)
        self.facts["GIMP"] = bench.start()
        return bench.measure_row

    def _in_magick(self, table: str, shell: Shell) -> Measure:
        args = self.args
        limit = min(args.built_in_limit, args.peer_limit)
        settings, with_peers = dict(args.set), not args.no_peers
        magick = Magick(
            shell, args.magick, self.backends, settings, args.repeats, with_peers, limit
        )
        self.facts["ImageMagick"] = magick.warm_up()
        folders = FolderBench(magick, self.mosaic, args.files, args.threads)
        if table == "F":
            return folders.measure_row
        if table == "P":
            return FileBench(folders, args.gpubox).measure_row
        return CommandBench(magick, self.mosaic).measure_row
