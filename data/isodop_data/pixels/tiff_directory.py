"""Where a TIFF's pixels lie, and whether its directories are all there.

GDAL passes over a tag or a directory that the file ends before. A cut file would so lose its no-data value, its scale
or its mask, and still read.
"""

import struct
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from isodop_data.errors import BadInput
from isodop_data.pixels.file_bytes import FileBytes, cut_short, unusable

# By signature: the byte order, the formats of an offset and of a count of tags, and where the first offset is.
_LAYOUTS = {
    b"II*\0": ("<", "I", "H", 4),
    b"MM\0*": (">", "I", "H", 4),
    b"II+\0": ("<", "Q", "Q", 8),
    b"MM\0+": (">", "Q", "Q", 8),
}
SIGNATURES = tuple(_LAYOUTS)
_BYTES_BY_TAG_TYPE = {3: 2, 4: 4, 5: 8, 8: 2, 9: 4, 10: 8, 11: 4, 12: 8, 13: 4, 16: 8, 17: 8, 18: 8}  # others: 1
TILE_OFFSETS, TILE_BYTES = 324, 325
_COMPRESSION, _FILL_ORDER, _STRIP_OFFSETS, _STRIP_BYTES = 259, 266, 273, 279
MOST_DIRECTORIES = 256
_MOST_TAGS = 4096
_MOST_VALUES = 2**23


class TooManyImages(BadInput):
    pass


@dataclass(frozen=True)
class Directory:
    source: FileBytes
    byte_order: str
    tags: dict[int, tuple[int, int, int]]  # the bytes in a value, the count of values, and their offset

    def numbers(self, tag: int) -> NDArray[np.int64]:
        """A tag's values, as unsigned integers. A tag that is absent has none."""
        width, count, offset = self.tags.get(tag, (1, 0, 0))
        if count > _MOST_VALUES:
            raise unusable(f"the TIFF has over {_MOST_VALUES:,} strips or tiles; save it in larger tiles")
        values = np.frombuffer(self.source.read(offset, width * count), f"{self.byte_order}u{width}")
        return np.minimum(values.astype(np.uint64), 2**60).astype(np.int64)  # so that sums of them cannot overflow

    def number(self, tag: int, default: int) -> int:
        return int(next(iter(self.numbers(tag)), default))

    @property
    def is_raw(self) -> bool:
        """Whether its blocks need no decoding."""
        return self.number(_COMPRESSION, 1) == self.number(_FILL_ORDER, 1) == 1

    def blocks(self) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """The offsets and the sizes of its tiles or strips."""
        offsets, sizes = (TILE_OFFSETS, TILE_BYTES) if TILE_OFFSETS in self.tags else (_STRIP_OFFSETS, _STRIP_BYTES)
        return self.numbers(offsets), self.numbers(sizes)


def directories(source: FileBytes) -> list[Directory]:
    """Of a file that starts with one of `SIGNATURES`."""
    order, offset_format, count_format, position = _LAYOUTS[source.read(0, 4)]
    offset, count, entry = (
        struct.Struct(order + part) for part in (offset_format, count_format, "HH" + 2 * offset_format)
    )

    def unpacked(layout: struct.Struct, at: int) -> Any:
        return layout.unpack(source.read(at, layout.size))[0]

    found: list[Directory] = []
    while start := unpacked(offset, position):
        if len(found) == MOST_DIRECTORIES:
            raise TooManyImages(f"the TIFF holds more than {MOST_DIRECTORIES} images")
        if (tag_count := unpacked(count, start)) > _MOST_TAGS:
            raise unusable("the TIFF is damaged")
        position = start + count.size
        tags: dict[int, tuple[int, int, int]] = {}
        for tag, tag_type, values, place in entry.iter_unpack(source.read(position, tag_count * entry.size)):
            position += entry.size
            width = _BYTES_BY_TAG_TYPE.get(tag_type, 1)
            if width * values <= offset.size:  # the values stand in their offset's place
                place = position - offset.size
            if place + width * values > source.size:
                raise cut_short()
            source.make_ready(place + width * values)
            tags.setdefault(tag, (width, values, place))
        found.append(Directory(source, order, tags))
    if not found:
        raise unusable("the TIFF holds no image")
    return found
