"""What the readers give, the other routes accept unchanged."""

from dataclasses import replace

import numpy as np
import pytest

from tests.products.projecting import distance, points, scattered, scene_of, to_ground, to_image
from tests.products.reading import posted_scenes, scenes_of, value
from tests.support import nisar_files as nisar
from tests.support import sentinel1_files as s1
from tests.support.calls import fetch
from tests.support.product_track import Track, stamp, to_ecef
from tests.support.sentinel1_files import Annotation, orbit_file

IW1, GRD = Annotation(), Annotation.grd()


@pytest.mark.parametrize(("annotation", "burst"), [(IW1, 2), (Annotation.stripmap(), 0)], ids=["burst", "stripmap"])
def test_an_slc_lands_where_its_orbit_says(http, annotation, burst):
    sample, line, height = scattered(annotation.lines, annotation.samples)
    expected = annotation.track.ground(annotation.line_time(line, burst), annotation.slant_range(sample), height)
    assert distance(to_ground(http, scene_of(http, annotation.xml(), burst), sample, line, height), expected) < 1e-3


@pytest.mark.parametrize("index", [0, 1])
def test_an_rslc_lands_where_its_orbit_says(http, index):
    _, range_step, samples = nisar.FREQUENCIES["AB"[index]]
    sample, line, height = scattered(nisar.LINES, samples)
    expected = Track().ground(line * nisar.AZIMUTH_STEP, nisar.NEAR_RANGE + sample * range_step, height, "left")
    scene = scene_of(http, nisar.hdf5(nisar.rslc_datasets()), index)
    assert distance(to_ground(http, scene, sample, line, height), expected) < 1e-3


def test_the_bistatic_delay_as_a_correction_reproduces_the_tie_points(http):
    entry = posted_scenes(http, IW1.xml())[1]
    burst, line, sample, _, _, lon, lat = IW1.ties()
    pixels, expected = (sample[burst == 1], line[burst == 1], s1.HEIGHT), to_ecef(lon, lat, s1.HEIGHT)[burst == 1]
    corrected = {**entry["scene"], "azimuth_correction": entry["polynomials"]["bistatic_delay"]["poly"]}
    assert distance(to_ground(http, entry["scene"], *pixels), expected) > 1.5
    assert distance(to_ground(http, corrected, *pixels), expected) < 5e-3


def test_the_deramping_phase_gives_a_bursts_ramp(http):
    poly = posted_scenes(http, IW1.xml())[0]["polynomials"]["deramping_phase"]["poly"]
    sample, line, _ = scattered(IW1.lines, IW1.samples)
    layers = [{"name": op, "poly": poly, "transform": [{"op": op}]} for op in ("cos", "sin")]
    ramp = fetch(http, "/v1/poly2d/evaluate", {"layers": layers, "points": points(sample, line)})
    phase = value(scenes_of(IW1.xml())[0].polynomials["deramping_phase"], sample, line)
    np.testing.assert_allclose(ramp["cos"] + 1j * ramp["sin"], np.exp(1j * phase), rtol=0, atol=1e-9)


def test_a_precise_orbit_moves_the_ground_by_the_orbits_difference_only(http):
    scene, pixels = scene_of(http, IW1.xml()), scattered(IW1.lines, IW1.samples)
    before = to_ground(http, scene, *pixels)

    def swapped(track, **span):
        reply = http.post("/v1/orbits/read", content=orbit_file(track, np.arange(-3003, 3000, 10)), params=span)
        return to_ground(http, {**scene, "orbit": reply.raise_for_status().json()["orbit"]}, *pixels)

    assert distance(swapped(IW1.track), before) < 1e-3
    assert distance(swapped(IW1.track, start=stamp(-1), stop=stamp(4)), swapped(IW1.track)) < 1e-6
    assert 0.05 < distance(swapped(replace(IW1.track, lon=IW1.track.lon + 1e-6)), before) < 0.1


def test_a_grd_point_midway_between_records_makes_the_round_trip(http):
    scene, sample, line = scene_of(http, GRD.xml()), np.linspace(0, GRD.samples - 1, 9), 2.5 / s1.AZIMUTH_STEP
    ground = to_ground(http, scene, sample, line, 400)
    assert distance(ground, GRD.track.ground(2.5, GRD.slant_range(sample, 2.5), 400)) < 1e-3
    back = to_image(http, scene, ground)
    np.testing.assert_allclose([back["sample"] - sample, back["line"] - line], 0, atol=1e-3)


def test_a_point_200_km_off_a_grd_is_never_folded_back_inside(http):
    far = GRD.track.ground(2.5, GRD.slant_range(GRD.samples) + np.array([-1e3, 140e3, 200e3]))
    found = to_image(http, scene_of(http, GRD.xml()), far, ["sample", "status"])
    assert found["status"].tolist() == [0, 8, 8]
    assert np.isnan(found["sample"][1:]).all()
