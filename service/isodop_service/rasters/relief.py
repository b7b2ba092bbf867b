"""One pass over a raster's pixels, in bounded memory, for the bounds that the solvers rely on."""

from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from pathlib import Path

import numpy as np

from isodop_data.arrays import Floats
from isodop_data.heights.pixels import read_heights
from isodop_gpu.device.cancellation import checkpoint
from isodop_gpu.jobs.rectangles import Rectangle
from isodop_gpu.rasters.maps import Relief
from isodop_gpu.rasters.readers import reader_count, side_by_side
from isodop_service.rasters.files import open_geotiff

_PIXELS_PER_OPENING = 2**22
_PIXELS_PER_READ = 2**18
_BANDS_AT_ONCE = 16


@dataclass
class _Band:
    """What some whole rows hold."""

    first_row: Floats
    last_row: Floats
    lowest: float = np.inf
    highest: float = -np.inf
    column_step: float = 0.0
    row_step: float = 0.0
    voids: int = 0


def survey(path: Path, window: Rectangle, metres_per_unit: float, period: int) -> tuple[Relief, int]:
    """The relief of these pixels, and how many are void. If all are, it is level at zero.

    The file is opened for a few whole blocks at a time, so that none is decoded twice and GDAL's cache stays small.
    """
    with open_geotiff(path) as dataset:
        block_rows, block_columns = dataset.block_shapes[0]
    width = block_columns * max(1, _PIXELS_PER_OPENING // (block_rows * block_columns))
    rows_at_once = min(_PIXELS_PER_OPENING // min(width, len(window.columns)), len(window.rows) // reader_count())
    height = block_rows * max(1, rows_at_once // block_rows)
    whole = _Band(*np.full((2, len(window.columns)), np.nan))
    survey_band = partial(_band, path, window.columns, width, metres_per_unit, period)
    # A block can be so large that memory holds only one.
    at_once = _BANDS_AT_ONCE if block_rows * block_columns <= _PIXELS_PER_OPENING else 1
    for part in _split(window.rows, height * at_once):
        for band in side_by_side(survey_band, _split(part, height)):
            whole.lowest, whole.highest = min(whole.lowest, band.lowest), max(whole.highest, band.highest)
            whole.column_step = max(whole.column_step, band.column_step)
            whole.row_step = max(whole.row_step, band.row_step, _largest(band.first_row - whole.last_row))
            whole.last_row, whole.voids = band.last_row, whole.voids + band.voids
    bounds = (whole.lowest + 0.0, whole.highest + 0.0) if whole.voids < window.area else (0.0, 0.0)  # and never -0
    return Relief(*bounds, whole.column_step, whole.row_step), whole.voids


def _band(path: Path, all_columns: range, width: int, metres_per_unit: float, period: int, all_rows: range) -> _Band:
    band = _Band(*np.full((2, len(all_columns)), np.nan))
    column_before, first_column = np.full((2, len(all_rows)), np.nan)
    for file_columns in _split(all_columns, width):
        columns = _slice(file_columns, all_columns.start)
        with open_geotiff(path) as dataset:
            for file_rows in _split(all_rows, max(1, _PIXELS_PER_READ // len(file_columns))):
                checkpoint()
                rows = _slice(file_rows, all_rows.start)
                heights = read_heights(dataset, _slice(file_rows), _slice(file_columns), metres_per_unit)
                band.voids += int(np.count_nonzero(np.isnan(heights)))
                band.lowest = float(np.fmin.reduce(heights, axis=None, initial=band.lowest))
                band.highest = float(np.fmax.reduce(heights, axis=None, initial=band.highest))
                down = _largest(np.diff(heights, axis=0)), _largest(heights[0] - band.last_row[columns])
                across = [_largest(np.diff(heights)), _largest(heights[:, 0] - column_before[rows])]
                band.last_row[columns], column_before[rows] = heights[-1], heights[:, -1]
                if rows.start == 0:
                    band.first_row[columns] = heights[0]
                if columns.start == 0:
                    first_column[rows] = heights[:, 0]
                if columns.start < period <= columns.stop:
                    across.append(_largest(heights[:, period - 1 - columns.start] - first_column[rows]))
                band.row_step = max(band.row_step, *down)
                band.column_step = max(band.column_step, *across)
    return band


def _split(span: range, length: int) -> list[range]:
    """At the multiples of `length`, where the file's blocks end too."""
    edges = [span.start, *range(span.start - span.start % length + length, span.stop, length), span.stop]
    return [range(start, stop) for start, stop in pairwise(edges)]


def _slice(span: range, origin: int = 0) -> slice:
    return slice(span.start - origin, span.stop - origin)


def _largest(differences: Floats) -> float:
    """Overwrites `differences`, which spares a copy."""
    return float(np.fmax.reduce(np.abs(differences, out=differences), axis=None, initial=0.0))
