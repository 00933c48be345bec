"""Whether an output is right.

A reference in doubles is too slow for a whole picture, so it covers patches: at the corners, on the
edges and inside. A lattice over the whole picture compares gpubox with a peer.
"""

import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from pictures import Format, Pixels, in_bands
from work import Step, Tolerance, WholeStep

PATCH_SIDE = 12
PATCHES_PER_SIDE = 4
# A prime, so that the lattice meets every position within a tile or a vector.
LATTICE_STEP = 13
# Past this, a patch's reference takes so long that two of them must do.
WIDE_HALO = 320
CORNER_AND_INSIDE = slice(0, None, 10)

# Of bands of rows, by their first row.
Checksums = dict[int, int]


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


def compare(actual: Pixels, wanted: Pixels, source: Pixels, tolerance: Tolerance) -> str | None:
    if actual.shape != wanted.shape:
        return f"in its shape: {actual.shape} for {wanted.shape}"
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
        last = steps[-1]
        self._chosen = slice(None) if last.halo <= WIDE_HALO else CORNER_AND_INSIDE
        if isinstance(last, WholeStep):
            wanted = excerpt(last.reference(picture, form)).patches
        else:
            areas = _patches(*picture.shape[:2])[self._chosen]
            wanted = np.stack([_evaluate(steps, picture, form, area) for area in areas])
        self._wanted = wanted if form.sample == "f32" else np.floor(wanted + 0.5)
        self._source = excerpt(last.unfiltered(picture))
        self._for_ours = Tolerance(
            max(step.tolerance(form).worst for step in steps),
            max(step.tolerance(form).share for step in steps),
        )
        self._for_peers = last.peer_tolerance(form)

    def ours(self, output: Excerpt) -> str | None:
        return self.within(output, self._for_ours)

    def peer(self, output: Excerpt) -> str | None:
        return self.within(output, self._for_peers)

    def agreement(self, ours: Excerpt, theirs: Excerpt) -> str | None:
        fault = compare(theirs.lattice, ours.lattice, self._source.lattice, self._for_peers)
        return fault and f"differs from the peer {fault}"

    def within(self, output: Excerpt, tolerance: Tolerance) -> str | None:
        actual, source = output.patches[self._chosen], self._source.patches[self._chosen]
        fault = compare(actual, self._wanted, source, tolerance)
        return fault and f"differs from the reference {fault}"


def checksums(picture: Pixels) -> Checksums:
    return dict(in_bands(lambda band: (band.start, zlib.crc32(picture[band].data)), len(picture)))


def same_bytes(one: Checksums, other: Checksums) -> str | None:
    tops = [top for top in one if one[top] != other.get(top)]
    return f"differ in {len(tops)} of {len(one)} bands, from row {tops[0]} on" if tops else None
