"""Whether an output is right.

A reference in doubles is too slow for a whole picture, so it covers patches: at the corners, on the
edges and inside. A lattice over the whole picture compares gpubox with a peer.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from detectors import Detector
from pictures import Format, Pixels
from work import Step, Tolerance

PATCH_SIDE = 12
PATCHES_PER_SIDE = 4
# A prime, so that the lattice meets every position within a tile or a vector.
LATTICE_STEP = 13
ROWS_PER_COMPARISON = 64


@dataclass(frozen=True)
class Excerpt:
    patches: Pixels
    lattice: Pixels


def _patches(height: int, width: int) -> list[tuple[slice, slice]]:
    def spans(length: int) -> list[slice]:
        side = min(PATCH_SIDE, length)
        starts = np.linspace(0, length - side, PATCHES_PER_SIDE).astype(int).tolist()
        return [slice(start, start + side) for start in starts]

    return [(rows, columns) for rows in spans(height) for columns in spans(width)]


def excerpt(picture: Any, download: Callable[[Any], Pixels] = np.array) -> Excerpt:
    """Copies what the checks read from a NumPy or a CuPy array."""
    return Excerpt(
        np.stack([download(picture[patch]) for patch in _patches(*picture.shape[:2])]),
        download(picture[::LATTICE_STEP, ::LATTICE_STEP]),
    )


def _evaluate(
    steps: Sequence[Step], picture: Pixels, form: Format, area: tuple[slice, slice]
) -> Pixels:
    if not steps:
        return picture[area].astype(np.float64)
    halo = steps[-1].halo
    rows, columns = (
        np.arange(span.start - halo, span.stop + halo).clip(0, length - 1)
        for span, length in zip(area, picture.shape[:2], strict=True)
    )
    needed = slice(rows[0], rows[-1] + 1), slice(columns[0], columns[-1] + 1)
    source = _evaluate(steps[:-1], picture, form, needed)
    return steps[-1].reference(source[rows - rows[0]][:, columns - columns[0]], form)


def _compare(actual: Pixels, wanted: Pixels, source: Pixels, tolerance: Tolerance) -> str | None:
    wanted = wanted.astype(np.float64)
    errors = np.abs(actual - wanted)
    # Written so that a NaN fails.
    if not errors.max() <= tolerance.worst:
        return f"by up to {errors.max():.3g}"
    change = np.abs(source - wanted).mean()
    if change > 0 and errors.mean() > tolerance.share * change:
        return f"by {errors.mean():.3g} on average (the filter changes {change:.3g})"
    return None


class Checker:
    """Judges outputs of one chain on one picture. A method gives the fault, or None."""

    def __init__(self, steps: Sequence[Step], picture: Pixels, form: Format) -> None:
        areas = _patches(*picture.shape[:2])
        if isinstance(steps[-1], Detector):
            wanted = excerpt(steps[-1].reference(picture, form)).patches
        else:
            wanted = np.stack([_evaluate(steps, picture, form, area) for area in areas])
        self._wanted = wanted if form.sample == "f32" else np.floor(wanted + 0.5)
        self._source = excerpt(picture)
        self._for_ours = Tolerance(
            max(step.tolerance(form).worst for step in steps),
            max(step.tolerance(form).share for step in steps),
        )
        self._for_peers = steps[-1].peer_tolerance(form)

    def ours(self, output: Excerpt) -> str | None:
        return self._against_reference(output, self._for_ours)

    def peer(self, output: Excerpt) -> str | None:
        return self._against_reference(output, self._for_peers)

    def agreement(self, ours: Excerpt, theirs: Excerpt) -> str | None:
        fault = _compare(theirs.lattice, ours.lattice, self._source.lattice, self._for_peers)
        return fault and f"differs from the peer {fault}"

    def _against_reference(self, output: Excerpt, tolerance: Tolerance) -> str | None:
        fault = _compare(output.patches, self._wanted, self._source.patches, tolerance)
        return fault and f"differs from the reference {fault}"


def same_bytes(gpu: Pixels, cpu: Pixels) -> str | None:
    for top in range(0, len(cpu), ROWS_PER_COMPARISON):
        band = slice(top, top + ROWS_PER_COMPARISON)
        differ = gpu[band].view(np.uint8) != cpu[band].view(np.uint8)
        if differ.any():
            y, x, _ = np.unravel_index(differ.argmax(), differ.shape)
            return f"GPU {gpu[top + y, x]} but CPU {cpu[top + y, x]} at x={x} y={top + y}"
    return None
