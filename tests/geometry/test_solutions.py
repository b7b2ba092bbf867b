"""Each kind of radar on each kind of terrain: a solution lies on its pixel's circle and on the surface."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.geometry.asking import (
    LEVEL,
    NO_DATA,
    NO_POINT,
    OUT_OF_SIGHT,
    OUTSIDE_ORBIT,
    SCENE_LAYERS,
    SOLVED,
    TOLERANCE,
    WRONG_SIDE,
    geo2rdr,
    located,
    rdr2geo,
)
from tests.geometry.dems import dem_at, geoid_at, hills, places_around
from tests.geometry.earth import length, position_of, to_ecef, to_geodetic
from tests.geometry.radar import ABEAM, AIRCRAFT, MIDDLE, RADARS, SATELLITE, WAVELENGTH, Radar, scattered

every_radar = pytest.mark.parametrize("radar", RADARS.values(), ids=RADARS)


@every_radar
def test_pixels_on_a_constant_height(http, radar):
    pixels = scattered(500, margin=0.3)
    ground = located(http, radar, {"height": 812.5}, pixels)
    assert radar.miss(*pixels, ground).max() < TOLERANCE
    assert abs(to_geodetic(ground)[2] - 812.5).max() < 1e-5


@every_radar
def test_points_bring_their_own_heights_in_place_of_the_terrain(http, radar):
    heights = np.random.default_rng(1).uniform(-400, 4000, 300)
    pixels = scattered(300)
    there = rdr2geo(http, radar, {"height": 77}, (*pixels, heights))
    assert (there["height"] == heights).all()
    assert radar.miss(*pixels, position_of(there)).max() < TOLERANCE

    places = places_around(radar, 2000, 300)
    back = geo2rdr(http, radar, None, (*places, heights))
    assert radar.miss(back["sample"], back["line"], to_ecef(*places, heights)).max() < TOLERANCE


@every_radar
@pytest.mark.parametrize("interpolation", ["bilinear", "bicubic"])
def test_both_ways_on_hills_above_a_geoid(http, radar, interpolation):
    dem = dem_at(radar, hills(300, 900, 6), 60).but(interpolation=interpolation, geoid=geoid_at(radar))
    terrain, pixels = dem.terrain(http), scattered(1500)
    ground = located(http, radar, terrain, pixels)
    assert radar.miss(*pixels, ground).max() < TOLERANCE
    assert abs(dem.clearance(ground)).max() < TOLERANCE

    places = places_around(radar, 4000, 1500)
    found = geo2rdr(http, radar, terrain, places)
    assert abs(found["height"] - dem.height(*places)).max() < TOLERANCE
    assert radar.miss(found["sample"], found["line"], to_ecef(*places, dem.height(*places))).max() < TOLERANCE


@pytest.mark.parametrize("radar", [SATELLITE, AIRCRAFT], ids=["satellite", "aircraft"])
@pytest.mark.parametrize("squint", [-40, 15])
def test_a_strong_squint(http, radar, squint):
    hertz = 2 * radar.speed * np.sin(np.radians(squint)) / WAVELENGTH
    doppler = {"coeffs": [[hertz, 0.01 * hertz]], "x_mean": radar.slant_range, "x_norm": radar.slant_range}
    radar = radar.but(incidence=60, polys={"doppler": doppler})
    pixels = scattered(200)
    found = rdr2geo(http, radar, LEVEL, pixels)
    assert radar.miss(*pixels, position_of(found)).max() < TOLERANCE
    back = geo2rdr(http, radar, LEVEL, (found["lon"], found["lat"]))
    assert radar.miss(back["sample"], back["line"], position_of(found)).max() < TOLERANCE


@pytest.mark.parametrize("cubic", [-30, 30])
def test_a_doppler_need_mean_nothing_outside_its_scene(http, cubic):
    """The scene lasts 0.7 s, and its ground is abeam 20 s later."""
    radar = SATELLITE.but(polys={"doppler": {"coeffs": [[47e3], [0], [0], [cubic]], "y_mean": ABEAM, "y_norm": 0.33}})
    pixels = scattered(50)
    there = rdr2geo(http, radar, LEVEL, pixels)
    back = geo2rdr(http, radar, LEVEL, (there["lon"], there["lat"]))
    assert abs(np.array([back["sample"], back["line"]]) - pixels).max() < 2e-5


def test_ground_that_is_level_with_an_aircraft_is_in_sight(http):
    radar = AIRCRAFT.but(incidence=90, height=3000)
    heights = radar.height + np.arange(-30, 60, 3.0)
    found = rdr2geo(http, radar, None, (*MIDDLE, heights))
    assert (found["status"] == SOLVED).all()
    assert (geo2rdr(http, radar, None, (found["lon"], found["lat"], heights))["status"] == SOLVED).all()


@pytest.mark.parametrize("radar", [SATELLITE, AIRCRAFT], ids=["satellite", "aircraft"])
def test_ranges_down_to_the_altitude(http, radar):
    radar = radar.but(incidence=0)  # the middle pixel is the nadir
    beyond = np.array([-50, -0.01, 0.001, 0.01, 0.1, 1, 10, 100, 1000])
    samples = MIDDLE[0] + beyond / radar.range_step
    found = rdr2geo(http, radar, LEVEL, (samples, MIDDLE[1]))
    assert found["status"].tolist() == np.where(beyond > 0, SOLVED, OUT_OF_SIGHT).tolist()
    assert radar.miss(samples, np.full(9, MIDDLE[1]), position_of(found))[2:].max() < TOLERANCE


@pytest.mark.parametrize("side", ["left", "right"])
def test_a_mirror_image_across_the_track_is_on_the_wrong_side(http, side):
    radar = Radar(side=side)
    other = radar.scene(look_side={"left": "right", "right": "left"}[side])
    mirror = rdr2geo(http, other, LEVEL, MIDDLE)[0]
    assert length(position_of(mirror) - radar.target) > 800e3
    found = geo2rdr(http, radar, LEVEL, ([radar.lon, mirror["lon"]], [radar.lat, mirror["lat"]]))
    assert found["status"].tolist() == [SOLVED, WRONG_SIDE]


def assert_only_a_status(failed):
    for name in set(failed.dtype.names) - {"status"}:
        assert (failed[name] == NO_DATA if failed[name].dtype == np.uint8 else np.isnan(failed[name])).all(), name


def test_each_bad_place_has_its_status_and_spoils_no_other(http):
    radar = SATELLITE
    beyond_horizon = to_geodetic(radar.target + 4e6 * radar.axes[1])[:2]
    places = [
        (radar.lon, radar.lat, SOLVED),
        (radar.lon, radar.lat + 20, OUTSIDE_ORBIT),
        (np.nan, radar.lat, NO_POINT),
        (radar.lon, 91, NO_POINT),
        (*beyond_horizon, OUT_OF_SIGHT),
        (radar.lon + 720, radar.lat, SOLVED),
    ]
    lon, lat, status = np.transpose(places)
    found = geo2rdr(http, radar, LEVEL, ([*lon, radar.lon - 180], [*lat, -radar.lat]), SCENE_LAYERS)
    assert found["status"][:-1].tolist() == status.tolist()
    assert found["status"][-1] in (OUTSIDE_ORBIT, WRONG_SIDE, OUT_OF_SIGHT)  # the antipode
    assert_only_a_status(found[found["status"] != SOLVED])
    assert found[:1].tobytes() == geo2rdr(http, radar, LEVEL, (radar.lon, radar.lat), SCENE_LAYERS).tobytes()
    assert found["lon"][5] == pytest.approx(radar.lon, abs=1e-12)


@pytest.mark.parametrize("on_dem", [False, True])
def test_each_bad_pixel_has_its_status_and_spoils_no_other(http, on_dem):
    terrain = dem_at(SATELLITE, hills(100, 300, 5)).terrain(http) if on_dem else LEVEL
    pixels = [
        (*MIDDLE, SOLVED),
        (-100e3, 500, OUT_OF_SIGHT),  # a range below the altitude
        (-500e3, 500, OUT_OF_SIGHT),  # a negative range
        (2e6, 500, OUT_OF_SIGHT),  # beyond the horizon
        (1e8, 500, OUT_OF_SIGHT),  # beyond the Earth
        (1000, 1e6, OUTSIDE_ORBIT),
        (-100e3, -1e6, OUTSIDE_ORBIT),  # the lower of two codes
        (1000, np.nan, NO_POINT),
    ]
    sample, line, status = np.transpose(pixels)
    found = rdr2geo(http, SATELLITE, terrain, (sample, line), SCENE_LAYERS)
    assert found["status"].tolist() == status.tolist()
    assert_only_a_status(found[1:])
    assert found[:1].tobytes() == rdr2geo(http, SATELLITE, terrain, MIDDLE, SCENE_LAYERS).tobytes()


def test_a_point_without_a_height_has_no_value(http):
    assert rdr2geo(http, SATELLITE, LEVEL, (*MIDDLE, [0, np.nan]))["status"].tolist() == [SOLVED, NO_POINT]
    place = SATELLITE.lon, SATELLITE.lat
    assert geo2rdr(http, SATELLITE, LEVEL, (*place, [0, np.nan]))["status"].tolist() == [SOLVED, NO_POINT]


@settings(max_examples=40)
@given(
    lon=st.floats(-180, 180),
    lat=st.floats(-90, 90),
    heading=st.floats(-180, 180),
    incidence=st.floats(35, 70),
    side=st.sampled_from(["left", "right"]),
    interpolation=st.sampled_from(["hermite", "lagrange"]),
    platform=st.sampled_from([SATELLITE, AIRCRAFT]),
    squint=st.none() | st.floats(-5, 5),
    height=st.floats(-400, 5000),
)
def test_the_round_trip_closes_to_a_millimetre(http, platform, squint, **aim):
    radar = platform.but(**aim) if squint is None else platform.but(**aim).with_polys(squint)
    terrain, pixels = {"height": radar.height}, scattered(40)
    there = rdr2geo(http, radar, terrain, pixels)
    back = geo2rdr(http, radar, terrain, (there["lon"], there["lat"]))
    assert np.hypot((back["sample"] - pixels[0]) * radar.range_step, (back["line"] - pixels[1]) * 5).max() < 1e-3


@settings(max_examples=12)
@given(lon=st.floats(-180, 180), lat=st.floats(-90, 90), heading=st.floats(-180, 180), seed=st.integers(0, 99))
def test_the_round_trip_from_gentle_hills_closes_to_a_millimetre(http, seed, **aim):
    radar = SATELLITE.but(**aim)
    terrain, places = dem_at(radar, hills(80, 300, 5, seed), 90).terrain(http), places_around(radar, 3000, 200, seed)
    there = geo2rdr(http, radar, terrain, places)
    back = located(http, radar, terrain, (there["sample"], there["line"]))
    assert length(back - to_ecef(*places, there["height"])).max() < 1e-3


def test_the_middle_pixel_is_where_the_radar_was_aimed(http):
    found = geo2rdr(http, SATELLITE, LEVEL, (SATELLITE.lon, SATELLITE.lat), ["sample", "line", "azimuth_time"])
    assert found[0].tolist() == pytest.approx((*MIDDLE, ABEAM), abs=1e-6)
