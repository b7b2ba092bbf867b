"""How GDAL is called."""

import errno
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import rasterio
from rasterio.errors import NotGeoreferencedWarning, RasterioError

from isodop._errors import Error

_CACHE_BYTES = 64 * 2**20  # GDAL's own default is a share of the machine's memory


@contextmanager
def gdal() -> Iterator[None]:
    try:
        # Without GTIFF_REPORT_COMPD_CS, GDAL hides the vertical CRS of a GeoTIFF 1.0 file.
        with rasterio.Env(GDAL_CACHEMAX=_CACHE_BYTES, GTIFF_REPORT_COMPD_CS=True), warnings.catch_warnings():
            warnings.simplefilter("ignore", NotGeoreferencedWarning)
            yield
    except RasterioError as error:
        raise Error(str(error.__cause__ or error)) from None


def check_written(path: Path) -> None:
    """GDAL writes its last tiles as it closes a file, and rasterio does not report a failure there."""
    size = path.stat().st_size
    with rasterio.open(path) as file:
        for band in file.indexes:
            for (row, column), _ in file.block_windows(band):
                start, length = (
                    int(file.get_tag_item(f"BLOCK_{item}_{column}_{row}", "TIFF", band) or 0)
                    for item in ("OFFSET", "SIZE")
                )
                if not length or start + length > size:
                    raise OSError(errno.EIO, "the GeoTIFF could not be written to its end; is the disk full?")
