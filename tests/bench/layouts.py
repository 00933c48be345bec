"""Each table's title and columns."""

import math
from collections.abc import Callable

from results import PeerResult, Result

Column = tuple[str, Callable[[Result], str]]


def _number(value: float | None) -> str:
    """Three significant digits, and never an exponent."""
    if not value or value < 0:
        return "-"
    return f"{value:.{max(0, 2 - math.floor(math.log10(value)))}f}"


def ms(seconds: float | None) -> str:
    return _number(seconds and seconds * 1e3)


def _estimated_peer(result: Result) -> PeerResult | None:
    estimated = [peer for peer in result.peers if peer.estimate and not peer.fault]
    return min(estimated, key=lambda peer: peer.estimate or 0, default=None)


def _ratio(result: Result) -> str:
    peer = _estimated_peer(result)
    if not result.fastest_peer and peer and peer.estimate and result.seconds:
        return f"about {_number(peer.estimate / result.seconds)}"
    return _number(result.speedup)


def _peer(result: Result) -> str:
    if peer := result.fastest_peer:
        return f"{peer.name} {ms(peer.seconds)}"
    if any(peer.fault for peer in result.peers):
        return "failed"
    if peer := _estimated_peer(result):
        return outcome(peer)
    return "skipped" if result.peers else "-"


def _targets(result: Result) -> str:
    marks = {True: " met", False: " **MISS**", None: ""}
    return "; ".join(verdict.text + marks[verdict.met] for verdict in result.verdicts) or "-"


def outcome(peer: PeerResult) -> str:
    time = f"about {ms(peer.estimate)}" if peer.estimate else ms(peer.seconds)
    return f"{peer.name} {'failed' if peer.fault else peer.skipped or time}"


def _megabytes(title: str, key: str) -> Column:
    return title, lambda result: f"{result.sizes[key] / 1e6:.1f}" if key in result.sizes else "-"


def _detail(title: str, key: str) -> Column:
    return title, lambda result: ms(result.details.get(key))


WORK: Column = "Work", lambda result: result.name
OURS: Column = "ms", lambda result: ms(result.seconds)
COPY: Column = "Copy", lambda result: ms(result.floor)
COPIES: Column = "x copy", lambda r: _number(r.seconds and r.floor and r.seconds / r.floor)
PEER: Column = "Fastest peer, ms", _peer
RATIO: Column = "Ratio", _ratio
TARGETS: Column = "Target", _targets
CHECK: Column = "Check", lambda r: "**WRONG**" if r.faults else "ok" if r.checked else "-"
TILES: Column = "Tiles", lambda result: f"{result.details.get('tiles', 0):g}"
AUTO: Column = "auto, ms", lambda result: f"{ms(result.seconds)} {result.backend or ''}".strip()
FORCED = _detail("cpu", "cpu"), _detail("cuda", "cuda")
STAGES = _detail("Compute", "compute"), _detail("Read", "read"), _detail("Write", "write")
NO_FILTER: Column = "No filter", COPY[1]
BUILT_IN: Column = "Built-in, ms", _peer
RAN_ON: Column = "ms", AUTO[1]
PASS_THROUGH: Column = "Pass-through", COPY[1]
PIECES: Column = "Pieces", lambda result: str(result.pieces or "-")
IN_GIMP = _detail("Start-up", "startup"), *STAGES, _detail("Outside gpubox", "outside")
SWEEP = (
    WORK,
    _detail("cpu, ms", "cpu"),
    _detail("cuda", "cuda"),
    _detail("Its kernels", "kernels"),
    _megabytes("Picture, MB", "picture"),
    _megabytes("Extra: cpu", "cpu host"),
    _megabytes("cuda, host", "cuda host"),
    _megabytes("cuda, device", "cuda device"),
    TARGETS,
    CHECK,
)

LAYOUTS: dict[str, tuple[str, tuple[Column, ...]]] = {
    "A": (
        "A. Kernels, picture resident on the GPU (copy: on the device)",
        (WORK, OURS, COPIES, PEER, RATIO, TARGETS, CHECK),
    ),
    "B": (
        "B. Host memory to host memory on the GPU, warm (copy: pinned, there and back)",
        (WORK, OURS, COPY, COPIES, *STAGES, PEER, RATIO, TARGETS, CHECK),
    ),
    "C": (
        "C. CPU back end, against OpenCV with the same threads (copy: on all threads)",
        (WORK, OURS, COPIES, PEER, RATIO, TARGETS, CHECK),
    ),
    "D": (
        "D. Whole commands, PPM in and out",
        (WORK, AUTO, *FORCED, NO_FILTER, BUILT_IN, RATIO, TARGETS, CHECK),
    ),
    "E": (
        "E. `auto` against each back end, in new processes",
        (WORK, AUTO, *FORCED, NO_FILTER, TARGETS, CHECK),
    ),
    "F": (
        "F. A folder of JPEG files, through mogrify and through GNU parallel",
        (WORK, AUTO, *FORCED, NO_FILTER, BUILT_IN, RATIO, TARGETS, CHECK),
    ),
    "G": (
        "G. GIMP 3, one call or one redraw on a loaded picture",
        (WORK, RAN_ON, PIECES, *IN_GIMP, PASS_THROUGH, BUILT_IN, RATIO, TARGETS, CHECK),
    ),
    "M": ("M. Size and extra memory, host to host", SWEEP),
    "P": (
        "P. From file to file: a PNG through magick, and folders through gpubox run",
        (
            *(WORK, AUTO, *FORCED, NO_FILTER, _detail("Stock writer", "stock writer")),
            *(_megabytes("File, MB", "file"), BUILT_IN, RATIO, TARGETS, CHECK),
        ),
    ),
    "chains": ("Chains", (WORK, OURS, COPY, COPIES, _detail("Whole call", "call"), TILES, CHECK)),
}
