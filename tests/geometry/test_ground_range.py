"""Scenes whose samples are even in ground range."""

import numpy as np
import pytest
from numpy.polynomial.polynomial import polyval
from scipy.optimize import brentq

from tests.geometry.asking import BEYOND_MODEL, LEVEL, SOLVED, TOLERANCE, geo2rdr, offsets, rdr2geo, request_for
from tests.geometry.earth import position_of, to_geodetic
from tests.geometry.radar import ABEAM, MIDDLE, SATELLITE
from tests.support.calls import refusal

SAMPLES, STEP, START = 8000, 10.0, 250.0
# The curve turns back some 190 km of ground beyond the swath, as a real one does.
RECORDS = [
    {"azimuth_time": ABEAM + time, "slant_range_origin": origin, "coeffs": [0, slope, -1.5e-6, -6e-12]}
    for time, origin, slope in [(-0.2, 830e3, 1.85), (0.05, 830.02e3, 1.852), (0.25, 830.01e3, 1.849)]
]


def ground_range_scene(radar=SATELLITE, records=RECORDS):
    grid = {name: radar.scene()["radar_grid"][name] for name in ("azimuth_start", "azimuth_step", "lines")}
    grid |= {"samples": SAMPLES, "ground_range_start": START, "ground_range_step": STEP}
    return radar.scene(kind="ground_range", radar_grid=grid, slant_to_ground=records)


def slant_sample(sample, line, records=RECORDS):
    """The slant-range scene's sample at the same range."""
    table = np.array([[r["azimuth_time"], r["slant_range_origin"], *r["coeffs"]] for r in records]).T
    origin, *coeffs = (np.interp(SATELLITE.nominal(0, line)[1], table[0], column) for column in table[1:])
    slant_range = origin + brentq(lambda x: polyval(x, coeffs) - START - STEP * sample, -2e4, 8e4, xtol=1e-9)
    return MIDDLE[0] + (slant_range - SATELLITE.slant_range) / SATELLITE.range_step


@pytest.mark.parametrize("records", [RECORDS, RECORDS[:1]], ids=["three records", "one"])
@pytest.mark.parametrize("radar", [SATELLITE, SATELLITE.with_polys(0.01)], ids=["plain", "corrected"])
def test_before_on_between_and_after_the_records(http, radar, records):
    scene = ground_range_scene(radar, records[::-1])
    sample, line = (axis.ravel() for axis in np.meshgrid([-100, 0, 3333.3, 7999, 8099], [0, 200, 387.5, 725, 1000]))
    slant = np.array([slant_sample(*pixel, records) for pixel in zip(sample, line, strict=True)])
    there = rdr2geo(http, scene, LEVEL, (sample, line))
    assert radar.miss(slant, line, position_of(there)).max() < TOLERANCE
    back = geo2rdr(http, scene, LEVEL, (there["lon"], there["lat"]))
    assert abs(np.array([back["sample"] - sample, back["line"] - line])).max() < 2e-5
    to_slant = offsets(http, scene, radar, LEVEL, (sample, line), ["range_offset"])
    assert to_slant == pytest.approx(slant - sample, abs=TOLERANCE)


def test_far_off_the_swath_is_a_status_and_never_folds_back_inside(http):
    scene, metres = ground_range_scene(), np.arange(-300e3, 600e3, 1000)
    places = to_geodetic(SATELLITE.target + metres[:, None] * SATELLITE.axes[1])[:2]
    found = geo2rdr(http, scene, LEVEL, places)
    solved = found["status"] == SOLVED
    assert set(found["status"][~solved]) == {BEYOND_MODEL}
    assert (np.diff(np.flatnonzero(solved)) == 1).all()
    assert (np.diff(found["sample"][solved]) > 0).all()
    assert np.nanmin(found["sample"]) < -100 < SAMPLES + 100 < np.nanmax(found["sample"])
    assert rdr2geo(http, scene, LEVEL, ([-20e3, 28e3], 0))["status"].tolist() == [BEYOND_MODEL] * 2
    assert offsets(http, SATELLITE, scene, LEVEL, (100e3, 0), ["status"]) == BEYOND_MODEL


@pytest.mark.parametrize(
    ("records", "cause"),
    [
        ([], "at least 1"),
        (RECORDS[:1] * 2, "azimuth_time of its own"),
        ([{**RECORDS[0], "coeffs": [0, 1.85, -2e-5]}], "must rise"),
        ([{**RECORDS[0], "coeffs": [0, -1.85]}], "must rise"),
        ([{**RECORDS[0], "coeffs": [5]}], "must rise"),
    ],
)
def test_bad_records_are_refused(http, records, cause):
    request = request_for({"scene": ground_range_scene(records=records)}, LEVEL, MIDDLE, ["lon"])
    detail = refusal(http.post("/v1/rdr2geo", json=request))
    assert detail.startswith("scene.slant_to_ground")
    assert cause in detail
