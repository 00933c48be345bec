"""The benchmark. Run `python3 tests/bench --help`."""

import sys
import tempfile
import time
from argparse import Namespace
from collections.abc import Callable, Sequence
from contextlib import closing
from functools import partial
from itertools import product
from pathlib import Path

import machine
import options
import rows
from command_table import CommandBench
from contest import Contest
from libgpubox import Library
from library_tables import MODES, LibraryBench, Mode
from pictures import Mosaic
from report import Report
from results import Result
from shell import CommandError, Shell
from targets import NearBestBackend, Target
from worker import WorkerError

# The name of this variable depends on ImageMagick's version.
MODULE_VARIABLES = ("MAGICK_CODER_FILTER_PATH", "MAGICK_FILTER_MODULE_PATH")
AUTO_TARGET = NearBestBackend(1.15)


def run_table(
    report: Report,
    table: str,
    chosen: Sequence[rows.Row],
    measure: Callable[[rows.Row], Result],
    *common_targets: Target,
) -> None:
    earlier: dict[str, Result] = {}
    report.begin(table)
    for row in chosen:
        result = earlier[row.name] = measure(row)
        if not result.faults:
            targets = *row.targets, *common_targets
            result.verdicts = [target.judge(result, earlier) for target in targets]
        report.add(table, result)
    report.end(table)


def run_commands(
    args: Namespace, report: Report, mosaic: Mosaic, chosen: Sequence[rows.Row], has_gpu: bool
) -> None:
    environment = dict.fromkeys(MODULE_VARIABLES, str(args.module.resolve())) if args.module else {}
    with closing(Shell(args.prefix, environment)) as shell:
        bench = CommandBench(
            shell,
            args.magick,
            mosaic,
            backends=("cpu", "cuda") if has_gpu else ("cpu",),
            settings=dict(args.set),
            repeats=args.repeats,
            with_peers=not args.no_peers,
            limit=args.peer_limit,
        )
        report.facts["ImageMagick"] = bench.version()
        run_table(report, "D", chosen, bench.measure_row, AUTO_TARGET)


def run_tables(args: Namespace, report: Report, bench: LibraryBench, has_gpu: bool) -> bool:
    """Returns whether every table that is named on the command line could run."""
    left_out: dict[str, str] = {}
    ran = False
    # Table D goes first, while no process keeps the GPU awake for its commands.
    for table in "DABC":
        chosen = rows.select(rows.TABLES[table], args.rows, bench.library.has_filter)
        if table not in (args.tables or rows.TABLES) or not chosen:
            continue
        ran = True
        if table == "D":
            try:
                run_commands(args, report, bench.mosaic, chosen, has_gpu)
            except (CommandError, OSError) as error:
                left_out[table] = str(error)
        elif MODES[table].backend == "cuda" and not has_gpu:
            left_out[table] = "no GPU"
        else:
            run_table(report, table, chosen, partial(bench.measure_row, mode=MODES[table]))
    if not ran:
        sys.exit("bench: no row matches")
    report.facts |= {f"Table {table} is left out": why for table, why in left_out.items()}
    return not (args.tables and left_out)


def run_chains(args: Namespace, report: Report, bench: LibraryBench) -> None:
    measure = bench.run_once if args.once else bench.measure_chain
    report.begin("chains")
    for backend, form, chain in product(args.backend, args.format or [rows.RGBA8], args.chain):
        result = measure(chain, form, Mode(backend, kernels_only=backend == "cuda"))
        result.name += f" {backend}"
        report.add("chains", result)
    report.end("chains")


def run(args: Namespace, folder: Path) -> bool:
    start = time.perf_counter()
    report = Report(args.json, args.markdown, args.variants)
    library = Library(args.library)
    hardware = machine.describe(args.library)
    width, height = args.size
    mosaic = Mosaic(width, height, folder)
    report.facts = {
        "GPU": hardware.gpu,
        "CPU": hardware.cpu,
        "Picture": f"{width}x{height}, from {', '.join(path.stem for path in mosaic.photographs)}",
        "gpubox": library.version(),
    }
    settings = {"threads": str(args.threads), **dict(args.set)}
    report.facts["Settings"] = " ".join(f"{key}={value}" for key, value in settings.items())
    contest = Contest(mosaic, int(settings["threads"]) or args.threads, args.peer_limit)
    bench = LibraryBench(library, mosaic, contest, settings, args.repeats, not args.no_peers)
    complete = True
    with closing(contest.worker):
        if args.chain:
            run_chains(args, report, bench)
        else:
            complete = run_tables(args, report, bench, hardware.has_gpu)
    report.facts |= contest.versions
    report.facts["Duration"] = f"{time.perf_counter() - start:.0f} s"
    report.finish()
    return complete and not any(result.faults for result in report.results)


def main() -> int:
    args = options.parse()
    try:
        with tempfile.TemporaryDirectory(prefix="gpubox-bench-") as folder:
            return 0 if run(args, Path(folder)) else 1
    except (OSError, WorkerError) as error:
        sys.exit(f"bench: {error}")


if __name__ == "__main__":
    sys.exit(main())
