"""The scenes that a map is made from, and the part of a grid that each can reach."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from isodop_gpu.geometry.job import GeometryJob
from isodop_gpu.geometry.terrain import Level
from isodop_gpu.imaging.images import Image, LookGrid
from isodop_gpu.jobs.domains import Grid, axis_values
from isodop_gpu.jobs.job import compute_batch
from isodop_gpu.jobs.rectangles import NOWHERE, Rectangle

_LATTICE = 65
# Between the lattice's nodes a map bends by far less than this share of their distance.
_BEND, _MARGIN_PIXELS = 0.1, 4


@dataclass(frozen=True)
class Source:
    geometry: GeometryJob  # of geo2rdr
    images: Sequence[Image]  # one for each polarization, all on one grid
    valid: Rectangle  # the blocks of that grid that hold data in all of them
    first_line: int = 0  # as the layer `line` numbers it

    @property
    def grid(self) -> LookGrid:
        return self.images[0].grid


class Reach:
    """Where on a grid a source may lie, whatever the terrain's height. It errs only on the side of too much."""

    def __init__(self, source: Source, grid: Grid) -> None:
        self._rows, self._columns = (np.linspace(0, count - 1, _LATTICE).astype(np.int64) for count in grid.shape)
        job = source.geometry.of(
            Grid(axis_values(grid.x, self._columns), axis_values(grid.y, self._rows)), ("sample", "line")
        )
        job.sensors, seen = [job.sensors[0].without_atmosphere()], []
        for height in source.geometry.terrain.bounds:
            job.terrain = Level(height)
            seen.append(
                [
                    layer.reshape(_LATTICE, _LATTICE).copy()
                    for layer in compute_batch(job, range(_LATTICE)).layers.values()
                ]
            )
        nodes, ends = np.array(seen), (slice(None, -1), slice(1, None))
        corners = np.concatenate([nodes[..., down, across] for down in ends for across in ends])
        low, high = corners.min(axis=0), corners.max(axis=0)  # NaN where any is unsolved
        margin = _BEND * (high - low) + _MARGIN_PIXELS
        size = np.reshape(source.grid.scene_size, (2, 1, 1))
        self._may_meet: NDArray[np.bool_] = ~((high + margin < 0) | (low - margin > size)).any(axis=0)

    def within(self, cells: Rectangle) -> Rectangle:
        down, across = (
            (nodes[1:] >= span.start) & (nodes[:-1] < span.stop)
            for nodes, span in ((self._rows, cells.rows), (self._columns, cells.columns))
        )
        rows, columns = np.nonzero(self._may_meet & down[:, None] & across)
        if not rows.size:
            return NOWHERE
        return cells & Rectangle(
            range(self._rows[rows.min()], self._rows[rows.max() + 1] + 1),
            range(self._columns[columns.min()], self._columns[columns.max() + 1] + 1),
        )
