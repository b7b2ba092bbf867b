"""Where a DEM is, where it ends, and what its heights are measured from."""

import re

import numpy as np
import pytest

from tests.geometry.asking import (
    IN_VOID,
    OFF_DEM,
    OUT_OF_SIGHT,
    OUTSIDE_ORBIT,
    SOLVED,
    TOLERANCE,
    WRONG_SIDE,
    geo2rdr,
    located,
    offsets,
    rdr2geo,
    request_for,
)
from tests.geometry.dems import Dem, dem_at, geoid_at, hills, places_around
from tests.geometry.earth import length, position_of, to_geodetic, wrapped
from tests.geometry.radar import MIDDLE, RADARS, SATELLITE, Radar, scattered
from tests.support.calls import refusal
from tests.support.geotiff import centred_at, upload_raster

both_interpolations = pytest.mark.parametrize("interpolation", ["bilinear", "bicubic"])


def expected_status(dem, lon, lat):
    return np.select([~dem.covers(lon, lat), np.isnan(dem.height(lon, lat))], [OFF_DEM, IN_VOID], SOLVED)


@both_interpolations
@pytest.mark.parametrize(("dtype", "void"), [("int16", -32768), ("float32", np.nan)])
def test_only_points_that_land_off_the_dem_or_in_a_void_fail(http, interpolation, dtype, void):
    """The DEM has oblong pixels and true zeros, lies under half the scene, and has voids one pixel wide."""
    values = (hills(120, 500, 9) - 260).clip(0).round()
    whole = Dem(
        values, centred_at(SATELLITE.lon - 0.003, SATELLITE.lat + 0.02, 7e-4, -3e-4), interpolation=interpolation
    )
    terrain = whole.terrain(http)
    pixels = scattered(6000)
    truth = rdr2geo(http, SATELLITE, terrain, pixels)
    on_dem = truth["status"] == SOLVED
    assert abs(whole.clearance(position_of(truth[on_dem]))).max() < TOLERANCE
    assert set(truth["status"][~on_dem]) == {OFF_DEM}
    assert (abs(truth["height"]) < TOLERANCE).sum() > 50

    holed = whole.but(values=values.copy())
    holed.values[5:-5, 20] = holed.values[61, 5:-5] = holed.values[80:100, 30:45] = np.nan
    stored = holed.but(values=np.nan_to_num(holed.values, nan=void).astype(dtype))
    terrain["dem"] = stored.upload(http, nodata=void)
    expected = expected_status(holed, truth["lon"], truth["lat"])[on_dem]
    found = rdr2geo(http, SATELLITE, terrain, pixels)[on_dem]
    assert (found["status"] == expected).all()
    assert (expected == IN_VOID).sum() > 100
    assert np.nanmax(length(position_of(found) - position_of(truth[on_dem]))[expected == SOLVED]) < TOLERANCE

    places = places_around(SATELLITE, 4000, 3000)
    back = geo2rdr(http, SATELLITE, terrain, places)
    assert (back["status"] == expected_status(holed, *places)).all()
    np.testing.assert_allclose(back["height"], holed.height(*places), rtol=0, atol=1e-6)


@both_interpolations
def test_a_small_dem_of_high_ground_is_found(http, interpolation):
    radar = SATELLITE.but(height=4000)
    values = np.full((5, 5), 4000.0)
    values[0, 0] = -200  # so that a guess from the DEM's range of heights is far off it too
    terrain = dem_at(radar, values).but(interpolation=interpolation).terrain(http)
    assert length(located(http, radar, terrain, MIDDLE) - radar.target) < TOLERANCE


@both_interpolations
def test_a_grid_on_the_dem_s_own_centres_has_its_pixels_to_the_edge_and_beside_voids(http, interpolation):
    dem = dem_at(SATELLITE, holed := hills(40, 300, 2)).but(interpolation=interpolation)
    holed[10:13, 7] = holed[39, 39] = np.nan
    (west, north), steps = dem.lon_lat(0, 0), (dem.transform.a, dem.transform.e)
    grid = {
        axis: {"start": at, "step": step, "count": 40}
        for axis, at, step in zip("xy", (west, north), steps, strict=True)
    }
    found = geo2rdr(http, SATELLITE, dem.terrain(http), {"grid": grid})
    np.testing.assert_allclose(found["height"], holed, rtol=0, atol=1e-6)
    assert (found["status"] == IN_VOID * np.isnan(holed)).all()


def test_a_fill_height_is_ellipsoidal_and_serves_only_points_without_a_solution(http):
    values = hills(100, 300, 6)
    values[40:60, 40:60] = np.nan
    dem = dem_at(SATELLITE, values).but(geoid=geoid_at(SATELLITE))
    plain, filled = dem.terrain(http), dem.terrain(http, fill_height=-25.5)
    for ask, where in ((rdr2geo, scattered(1000)), (geo2rdr, places_around(SATELLITE, 2500, 1000))):
        layers = ["lon", "lat", "height", "sample", "line", "status", "incidence", "local_incidence"]
        without, found = ask(http, SATELLITE, plain, where, layers), ask(http, SATELLITE, filled, where, layers)
        solved = without["status"] == SOLVED
        assert set(without["status"]) == {SOLVED, OFF_DEM, IN_VOID}
        assert found[solved].tobytes() == without[solved].tobytes()
        assert (found["status"] == SOLVED).all()
        assert (found["height"][~solved] == -25.5).all()
        assert found["local_incidence"][~solved] == pytest.approx(found["incidence"][~solved], abs=1e-9)
        assert SATELLITE.miss(found["sample"], found["line"], position_of(found)).max() < TOLERANCE
    hopeless = rdr2geo(http, SATELLITE, filled, ([-1e5, 0], [0, 1e6]))
    assert hopeless["status"].tolist() == [OUT_OF_SIGHT, OUTSIDE_ORBIT]


def test_off_the_dem_a_lower_status_comes_first(http):
    terrain = dem_at(SATELLITE, np.zeros((9, 9))).terrain(http)
    places = SATELLITE.lon + np.array([0.1, -12, 0]), SATELLITE.lat + np.array([0, -1, 20])
    assert geo2rdr(http, SATELLITE, terrain, places)["status"].tolist() == [OFF_DEM, WRONG_SIDE, OUTSIDE_ORBIT]
    for secondary, status in ((SATELLITE, OFF_DEM), (SATELLITE.scene(look_side="left"), WRONG_SIDE)):
        assert offsets(http, SATELLITE, secondary, terrain, (0, 0), ["status"]) == status


def test_the_geoid_s_edge_and_voids_count_as_the_dem_s(http):
    undulation = hills(12, 2, 1) + 45
    undulation[4, 7] = np.nan
    whole = dem_at(SATELLITE, hills(100, 200, 9), 120).but(geoid=dem_at(SATELLITE, undulation, 400))
    places = places_around(SATELLITE, 3500, 1000)
    found = geo2rdr(http, SATELLITE, whole.terrain(http), places)
    assert (found["status"] == expected_status(whole, *places)).all()

    wide = whole.but(geoid=dem_at(SATELLITE, np.pad(np.nan_to_num(undulation, nan=46), 9, "edge"), 400))
    pixels = geo2rdr(http, SATELLITE, wide.terrain(http), places)
    back = rdr2geo(http, SATELLITE, whole.terrain(http), (pixels["sample"], pixels["line"]))
    assert (back["status"] == found["status"]).all()
    assert set(back["status"]) == {SOLVED, OFF_DEM, IN_VOID}


def test_one_plane_saved_in_four_ways(http):
    rows, columns = np.mgrid[:300, :300]
    dem = dem_at(SATELLITE, 200 + 1.25 * columns - 0.5 * rows, 40)
    south_up = centred_at(*dem.lon_lat(0, 299), dem.transform.a, -dem.transform.e)
    ids = [
        dem.upload(http),
        dem.upload(http, pixel_is_point=True),
        Dem(dem.values[::-1], south_up).upload(http),
        dem.but(values=((dem.values - 100) * 4).astype("int16")).upload(http, scale=0.25, offset=100),
    ]
    assert len(set(ids)) == 4
    for raster in ids:
        ground = located(http, SATELLITE, {"dem": raster, "geoid": "none"}, scattered(200))
        lon, lat, height = to_geodetic(ground)
        column, row = dem.pixel(lon, lat)
        assert abs(200 + 1.25 * column - 0.5 * row - height).max() < TOLERANCE


def world_geoid(west):
    lon, lat = np.meshgrid(west + np.arange(360.0), np.arange(90.0, -91, -1))
    return Dem(30 * np.sin(np.radians(37 * lon)) + lat / 9, centred_at(west, 90, 1, -1))


@pytest.mark.parametrize(("seam", "lon"), [(0, -0.5), (0, 0), (-180, 179.5), (-180, 180), (0, 180)])
def test_a_global_geoid_is_interpolated_across_its_seam(http, seam, lon):
    radar = Radar(lon=lon, lat=-16.8)
    dem = dem_at(radar, hills(100, 300, 6), 120)
    terrain = dem.but(geoid=world_geoid(seam)).terrain(http)
    oracle = dem.but(geoid=world_geoid(round(lon) - 180))
    assert abs(oracle.clearance(located(http, radar, terrain, scattered(300)))).max() < TOLERANCE
    places = places_around(radar, 4000, 300)
    assert abs(geo2rdr(http, radar, terrain, places)["height"] - oracle.height(*places)).max() < TOLERANCE


@both_interpolations
def test_a_global_dem_is_interpolated_across_its_seam(http, interpolation):
    radar = RADARS["antimeridian"].but(range_step=100)
    dem, oracle = (world_geoid(west).but(interpolation=interpolation) for west in (-180, 0))
    assert abs(oracle.clearance(located(http, radar, dem.terrain(http), scattered(500)))).max() < TOLERANCE


def test_either_way_of_writing_the_antimeridian(http):
    radar, values, pixels = RADARS["antimeridian"].but(range_step=20), hills(201, 900, 3), scattered(500)
    dems = [Dem(values, centred_at(west, -16.3, 0.005, -0.005), geoid=world_geoid(0)) for west in (179.5, -180.5)]
    first, second = (rdr2geo(http, radar, dem.terrain(http), pixels) for dem in dems)
    assert length(position_of(first) - position_of(second)).max() < 1e-6
    assert abs(dems[0].but(geoid=world_geoid(0)).clearance(position_of(first))).max() < TOLERANCE
    assert -180 <= first["lon"].min() < -179.5 < 179.5 < first["lon"].max() <= 180
    assert np.ptp(wrapped(first["lon"] - 180)) < 1
    for turns in (-360, 0, 360):
        back = geo2rdr(http, radar, dems[1].terrain(http), (first["lon"] + turns, first["lat"]))
        assert abs(np.array([back["sample"], back["line"]]) - pixels).max() < 1e-5


@pytest.mark.parametrize(
    ("dem_crs", "geoid_model", "cause"),
    [
        ("EPSG:4326", None, "geoid"),
        ("EPSG:4326+5773", None, "EGM96"),
        ("EPSG:4326+3855", None, "EGM2008"),
        ("EPSG:4979", "5773", "ellipsoid"),
        ("EPSG:4326+3855", "5773", "EGM2008.*EGM96|EGM96.*EGM2008"),
    ],
)
def test_a_height_datum_that_is_unknown_or_in_conflict_is_refused(http, dem_crs, geoid_model, cause):
    transform = centred_at(11, 47, 0.5, -0.5)
    terrain = {"dem": upload_raster(http, np.ones((3, 3)), transform, dem_crs)}
    if geoid_model:
        terrain["geoid"] = upload_raster(http, np.ones((3, 3)), transform, tags={"target_crs_epsg_code": geoid_model})
    detail = refusal(http.post("/v1/rdr2geo", json=request_for({"scene": SATELLITE}, terrain, MIDDLE, ["lon"])))
    assert detail.startswith("terrain.geoid")
    assert re.search(cause, detail)


def test_a_dem_that_declares_ellipsoidal_heights_needs_no_geoid(http):
    terrain = {"dem": upload_raster(http, np.full((3, 3), 25.0), centred_at(11, 47, 0.5, -0.5), "EPSG:4979")}
    assert rdr2geo(http, SATELLITE, terrain, MIDDLE, ["height"]) == pytest.approx(25, abs=TOLERANCE)
