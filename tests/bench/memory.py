"""The most memory that the library has held at once, on the host and on the GPU."""

import ctypes as c
import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

POLL_SECONDS = 0.001


def _status(field: str) -> int:
    found = re.search(rf"{field}:\s*(\d+) kB", Path("/proc/self/status").read_text())
    if not found:
        raise OSError(f"the kernel does not give {field}")
    return int(found[1]) * 1024


def _resident() -> int:
    # Memory that is free but resident could be used again unseen.
    c.CDLL(None).malloc_trim(0)
    return _status("VmRSS")


class HostMeter:
    """Counts what the library keeps from one run to the next, and nothing from between runs."""

    def __init__(self) -> None:
        self.peak = self._kept = 0

    @contextmanager
    def watch(self) -> Iterator[None]:
        before = _resident()
        Path("/proc/self/clear_refs").write_text("5")  # resets VmHWM
        yield
        self.peak = max(self._kept + _status("VmHWM") - before, 0)
        self._kept += _resident() - before


class DeviceMeter:
    """Watches the whole GPU's free memory, so nothing else may be at work there."""

    def __init__(self, index: int) -> None:
        self._driver = c.CDLL("libcuda.so.1")
        self._context = c.c_void_p()
        device = c.c_int()
        self._call("cuInit", 0)
        self._call("cuDeviceGet", c.byref(device), index)
        self._call("cuDevicePrimaryCtxRetain", c.byref(self._context), device)
        self._at_first = self._free()
        self.peak = 0

    @contextmanager
    def watch(self) -> Iterator[None]:
        done = threading.Event()
        seen = []

        def poll() -> None:
            while not done.wait(POLL_SECONDS):
                seen.append(self._free())

        thread = threading.Thread(target=poll)
        thread.start()
        try:
            yield
        finally:
            done.set()
            thread.join()
        self.peak = max(self._at_first - min([*seen, self._free()]), 0)

    def _free(self) -> int:
        free, total = c.c_size_t(), c.c_size_t()
        self._call("cuCtxPushCurrent_v2", self._context)
        self._call("cuMemGetInfo_v2", c.byref(free), c.byref(total))
        self._call("cuCtxPopCurrent_v2", c.byref(c.c_void_p()))
        return free.value

    def _call(self, name: str, *arguments: object) -> None:
        if status := getattr(self._driver, name)(*arguments):
            raise OSError(f"{name} gives {status}")
