"""A DEM that the service reads where it lies gives the bits that a cut of it gives."""

import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import rasterio
from rasterio.transform import Affine

import isodop
from tests.client.world import LAT, LON
from tests.support.geotiff import write_geotiff
from tests.support.servers import service_in_thread

PLACE = Affine(1 / 3600, 0, LON - 0.2, 0, -1 / 3600, LAT + 0.15)
TILED = {"tiled": True, "blockxsize": 64, "blockysize": 48}
HILLS = np.fromfunction(lambda row, column: 400 + 150 * np.sin(row / 31) * np.cos(column / 23), (1100, 1500))
LAYERS = ["lon", "lat", "height", "status"]


@pytest.fixture(scope="module")
def reading(backend_name, tmp_path_factory):
    folders = {"data_dir": tmp_path_factory.mktemp("data"), "read_folders": [tmp_path_factory.getbasetemp()]}
    with service_in_thread(backend=backend_name, **folders) as running, isodop.Client(running.url) as client:
        yield client, running.http


@pytest.fixture
def near(reading):
    client, http = reading
    yield client
    for raster in http.get("/v1/rasters").json():
        client.delete(raster["id"])


def hills(name="hills.tif", heights=HILLS, **options):
    return write_geotiff(Path(name), heights.astype(options.pop("dtype", "float32")), PLACE, **TILED | options)


def ground(client, dem="hills.tif"):
    pixels = isodop.Grid(range(0, 900, 20), range(0, 600, 20))
    return client.rdr2geo("grd.xml", pixels, terrain=isodop.Terrain(dem, "geoid.tif", cut=True), layers=LAYERS)


def in_place(http):
    return [raster for raster in http.get("/v1/rasters").json() if "file" in raster]


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"pixel_is_point": True, "compress": "deflate"},
        {"dtype": "int16", "scale": 2, "unit": "ft", "nodata": 400},
        {"tiled": False, "blockxsize": 1500, "endianness": "big"},
    ],
    ids=["plain", "points", "scaled feet with voids", "wide plain strips"],
)
def test_it_gives_the_bits_of_a_cut(files, near, reading, client, options):
    hills(**options)
    found = ground(near).to_numpy()
    [raster] = in_place(reading[1])
    assert raster["file"] == str(files / "hills.tif")
    assert raster["bytes"] < 1000
    assert raster["rows"] < 1100
    assert raster["columns"] < 1500
    assert (found["status"] == 0).mean() > 0.5
    assert found.tobytes() == ground(client).to_numpy().tobytes()


def test_what_lies_beside_the_file_is_honoured_by_a_cut(files, near, reading):
    hills()
    with rasterio.Env(GDAL_TIFF_INTERNAL_MASK=False), rasterio.open("hills.tif", "r+") as file:
        file.write_mask(HILLS < 400)
    found = ground(near).to_numpy()
    assert 0.2 < (found["status"] == 0).mean() < 0.8
    assert not in_place(reading[1])


def test_tiles_and_wide_compressed_strips_are_cut(files, near, reading):
    hills("strips.tif", tiled=False, blockxsize=1500, compress="deflate")
    ground(near, "strips.tif").to_numpy()
    ground(near, [hills(), "wide.tif"]).to_numpy()
    assert not in_place(reading[1])


def test_new_heights_under_the_old_size_and_time_are_noticed(files, near):
    before = hills().stat()
    old = ground(near)
    first = old.to_numpy()
    hills(heights=HILLS + 100)
    os.utime("hills.tif", ns=(before.st_atime_ns, before.st_mtime_ns))
    with pytest.raises(isodop.BadInput) as raised:
        old.to_numpy()
    assert raised.value.code == "file_changed"
    assert np.median(ground(near).to_numpy()["height"] - first["height"]) > 50


def test_it_is_named_again_once_it_has_expired(files, near, reading):
    hills()
    result = ground(near)
    first = result.to_numpy()
    near.delete(in_place(reading[1])[0]["id"])
    assert result.to_numpy().tobytes() == first.tobytes()


def in_thread_with(options, work):
    """There GDAL's options are the thread's own, so a service in this process does not share them."""

    def configured():
        with rasterio.Env(**options):
            return work().to_numpy().tobytes()

    with ThreadPoolExecutor(1) as thread:
        return thread.submit(configured).result()


def test_a_file_that_the_callers_options_place_elsewhere_is_cut(files, near, client):
    hills(pixel_is_point=True)
    options = {"GTIFF_POINT_GEO_IGNORE": True}
    assert in_thread_with(options, lambda: ground(near)) == in_thread_with(options, lambda: ground(client))


def test_a_cut_is_read_with_the_callers_options(files, client):
    hills()
    plain = ground(client).to_numpy().tobytes()
    band = '<PAMRasterBand band="1"><Offset>50</Offset></PAMRasterBand>'
    Path("hills.tif.aux.xml").write_text(f"<PAMDataset>{band}</PAMDataset>")
    assert in_thread_with({"GDAL_PAM_ENABLED": False}, lambda: ground(client)) == plain


def test_a_service_without_the_route_gets_a_cut(files, near, reading, monkeypatch):
    monkeypatch.setattr("isodop._dems.in_place._ROUTE", "/v1/rasters/absent")
    hills()
    assert not ground(near).to_numpy()["status"].any()
    assert not in_place(reading[1])
