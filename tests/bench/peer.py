"""What a peer library provides. Each peer_NAME.py defines one, as PEER."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from pictures import Format, Pixels
from timing import Clock, Run
from work import Step

# One way to do the work. Given a source in the peer's own memory, it does all the allocating and
# arranging, and returns what is to be timed and the array that this fills, or a function that
# makes the output afterwards.
Variant = Callable[[Any], tuple[Run, Any]]


@dataclass(frozen=True)
class Peer:
    version: Callable[[], str]
    variants: Callable[[Step, Format], dict[str, Variant]]
    upload: Callable[[Pixels], Any]
    download: Callable[[Any], Pixels]
    clock: Clock
    # A strip's time can overstate the whole, so only a variant that looks this slow is dropped on
    # an estimate.
    costly_seconds: float
    set_threads: Callable[[int], object] | None = None
    compiles_for_each_size: bool = False
