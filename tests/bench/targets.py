"""The kinds of target. Each judges a result, given the table's earlier results by name."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Protocol

from results import BACKENDS, PLACES, Result, Verdict


class Target(Protocol):
    def judge(self, result: Result, earlier: Mapping[str, Result]) -> Verdict: ...


def _at_most(
    ours: float | None, other: float | None, limit: float | None, other_name: str
) -> Verdict:
    if not ours or not other:
        return Verdict(f"nothing to compare with {other_name}", None, limit is not None)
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
            lack = "no peer" if result.seconds else "not timed"
            return Verdict(f"{lack} (min {self.times:g})", None, lacking=True)
        text = f"{result.speedup:.2f}x the peer (min {self.times:g})"
        return Verdict(text, result.speedup >= self.times)


@dataclass(frozen=True)
class Relative:
    row: str  # the name of an earlier one


@dataclass(frozen=True)
class Within(Relative):
    """At most `limit` times another row's time, once that is multiplied by `scale`."""

    limit: float | None
    label: str
    scale: float = 1

    def judge(self, result: Result, earlier: Mapping[str, Result]) -> Verdict:
        other = earlier[self.row].seconds
        return _at_most(result.seconds, other and other * self.scale, self.limit, self.label)


@dataclass(frozen=True)
class Under:
    ms: float

    def judge(self, result: Result, earlier: Mapping[str, Result]) -> Verdict:
        return _at_most(result.seconds, self.ms / 1e3, 1, f"{self.ms:g} ms")


@dataclass(frozen=True)
class NearFloor:
    limit: float

    def judge(self, result: Result, earlier: Mapping[str, Result]) -> Verdict:
        return _at_most(result.seconds, result.floor, self.limit, "no filter")


@dataclass(frozen=True)
class Compact:
    """The file is at most `limit` times as large as the stock writer's."""

    limit: float

    def judge(self, result: Result, earlier: Mapping[str, Result]) -> Verdict:
        sizes = result.sizes
        return _at_most(sizes.get("file"), sizes.get("stock file"), self.limit, "the stock file")


@dataclass(frozen=True)
class OverFloor:
    ms: float

    def judge(self, result: Result, earlier: Mapping[str, Result]) -> Verdict:
        if not result.seconds or not result.floor:
            return Verdict("not timed", None, lacking=True)
        extra = (result.seconds - result.floor) * 1e3
        return Verdict(f"{extra:+.1f} ms (max {self.ms:g})", extra <= self.ms)


@dataclass(frozen=True)
class NearBestBackend:
    limit: float

    def judge(self, result: Result, earlier: Mapping[str, Result]) -> Verdict:
        forced = [result.details[name] for name in BACKENDS if name in result.details]
        return _at_most(result.seconds, min(forced, default=None), self.limit, "best")


@dataclass(frozen=True)
class EachBackendWithin(Relative):
    limit: float
    label: str

    def judge(self, result: Result, earlier: Mapping[str, Result]) -> Verdict:
        ours, other = result.details, earlier[self.row].details
        ratios = {
            name: ours[name] / other[name] for name in BACKENDS if name in ours and name in other
        }
        if not ratios:
            return Verdict(f"nothing to compare with {self.label}", None, lacking=True)
        text = f"{', '.join(f'{name} {ratio:.1f}x' for name, ratio in ratios.items())} {self.label}"
        return Verdict(f"{text} (max {self.limit:g})", max(ratios.values()) <= self.limit)


@dataclass(frozen=True)
class Frugal:
    """Extra memory, in each place, within two copies of the picture or a setting that is lower."""

    setting: float = math.inf

    def judge(self, result: Result, earlier: Mapping[str, Result]) -> Verdict:
        place = max(result.sizes.keys() & PLACES, key=result.sizes.__getitem__, default=None)
        if not place:
            return Verdict("memory not measured", None, lacking=True)
        peak, picture = max(result.sizes[place], 1), result.sizes["picture"]
        if self.setting < 2 * picture:
            return _at_most(peak, self.setting, 1, f"the setting, {place}")
        return _at_most(peak, picture, 2, f"the picture, {place}")
