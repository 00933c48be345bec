"""A long-lived shell that times commands.

The shell may live in a container or a chroot. Entering that happens once, so its cost is in no
figure, and nothing but `sh` is needed inside.
"""

import contextlib
import shlex
import subprocess
import time
from collections.abc import Mapping, Sequence

END = "end-of-command-with-status"


class CommandError(Exception):
    pass


class Shell:
    def __init__(self, prefix: Sequence[str], environment: Mapping[str, str]) -> None:
        self._process = subprocess.Popen(
            [*prefix, "sh"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            errors="replace",
        )
        for key, value in environment.items():
            self.run(["export", f"{key}={value}"])

    def run(self, command: Sequence[str]) -> tuple[float, str]:
        """The seconds that the command takes, and what it prints."""
        to_shell, from_shell = self._process.stdin, self._process.stdout
        assert to_shell and from_shell
        lines: list[str] = []
        start = time.perf_counter()
        with contextlib.suppress(BrokenPipeError):
            to_shell.write(f"{shlex.join(command)} </dev/null 2>&1; printf '\\n{END} %s\\n' $?\n")
            to_shell.flush()
        for line in from_shell:
            if line.startswith(END):
                seconds = time.perf_counter() - start
                status, printed = int(line.split()[1]), "".join(lines).strip()
                if status:
                    raise CommandError(f"status {status}: {' '.join(printed.split())}")
                return seconds, printed
            lines.append(line)
        raise CommandError(f"the shell ended with status {self._process.wait()}")

    def close(self) -> None:
        self._process.communicate()
