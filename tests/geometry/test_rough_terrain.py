"""Cliffs, layover, voids and edges, against a scan of each pixel's whole circle."""

import numpy as np
import pytest

from tests.geometry.asking import IN_VOID, LAYOVER, OFF_DEM, OUT_OF_SIGHT, PLACE, SOLVED, TOLERANCE, rdr2geo
from tests.geometry.dems import dem_at, geoid_at, hills, profile_dem
from tests.geometry.earth import position_of, to_geodetic
from tests.geometry.radar import AIRCRAFT, RADARS, SATELLITE, scattered
from tests.geometry.scans import circle_between

STEEP = SATELLITE.but(incidence=22, height=700)
LOW_FLIGHT = AIRCRAFT.but(incidence=75, slant_range=2600, height=300, range_step=2.4)  # 970 m up, among peaks of 2000
OVERHEAD = AIRCRAFT.but(incidence=6, slant_range=5000, height=500, range_step=0.7)


def holed(values, share, seed=3):
    """With single voids, and with patches of them."""
    patches = hills(len(values), 1, 3, seed)
    single = np.random.default_rng(seed).random(values.shape) < share / 8
    return np.where(single | (patches < np.quantile(patches, share)), np.nan, values)


def terraces():
    return np.round(hills(300, 4, 9)) * 400


CASES = {
    "alps": (STEEP, lambda radar: dem_at(radar, hills(400, 2000, 4), 45).but(geoid=geoid_at(radar))),
    "noise": (SATELLITE, lambda radar: dem_at(radar, hills(400, 600, 0), 30)),
    "cliffs": (STEEP, lambda radar: dem_at(radar, terraces(), 30)),
    "cliffs of 1 m pixels": (SATELLITE.but(range_step=0.1), lambda radar: dem_at(radar, terraces() / 10, 1)),
    "a wall": (SATELLITE, lambda radar: profile_dem(radar, lambda away: np.where(away > 0, 1500.0, 0))),
    "voids": (STEEP, lambda radar: dem_at(radar, holed(hills(300, 1500, 5), 0.2), 30)),
    "cliffs and voids": (SATELLITE, lambda radar: dem_at(radar, holed(terraces(), 0.1), 30)),
    "crests among voids": (STEEP, lambda radar: dem_at(radar, holed(np.round(hills(300, 4, 10)) * 1000, 0.6), 30)),
    "a small DEM": (STEEP, lambda radar: dem_at(radar, hills(100, 1500, 3), 30)),
    "warped, with voids": (STEEP, lambda radar: dem_at(radar, holed(hills(200, 1500, 4), 0.1), 30, "EPSG:32632")),
    "aircraft": (RADARS["aircraft, left and squinted"], lambda radar: dem_at(radar, hills(300, 2000, 4), 30)),
    "below the peaks": (LOW_FLIGHT, lambda radar: dem_at(radar, hills(300, 2000, 9), 40)),
    "near nadir": (OVERHEAD, lambda radar: dem_at(radar, hills(300, 1000, 5), 30)),
    "satellite near nadir": (STEEP.but(incidence=0.5), lambda radar: dem_at(radar, hills(300, 1500, 3), 400)),
    "pole": (RADARS["south pole"], lambda radar: dem_at(radar, holed(hills(300, 1500, 4), 0.05), 30)),
}


@pytest.mark.parametrize("interpolation", ["bilinear", "bicubic"])
@pytest.mark.parametrize("case", CASES)
def test_every_solution_is_true_and_none_is_missed(http, case, interpolation):
    radar, make = CASES[case]
    dem = make(radar).but(interpolation=interpolation)
    pixels = scattered(4000)
    if case == "cliffs of 1 m pixels":
        pixels[1] = 475 + pixels[1] / 20
    found = rdr2geo(http, radar, dem.terrain(http), pixels)
    solved = found["status"] == SOLVED
    assert solved.sum() > 200
    assert set(found["status"][~solved]) <= {OUT_OF_SIGHT, OFF_DEM, IN_VOID}

    ground = position_of(found[solved])
    assert radar.miss(*pixels[:, solved], ground).max() < TOLERANCE
    # Distance from the surface: on a cliff a hair's breadth sideways is much more in height.
    nudged = np.array([dem.clearance(ground + 1e-3 * axis) for axis in (*np.eye(3), *-np.eye(3))])
    gradient = np.sqrt(np.nansum((nudged - dem.clearance(ground)) ** 2, axis=0) / 2) / 1e-3
    assert (abs(dem.clearance(ground)) / np.maximum(gradient, 1)).max() < TOLERANCE

    failed = np.flatnonzero(~solved)[:80]
    scan = circle_between(radar, *pixels[:, failed], np.nanmin(dem.values) - 300, np.nanmax(dem.values) + 300, 1200)
    clearance = dem.clearance(scan)
    crossed = (clearance[:, 1:] * clearance[:, :-1] < 0).any(axis=1)
    assert not crossed.any(), pixels[:, failed[crossed]].T.tolist()
    if case.startswith(("near", "below")):
        return
    met_void = (np.isnan(clearance) & dem.covers(*to_geodetic(scan)[:2])).any(axis=1)
    met_edge = ~dem.covers(*to_geodetic(scan)[:2]).all(axis=1)
    assert met_edge[found["status"][failed] == OFF_DEM].all()
    assert met_void[found["status"][failed] == IN_VOID].all()


def test_a_pixel_in_layover_never_gets_the_inverted_slope(http):
    dem, pixels = dem_at(STEEP, hills(400, 2000, 4), 60), scattered(2000)
    found = rdr2geo(http, STEEP, dem.terrain(http), pixels, [*PLACE, "layover_shadow"])
    assert (found["layover_shadow"] == LAYOVER).sum() > 200
    just_above = circle_between(STEEP, *pixels, found["height"], found["height"] + 1e-3, 2)
    assert (np.diff(dem.clearance(just_above)) > 0).all()
