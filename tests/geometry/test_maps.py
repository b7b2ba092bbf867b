"""DEMs and domains in other coordinate systems, against pyproj."""

import numpy as np
import pytest

from tests.geometry.asking import ECEF, LEVEL, NO_POINT, PIXEL, SOLVED, TOLERANCE, geo2rdr, located, request_for
from tests.geometry.dems import dem_at, from_lon_lat, hills, places_around, to_lon_lat
from tests.geometry.earth import length, position_of, to_ecef
from tests.geometry.radar import MIDDLE, SATELLITE, Radar, scattered
from tests.support.calls import refusal

PLACES = {
    "EPSG:32632": (11.3, 46.5),
    "EPSG:32633": (3.0, 61.0),  # two zones from its own
    "EPSG:32719": (-70.2, -33.0),
    "EPSG:32660": (180.0, 52.0),
    "EPSG:32701": (180.0, -0.01),
    "EPSG:3031": (180.0, -84.0),
    "EPSG:3413": (-45.0, 90.0),
    "EPSG:32761": (20.0, -90.0),  # polar stereographic, with a false origin
    "EPSG:3976": (70.0, -66.0),
    "EPSG:3857": (11.3, 46.5),
    "EPSG:3035": (11.3, 46.5),  # northing first
    "EPSG:6933": (100.0, 13.0),
    "EPSG:2193": (174.0, -41.0),
    "EPSG:4258": (11.3, 46.5),
    "+proj=lcc +lat_1=33 +lat_2=45 +lon_0=-97 +datum=WGS84 +units=us-ft": (-105.0, 40.0),
    "+proj=tmerc +lat_0=30 +lon_0=10 +k=0.9999 +x_0=1000 +datum=WGS84": (11.3, 46.5),
}
every_crs = pytest.mark.parametrize("crs", PLACES)


@every_crs
def test_a_domain_is_where_pyproj_puts_it(http, crs):
    radar = Radar(*PLACES[crs])
    x, y = from_lon_lat(crs).transform(*places_around(radar, 150e3, 300))
    expected = to_ecef(*to_lon_lat(crs, x, y), 0)
    found = geo2rdr(http, radar, LEVEL, (x, y), ["lon", "lat", *PIXEL, *ECEF], crs=crs)
    assert length(position_of(found) - expected).max() < TOLERANCE
    assert length(np.stack([found[name] for name in ECEF], axis=-1) - expected).max() < TOLERANCE
    assert radar.miss(found["sample"], found["line"], expected).max() < TOLERANCE


@every_crs
def test_a_dem_is_where_pyproj_puts_it(http, crs):
    """Its slopes reach 45 degrees, so a shift shows as much in height."""
    radar = Radar(*PLACES[crs], incidence=50)
    dem = dem_at(radar, hills(200, 1000, 4), 80, crs)
    terrain, pixels = dem.terrain(http), scattered(500)
    ground = located(http, radar, terrain, pixels)
    assert abs(dem.clearance(ground)).max() < TOLERANCE
    assert radar.miss(*pixels, ground).max() < TOLERANCE
    places = places_around(radar, 9000, 500)
    heights = geo2rdr(http, radar, terrain, places, ["height"])
    np.testing.assert_allclose(heights, dem.height(*places), rtol=0, atol=TOLERANCE)


@pytest.mark.parametrize(("crs", "step"), [("EPSG:32632", 1), ("EPSG:32633", 900), ("EPSG:3031", 2), ("EPSG:3035", 30)])
def test_a_grid_on_a_projected_dem_s_own_centres_has_its_pixels(http, crs, step):
    radar = Radar(*PLACES[crs])
    values = hills(60, 300, 2)
    values[20, 30] = np.nan
    dem = dem_at(radar, values, step, crs)
    x, y = dem.transform.c + step / 2, dem.transform.f - step / 2
    grid = {"x": {"start": x, "step": step, "count": 60}, "y": {"start": y, "step": -step, "count": 60}}
    heights = geo2rdr(http, radar, dem.terrain(http), {"grid": grid}, ["height"], crs=crs)
    np.testing.assert_allclose(heights, values, rtol=0, atol=1e-3)


@pytest.mark.parametrize("crs", ["EPSG:32632", "EPSG:3035"])
def test_coordinates_that_are_no_place_have_no_value(http, crs):
    x, y = from_lon_lat(crs).transform(SATELLITE.lon, SATELLITE.lat)
    found = geo2rdr(http, SATELLITE, LEVEL, ([x, 1e9, np.nan, 1e300], y), crs=crs)
    assert found["status"].tolist() == [SOLVED, NO_POINT, NO_POINT, NO_POINT]
    assert (found["sample"][0], found["line"][0]) == pytest.approx(MIDDLE, abs=1e-3)


@pytest.mark.parametrize("crs", ["EPSG:999999", "UTM", "", "EPSG:4978", "EPSG:4326+5773"])
def test_a_crs_that_is_unknown_or_not_a_map_is_refused(http, crs):
    request = request_for({"scene": SATELLITE}, LEVEL, (11, 46), ["line"], crs=crs)
    assert refusal(http.post("/v1/geo2rdr", json=request)).startswith("crs")
