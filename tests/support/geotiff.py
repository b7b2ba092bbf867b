"""GeoTIFFs made up for tests."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import rasterio
from numpy.typing import ArrayLike, NDArray
from rasterio.io import MemoryFile
from rasterio.transform import Affine


def centred_at(x: float, y: float, x_step: float, y_step: float) -> Affine:
    """The geotransform whose first pixel has its centre at (x, y). North-up has a negative `y_step`."""
    return Affine(x_step, 0, x - x_step / 2, 0, y_step, y - y_step / 2)


def pixel_centres(transform: Affine, rows: int, columns: int) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """x and y, each [rows, columns]."""
    column, row = np.meshgrid(np.arange(columns) + 0.5, np.arange(rows) + 0.5)
    return map_coordinates(transform, column, row)


def map_coordinates(transform: Affine, column: Any, row: Any) -> tuple[Any, Any]:
    """`column` and `row` count from the outer corner, as in GDAL."""
    a, b, c, d, e, f = transform[:6]
    return a * column + b * row + c, d * column + e * row + f


def geotiff_bytes(
    values: ArrayLike,
    transform: Affine | None,
    crs: str | None = "EPSG:4326",
    *,
    scale: float = 1.0,
    offset: float = 0.0,
    unit: str | None = None,
    valid: ArrayLike | None = None,
    pixel_is_point: bool = False,
    tags: Mapping[str, str] | None = None,
    **options: Any,
) -> bytes:
    """`values` is [rows, columns] or [bands, rows, columns], stored in its own type.

    `valid` becomes an internal mask. `options` go to rasterio: `nodata`, `tiled`, `compress` and so on.
    `pixel_is_point` changes how the file states the transform, not where the pixels are.
    """
    bands = np.array(values, ndmin=3)
    count, height, width = bands.shape
    shape = {"count": count, "height": height, "width": width, "dtype": bands.dtype}
    with rasterio.Env(GDAL_TIFF_INTERNAL_MASK=True), MemoryFile() as file:
        with file.open(driver="GTiff", crs=crs, transform=transform, **shape, **options) as dataset:
            dataset.update_tags(**(tags or {}), **({"AREA_OR_POINT": "Point"} if pixel_is_point else {}))
            if (scale, offset) != (1, 0):
                dataset.scales, dataset.offsets = [scale] * count, [offset] * count
            if unit is not None:
                dataset.units = [unit] * count
            dataset.write(bands)
            if valid is not None:
                dataset.write_mask(np.asarray(valid, dtype=bool))
        return bytes(file.read())


def write_geotiff(
    path: Path, values: ArrayLike, transform: Affine | None, crs: str | None = "EPSG:4326", **options: Any
) -> Path:
    path.write_bytes(geotiff_bytes(values, transform, crs, **options))
    return path


def upload_raster(http: Any, values: ArrayLike, transform: Affine, crs: str = "EPSG:4326", **options: Any) -> str:
    """The raster's id."""
    reply = http.post("/v1/rasters", content=geotiff_bytes(values, transform, crs, **options))
    assert reply.status_code == 200, reply.text
    return str(reply.json()["id"])
