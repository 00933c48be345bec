"""The kinds of target. Each judges a result, given the table's earlier results by name."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Protocol

from results import Result, Verdict


class Target(Protocol):
    def judge(self, result: Result, earlier: Mapping[str, Result]) -> Verdict: ...


def _at_most(
    ours: float | None, other: float | None, limit: float | None, other_name: str
) -> Verdict:
    if not ours or not other:
        return Verdict(f"{other_name} not timed", None)
    text = f"{ours / other:.2f}x {other_name}"
    if limit is None:
        return Verdict(text, None)
    return Verdict(f"{text} (max {limit:g})", ours / other <= limit)


@dataclass(frozen=True)
class Faster:
    """At least this many times as fast as the fastest peer."""

    times: float

    def judge(self, result: Result, earlier: Mapping[str, Result]) -> Verdict:
        if result.speedup is None:
            return Verdict(f"{self.times:g}x, no peer", None)
        return Verdict(f"{self.times:g}x", result.speedup >= self.times)


@dataclass(frozen=True)
class Within:
    """At most `limit` times another row's time, once that is multiplied by `scale`."""

    limit: float | None
    row: str
    label: str
    scale: float = 1

    def judge(self, result: Result, earlier: Mapping[str, Result]) -> Verdict:
        other = earlier[self.row].seconds
        return _at_most(result.seconds, other and other * self.scale, self.limit, self.label)


@dataclass(frozen=True)
class Under:
    ms: float

    def judge(self, result: Result, earlier: Mapping[str, Result]) -> Verdict:
        met = result.seconds * 1e3 <= self.ms if result.seconds else None
        return Verdict(f"{self.ms:g} ms", met)


@dataclass(frozen=True)
class NearFloor:
    limit: float

    def judge(self, result: Result, earlier: Mapping[str, Result]) -> Verdict:
        return _at_most(result.seconds, result.floor, self.limit, "no filter")


@dataclass(frozen=True)
class OverFloor:
    ms: float

    def judge(self, result: Result, earlier: Mapping[str, Result]) -> Verdict:
        if not result.seconds or not result.floor:
            return Verdict("not timed", None)
        extra = (result.seconds - result.floor) * 1e3
        return Verdict(f"{extra:+.1f} ms (max {self.ms:g})", extra <= self.ms)


@dataclass(frozen=True)
class NearBestBackend:
    limit: float

    def judge(self, result: Result, earlier: Mapping[str, Result]) -> Verdict:
        forced = [result.details[name] for name in ("cpu", "cuda") if name in result.details]
        return _at_most(result.seconds, min(forced, default=None), self.limit, "best")
