"""A grid cut down to what its sources see, against every cell looked at."""

import numpy as np
import pytest

from isodop import Axis, Grid
from isodop._images.cropping import cropped

GRID = Grid(Axis(0, 1, 1500), Axis(0, 1, 1500))
MARGIN = 20


def strips(tilt, asked):
    """Five by five oblongs, askew as the bursts of a frame are."""
    turn = np.exp(1j * tilt)

    def source(middle):
        def sees(grid):
            asked.add(middle)
            offset = (np.asarray(grid.x) + 1j * np.asarray(grid.y)[:, None] - middle) / turn
            return (abs(offset.real) <= 100) & (abs(offset.imag) <= 80)

        reach = abs(turn.real) * np.array([100, 80]) + abs(turn.imag) * np.array([80, 100]) + MARGIN
        return sees, [
            range(int(at - by), int(at + by)) for at, by in zip((middle.real, middle.imag), reach, strict=True)
        ]

    return [source(750 + 750j + turn * (200 * x + 160j * y)) for x in range(-2, 3) for y in range(-2, 3)]


@pytest.mark.parametrize("tilt", [0, 0.2, -0.7])
def test_only_the_outer_sources_are_sounded_and_no_cell_is_lost(tilt):
    sources = strips(tilt, asked := set())
    found = cropped(GRID, sources)
    assert len(asked) <= 16
    rows, columns = np.nonzero(np.any([sees(GRID) for sees, _ in sources], axis=0))
    for axis, cells in ((found.x, columns), (found.y, rows)):
        assert 0 <= cells.min() - axis.start <= 2
        assert 0 <= axis.start + axis.count - 1 - cells.max() <= 2


def test_sources_that_see_nothing_leave_the_extremes_to_the_others():
    blind = [(lambda grid: np.zeros(grid.shape, bool), spans) for _, spans in strips(0.2, set())]
    middle = strips(0.2, set())[12]
    assert repr(cropped(GRID, [*blind, middle])) == repr(cropped(GRID, [middle]))
    assert cropped(GRID, blind) is None
