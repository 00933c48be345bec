"""Writes and reads enough of the XCF format to hand GIMP exact samples and get them back.

GIMP loads and saves XCF itself, at every precision, without starting a plug-in or converting.
"""

import re
import struct
import zlib
from dataclasses import dataclass, field

import numpy as np

TILE = 64
END, OFFSETS, COMPRESSION, RESOLUTION, PARASITES = 0, 15, 17, 19, 21
SELECTION, FILTER_ARGUMENT = 4, 45
PERSISTENT_AND_UNDOABLE = 3
PRECISIONS = {"u1": 100, "u2": 200, "u4": 300, "f2": 500, "f4": 600, "f8": 700}
ENCODED = 50


@dataclass
class Layer:
    pixels: np.ndarray  # rows, columns, channels
    offset: tuple = (0, 0)
    mask: np.ndarray | None = None
    name: str | None = None
    text: str | None = None  # makes it a text layer, which keeps these pixels until it is edited


@dataclass
class Image:
    layers: list
    linear: bool = False
    size: tuple | None = None  # width and height; by default the first layer's
    selection: np.ndarray | None = None
    channels: list = field(default_factory=list)
    profile: bytes | None = None
    props: dict = field(default_factory=dict)  # of an image that was read


def words(*values):
    return struct.pack(f">{len(values)}i", *values)


def string(text):
    return words(len(text.encode()) + 1) + text.encode() + b"\0"


def prop(kind, data=b""):
    return words(kind, len(data)) + data


def parasite(name, data):
    return prop(PARASITES, string(name) + words(PERSISTENT_AND_UNDOABLE, len(data)) + data)


def tiles(height, width):
    return [
        (slice(y, y + TILE), slice(x, x + TILE))
        for y in range(0, height, TILE)
        for x in range(0, width, TILE)
    ]


class Writer(bytearray):
    def reserve(self, count):
        """Leaves room for pointers, and returns their places."""
        start = len(self)
        self.extend(bytes(8 * count))
        return range(start, len(self), 8)

    def point_here(self, place):
        struct.pack_into(">q", self, place, len(self))

    def hierarchy(self, place, pixels):
        height, width, channels = pixels.shape
        self.point_here(place)
        self.extend(words(width, height, channels * pixels.itemsize))
        self.point_here(self.reserve(2)[0])
        self.extend(words(width, height))
        parts = tiles(height, width)
        for pointer, part in zip(self.reserve(len(parts) + 1), parts, strict=False):
            self.point_here(pointer)
            self.extend(zlib.compress(pixels[part].astype(pixels.dtype.newbyteorder(">")), 1))

    def channel(self, place, pixels, props=b""):
        self.point_here(place)
        self.extend(words(*pixels.shape[1::-1]) + string("channel") + props + prop(END))
        self.hierarchy(self.reserve(1)[0], pixels)

    def layer(self, place, layer, name):
        kind = {3: 0, 4: 1, 1: 2, 2: 3}[layer.pixels.shape[2]]
        self.point_here(place)
        self.extend(words(*layer.pixels.shape[1::-1], kind) + string(name))
        if layer.text:
            self.extend(parasite("gimp-text-layer", f'(text "{layer.text}")\0'.encode()))
        self.extend(prop(OFFSETS, words(*layer.offset)) + prop(END))
        pixels, mask = self.reserve(2)
        self.hierarchy(pixels, layer.pixels)
        if layer.mask is not None:
            self.channel(mask, layer.mask)


def write(path, image):
    first = image.layers[0].pixels
    precision = PRECISIONS[first.dtype.str[1:]] + (0 if image.linear else ENCODED)
    out = Writer(b"gimp xcf v012\0")
    out.extend(words(*(image.size or first.shape[1::-1]), first.shape[2] < 3, precision))
    out.extend(prop(COMPRESSION, b"\2"))
    if image.profile:
        out.extend(parasite("icc-profile", image.profile))
    out.extend(prop(END))

    channels = [(pixels, b"") for pixels in image.channels]
    if image.selection is not None:
        channels.append((image.selection, prop(SELECTION)))
    layer_places = out.reserve(len(image.layers) + 1)
    channel_places = out.reserve(len(channels) + 1)
    for index, layer in enumerate(image.layers):
        out.layer(layer_places[index], layer, layer.name or f"layer {index}")
    for place, (pixels, props) in zip(channel_places, channels, strict=False):
        out.channel(place, pixels, props)
    path.write_bytes(out)


class Reader:
    def __init__(self, data):
        self.data = data
        self.at = 14
        version = 0 if data[9:13] == b"file" else int(data[10:13])
        self.pointer = ">q" if version >= 11 else ">i"
        self.size = self.word(), self.word()
        self.word()
        precision = self.word() if version >= 4 else PRECISIONS["u1"] + ENCODED
        self.linear = precision % 100 == 0
        names = {number: name for name, number in PRECISIONS.items()}
        self.dtype = np.dtype(">" + names[precision - precision % 100])
        self.image_props = self.props()
        self.compression = self.image_props[COMPRESSION][0]

    def take(self, count):
        self.at += count
        return self.data[self.at - count : self.at]

    def word(self, kind=">i"):
        return struct.unpack(kind, self.take(struct.calcsize(kind)))[0]

    def pointers(self):
        return list(iter(lambda: self.word(self.pointer), 0))

    def props(self):
        found = {}
        while END not in found:
            kind = self.word()
            found[kind] = self.take(self.word())
        return found

    def run_lengths(self, count):
        plane = bytearray()
        while len(plane) < count:
            code = self.word("B")
            length = self.word(">H") if code in (127, 128) else min(code + 1, 256 - code)
            plane += self.take(length) if code >= 128 else self.take(1) * length
        return list(plane)

    def hierarchy(self, place):
        self.at = place
        width, height, depth = self.word(), self.word(), self.word()
        self.at = self.word(self.pointer) + 8
        raw = np.empty((height, width, depth), np.uint8)
        for start, part in zip(self.pointers(), tiles(height, width), strict=True):
            self.at = start
            tile = raw[part]
            if self.compression == 2:
                data = zlib.decompressobj().decompress(self.data[self.at :])
                tile[...] = np.frombuffer(data, np.uint8).reshape(tile.shape)
            else:
                for byte in range(depth):
                    plane = self.run_lengths(tile.size // depth)
                    tile[..., byte] = np.reshape(plane, tile.shape[:2])
        return raw.view(self.dtype).astype(self.dtype.newbyteorder("="))

    def channel(self, place):
        self.at = place + 8
        self.take(self.word())
        props = self.props()
        return SELECTION in props, self.hierarchy(self.word(self.pointer))

    def layer(self, place):
        self.at = place + 12
        name = self.take(self.word())[:-1].decode()
        offset = struct.unpack(">2i", self.props()[OFFSETS])
        pixels, mask = self.word(self.pointer), self.word(self.pointer)
        return Layer(self.hierarchy(pixels), offset, self.channel(mask)[1] if mask else None, name)


def read_arguments(data):
    """The names and stored values of the filters' arguments, in the order of the file."""
    found = []
    for match in re.finditer(
        words(FILTER_ARGUMENT) + rb"\0\0..\0\0\0.([a-z-]+)\0", data, re.DOTALL
    ):
        (size,) = struct.unpack_from(">i", data, match.start() + 4)
        # A word for the type lies between the name and the value.
        found.append((match[1].decode(), data[match.end() + 4 : match.start() + 8 + size]))
    return found


def read(path):
    reader = Reader(path.read_bytes())
    layer_places, channel_places = reader.pointers(), reader.pointers()
    channels = [reader.channel(place) for place in channel_places]
    return Image(
        layers=[reader.layer(place) for place in layer_places],
        linear=reader.linear,
        size=reader.size,
        selection=next((pixels for selected, pixels in channels if selected), None),
        channels=[pixels for selected, pixels in channels if not selected],
        props=reader.image_props,
    )
