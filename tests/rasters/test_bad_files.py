"""A file that cannot serve as heights is refused at upload, with the cause."""

import select
import socket

import numpy as np
import pytest
import rasterio
from rasterio.transform import Affine

from isodop_data.errors import BadInput, OverLimit
from isodop_service.rasters import inspect_raster
from tests.support.geotiff import centred_at, geotiff_bytes, write_geotiff

pytestmark = pytest.mark.filterwarnings("ignore::rasterio.errors.NotGeoreferencedWarning")

PLACE = centred_at(12, 42, 0.001, -0.001)
UTM_PLACE = centred_at(3e5, 4.6e6, 30, -30)
VALUES = np.random.default_rng(0).uniform(0, 100, (40, 40)).astype(np.float32)


def empty_geotiff(path, width, height, **options):
    """Tiny on disk, whatever its size when decoded."""
    shape = {"width": width, "height": height, "count": 1, "dtype": "float32"}
    rasterio.open(
        path, "w", driver="GTiff", crs="EPSG:4326", transform=PLACE, sparse_ok=True, **shape, **options
    ).close()
    return path


@pytest.mark.parametrize("content", [b"", b"II", b"\x89PNG\r\n\x1a\n" + bytes(99), b'<VRTDataset rasterXSize="2"/>'])
def test_another_format(shelf, content):
    with pytest.raises(BadInput, match="body: not a GeoTIFF"):
        shelf.put_bytes(content)


@pytest.mark.parametrize(
    ("values", "transform", "options", "cause"),
    [
        (VALUES, PLACE, {"crs": None}, "no CRS"),
        (VALUES, None, {}, "no geotransform"),
        (VALUES, Affine(1, 1, 0, 1, 1, 0), {}, "no area"),
        (VALUES, UTM_PLACE, {}, "the CRS is in degrees"),
        (VALUES, centred_at(3e9, 0, 30, -30), {"crs": "EPSG:32633"}, "where its CRS is not defined"),
        (VALUES, PLACE, {"crs": "EPSG:4978"}, "Geocentric"),
        (VALUES, PLACE, {"crs": 'LOCAL_CS["site",UNIT["metre",1]]'}, "geographic or projected"),
        (VALUES, PLACE, {"unit": "dB"}, "unit is 'dB'"),
        (VALUES, PLACE, {"unit": "ft", "crs": "EPSG:9707"}, "unit is 'ft', but the CRS has heights in metre"),
        (VALUES, PLACE, {"scale": 0}, "scale 0"),
        (VALUES, PLACE, {"tags": {"target_crs_epsg_code": "EGM"}}, "target_crs_epsg_code"),
        (VALUES.astype(np.complex64), PLACE, {}, "complex"),
        (np.stack([VALUES] * 2), PLACE, {}, "2 bands"),
        (VALUES[:1], PLACE, {}, "at least 2 x 2"),
        (np.full((2, 2), 5, np.int16), PLACE, {"nodata": 5}, "no valid pixel"),
    ],
)
def test_a_geotiff_that_is_no_usable_surface(shelf, values, transform, options, cause):
    with pytest.raises(BadInput, match=f"^body: .*{cause}"):
        shelf.put(values, transform, **options)
    assert shelf.store.describe_all("rasters") == []


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"tiled": True, "blockxsize": 16, "blockysize": 16},
        {"compress": "deflate"},
        {"valid": VALUES > 50},
        {"scale": 0.5, "bigtiff": "yes"},
    ],
)
def test_a_file_cut_anywhere(shelf, options):
    content = geotiff_bytes(VALUES, PLACE, **options)
    for length in [*range(5, len(content), 397), len(content) - 1]:
        with pytest.raises(BadInput, match="cut short or corrupt"):
            shelf.put_bytes(content[:length])


def test_a_file_that_lost_only_its_last_tags(shelf, tmp_path):
    path = write_geotiff(tmp_path / "dem.tif", VALUES, PLACE)
    with rasterio.open(path, "r+") as dataset:  # an edit moves the directory to the end
        dataset.scales = [0.5]
    with pytest.raises(BadInput, match="cut short or corrupt"):
        shelf.put_bytes(path.read_bytes()[:-8])


def test_corrupt_pixels_are_refused_without_naming_a_path(shelf, tmp_path):
    content = geotiff_bytes(VALUES, PLACE, compress="deflate")
    with pytest.raises(BadInput, match="corrupt") as refused:
        shelf.put_bytes(content[:-1] + bytes([content[-1] ^ 1]))  # the checksum of the only strip
    assert tmp_path.name not in str(refused.value)


def test_the_decoded_size_may_reach_the_limit_but_not_pass_it(shelf):
    content = geotiff_bytes(VALUES, PLACE)
    with pytest.raises(OverLimit, match="6,400 bytes, over the limit of 6,399"):
        shelf.put_bytes(content, 6399)
    assert shelf.put_bytes(content, 6400)["columns"] == 40


@pytest.mark.parametrize(
    ("width", "height", "options", "cause"),
    [
        (10**6, 10**6, {"tiled": True, "blockxsize": 4096, "blockysize": 4096}, "4,000,000,000,000 bytes"),
        (10**4, 10**4, {"blockysize": 10**4, "compress": "deflate"}, "one strip or tile"),
        (10**7, 2, {}, "a side"),
        (10**6, 2, {"tiled": True, "blockxsize": 4096, "blockysize": 4096}, "far larger than the raster"),
    ],
)
def test_sizes_are_refused_from_the_header(tmp_path, width, height, options, cause):
    with pytest.raises(OverLimit, match=cause):
        inspect_raster(empty_geotiff(tmp_path / "data", width, height, **options), 2**30)


def test_side_car_files_are_not_read(tmp_path):
    path = write_geotiff(tmp_path / "data", VALUES, PLACE)
    alone = inspect_raster(path, 2**30)
    (tmp_path / "data.aux.xml").write_text(
        '<PAMDataset><SRS>EPSG:32633</SRS><PAMRasterBand band="1"><Scale>2</Scale></PAMRasterBand></PAMDataset>'
    )
    write_geotiff(tmp_path / "data.msk", np.zeros((40, 40), np.uint8), PLACE, tags={"INTERNAL_MASK_FLAGS_1": "2"})
    with rasterio.open(path) as dataset:
        assert dataset.scales == (2,)
        assert not dataset.read_masks(1).any()
    assert inspect_raster(path, 2**30) == alone


@pytest.mark.parametrize("options", [{}, {"valid": VALUES > 50}, {"nodata": 0}])
def test_a_remote_file_named_in_the_tags_is_not_fetched(shelf, tmp_path, monkeypatch, options):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setenv("GDAL_HTTP_TIMEOUT", "1")
    path = write_geotiff(tmp_path / "dem.tif", VALUES, PLACE, **options)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        url = f"/vsicurl/http://127.0.0.1:{listener.getsockname()[1]}/overview.tif"
        with rasterio.open(path, "r+") as dataset:
            dataset.update_tags(ns="OVERVIEWS", OVERVIEW_FILE=url)
        dem, _ = shelf.surface(dem=shelf.put_bytes(path.read_bytes())["id"], geoid="none")
        dem.read(slice(0, 40), slice(0, 40))
        assert select.select([listener], [], [], 0)[0] == []
        if not options:  # the tag is live: GDAL follows it when asked for overviews
            with rasterio.Env(GDAL_DISABLE_READDIR_ON_OPEN="EMPTY_DIR"), rasterio.open(path) as dataset:
                dataset.overviews(1)
            assert select.select([listener], [], [], 0)[0] == [listener]
