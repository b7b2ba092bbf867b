"""A TIFF. GDAL says what its pixels mean, and decodes them unless they lie in plain strips."""

from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from isodop_data.pixels.file_bytes import FileBytes, cut_short
from isodop_data.pixels.gdal import GdalBand
from isodop_data.pixels.pixel_file import PixelFile
from isodop_data.pixels.plain_rows import plain_rows
from isodop_data.pixels.stored_types import element_for
from isodop_data.pixels.tiff_directory import TILE_OFFSETS, Directory, directories

_BITS, _ROWS_PER_STRIP, _SAMPLE_FORMAT = 258, 278, 339
_KINDS_BY_SAMPLE_FORMAT = {1: "u", 2: "i", 3: "f", 6: "c"}
_COMPLEX_INTEGER = 5  # a sample format too
_READ_AHEAD_BYTES = 2**16  # GDAL's buffer must not take in bytes that are not there yet


def open_tiff(source: FileBytes, path: Path | None, held: ExitStack) -> PixelFile:
    image = directories(source)[0]
    is_tiled = TILE_OFFSETS in image.tags
    offsets, sizes = image.blocks()
    ends = offsets + sizes if len(offsets) == len(sizes) else np.array([source.size])
    if ends.max(initial=0) > source.size:
        raise cut_short()
    band = GdalBand(source, path, held)
    (height, width), stored = band.shape, _stored_type(image)
    strip_rows = max(min(image.number(_ROWS_PER_STRIP, height), height), 1)
    if stored is not None and element_for(stored) == band.element and not (is_tiled or band.is_masked):
        strip, row = np.divmod(np.arange(height), strip_rows)
        row_bytes = width * stored.itemsize
        is_complete = len(offsets) == len(sizes) > strip[-1] and offsets.all()  # a sparse file leaves strips out
        if is_complete and (sizes[strip] >= (row + 1) * row_bytes).all():
            return band.reading_by(plain_rows(source, offsets[strip] + row * row_bytes, width, stored).read)

    decoded = band.decoded()
    block_rows, block_columns = band.block_shape if is_tiled else (strip_rows, width)
    across = -(-width // block_columns)

    def read(rows: slice, columns: slice) -> NDArray[Any]:
        """GDAL reads the file itself, so a compressed member is first inflated as far as these rows' blocks."""
        needed = ends[rows.start // block_rows * across : -(-rows.stop // block_rows) * across]
        is_known = needed.size and not band.is_masked  # a mask has blocks of its own
        source.make_ready(int(needed.max()) + _READ_AHEAD_BYTES if is_known else source.size)
        return decoded.read(rows, columns)

    read(slice(0, 1), slice(0, 1))  # refuses a compression that GDAL lacks
    return replace(decoded, read=read)


def _stored_type(image: Directory) -> np.dtype[Any] | None:
    """Of pixels that need no decoding."""
    bits, sample_format = image.number(_BITS, 1), image.number(_SAMPLE_FORMAT, 1)
    if not image.is_raw:
        return None
    if (sample_format, bits) == (_COMPLEX_INTEGER, 32):
        return np.dtype([(name, f"{image.byte_order}i2") for name in "ri"])
    kind = _KINDS_BY_SAMPLE_FORMAT.get(sample_format, "")
    if bits not in {"u": (8, 16, 32, 64), "i": (8, 16, 32, 64), "f": (32, 64), "c": (64, 128)}.get(kind, ()):
        return None
    return np.dtype(f"{image.byte_order}{kind}{bits // 8}")
