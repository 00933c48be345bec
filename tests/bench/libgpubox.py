"""The part of gpubox.h that the benchmark calls, through ctypes."""

import ctypes as c
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pictures import Format, Pixels

SAMPLES = {"u8": 0, "u16": 1, "f32": 2}
MODELS = {"gray": 0, "rgb": 1, "cmyk": 2}


class GpuboxError(Exception):
    pass


class _Error(c.Structure):
    _fields_ = (("domain", c.c_uint32), ("code", c.c_int), ("message", c.c_char_p))


class _Format(c.Structure):
    _fields_ = (
        ("width", c.c_int64),
        ("height", c.c_int64),
        ("sample", c.c_int),
        ("model", c.c_int),
        ("channels", c.c_int),
        ("alpha", c.c_int),
        ("linear", c.c_int),
        ("range", c.c_float),
    )


class _Image(c.Structure):
    _fields_ = (
        ("format", _Format),
        ("pixels", c.c_void_p),
        ("stride", c.c_ssize_t),
        ("transfer", c.c_void_p),
        ("data", c.c_void_p),
        ("concurrent", c.c_int),
    )


class _Report(c.Structure):
    _fields_ = (
        ("backend", c.c_char_p),
        ("device", c.c_char_p),
        ("reason", c.c_char_p),
        ("warning", c.c_char_p),
        ("tiles", c.c_int64),
        ("seconds", c.c_double),
        ("startup_seconds", c.c_double),
        ("read_seconds", c.c_double),
        ("write_seconds", c.c_double),
        ("compute_seconds", c.c_double),
    )


_OBJECT = c.c_void_p
_ERROR = c.POINTER(c.POINTER(_Error))
_IMAGES = c.POINTER(_Image)
# The result's type, then the arguments'. GLib's functions resolve through the library's handle.
_SIGNATURES: dict[str, tuple[Any, ...]] = {
    "g_free": (None, c.c_void_p),
    "g_error_free": (None, c.POINTER(_Error)),
    "gpubox_version": (c.c_char_p,),
    "gpubox_filter_find": (_OBJECT, c.c_char_p, _ERROR),
    "gpubox_chain_parse": (_OBJECT, c.c_char_p, _ERROR),
    "gpubox_chain_free": (None, _OBJECT),
    "gpubox_settings_new": (_OBJECT,),
    "gpubox_settings_set": (c.c_int, _OBJECT, c.c_char_p, c.c_char_p, _ERROR),
    "gpubox_settings_free": (None, _OBJECT),
    "gpubox_job_new": (_OBJECT, _OBJECT, _OBJECT, _IMAGES, c.c_size_t, _ERROR),
    "gpubox_job_get_output_format": (c.POINTER(_Format), _OBJECT, c.c_size_t),
    "gpubox_job_run": (c.c_int, _OBJECT, _IMAGES, c.c_size_t, _ERROR),
    "gpubox_job_get_report": (c.POINTER(_Report), _OBJECT),
    "gpubox_job_get_result": (c.c_char_p, _OBJECT, c.c_size_t),
    "gpubox_job_free": (None, _OBJECT),
    "gpubox_describe_cpu": (c.c_void_p,),
    "gpubox_describe_cuda": (c.c_void_p, _ERROR),
}


@dataclass(frozen=True)
class Report:
    backend: str
    tiles: int
    read_seconds: float
    write_seconds: float
    compute_seconds: float
    found: str  # the result, if the chain gives one


@dataclass(frozen=True)
class Request:
    chain: str
    settings: Mapping[str, str]
    source: Pixels
    form: Format


def _image(pixels: Pixels, form: Format) -> _Image:
    height, width, channels = pixels.shape
    described = _Format(
        width, height, SAMPLES[form.sample], MODELS[form.model], channels, form.alpha
    )
    return _Image(described, pixels.ctypes.data, pixels.strides[0])


class Library:
    def __init__(self, path: Path) -> None:
        self._c = c.CDLL(str(path.resolve()))
        for name, (result, *arguments) in _SIGNATURES.items():
            function = getattr(self._c, name)
            function.restype, function.argtypes = result, arguments

    def version(self) -> str:
        return str(self._c.gpubox_version().decode())

    def describe_cpu(self) -> str:
        return self._take_string(self._c.gpubox_describe_cpu())

    def describe_cuda(self) -> str:
        return self._take_string(self._try(self._c.gpubox_describe_cuda))

    def has_filter(self, name: str) -> bool:
        return bool(self._c.gpubox_filter_find(name.encode(), None))

    def output_shape(self, request: Request) -> tuple[int, int, int]:
        with self._job(request) as job:
            output = self._c.gpubox_job_get_output_format(job, 0).contents
            return output.height, output.width, output.channels

    def run(self, request: Request, output: Pixels) -> Report:
        """Parses, plans and runs, as a host does for each picture."""
        with self._job(request) as job:
            self._try(self._c.gpubox_job_run, job, _image(output, request.form), 1)
            report = self._c.gpubox_job_get_report(job).contents
            return Report(
                report.backend.decode(),
                report.tiles,
                report.read_seconds,
                report.write_seconds,
                report.compute_seconds,
                (self._c.gpubox_job_get_result(job, 0) or b"").decode(),
            )

    @contextmanager
    def _job(self, request: Request) -> Iterator[int]:
        with ExitStack() as owned:
            chain = self._try(self._c.gpubox_chain_parse, request.chain.encode())
            owned.callback(self._c.gpubox_chain_free, chain)
            settings = self._c.gpubox_settings_new()
            owned.callback(self._c.gpubox_settings_free, settings)
            for key, value in request.settings.items():
                self._try(self._c.gpubox_settings_set, settings, key.encode(), value.encode())
            source = _image(request.source, request.form)
            job = self._try(self._c.gpubox_job_new, chain, settings, source, 1)
            owned.callback(self._c.gpubox_job_free, job)
            yield job

    def _try(self, function: Any, *arguments: object) -> int:
        error = c.POINTER(_Error)()
        result = function(*arguments, c.byref(error))
        if not result:
            message = error.contents.message.decode(errors="replace")
            self._c.g_error_free(error)
            raise GpuboxError(message)
        return int(result)

    def _take_string(self, address: int) -> str:
        text = c.string_at(address).decode(errors="replace")
        self._c.g_free(address)
        return text
