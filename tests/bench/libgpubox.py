"""The part of gpubox.h that the benchmark and the tests call, through ctypes."""

import ctypes as c
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from pictures import DTYPES, Format, Pixels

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


class _Field(c.Structure):
    _fields_ = (
        ("width", c.c_int64),
        ("height", c.c_int64),
        ("components", c.c_int),
        ("vectors", c.POINTER(c.c_float)),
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
    "gpubox_job_fit": (c.c_int, _OBJECT, _ERROR),
    "gpubox_job_run": (c.c_int, _OBJECT, _IMAGES, c.c_size_t, _ERROR),
    "gpubox_job_get_report": (c.POINTER(_Report), _OBJECT),
    "gpubox_job_get_result": (c.c_char_p, _OBJECT, c.c_size_t),
    "gpubox_job_keep_fields": (None, _OBJECT, c.c_int),
    "gpubox_job_get_field": (c.POINTER(_Field), _OBJECT, c.c_size_t),
    "gpubox_job_free": (None, _OBJECT),
    "gpubox_describe_cpu": (c.c_void_p,),
    "gpubox_describe_cuda": (c.c_void_p, _ERROR),
}


@dataclass(frozen=True)
class Report:
    backend: str
    warning: str
    tiles: int
    read_seconds: float
    write_seconds: float
    compute_seconds: float
    results: list[str]  # for each picture; empty where the chain gives none
    fields: list[Pixels | None]  # for each picture, if the request keeps them

    @property
    def found(self) -> str:
        """The last result."""
        return next(filter(None, reversed(self.results)), "")


@dataclass(frozen=True)
class Request:
    chain: str
    settings: Mapping[str, str]
    source: Pixels | Sequence[Pixels]  # a picture, or a list of them, which may be a 4-D array
    form: Format
    keep_fields: bool = False
    fits: bool = False  # whether filters may choose the size from the pixels


def _listed(pictures: Pixels | Sequence[Pixels]) -> list[Any]:
    return [pictures] if isinstance(pictures, np.ndarray) and pictures.ndim == 3 else [*pictures]


def _images(pictures: Sequence[Pixels | None], formats: Sequence[_Format | None]) -> Any:
    images = (_Image * len(pictures))()
    for image, pixels, described in zip(images, pictures, formats, strict=True):
        if pixels is not None and described:
            size = pixels.itemsize
            packed = pixels[0].flags.c_contiguous and size == 1 << described.sample
            if not packed or pixels.shape != _shape(described):
                raise ValueError(f"{pixels.dtype} {pixels.shape} does not suit its format")
            image.format, image.pixels = described, pixels.ctypes.data
            image.stride = pixels.strides[0]
    return images


def _describe(pixels: Pixels, form: Format) -> _Format:
    height, width, channels = pixels.shape
    return _Format(width, height, SAMPLES[form.sample], MODELS[form.model], channels, form.alpha)


def _shape(described: _Format) -> tuple[int, int, int]:
    return described.height, described.width, described.channels


class _Functions:
    """The library's functions, each given its signature when it is first used."""

    def __init__(self, path: Path) -> None:
        self._library = c.CDLL(str(path.resolve()))

    def __getattr__(self, name: str) -> Any:
        function = getattr(self._library, name)
        function.restype, *arguments = _SIGNATURES[name]
        function.argtypes = arguments
        setattr(self, name, function)
        return function


class Library:
    def __init__(self, path: Path) -> None:
        self._c = _Functions(path)

    def version(self) -> str:
        return str(self._c.gpubox_version().decode())

    def describe_cpu(self) -> str:
        return self._take_string(self._c.gpubox_describe_cpu())

    def describe_cuda(self) -> str:
        return self._take_string(self._try(self._c.gpubox_describe_cuda))

    def has_filter(self, name: str) -> bool:
        return bool(self._c.gpubox_filter_find(name.encode(), None))

    def output_shapes(self, request: Request) -> list[tuple[int, int, int] | None]:
        """One for each picture, and None for a reference."""
        with self._job(request) as job:
            return [_shape(each) if each else None for each in self._output_formats(job, request)]

    def output_shape(self, request: Request) -> tuple[int, int, int]:
        """That of the first output."""
        return next(filter(None, self.output_shapes(request)))

    def apply(self, request: Request) -> tuple[list[Pixels], Report]:
        """Runs into new arrays. References have none."""
        shapes = filter(None, self.output_shapes(request))
        outputs = [
            np.full(shape, request.form.poison, DTYPES[request.form.sample]) for shape in shapes
        ]
        return outputs, self.run(request, outputs)

    def run(self, request: Request, output: Pixels | Sequence[Pixels]) -> Report:
        """Parses, plans and runs, as a host does. `output` has nothing for references."""
        with self._job(request) as job:
            formats = self._output_formats(job, request)
            images = _images([None] * formats.count(None) + _listed(output), formats)
            if request.keep_fields:
                self._c.gpubox_job_keep_fields(job, True)
            self._try(self._c.gpubox_job_run, job, images, len(images))
            report = self._c.gpubox_job_get_report(job).contents
            indices = range(len(images))
            return Report(
                report.backend.decode(),
                (report.warning or b"").decode(),
                report.tiles,
                report.read_seconds,
                report.write_seconds,
                report.compute_seconds,
                [(self._c.gpubox_job_get_result(job, index) or b"").decode() for index in indices],
                [self._field(job, index) for index in indices] if request.keep_fields else [],
            )

    def _output_formats(self, job: int, request: Request) -> list[_Format | None]:
        count = len(_listed(request.source))
        formats = (self._c.gpubox_job_get_output_format(job, index) for index in range(count))
        return [each.contents if each else None for each in formats]

    def _field(self, job: int, index: int) -> Pixels | None:
        if not (pointer := self._c.gpubox_job_get_field(job, index)):
            return None
        field = pointer.contents
        shape = field.height, field.width, field.components
        return np.ctypeslib.as_array(field.vectors, shape).copy()

    @contextmanager
    def _job(self, request: Request) -> Iterator[int]:
        with ExitStack() as owned:
            chain = self._try(self._c.gpubox_chain_parse, request.chain.encode())
            owned.callback(self._c.gpubox_chain_free, chain)
            settings = self._c.gpubox_settings_new()
            owned.callback(self._c.gpubox_settings_free, settings)
            for key, value in request.settings.items():
                self._try(self._c.gpubox_settings_set, settings, key.encode(), value.encode())
            pictures = _listed(request.source)
            images = _images(pictures, [_describe(each, request.form) for each in pictures])
            job = self._try(self._c.gpubox_job_new, chain, settings, images, len(images))
            owned.callback(self._c.gpubox_job_free, job)
            if request.fits:
                self._try(self._c.gpubox_job_fit, job)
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
