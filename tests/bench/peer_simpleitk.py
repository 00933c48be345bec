"""SimpleITK's Demons, on floats that are converted beforehand."""

from functools import partial
from typing import Any

import numpy as np
import SimpleITK

from alignment import DemonsClassic
from mosaic import warp
from peer import Peer, Variant
from pictures import Format
from timing import Run, wall_clock
from work import Step

COSTLY_SECONDS = 2.0


def _demons(iterations: int, source: Any) -> tuple[Run, Any]:
    pair = [SimpleITK.GetImageFromArray(source[..., each].astype(np.float32)) for each in (0, 1)]
    demons = SimpleITK.DemonsRegistrationFilter()
    demons.SetNumberOfIterations(iterations)
    demons.SetStandardDeviations(1.0)
    demons.SetMaximumRMSError(0.0)
    fields: list[Any] = [None]

    def run() -> None:
        fields[0] = demons.Execute(*pair)

    return run, lambda: warp(source[..., 1], SimpleITK.GetArrayFromImage(fields[0]))


def _variants(step: Step, form: Format) -> dict[str, Variant]:
    return {"Demons": partial(_demons, step.iterations)} if isinstance(step, DemonsClassic) else {}


PEER = Peer(
    SimpleITK.Version.VersionString,
    _variants,
    np.asarray,
    np.array,
    wall_clock,
    COSTLY_SECONDS,
    SimpleITK.ProcessObject.SetGlobalDefaultNumberOfThreads,
)
