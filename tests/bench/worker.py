"""A second process for code that may crash, hang or spoil its CUDA context."""

import multiprocessing
from collections.abc import Callable
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from typing import ParamSpec, TypeVar, cast

Arguments = ParamSpec("Arguments")
Value = TypeVar("Value")

PATIENCE_SECONDS = 60


class WorkerError(Exception):
    pass


def _serve(pipe: Connection) -> None:
    while True:
        try:
            function, arguments, keywords = pipe.recv()
        except EOFError:
            return
        try:
            pipe.send((function(*arguments, **keywords), None))
        except Exception as error:  # The caller reports whatever a peer raises.
            pipe.send((None, f"{type(error).__name__}: {' '.join(str(error).split())}"))


class Worker:
    """Starts on the first call, and again on the call after it dies or is closed."""

    def __init__(self) -> None:
        self._running: tuple[BaseProcess, Connection] | None = None

    def call(
        self,
        function: Callable[Arguments, Value],
        *arguments: Arguments.args,
        **keywords: Arguments.kwargs,
    ) -> Value:
        process, pipe = self._running or self._start()
        try:
            pipe.send((function, arguments, keywords))
            if not pipe.poll(PATIENCE_SECONDS):
                self.close()
                raise WorkerError(f"no answer in {PATIENCE_SECONDS} s")
            value, error = pipe.recv()
        except (EOFError, OSError):
            self.close()
            raise WorkerError(f"crashed with status {process.exitcode}") from None
        if error:
            raise WorkerError(error)
        return cast(Value, value)

    def close(self) -> None:
        if self._running:
            process, pipe = self._running
            self._running = None
            process.kill()
            process.join()
            pipe.close()

    def _start(self) -> tuple[BaseProcess, Connection]:
        # CUDA does not survive a fork, so workers come from a server that never touches it.
        context = multiprocessing.get_context("forkserver")
        context.set_forkserver_preload(["numpy", "cv2"])
        ours, theirs = context.Pipe()
        process = context.Process(target=_serve, args=(theirs,), daemon=True)
        process.start()
        theirs.close()
        self._running = process, ours
        return self._running
