"""Pixels become metres, voids become NaN, and the relief bounds them."""

import struct
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import rasterio.shutil

from isodop_service.rasters import relief
from tests.support.geotiff import centred_at, geotiff_bytes, write_geotiff

PLACE = centred_at(12, 42, 0.001, -0.001)
TILES = {"tiled": True, "blockxsize": 16, "blockysize": 16}


def whole(raster):
    return raster.read(slice(0, raster.rows), slice(0, raster.columns))


@pytest.mark.parametrize(
    ("dtype", "options"),
    [
        ("uint8", {"compress": "packbits"}),
        ("int8", {"compress": "lzma"}),
        ("int16", {"compress": "deflate", "predictor": 2, **TILES}),
        ("uint16", {"endianness": "big"}),
        ("int32", {"compress": "lzw", "bigtiff": "yes"}),
        ("int64", {"endianness": "big", "bigtiff": "yes"}),
        ("float32", {"compress": "zstd", "predictor": 3}),
        ("float32", {"compress": "lerc", **TILES}),
        ("float32", {"nbits": 16}),
        ("float64", TILES),
    ],
)
def test_any_type_and_layout_reads_alike(shelf, dtype, options):
    values = np.random.default_rng(0).integers(0, 100, (37, 53))
    dem = shelf.dem(values.astype(dtype), PLACE, **options)
    part = dem.read(slice(5, 37), slice(15, 50))
    assert part.dtype == np.float64
    np.testing.assert_array_equal(part, values[5:, 15:50])


@pytest.mark.parametrize("options", [{}, TILES])
def test_bits_that_are_stored_lowest_first(shelf, options):
    heights = np.random.default_rng(0).integers(1, 255, (40, 50), np.uint8)
    stored = np.packbits(np.unpackbits(heights, axis=1), axis=1, bitorder="little")
    photometric, fill_order = (struct.pack("<HHII", tag, 3, 1, value) for tag, value in ((262, 1), (266, 2)))
    raster = shelf.put_bytes(geotiff_bytes(stored, PLACE, **options).replace(photometric, fill_order, 1))
    assert np.array_equal(whole(shelf.surface(dem=raster["id"], geoid="none")[0]), heights)


def test_scale_and_offset_apply_and_no_data_is_a_stored_value(shelf):
    stored = np.array([[-32768, 0], [-9999, 30000]], np.int16)
    dem = shelf.dem(stored, PLACE, scale=0.25, offset=3000, nodata=-32768)
    np.testing.assert_array_equal(whole(dem), [[np.nan, 3000], [500.25, 10500]])


@pytest.mark.parametrize(
    ("void", "declared"),
    [(np.nan, np.nan), (np.nan, None), (np.inf, None), (-88.8888, -88.8888), (-32768, None), (-9999, None), (3e38, 7)],
)
def test_voids_are_nan_and_zero_is_a_height(shelf, void, declared):
    values = np.array([[0, void], [-430, 8848]], np.float32)
    np.testing.assert_array_equal(whole(shelf.dem(values, PLACE, nodata=declared)), [[0, np.nan], [-430, 8848]])
    assert shelf.put(values, PLACE, nodata=declared)["void_pixels"] == 1


def test_a_mask_and_a_no_data_value_both_count(shelf):
    dem = shelf.dem(np.array([[1, 2], [3, 4]], np.int16), PLACE, nodata=4, valid=[[0, 1], [1, 1]])
    np.testing.assert_array_equal(whole(dem), [[np.nan, 2], [3, np.nan]])


@pytest.mark.parametrize("dtype", ["uint8", "float32"])
def test_an_alpha_band_is_a_mask(shelf, dtype):
    dem = shelf.dem(np.array([[[1, 2], [3, 4]], [[255, 0], [255, 255]]], dtype), PLACE, alpha="yes")
    np.testing.assert_array_equal(whole(dem), [[1, np.nan], [3, 4]])


@pytest.mark.parametrize(
    ("crs", "unit", "metres"),
    [
        ("EPSG:4326", "ft", 0.3048),
        ("EPSG:4326", "US survey foot", 1200 / 3937),
        ("EPSG:4326", "Meters above sea level", 1),
        ("EPSG:4326", "cm", 0.01),
        ("EPSG:4326+6360", None, 1200 / 3937),
        ("EPSG:4326+6360", "ft", 1200 / 3937),
        ("EPSG:4326+5715", None, -1),
    ],
)
def test_heights_become_metres_upward(shelf, crs, unit, metres):
    values = np.array([[1000, 2000], [3000, 11000]], np.int16)
    geoid = shelf.put(np.zeros((2, 2)), PLACE)["id"]
    dem, _ = shelf.surface(dem=shelf.put(values, PLACE, crs, unit=unit)["id"], geoid=geoid)
    np.testing.assert_allclose(whole(dem), values * metres, rtol=1e-14)
    assert dem.relief.highest == whole(dem).max()


def test_the_bound_on_heights_is_in_metres(shelf):
    assert shelf.put(np.full((2, 2), 29032, np.int16), PLACE, unit="ft")["highest"] == pytest.approx(8848.95, abs=0.01)


@pytest.mark.parametrize("options", [TILES, {"blockysize": 3}, {"blockysize": 40, "compress": "deflate"}])
def test_a_cliff_is_found_wherever_the_pieces_of_the_survey_meet(shelf, monkeypatch, options):
    monkeypatch.setattr(relief, "_PIXELS_PER_OPENING", 512)
    monkeypatch.setattr(relief, "_PIXELS_PER_READ", 256)
    row, column = np.indices((40, 50))
    for edge in (5, 8, 9, 16, 32, 39):
        found = shelf.put((100.0 * (row >= edge) - 7.0 * (column >= edge)), PLACE, **options)
        assert [found[name] for name in ("lowest", "highest", "column_step", "row_step")] == [-7, 100, 7, 100]


def test_no_step_is_taken_to_or_across_a_void(shelf):
    values = np.array([[10, -32768, 500], [12, -32768, 505]], np.int16)
    found = shelf.dem(values, PLACE, nodata=-32768).relief
    assert (found.lowest, found.highest, found.column_step, found.row_step) == (10, 505, 0, 5)


def test_the_seam_of_a_global_raster_is_a_step(shelf):
    ramp = np.tile(np.arange(36.0), (3, 1))
    assert shelf.put(ramp, centred_at(0, 10, 10, -10))["column_step"] == 35
    assert shelf.put(ramp, centred_at(0, 10, 9, -10))["column_step"] == 1


def test_the_survey_does_not_hold_the_raster(shelf):
    content = geotiff_bytes(np.zeros((4000, 4000), np.int16), PLACE, compress="zstd", tiled=True)
    tracemalloc.start()
    shelf.put_bytes(content)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 12 * 2**20  # as float64 the raster is 122 MiB


def test_threads_read_at_once(shelf):
    values = np.random.default_rng(1).uniform(0, 1000, (64, 64))
    dem = shelf.dem(values, PLACE, compress="deflate", **TILES)
    with ThreadPoolExecutor(4) as pool:
        rows = list(pool.map(lambda row: dem.read(slice(row, row + 2), slice(0, 64)), range(0, 64, 2)))
    np.testing.assert_array_equal(np.vstack(rows), values)


def test_a_cloud_optimised_file_is_read_at_full_resolution(shelf, tmp_path):
    values = np.random.default_rng(2).uniform(0, 1000, (300, 300)).astype(np.float32)
    rasterio.shutil.copy(write_geotiff(tmp_path / "dem.tif", values, PLACE), tmp_path / "cog.tif", "COG", blocksize=128)
    with rasterio.open(tmp_path / "cog.tif") as dataset:
        assert dataset.overviews(1) == [2, 4]
    dem, _ = shelf.surface(dem=shelf.put_bytes((tmp_path / "cog.tif").read_bytes())["id"], geoid="none")
    np.testing.assert_array_equal(whole(dem), values)
