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
from contest import Contest
from libgpubox import Library
from library_tables import LibraryBench, Mode
from mosaic import Mosaic
from pictures import Scene
from report import Report
from results import BACKENDS, Result
from row import Row, select
from rows import RGBA8
from shell import CommandError
from tables import ORDER, Measure, Tables, Unavailable
from worker import WorkerError


def attempt(measure: Callable[[], None], result: Result) -> None:
    start = time.perf_counter()
    try:
        measure()
    except (CommandError, WorkerError) as error:
        result.check(str(error))
    except Exception as error:  # Whatever stops one row, the others still run.
        result.check(f"{type(error).__name__}: {error}")
    result.spent = time.perf_counter() - start


def run_rows(report: Report, table: str, chosen: Sequence[Row], measure: Measure) -> None:
    earlier: dict[str, Result] = {}
    report.begin(table)
    for row in chosen:
        result = earlier[row.name] = row.new_result()
        attempt(partial(measure, row, result), result)
        if not result.faults:
            result.verdicts = [target.judge(result, earlier) for target in row.targets]
        report.add(table, result)
    report.end(table)


def run_tables(args: Namespace, report: Report, tables: Tables, library: Library) -> bool:
    """Returns whether every table that is named on the command line could run."""
    chosen = {
        table: rows
        for table in ORDER
        if table in (args.tables or ORDER)
        and (rows := select(tables.rows(table), args.rows, library.has_filter))
    }
    if not chosen:
        sys.exit("bench: no row matches")
    durations = []
    for table, rows in chosen.items():
        start = time.perf_counter()
        try:
            with tables.open(table, rows) as measure:
                run_rows(report, table, rows, measure)
        except (Unavailable, CommandError, OSError) as error:
            report.facts[f"Table {table} is left out"] = str(error)
            continue
        durations.append(f"{table} {time.perf_counter() - start:.0f}")
        report.facts["Seconds by table"] = ", ".join(durations)
        report.facts |= tables.library.contest.versions
    return not args.tables or len(durations) == len(chosen)


def run_chains(args: Namespace, report: Report, bench: LibraryBench) -> None:
    report.begin("chains")
    for backend, form, chain in product(args.backend, args.format or [RGBA8], args.chain):
        result = Result(f"{chain} {form} {backend}", chain)
        mode = Mode(backend, kernels_only=backend == "cuda")
        attempt(partial(bench.measure_chain, chain, Scene(form), result, mode, args.once), result)
        report.add("chains", result)
    report.end("chains")


def run(args: Namespace, folder: Path) -> bool:
    start = time.perf_counter()
    report = Report(args.json, args.markdown, args.variants)
    library = Library(args.library)
    hardware = machine.describe(args.library)
    width, height = args.size
    mosaic = Mosaic(width, height, folder)
    settings = {"threads": str(args.threads), **dict(args.set)}
    report.facts |= {
        "GPU": hardware.gpu,
        "CPU": hardware.cpu,
        "Picture": f"{width}x{height}, from {', '.join(path.stem for path in mosaic.photographs)}",
        "gpubox": library.version(),
        "Settings": " ".join(f"{key}={value}" for key, value in settings.items()),
    }
    contest = Contest(mosaic, int(settings["threads"]) or args.threads, args.peer_limit)
    bench = LibraryBench(args.library, mosaic, contest, settings, args.repeats, not args.no_peers)
    complete = True
    with closing(contest.worker), closing(bench):
        if args.chain:
            run_chains(args, report, bench)
        else:
            backends = BACKENDS if hardware.has_gpu else ("cpu",)
            tables = Tables(args, mosaic, bench, backends, report.facts)
            complete = run_tables(args, report, tables, library)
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
