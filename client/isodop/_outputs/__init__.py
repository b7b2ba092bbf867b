"""Results to files, one module a type. Each has `write(path, layout, batches)`."""

import importlib
import math
from collections.abc import Callable, Generator, Iterable, Mapping
from contextlib import closing
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from isodop._domains import Grid
from isodop._files.atomic import check_destination, whole_or_nothing
from isodop._files.interrupts import interruptible_between
from isodop._outputs.layout import Layout
from isodop_data.errors import BadInput

Batches = Iterable[tuple[range, NDArray[Any]]]
"""Rows, counted from the file's first, with their stored numbers."""
Fetch = Callable[[int], Batches]
"""Gives a result's rows, so many at a time and counted in its whole domain."""
Writer = Callable[[Path, Layout, Batches], None]

TILE = 256
_MODULES = {
    ".tif": "geotiff",
    ".tiff": "geotiff",
    ".npy": "npy",
    ".parquet": "parquet",
    ".csv": "csv",
    ".nc": "netcdf",
    ".zarr": "zarr",
    ".h5": "mintpy",
}
_TILED = ("geotiff", "netcdf", "zarr", "mintpy")
_GRID_ONLY = {"geotiff": "a GeoTIFF", "mintpy": "MintPy's geometry file"}
_BATCH_BYTES = 16 * 2**20
_CHUNK_POINTS = TILE * 1024


def _module_for(path: Path) -> str:
    if (module := _MODULES.get(path.suffix.lower())) is None:
        raise BadInput(f"{path}: the suffix picks the type of file, and must be one of {', '.join(_MODULES)}")
    return module


def check_type(path: Path, *, cog: bool = False) -> None:
    """Tells of a missing extra too. A GeoTIFF needs none, so GDAL's slow import is left until a service is starting."""
    if _module_for(path) == "geotiff":
        return
    if cog:
        raise BadInput(f"cog: is a kind of GeoTIFF, so it goes with a .tif, and not with {path}", field="cog")
    _writer_for(path)


def _writer_for(path: Path, *, cog: bool = False) -> Writer:
    writer: Writer = importlib.import_module(f"{__name__}.{'cog' if cog else _module_for(path)}").write
    return writer


def check_holds(path: Path, layers: Iterable[str], *, on_grid: bool, on_map: bool) -> None:
    """Refuses a type of file that cannot hold such a result."""
    module = _module_for(path)
    if module in _GRID_ONLY and not on_grid:
        raise BadInput(f"{path}: {_GRID_ONLY[module]} holds a grid; save points as .csv, .parquet, .npy, .nc or .zarr")
    if module == "mintpy":
        from isodop._outputs.mintpy import check

        check(path, layers, on_map=on_map)


def chunk_shape(layout: Layout) -> tuple[int, ...]:
    most = (TILE, _CHUNK_POINTS // TILE) if len(layout.shape) == 2 else (_CHUNK_POINTS,)
    return tuple(max(1, min(pair)) for pair in zip(layout.shape, most, strict=True))


def batches_of(layout: Layout, fetch: Fetch, multiple: int = 1) -> Batches:
    """`multiple` makes each batch whole tiles, so that none is compressed twice."""
    row_bytes = layout.dtype.itemsize * math.prod(layout.shape[1:])
    for rows, array in fetch(max(1, _BATCH_BYTES // row_bytes // multiple) * multiple):
        yield range(rows.start - layout.rows.start, rows.stop - layout.rows.start), array


def save(path: Path, layout: Layout, fetch: Fetch, *, cog: bool = False) -> None:
    check_type(path, cog=cog)
    write = _writer_for(path, cog=cog)
    check_holds(path, layout.formats, on_grid=isinstance(layout.domain, Grid), on_map=bool(layout.crs))
    multiple = chunk_shape(layout)[0] if _module_for(path) in _TILED else 1
    with whole_or_nothing(path) as draft, interruptible_between(batches_of(layout, fetch, multiple)) as batches:
        write(draft, layout, batches)


def is_folder(path: Path) -> bool:
    """Whether it names a folder to write files into, rather than a file or a store."""
    return path.suffix.lower() not in _MODULES and (path.is_dir() or not path.suffix)


def _check_folder(path: Path) -> None:
    if path.exists() and not path.is_dir():
        raise BadInput(f"{path}: a file is in the way of this folder")
    check_destination(path / "result.tif" if path.exists() else path)


def check_stack(path: Path, *, cog: bool = False) -> None:
    if is_folder(path):
        _check_folder(path)
    elif cog or path.suffix.lower() != ".zarr":
        raise BadInput(f"{path}: several secondaries go into a folder{'' if cog else ' or a .zarr'}")
    else:
        check_type(path)
        check_destination(path)


def save_stack(path: Path, layout: Layout, fetches: Iterable[Fetch], along: Mapping[str, Any]) -> None:
    from isodop._outputs.zarr import write_stack

    def results() -> Generator[Batches, None, None]:
        for fetch in fetches:
            with interruptible_between(batches_of(layout, fetch, chunk_shape(layout)[0])) as batches:
                yield batches

    with whole_or_nothing(path) as draft, closing(results()) as each:
        write_stack(draft, layout, each, along)
