"""What is measured for one row. Times are in seconds."""

from dataclasses import dataclass, field

BACKENDS = "cpu", "cuda"
# Where each back end's extra memory is, as keys of `Result.sizes`.
PLACES = "cpu host", "cuda host", "cuda device"


@dataclass
class PeerResult:
    name: str
    seconds: float | None = None
    estimate: float | None = None  # from a part of the work, in place of `seconds`
    skipped: str | None = None
    fault: str | None = None


@dataclass
class Verdict:
    text: str
    met: bool | None  # None when there is no limit, or nothing to compare with
    lacking: bool = False  # it has a limit, but a measurement is missing


@dataclass
class Result:
    name: str
    chain: str
    seconds: float | None = None
    floor: float | None = None  # a copy of the picture, or the command with no filter
    details: dict[str, float] = field(default_factory=dict)
    backend: str | None = None
    pieces: int | None = None  # the runs that a host cut the work into
    peers: list[PeerResult] = field(default_factory=list)
    verdicts: list[Verdict] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)
    checked: bool = False
    sizes: dict[str, int] = field(default_factory=dict)  # in bytes: the picture, memory or a file
    spent: float = 0  # on the whole row, with its peers and checks

    @property
    def fastest_peer(self) -> PeerResult | None:
        sound = [peer for peer in self.peers if peer.seconds and not peer.fault]
        return min(sound, key=lambda peer: peer.seconds or 0, default=None)

    @property
    def speedup(self) -> float | None:
        peer = self.fastest_peer
        return peer.seconds / self.seconds if peer and peer.seconds and self.seconds else None

    def check(self, fault: str | None) -> None:
        self.checked = True
        if fault and fault not in self.faults:
            self.faults.append(fault)
