"""A long-lived shell that times commands.

The shell may live in a container or a chroot. Entering that happens once, so its cost is in no
figure, and nothing but `sh` is needed inside.
"""

import contextlib
import os
import shlex
import signal
import subprocess
import threading
import time
from collections.abc import Mapping, Sequence

END = "end-of-command-with-status"
PATIENCE_SECONDS = 90
LONGEST_MESSAGE = 600


class CommandError(Exception):
    pass


class Shell:
    """Starts on the first command, and again after one that it had to stop."""

    def __init__(self, prefix: Sequence[str], environment: Mapping[str, str]) -> None:
        self._prefix, self._environment = prefix, environment
        self._process: subprocess.Popen[str] | None = None

    def run(self, command: Sequence[str]) -> tuple[float, str]:
        """The seconds that the command takes, and what it prints."""
        process = self._process or self._start()
        watchdog = threading.Timer(PATIENCE_SECONDS, os.killpg, (process.pid, signal.SIGKILL))
        watchdog.start()
        try:
            return self._converse(process, command)
        finally:
            watchdog.cancel()

    def close(self) -> None:
        if process := self._process:
            self._process = None
            process.communicate()

    def _start(self) -> subprocess.Popen[str]:
        settings = (f"{key}={value}" for key, value in self._environment.items())
        process = self._process = subprocess.Popen(
            [*self._prefix, "env", *settings, "sh"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            errors="replace",
            start_new_session=True,
        )
        self.run(["true"])
        return process

    def _converse(
        self, process: subprocess.Popen[str], command: Sequence[str]
    ) -> tuple[float, str]:
        to_shell, from_shell = process.stdin, process.stdout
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
                    raise CommandError(
                        f"status {status}: {' '.join(printed.split())[-LONGEST_MESSAGE:]}"
                    )
                return seconds, printed
            lines.append(line)
        self.close()
        raise CommandError(f"the shell ended with status {process.returncode}")
