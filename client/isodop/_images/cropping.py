"""A grid cut down to the cells that its sources see on the real terrain.

The ground is sounded on a coarse lattice, and then more finely at each of its four extremes. Tracing the images'
borders would miss ground that lays over into them, and would say nothing where the DEM ends first.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from isodop._domains import Axis, Grid

Sees = Callable[[Grid], NDArray[np.bool_]]
"""Whether each of these places lies in one source's pixels."""
_COARSE_NODES = 128**2
_FINE_NODES = 128, 384  # towards an extreme, and along it
_REACH = 2  # the steps by which a corner or a hill may stand out beyond the last node that is seen


@dataclass(frozen=True)
class _Sounding:
    sees: Sees
    cells: NDArray[Any]
    """The columns, then the rows, of the nodes that are seen: [2, n]."""
    step: int


def cropped(grid: Grid, sources: Sequence[tuple[Sees, Sequence[range]]]) -> Grid | None:
    """Each source comes with the columns and the rows in which it may lie. None if no node is seen."""
    assert isinstance(grid.x, Axis)
    assert isinstance(grid.y, Axis)
    axes = grid.x, grid.y

    def seen(sees: Sees, spans: Sequence[range]) -> NDArray[Any]:
        rows, columns = np.nonzero(sees(Grid(*map(_part, axes, spans))))
        return np.array([span.start + span.step * at for span, at in zip(spans, (columns, rows), strict=True)])

    steps = [math.ceil(math.sqrt(math.prod(map(len, spans)) / _COARSE_NODES)) for _, spans in sources]

    @cache
    def sounding(index: int) -> _Sounding:
        (sees, spans), step = sources[index], steps[index]
        return _Sounding(sees, seen(sees, [span[::step] for span in spans]), step)

    ends = {}
    for axis, sign in product((0, 1), (-1, 1)):
        # A source that could not reach beyond what others have shown is not sounded, which spares paging its DEM.
        limits = [sign * spans[axis][-1 if sign > 0 else 0] for _, spans in sources]
        soundings, farthest = [], -math.inf
        for index in sorted(range(len(sources)), key=lambda index: -limits[index]):
            if limits[index] + _REACH * steps[index] >= farthest and (each := sounding(index)).cells.size:
                soundings.append(each)
                farthest = max(farthest, (sign * each.cells[axis]).max() + 1)
        if not soundings:
            return None
        end = farthest
        for each in soundings:
            reach = _REACH * each.step
            outer = each.cells[:, sign * each.cells[axis] + reach >= farthest]
            if each.step == 1 or not outer.size:
                continue
            spans = [range(axes[i].count)[max(outer[i].min() - reach, 0) : outer[i].max() + reach + 1] for i in (0, 1)]
            spans = [span[:: math.ceil(len(span) / _FINE_NODES[i != axis])] for i, span in enumerate(spans)]
            if (cells := seen(each.sees, spans)).size:
                end = max(end, (sign * cells[axis]).max() + max(span.step for span in spans))
        ends[axis, sign] = int(sign * end)
    return Grid(*(_part(axes[i], range(axes[i].count)[max(ends[i, -1], 0) : ends[i, 1] + 1]) for i in (0, 1)))


def _part(axis: Axis, cells: range) -> Axis:
    return Axis(axis.start + cells.start * axis.step, axis.step * cells.step, len(cells))
