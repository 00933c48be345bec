"""Demons on a pair of pictures. The reference for a warped picture is the pair's first."""

import json
from dataclasses import dataclass

from pictures import Format, Pixels
from work import Tolerance, WholeStep


class Demons(WholeStep):
    name = "demons"

    def unfiltered(self, source: Pixels) -> Pixels:
        return source[..., 1:]

    def reference(self, source: Pixels, form: Format) -> Pixels:
        return source[..., :1]

    def tolerance(self, form: Format) -> Tolerance:
        # Two interpolations blur the noise, so even the true field leaves about a third.
        return Tolerance(share=0.75)

    def peer_tolerance(self, form: Format) -> Tolerance:
        return self.tolerance(form)


@dataclass(frozen=True)
class DemonsDefaults(Demons):
    @property
    def label(self) -> str:
        return "demons"

    @property
    def chain(self) -> str:
        return self.label


@dataclass(frozen=True)
class DemonsClassic(Demons):
    """What ITK's DemonsRegistrationFilter does."""

    iterations: int

    @property
    def label(self) -> str:
        return "demons iteration"

    @property
    def chain(self) -> str:
        how = "sigma=1 update-sigma=0 match=none"
        return f"demons variant=classic levels=1 iterations={self.iterations} {how}"

    def judge(self, source: Pixels, output: Pixels, found: str) -> str | None:
        made = json.loads(found)["iterations"]
        return None if made == self.iterations else f"stopped after {made} iterations"
