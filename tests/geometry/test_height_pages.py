"""What a page of heights holds, against NumPy and SciPy."""

import numpy as np
import pytest
from scipy.ndimage import minimum_filter

from isodop_gpu.rasters.height_pages import HeightPages
from isodop_gpu.rasters.maps import Raster

SIDE, OWN = 259, 256


def pages_of(backend, heights, period=0):
    """Each page with its relief, and the raster's rows and columns that it stands for."""
    raster = Raster("", *heights.shape[::-1], period, None, None, lambda *part: heights[part].copy(), 30)
    pages = HeightPages(raster)
    made = dict(pages.make_pages(backend, range(np.prod(pages.shape))))
    assert len(made) == np.prod(pages.shape)
    for number, memory in made.items():
        whole = backend.download(memory).view(np.float64)
        rows, columns = (OWN * at - 1 + np.arange(SIDE) for at in divmod(number, pages.shape[1]))
        yield whole[:-4].reshape(SIDE, SIDE), whole[-4:], rows, columns % period if period else columns


@pytest.mark.parametrize(("shape", "period"), [((2, 2), 0), ((257, 513), 0), ((300, 2400), 0), ((40, 600), 600)])
def test_a_page_has_its_pixels_and_their_relief(backend, shape, period):
    random = np.random.default_rng(0)
    heights = random.normal(-3000, 500, shape)
    heights[1:, 1:][random.random(heights[1:, 1:].shape) < 0.1] = np.nan
    for page, relief, rows, columns in pages_of(backend, heights, period):
        is_real = [(at >= 0) & (at < size) for at, size in zip((rows, columns), shape, strict=True)]
        real = heights[np.ix_(rows[is_real[0]], columns[is_real[1]])]
        np.testing.assert_array_equal(page[np.ix_(*is_real)], real)
        steps = [np.nanmax(abs(np.diff(real, axis=axis)), initial=0) for axis in (1, 0)]
        assert relief.tolist() == [np.nanmin(real), np.nanmax(real), *steps]


def test_a_void_knows_the_largest_square_of_voids_around_it(backend):
    heights = np.ones((600, 800))
    heights[200:580, 240:530] = heights[10:19, 20:150] = heights[90, 90] = -np.nan
    heights[300, 520] = 1
    widest = 0
    for page, *_ in pages_of(backend, heights):
        void = np.isnan(page)
        expected = sum(minimum_filter(void, 2 ** (level + 1) - 1, mode="constant") for level in range(1, 8))
        np.testing.assert_array_equal((page.view(np.uint64)[void] & 0xF) // 2, expected[void])
        widest = max(widest, expected.max())
    assert widest == 7


def test_a_page_of_voids_has_its_lowest_above_its_highest(backend):
    [(_, relief, *_)] = pages_of(backend, np.full((9, 9), np.nan))
    assert relief[0] > relief[1]
    assert relief[2:].tolist() == [0, 0]
