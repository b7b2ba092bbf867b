"""What one raster's pages cost another's, and what points in no order cost the cache."""

import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

import numpy as np

from isodop_gpu.rasters.height_pages import PAGE_BYTES, HeightPages
from isodop_gpu.rasters.page_cache import PageCache
from tests.geometry.asking import SOLVED, geo2rdr
from tests.geometry.dems import dem_at, hills
from tests.geometry.radar import SATELLITE
from tests.support.servers import service_in_thread


@dataclass
class HeldRaster:
    """Its one page arrives when it is released."""

    key: str
    reading: threading.Event = field(default_factory=threading.Event)
    released: threading.Event = field(default_factory=threading.Event)
    shape, page_bytes = (1, 1), 8

    def fixed_tables(self):
        return [np.zeros(1)]

    def make_pages(self, backend, numbers):
        self.reading.set()
        self.released.wait()
        return ((number, backend.upload(np.zeros(1))) for number in numbers)


def test_a_slow_raster_blocks_no_other(backend, monkeypatch):
    monkeypatch.setattr(backend, "cache_droppers", [])
    cache, slow, quick = PageCache(backend, 0), HeldRaster("slow"), HeldRaster("quick")
    quick.released.set()
    with ThreadPoolExecutor(2) as threads:
        try:
            waiting = threads.submit(cache.load, [slow], [{0}])
            assert slow.reading.wait(60)
            assert list(threads.submit(cache.load, [quick], [{0}]).result(60)[0].pages) == [0]
            assert not waiting.done()
        finally:
            slow.released.set()
    assert cache.page_count == 2


def test_the_rasters_of_one_launch_are_read_side_by_side(backend, monkeypatch):
    monkeypatch.setattr(backend, "cache_droppers", [])
    monkeypatch.setattr("isodop_gpu.rasters.readers.usable_cores", lambda: 2)
    first, second = HeldRaster("first"), HeldRaster("second")
    with ThreadPoolExecutor(1) as thread:
        try:
            loading = thread.submit(PageCache(backend, 0).load, [first, second], [{0}, {0}])
            assert first.reading.wait(60)
            assert second.reading.wait(60)
        finally:
            first.released.set()
            second.released.set()
    assert [list(resident.pages) for resident in loading.result()] == [[0], [0]]


def test_shuffled_points_do_not_read_each_page_many_times(backend_name, tmp_path, monkeypatch):
    """The DEM has 64 pages, and the cache room for 24."""
    dem = dem_at(SATELLITE, np.tile(hills(500, 1200, 6), (4, 4)).astype("int16"), 30)
    lon, lat = (values.ravel() for values in dem.lon_lat(*np.meshgrid(*[np.arange(5.0, 2000, 20)] * 2)))
    make_pages, made = HeightPages.make_pages, []

    def counting(pages, backend, numbers):
        made.extend(numbers)
        return make_pages(pages, backend, numbers)

    monkeypatch.setattr(HeightPages, "make_pages", counting)
    order = np.random.default_rng(0).permutation(lon.size)
    with service_in_thread(backend=backend_name, data_dir=tmp_path, raster_cache_bytes=24 * PAGE_BYTES) as service:
        terrain = dem.terrain(service.http)
        shuffled = geo2rdr(service.http, SATELLITE, terrain, (lon[order], lat[order]))
        assert 64 <= len(made) <= 2 * 64
        in_rows = geo2rdr(service.http, SATELLITE, terrain, (lon, lat))
    assert (in_rows["status"] == SOLVED).all()
    assert shuffled.tobytes() == in_rows[order].tobytes()


def test_the_cpu_solves_a_grid_once_over_a_dem_that_it_has_not_read(cpu_service, monkeypatch):
    dem = dem_at(SATELLITE, hills(700, 900, 9, seed=11).astype("float32"), 30)
    terrain, backend, counts = dem.terrain(cpu_service.http), cpu_service.runtime.backend, []
    launch = backend.launch

    def counting(module, kernel, parameters, blocks):
        counts.append(parameters.domain.count if kernel == "geo2rdr" else 0)
        launch(module, kernel, parameters, blocks)

    monkeypatch.setattr(backend, "launch", counting)
    (west, east), (north, south) = dem.lon_lat(np.array([20.0, 680.0]), np.array([20.0, 680.0]))
    axes = {"x": (west, east), "y": (north, south)}
    grid = {name: {"start": first, "step": (last - first) / 399, "count": 400} for name, (first, last) in axes.items()}
    assert (geo2rdr(cpu_service.http, SATELLITE, terrain, {"grid": grid})["status"] == SOLVED).all()
    assert 400**2 < sum(counts) < 1.05 * 400**2
