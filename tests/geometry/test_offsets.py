"""Pairs of scenes."""

import numpy as np
import pytest

from tests.geometry.asking import LEVEL, OUTSIDE_ORBIT, PAIR_LAYERS, PLACE, SOLVED, TOLERANCE, offsets, rdr2geo
from tests.geometry.dems import dem_at, hills
from tests.geometry.earth import dot, length, position_of, unit
from tests.geometry.radar import LINES, MIDDLE, RADARS, SAMPLES, SATELLITE, WAVELENGTH, scattered

ACROSS_RANGE = np.linspace(0, SAMPLES - 1, 41), MIDDLE[1]


@pytest.mark.parametrize("radar", RADARS.values(), ids=RADARS)
def test_the_secondary_pixel_shows_the_same_ground(http, radar):
    other = radar.but(moved=(60, -110, 40), delay=7 * radar.azimuth_step, range_step=2.2).with_polys(0.2)
    dem, (sample, line) = dem_at(radar, hills(200, 900, 4), 90), scattered(300)
    found = offsets(http, radar, other, dem.terrain(http), (sample, line), PLACE + PAIR_LAYERS)
    ground, there = position_of(found), (sample + found["range_offset"], line + found["azimuth_offset"])
    assert abs(dem.clearance(ground)).max() < TOLERANCE
    assert radar.miss(sample, line, ground).max() < TOLERANCE
    assert other.miss(*there, ground).max() < TOLERANCE

    (first, velocity), (second, _) = (
        radar.state(radar.corrected(sample, line)[1]),
        other.state(other.corrected(*there)[1]),
    )
    difference = length(second - ground) - length(first - ground)
    upward = radar.sign * unit(np.cross(velocity, first - ground))
    assert (dot(upward, ground) > 0).all()
    assert abs(found["range_difference"] - difference).max() < TOLERANCE / 2
    assert abs(found["geometric_phase"] - 4 * np.pi * difference / WAVELENGTH).max() < 0.01
    assert abs(found["perpendicular_baseline"] - dot(second - first, upward)).max() < TOLERANCE


def test_the_same_orbit_later_is_a_pure_azimuth_offset(http):
    found = offsets(http, SATELLITE, SATELLITE.but(delay=0.3), LEVEL, ACROSS_RANGE, PAIR_LAYERS)
    assert found["azimuth_offset"] == pytest.approx(0.3 / SATELLITE.azimuth_step, abs=1e-5)
    for name in ("range_offset", "range_difference", "perpendicular_baseline"):
        assert abs(found[name]).max() < 1e-5


@pytest.mark.parametrize("side", ["left", "right"])
def test_a_baseline_is_positive_upward_smooth_and_flips_with_the_scenes(http, side):
    radar = SATELLITE.but(side=side)
    other = radar.but(delay=0.3, moved=tuple(150 * radar.axes[1]))  # level, towards the target
    found = offsets(http, radar, other, LEVEL, ACROSS_RANGE, PAIR_LAYERS)
    baseline = found["perpendicular_baseline"]
    assert baseline[20] == pytest.approx(150 * np.cos(np.radians(35)), abs=0.01)
    assert found["range_difference"][20] == pytest.approx(-150 * np.sin(np.radians(35)), abs=0.02)
    assert (np.diff(baseline) < 0).all()
    assert abs(np.diff(baseline, 2)).max() < 1e-4
    same_ground = ACROSS_RANGE[0] + found["range_offset"], MIDDLE[1] + found["azimuth_offset"]
    swapped = offsets(http, other, radar, LEVEL, same_ground, PAIR_LAYERS)
    assert swapped["perpendicular_baseline"] == pytest.approx(-baseline, abs=0.02)
    for name in ("range_offset", "azimuth_offset", "range_difference"):
        assert swapped[name] == pytest.approx(-found[name], abs=TOLERANCE)


def test_each_scene_has_its_own_epoch_and_wavelength(http):
    later = "2026-03-26T09:26:53.589793Z"
    secondary = SATELLITE.scene(epoch=later, wavelength=0.05, orbit={**SATELLITE.orbit(), "epoch": later})
    found = offsets(http, SATELLITE, secondary, LEVEL, MIDDLE, PAIR_LAYERS)[0]
    assert (found["range_offset"], found["azimuth_offset"]) == pytest.approx((0, 0), abs=1e-5)
    assert found["geometric_phase"] == pytest.approx(4 * np.pi * 850e3 * (1 / 0.05 - 1 / WAVELENGTH), abs=0.01)


def test_in_image_needs_both_images_and_a_status_both_orbits(http):
    secondary = SATELLITE.but(delay=0.3).scene(orbit=SATELLITE.but(delay=0.3).orbit(np.arange(70, 111, 10)))
    found = offsets(http, SATELLITE, secondary, LEVEL, (0, [-100, 0, LINES - 1, 20_000]), ["in_image", "status"])
    assert found.tolist() == [(0, SOLVED), (1, SOLVED), (0, SOLVED), (255, OUTSIDE_ORBIT)]


def test_the_ground_is_that_of_rdr2geo(http):
    terrain, pixels = dem_at(SATELLITE, hills(150, 1500, 3)).terrain(http), scattered(500)
    pair, alone = offsets(http, SATELLITE, SATELLITE, terrain, pixels, PLACE), rdr2geo(http, SATELLITE, terrain, pixels)
    assert (pair["status"] == alone["status"]).all()
    assert np.nanmax(length(position_of(pair) - position_of(alone))) < 1e-6


@pytest.mark.parametrize("radar", [SATELLITE, RADARS["aircraft"]], ids=["satellite", "aircraft"])
def test_the_solvers_tolerance_leaves_no_fringe_between_a_scene_and_itself(http, radar):
    terrain = dem_at(radar, hills(200, 900, 4), 90).terrain(http)
    phase = offsets(http, radar, radar, terrain, scattered(2000), ["geometric_phase"])
    assert abs(phase).max() < 1e-4
