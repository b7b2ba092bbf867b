"""SICD scenes on the geometry routes, against range and range rate worked out here."""

from dataclasses import replace
from functools import cache
from types import SimpleNamespace

import numpy as np
import pytest
from numpy.polynomial.polynomial import polyder, polyval, polyval2d

from tests.geometry import asking
from tests.geometry.asking import PAIR_LAYERS, SCENE_LAYERS, SOLVED, TOLERANCE, geo2rdr, located, offsets, rdr2geo
from tests.geometry.dems import dem_at, geoid_at, hills
from tests.geometry.earth import east_north_up
from tests.products.projecting import distance, scattered, to_image
from tests.products.reading import scenes_of
from tests.support.calls import refusal
from tests.support.product_track import C, to_ecef, to_geodetic, unit
from tests.support.sentinel1_files import Annotation
from tests.support.sicd_files import CENTER_PIXEL, COLUMN_SPACING, EVERY_KIND, GRIDS, ROW_SPACING, Sicd

SPOTLIGHT, STRIPMAP, BISTATIC = Sicd("PFA"), Sicd("RGZERO", "left"), Sicd("PFA", bistatic=True)
ONE_OF_EACH = pytest.mark.parametrize("sicd", [SPOTLIGHT, STRIPMAP, BISTATIC], ids=str)
LEVEL = {"height": SPOTLIGHT.height}


@cache
def entry_of(sicd):
    return scenes_of(sicd.xml())[0]


def scene_of(sicd):
    return entry_of(sicd).scene.model_dump(exclude_none=True)


def place_of(sicd):
    lon, lat, _ = to_geodetic(sicd.center)
    return SimpleNamespace(lon=lon, lat=lat)


def pixel_error(found, sample, line):
    return np.hypot((found["sample"] - sample) * COLUMN_SPACING, (found["line"] - line) * ROW_SPACING).max()


def antennas(scene, time):
    """Positions and velocities [end, n, 3]."""
    collect = scene["collect"]
    if collect["kind"] == "monostatic":
        ends = [(np.array(collect["aperture"]), time)]
    else:
        reference, ends = polyval(time, np.array(collect["ground_reference"])), []
        for name, sign in (("transmitter", -1), ("receiver", 1)):
            path = np.array(collect[name])
            ends.append((path, time + sign * np.linalg.norm(polyval(time, path) - reference, axis=0) / C))
    return (np.array([polyval(at, polyder(path, order)).T for path, at in ends]) for order in (0, 1))


def ranging(scene, time, point):
    position, velocity = antennas(scene, time)
    sight = position - point
    return np.linalg.norm(sight, axis=-1).mean(axis=0), (unit(sight) * velocity).sum(axis=-1).mean(axis=0)


def metres_and_time(sicd, sample, line):
    ycol, xrow = (sample - CENTER_PIXEL[1]) * COLUMN_SPACING, (line - CENTER_PIXEL[0]) * ROW_SPACING
    return ycol, xrow, polyval2d(xrow, ycol, sicd.coa_time)


@pytest.mark.parametrize("side", ["left", "right"])
@pytest.mark.parametrize("grid", GRIDS)
def test_at_the_reference_height_the_scene_centre_pixel_lands_on_the_scene_centre(http, grid, side):
    sicd = Sicd(grid, side)
    terrain = {"height": entry_of(sicd).reference_height}
    assert distance(located(http, scene_of(sicd), terrain, CENTER_PIXEL[::-1]), sicd.center) < TOLERANCE


@pytest.mark.parametrize("sicd", EVERY_KIND, ids=str)
def test_a_pixel_makes_the_round_trip(http, sicd):
    scene, (sample, line, height) = scene_of(sicd), scattered(*sicd.shape)
    back = to_image(http, scene, located(http, scene, None, (sample, line, height)), ["sample", "line", "in_image"])
    assert pixel_error(back, sample, line) < TOLERANCE
    inside = (np.abs([line + 0.5, sample + 0.5] / np.c_[list(sicd.shape)] - 0.5) < 0.5).all(axis=0)
    np.testing.assert_array_equal(back["in_image"], inside)


def with_receiver_on_a_hill(sicd):
    """Standing still, 4 km from the scene centre and on the transmitter's side, so that the contours bend sharply."""
    scene, up = scene_of(sicd), unit(sicd.center)
    towards = unit(np.cross(np.cross(up, sicd.track.state(2.0)[0] - sicd.center), up))
    scene["collect"]["receiver"] = [(sicd.center + 4000 * towards + 2500 * up).tolist()]
    return scene


@pytest.mark.parametrize(
    ("sicd", "make"),
    [
        (Sicd("PLANE"), scene_of),
        (Sicd("XRGYCR", "left", bistatic=True), scene_of),
        (Sicd("XCTYAT", bistatic=True), with_receiver_on_a_hill),
    ],
    ids=["monostatic", "bistatic", "a receiver on a hill"],
)
def test_the_ground_has_the_range_and_range_rate_of_the_pixel_in_its_plane(http, sicd, make):
    scene, (sample, line, height) = make(sicd), scattered(*sicd.shape)
    height = sicd.height + height / 10
    ground, (ycol, xrow, time) = located(http, scene, None, (sample, line, height)), metres_and_time(sicd, sample, line)
    grid = scene["image_grid"]
    in_plane = sicd.center + np.outer(ycol, grid["sample_direction"]) + np.outer(xrow, grid["line_direction"])
    (slant_range, rate), (expected_range, expected_rate) = (ranging(scene, time, p) for p in (ground, in_plane))
    np.testing.assert_allclose(slant_range, expected_range, rtol=0, atol=TOLERANCE)
    np.testing.assert_allclose(rate, expected_rate, rtol=0, atol=TOLERANCE * sicd.track.speed / sicd.slant_range)
    assert pixel_error(to_image(http, scene, ground), sample, line) < TOLERANCE


@ONE_OF_EACH
def test_time_range_and_line_of_sight_are_those_of_the_centre_of_aperture(http, sicd):
    scene, pixels = {**scene_of(sicd), "collect_start": 7.0}, scattered(*sicd.shape)
    ground, time = located(http, scene, None, pixels), metres_and_time(sicd, *pixels[:2])[2]
    bisector = unit(unit(next(antennas(scene, time)) - ground).sum(axis=0))
    layers = ["azimuth_time", "slant_range", "los_east", "los_north", "los_up"]
    for found in rdr2geo(http, scene, None, pixels, layers), to_image(http, scene, ground, layers):
        np.testing.assert_allclose(found["azimuth_time"], time + 7, rtol=0, atol=1e-7)
        np.testing.assert_allclose(found["slant_range"], ranging(scene, time, ground)[0], rtol=0, atol=2 * TOLERANCE)
        for layer, axis in zip(layers[2:], east_north_up(*to_geodetic(ground)[:2]), strict=True):
            np.testing.assert_allclose(found[layer], (bisector * axis).sum(axis=1), rtol=0, atol=1e-8)


@ONE_OF_EACH
def test_on_mountains_with_layover_every_pixel_is_solved(http, sicd):
    place, scene = place_of(sicd), scene_of(sicd)
    dem = dem_at(place, hills(300, 1600, 2), 60).but(geoid=geoid_at(place))
    terrain, (sample, line, _) = dem.terrain(http), scattered(*sicd.shape, count=3000)
    ground = located(http, scene, terrain, (sample, line))
    assert np.abs(dem.clearance(ground)).max() < 5 * TOLERANCE
    back = geo2rdr(http, scene, terrain, to_geodetic(ground)[:2], ["sample", "line", "layover_shadow"])
    assert pixel_error(back, sample, line) < 5 * TOLERANCE
    assert (back["layover_shadow"] == asking.LAYOVER).mean() > 0.05


@ONE_OF_EACH
def test_only_pixels_that_land_in_a_void_or_off_the_dem_fail(http, sicd):
    values = np.where(np.random.default_rng(1).random((150, 150)) < 0.05, np.nan, 900.0)
    dem, scene, pixels = dem_at(place_of(sicd), values), scene_of(sicd), scattered(*sicd.shape, count=1000)[:2]
    level = rdr2geo(http, scene, {"height": 900}, pixels)
    place = level["lon"], level["lat"]
    expected = np.select([~dem.covers(*place), np.isnan(dem.height(*place))], [asking.OFF_DEM, asking.IN_VOID])
    assert set(expected) == {SOLVED, asking.OFF_DEM, asking.IN_VOID}
    np.testing.assert_array_equal(rdr2geo(http, scene, dem.terrain(http), pixels)["status"], expected)
    filled = located(http, scene, dem.terrain(http, fill_height=900), pixels)
    assert distance(filled, to_ecef(*place, 900)) < TOLERANCE


@ONE_OF_EACH
def test_each_point_without_a_solution_has_its_status(http, sicd):
    scene, (sample, line) = scene_of(sicd), CENTER_PIXEL[::-1]
    lines = np.array([line, np.nan, line - 600e3 / ROW_SPACING, line + 6000e3 / ROW_SPACING, -1e300])
    found = rdr2geo(http, scene, LEVEL, (sample, lines))
    assert found["status"].tolist() == [SOLVED, asking.NO_POINT, *[asking.OUT_OF_SIGHT] * 3]
    assert np.isnan(found["lon"][1:]).all()

    other_side = "left" if sicd.side == "right" else "right"
    mirrored, far = sicd.track.ground(2.0, 1200e3, side=other_side), sicd.track.ground(2.0, 5000e3, side=sicd.side)
    found = to_image(http, scene, np.array([sicd.center, mirrored, far]), ["line", "status"])
    assert found["status"].tolist() == [SOLVED, asking.WRONG_SIDE, asking.OUT_OF_SIGHT]


@ONE_OF_EACH
def test_a_pixel_found_anywhere_on_earth_leads_back_there(http, sicd):
    lon, lat = np.meshgrid(np.arange(-180, 180, 3.0), np.arange(-87, 90, 3.0))
    found = geo2rdr(http, scene_of(sicd), LEVEL, (lon, lat))
    assert {asking.WRONG_SIDE, asking.OUT_OF_SIGHT} < set(found["status"]) <= {0, 3, 4, 7}
    solved = found["status"] == SOLVED
    back = located(http, scene_of(sicd), LEVEL, (found["sample"][solved], found["line"][solved]))
    assert distance(back, to_ecef(lon.ravel()[solved], lat.ravel()[solved], sicd.height)) < 1e-2


@ONE_OF_EACH
def test_a_value_does_not_depend_on_its_neighbours(http, sicd):
    scene, terrain = scene_of(sicd), dem_at(place_of(sicd), hills(200, 1200, 3), 60).terrain(http, fill_height=0)
    sample, line, _ = scattered(*sicd.shape, count=400)
    sample[::7], line[::5], line[::11] = sample[::7] * 300, line[::5] * -200, np.nan
    order = np.random.default_rng(2).permutation(len(line))
    forth = rdr2geo(http, scene, terrain, (sample, line))
    assert rdr2geo(http, scene, terrain, (sample[order], line[order])).tobytes() == forth[order].tobytes()
    lon, lat = forth["lon"], forth["lat"]
    back = geo2rdr(http, scene, terrain, (lon, lat))
    assert geo2rdr(http, scene, terrain, (lon[order], lat[order])).tobytes() == back[order].tobytes()


def test_a_chip_is_offset_by_its_corner_and_range_runs_along_the_lines(http):
    chip = replace(SPOTLIGHT, chip=(3500, 1000, 900, 1200))
    found = offsets(http, scene_of(SPOTLIGHT), scene_of(chip), LEVEL, scattered(*chip.shape)[:2], PAIR_LAYERS)
    for layer, expected in zip(PAIR_LAYERS, (-3500, -1000, 0, 0, 0), strict=True):
        np.testing.assert_allclose(found[layer], expected, rtol=0, atol=0.05 if "phase" in layer else TOLERANCE)


@pytest.mark.parametrize("pair", [(STRIPMAP, "XRGYCR", False), (SPOTLIGHT, "PFA", True)], ids=["grids", "bistatic"])
def test_offsets_are_the_way_to_the_ground_and_on(http, pair):
    sicd, grid, bistatic = pair
    other = replace(sicd, grid=grid, bistatic=bistatic, track=replace(sicd.track, lon=8.002))
    pixels = scattered(*sicd.shape)
    for reference, secondary in (scene_of(sicd), scene_of(other)), (scene_of(other), scene_of(sicd)):
        found = offsets(http, reference, secondary, None, pixels, PAIR_LAYERS)
        seen = to_image(http, secondary, located(http, reference, None, pixels), ["sample", "line", "slant_range"])
        difference = seen["slant_range"] - rdr2geo(http, reference, None, pixels, ["slant_range"])
        for layer, expected in {
            "range_offset": seen["line"] - pixels[1],
            "azimuth_offset": seen["sample"] - pixels[0],
            "range_difference": difference,
        }.items():
            np.testing.assert_allclose(found[layer], expected, rtol=0, atol=TOLERANCE)
        phase = 4 * np.pi * found["range_difference"] / reference["wavelength"]
        np.testing.assert_allclose(found["geometric_phase"], phase, rtol=0, atol=1e-6)


def test_an_aperture_raised_across_the_line_of_sight_is_the_perpendicular_baseline(http):
    reference, secondary = scene_of(SPOTLIGHT), scene_of(SPOTLIGHT)
    position, velocity = SPOTLIGHT.track.state(2.0)
    raised = 120 * unit(np.cross(SPOTLIGHT.center - position, velocity))
    secondary["collect"]["aperture"][0] = (secondary["collect"]["aperture"][0] + raised).tolist()
    found = offsets(http, reference, secondary, LEVEL, CENTER_PIXEL[::-1], ["perpendicular_baseline"])
    assert found == pytest.approx([120], abs=1e-3)


@pytest.mark.parametrize("sicd", [Sicd("PFA", adjusted=True), STRIPMAP, Sicd("PLANE", "left", True, True)], ids=str)
def test_every_layer_agrees_with_the_cpu_back_end_in_other_batches(http, cpu_service, sicd):
    dem, scene = dem_at(place_of(sicd), hills(200, 300, 9), 90), scene_of(sicd)
    secondary = scene_of(replace(sicd, track=replace(sicd.track, lon=8.002)))
    pixels = {"grid": {"x": {"step": 201, "count": 40}, "y": {"step": 199, "count": 30}}}

    def everything(client, **fields):
        terrain = dem.terrain(client)
        forth = offsets(client, scene, secondary, terrain, pixels, SCENE_LAYERS + PAIR_LAYERS, **fields)
        places = dem.lon_lat(*np.meshgrid(np.arange(70.3, 130, 3), np.arange(70.6, 130, 3)))
        return (
            forth,
            rdr2geo(client, scene, terrain, pixels, SCENE_LAYERS, **fields),
            geo2rdr(client, scene, terrain, places, SCENE_LAYERS, **fields),
        )

    for found, expected in zip(everything(http), everything(cpu_service.http, batch_rows=13), strict=True):
        assert (expected["status"] == SOLVED).all()
        for layer in found.dtype.names:
            atol = 0.05 if layer == "geometric_phase" else 1e-9 if layer in ("lon", "lat") else TOLERANCE
            np.testing.assert_allclose(found[layer], expected[layer], rtol=0, atol=atol, err_msg=layer)


def changed(path, value):
    scene = part = scene_of(SPOTLIGHT)
    *parents, name = path.split(".")
    for parent in parents:
        part = part[parent]
    part[name] = value(part[name]) if callable(value) else value
    return scene


def on_edge():
    scene = scene_of(SPOTLIGHT)
    grid = scene["image_grid"]
    grid["line_direction"] = np.cross(grid["line_direction"], grid["sample_direction"]).tolist()
    return scene


@pytest.mark.parametrize(
    ("secondary", "mentions"),
    [
        (lambda: scenes_of(Annotation().xml())[0].scene.model_dump(), "secondary: a SICD pairs only with a SICD"),
        (lambda: changed("wavelength", None), "secondary.wavelength: required for the layer geometric_phase"),
        (lambda: changed("collect.aperture", lambda path: path[:1]), "secondary.collect: at center_time nothing moves"),
        (lambda: changed("center_time", 1e300), "secondary.collect: at center_time an antenna is"),
        (lambda: changed("scene_center", [4600.0, 900.0, 4300.0]), "scene_center: must be near the ground"),
        (on_edge, "secondary.image_grid: the plane of its two directions is at right angles to the slant plane"),
    ],
    ids=["another kind", "no wavelength", "standing still", "a wild time", "kilometres", "on edge"],
)
def test_refusals(cpu_service, secondary, mentions):
    scenes = {"reference": scene_of(SPOTLIGHT), "secondary": secondary()}
    request = asking.request_for(scenes, LEVEL, (0, 0), PAIR_LAYERS)
    assert mentions in refusal(cpu_service.http.post("/v1/offsets", json=request))
