"""Tables D and E: whole ImageMagick commands, each a new process, with PPM in and out."""

import filecmp
import shlex
import statistics
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from checks import Checker, Excerpt, excerpt
from magick import BUILT_IN, Command, Magick
from mosaic import Mosaic
from pictures import Scene, read_picture
from results import PeerResult, Result
from row import Row
from shell import CommandError
from timing import wants_more
from work import WholeStep


@dataclass
class CommandBench:
    magick: Magick
    mosaic: Mosaic

    def measure_row(self, row: Row, result: Result) -> None:
        output = partial(self._output, row.scene)
        for name in self.magick.race(row, self._command(row.scene), result, dict(row.settings)):
            same = filecmp.cmp(output(name), output("auto"), shallow=False)
            result.check(None if same else f"{name} and auto give different bytes")
        ours = excerpt(read_picture(output("auto"), row.form.channels))
        checker = Checker(row.steps, self.mosaic.pixels(row.scene), row.form)
        result.check(checker.ours(ours))
        if row.built_in and self.magick.with_peers:
            try:
                result.peers = [self._built_in(row, result, checker, ours)]
            except (CommandError, OSError) as error:
                result.peers = [PeerResult(row.built_in, fault=str(error))]

    def _built_in(self, row: Row, result: Result, checker: Checker, ours: Excerpt) -> PeerResult:
        # Never estimated from a strip, on which ImageMagick uses far fewer threads.
        options = shlex.split(row.built_in)
        command, times = self._command(row.scene), list[float]()
        while wants_more(times, None):
            times.append(command(BUILT_IN, options)[0])
        peer = PeerResult(row.built_in, statistics.median(times))
        # The built-in detectors find other things than gpubox does, so they are only timed.
        if not isinstance(row.steps[-1], WholeStep):
            theirs = excerpt(read_picture(self._output(row.scene, BUILT_IN)))
            peer.fault = checker.peer(theirs)
            result.check(None if peer.fault else checker.agreement(ours, theirs))
        return peer

    def _command(self, scene: Scene) -> Command:
        return partial(self._run, scene, self.mosaic.netpbm_files(scene))

    def _run(
        self, scene: Scene, sources: Sequence[Path], name: str, options: Sequence[str]
    ) -> tuple[float, str]:
        output = self._output(scene, name)
        output.unlink(missing_ok=True)
        return self.magick.run([*map(str, sources), *options, str(output)], name)

    def _output(self, scene: Scene, name: str) -> Path:
        return self.mosaic.folder / f"{name}.{'pgm' if scene.form.model == 'gray' else 'ppm'}"
