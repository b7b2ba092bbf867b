"""Opening GeoTIFFs of heights, and keeping them open while a request reads their pages."""

import math
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from functools import cache, partial
from pathlib import Path
from threading import get_ident
from typing import Any

import rasterio
from rasterio.env import set_gdal_config
from rasterio.io import DatasetReader

from isodop_data.pixels.gdal import ALONE
from isodop_data.pixels.stored_types import MOST_BLOCK_BYTES
from isodop_service.rasters.tiff_structure import lies_plainly

_READS_AN_OPENING, _SMALL_BLOCK_PIXELS = 6, 512**2


def bound_block_cache() -> None:
    """GDAL's own bound on the blocks that it keeps for open files is a share of the machine's memory."""
    set_gdal_config("GDAL_CACHEMAX", MOST_BLOCK_BYTES * 5 // 4)


def _alone(*, direct: bool) -> Any:
    """This one file and nothing beside it.

    With `direct`, uncompressed pixels skip GDAL's cache of blocks, in a quarter of the time. That is only for a
    file that has been surveyed and `lies_plainly`: it would misread others with no error.
    """
    return rasterio.Env(
        **ALONE,
        GTIFF_REPORT_COMPD_CS=True,  # or GDAL hides the vertical CRS of a GeoTIFF 1.0 file
        GTIFF_DIRECT_IO=direct,
    )


def _open(path: Path) -> DatasetReader:
    return rasterio.open(path, driver="GTiff", GEOREF_SOURCES="INTERNAL")


@contextmanager
def open_geotiff(path: Path) -> Iterator[DatasetReader]:
    """GDAL drops the blocks that it has cached when the block ends."""
    with _alone(direct=False), _open(path) as dataset:
        yield dataset


def kept_open(path: Path, held: ExitStack) -> Callable[[], AbstractContextManager[DatasetReader]]:
    """Lends the file to one thread at a time, and opens it again only for a second thread. `held` closes all.

    A thread gets the one that it had before if it can, since each keeps its own decoded blocks. GDAL drops those only
    when the file is closed, so one is closed after a few reads, unless its blocks are too large to decode again.
    """
    idle: dict[int, tuple[DatasetReader, int]] = {}  # by thread, with the number of its reads
    is_direct = cache(partial(lies_plainly, path))
    held.callback(lambda: [dataset.close() for dataset, _ in idle.values()])

    @contextmanager
    def lent() -> Iterator[DatasetReader]:
        with _alone(direct=is_direct()):
            found = None
            with suppress(KeyError):
                found = idle.pop(get_ident(), None) or idle.popitem()[1]
            dataset, reads = found or (_open(path), 0)
            try:
                yield dataset
            finally:
                if reads < _READS_AN_OPENING or math.prod(dataset.block_shapes[0]) > _SMALL_BLOCK_PIXELS:
                    idle[get_ident()] = dataset, reads + 1
                else:
                    dataset.close()

    return lent
