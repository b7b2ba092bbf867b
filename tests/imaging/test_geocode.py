"""/v1/geocode: the means over cells, the values, the choice among sources, and the refusals."""

import json

import numpy as np
import pytest
from scipy.ndimage import map_coordinates

from isodop_data.layers import STATUSES
from isodop_data.products import read_product
from tests.geometry.asking import BOTH, LEVEL, OFF_DEM, SOLVED, geo2rdr, rdr2geo
from tests.geometry.dems import dem_at, hills, profile_dem
from tests.geometry.earth import to_geodetic
from tests.geometry.radar import LINES, RADARS, SAMPLES, SATELLITE, scattered
from tests.imaging.asking import corners, db, geocode, geocode_request, grid_at, source, speckle, upload_image
from tests.products.reading import pixels_of, scenes_of
from tests.support import nisar_files as nisar
from tests.support.pixel_files import random_pixels
from tests.support.sentinel1_files import Annotation, write_safe
from tests.support.sicd_files import CENTER_PIXEL, Sicd

IN_NO_IMAGE = [status.symbol for status in STATUSES].index("IN_NO_IMAGE")
BACKSCATTER = ["beta0", "sigma0", "gamma0", "gamma0_rtc"]
ORIGIN, SHAPE = [600, 400], (200, 800)  # of a part around the middle pixel
PIXELS = speckle(SHAPE)
GRID = grid_at(SATELLITE, 60, 20)


def part(http, pixels=PIXELS, scene=SATELLITE, **image):
    return source(http, scene, pixels, **{"origin": ORIGIN, **image})


def span(samples, lines):
    return {"samples": list(samples), "lines": list(lines)}


def places(http, sample, line, scene=SATELLITE):
    """Of pixels on level ground."""
    found = rdr2geo(http, scene, LEVEL, (sample, line))
    return found["lon"], found["lat"]


def in_part(http, column, row):
    return places(http, np.add(column, ORIGIN[0]), np.add(row, ORIGIN[1]))


def outlines(http, terrain, grid, scene=SATELLITE, origin=ORIGIN, looks=(1, 1)):
    """[cell, corner, axis], where the first pixel of the image runs from 0 to 1."""
    nodes = (np.moveaxis(corners(http, scene, terrain, grid), 0, -1) + 0.5 - origin) / looks
    return np.stack([nodes[:-1, :-1], nodes[:-1, 1:], nodes[1:, 1:], nodes[1:, :-1]], 2).reshape(-1, 4, 2)


def shares(outline, cuts=100):
    """The rows and columns around an outline, and the share of each pixel inside it, by thin cuts along the rows."""
    low, high = np.floor(outline.min(0)).astype(int), np.ceil(outline.max(0)).astype(int)
    breaks = np.unique([*outline[:, 1], *range(low[1], high[1] + 1)])
    levels = np.interp(np.arange(0, (len(breaks) - 1) * cuts + 1) / cuts, range(len(breaks)), breaks)
    y, (x0, y0), (x1, y1) = (levels[1:, None] + levels[:-1, None]) / 2, outline.T, np.roll(outline, -1, 0).T
    crossings = np.sort(np.where((y0 > y) != (y1 > y), x0 + (y - y0) * (x1 - x0) / (y1 - y0), low[0]))
    within = (crossings[..., None] - np.arange(low[0], high[0])).clip(0, 1)
    found = np.zeros((high - low)[::-1])
    np.add.at(found, y[:, 0].astype(int) - low[1], (within[:, 1::2] - within[:, ::2]).sum(1) * np.diff(levels)[:, None])
    return np.s_[low[1] : high[1], low[0] : high[0]], found


def sums(outlines, *images):
    """[image, cell]"""
    return np.array([[(image[at] * share).sum() for image in images] for at, share in map(shares, outlines)]).T


def means(outlines, image):
    total, count = sums(outlines, image, np.ones_like(image))
    return total / count


def assert_close(found, expected, rtol=2e-5):
    """Unlike NumPy's, it takes no NaN as equal."""
    np.testing.assert_allclose(np.ravel(found), np.ravel(expected), rtol=rtol, equal_nan=False)


def assert_same_bits(found, expected):
    assert (found.dtype, found.shape) == (expected.dtype, expected.shape)
    assert found.tobytes() == expected.tobytes()


@pytest.fixture(scope="module")
def rugged(http):
    """With layover and shadow near the middle pixel."""
    return dem_at(SATELLITE, hills(200, 500, 1.5, seed=1) - 250, 30).terrain(http)


def areas_of_part(http, terrain):
    axes = zip("xy", ORIGIN, SHAPE[::-1], strict=True)
    where = {"grid": {name: {"start": start, "count": count} for name, start, count in axes}}
    return rdr2geo(http, SATELLITE, terrain, where, ["gamma_area"]).astype(float)


@pytest.mark.parametrize("spacing", [1.5, 7, 45])
@pytest.mark.parametrize("name", ["satellite", "aircraft, left and squinted"])
def test_each_pixel_counts_by_its_exact_share(http, name, spacing):
    radar = RADARS[name]
    origin = np.rint(geo2rdr(http, radar, LEVEL, (radar.lon, radar.lat))[["sample", "line"]].item()) - (400, 100)
    grid, own = grid_at(radar, 3 * spacing, spacing), part(http, scene=radar, origin=origin.tolist())
    found = geocode(http, own, LEVEL, grid, ["beta0", "looks", "value"], resampling="average")
    total, count = sums(outlines(http, LEVEL, grid, radar, origin), PIXELS, np.ones(SHAPE))
    assert_close(found["looks"], count)
    assert_close(found["beta0"], total / count)
    assert_close(found["value"], total / count)


def test_cells_share_out_a_bright_pixel_whole(http):
    pixels = np.zeros(SHAPE, np.float32)
    pixels[100, 400] = 1000
    found = geocode(http, part(http, pixels), LEVEL, grid_at(SATELLITE, 12, 1.5), ["beta0", "looks"])
    assert (found["beta0"] > 0).sum() > 8
    assert_close((found["beta0"] * found["looks"]).sum(), 1000)


def test_cells_that_flip_or_fold_count_as_positive(http, rugged):
    grid = grid_at(SATELLITE, 240, 30)
    cells = outlines(http, rugged, grid)
    edges = np.roll(cells, -1, 1) - cells
    after = np.roll(edges, -1, 1)
    left_turns = (edges[..., 0] * after[..., 1] > edges[..., 1] * after[..., 0]).sum(1)
    assert set(left_turns) == {0, 1, 2, 3, 4}  # flipped or not, dented either way, and bow ties
    found = geocode(http, part(http), rugged, grid, ["beta0", "looks"])
    total, count = sums(cells, PIXELS, np.ones(SHAPE))
    assert_close(found["looks"], count, 1e-4)
    assert_close(found["beta0"], total / count, 1e-4)


def test_each_pixel_is_flattened_before_the_mean_and_shadow_is_never_divided_by(http, rugged):
    grid, area = grid_at(SATELLITE, 300, 30), areas_of_part(http, rugged)
    found = geocode(http, part(http), rugged, grid, ["gamma0_rtc", "gamma_area", "beta0"]).ravel()
    is_bright = area >= 0.05
    flattened = np.where(is_bright, PIXELS / area.clip(0.05), 0)
    total, bright, areas, count = sums(outlines(http, rugged, grid), flattened, is_bright, area, np.ones(SHAPE))
    known = areas / count >= 0.05
    assert (~known).any() and (bright < 0.8 * count)[known].any()
    np.testing.assert_allclose(found["gamma_area"], areas / count, rtol=1e-4, atol=1e-6)
    assert_close(found["gamma0_rtc"][known], total[known] / bright[known], 1e-3)
    assert np.isnan(found["gamma0_rtc"][~known]).all() and np.isfinite(found["beta0"]).all()
    assert abs(db(found["gamma0_rtc"] * found["gamma_area"], found["beta0"])[known]).max() > 1


def test_a_place_in_both_shadow_and_layover_has_the_lit_ground_at_its_range(http):
    radar = SATELLITE.but(incidence=36)
    terrain = profile_dem(radar, lambda away: (400 - 2 * abs(away)).clip(0), 501, 8).terrain(http)
    place = to_geodetic(radar.target + 40 * radar.axes[1])[:2]
    [found] = geocode(http, part(http, np.ones(SHAPE), radar), terrain, place, ["layover_shadow", "gamma0_rtc"])
    assert found["layover_shadow"] == BOTH
    assert found["gamma0_rtc"] == pytest.approx(1 / 3.30, rel=0.01)


@pytest.mark.parametrize("name", ["satellite", "antimeridian", "south pole"])
def test_on_an_even_slope_each_layer_has_its_closed_form(http, name):
    radar = RADARS[name]
    terrain = profile_dem(radar, lambda away: 0.3 * away, 101).terrain(http)
    layers = [*BACKSCATTER, "gamma_area", "gamma_to_sigma", "incidence", "local_incidence", "projection_angle"]
    found = geocode(http, part(http, np.full(SHAPE, 3.0), radar), terrain, grid_at(radar, 100, 40), layers)
    incidence, local, tilt = (np.radians(found[angle]) for angle in layers[-3:])
    assert {found.dtype[layer] for layer in BACKSCATTER} == {np.dtype("f4")}
    assert_close(found["sigma0"], 3 * np.sin(incidence))
    assert_close(found["gamma0"], 3 * np.tan(incidence))
    assert_close(found["gamma_area"], np.cos(local) / np.cos(tilt), 2e-3)
    assert_close(found["gamma0_rtc"], 3 * np.cos(tilt) / np.cos(local), 2e-3)
    assert_close(found["gamma_to_sigma"], np.cos(local), 2e-3)


def test_longitudes_may_run_on_past_the_antimeridian(http):
    radar = RADARS["antimeridian"]
    own, terrain = part(http, scene=radar), dem_at(radar, hills(100, 60, 4)).terrain(http)
    y = {"start": radar.lat, "step": -0.0003, "count": 3}
    east, west = (
        geocode(http, own, terrain, {"grid": {"x": {"start": x, "step": 0.0004, "count": 6}, "y": y}}, ["gamma0_rtc"])
        for x in (179.999, -180.001)
    )
    assert_close(east, west)


def test_a_grds_pixels_widen_in_slant_range_along_the_line(http):
    scene = scenes_of(Annotation.grd(lines=200).xml())[0].scene.model_dump(exclude_none=True)
    where = places(http, np.linspace(2, 24_990, 9), 100, scene)
    own = source(http, scene, np.ones((20, 2500), np.uint8), looks=[10, 10])
    found = geocode(http, own, LEVEL, where, ["gamma0_rtc", "incidence"])
    assert np.ptp(found["incidence"]) > 10
    assert_close(found["gamma0_rtc"], np.tan(np.radians(found["incidence"])), 1e-3)


def test_a_sicds_lines_run_in_range(http):
    sicd = Sicd()
    scene = scenes_of(sicd.xml())[0].scene.model_dump(exclude_none=True)
    origin, (lon, lat, height) = [CENTER_PIXEL[1] - 400, CENTER_PIXEL[0] - 100], to_geodetic(sicd.center)
    place = SATELLITE.but(lon=float(lon), lat=float(lat))
    terrain, grid = dem_at(place, height + np.zeros((100, 100))).terrain(http), grid_at(place, 12, 6)
    layers = ["gamma0_rtc", "local_incidence", "projection_angle"]
    found = geocode(http, part(http, scene=scene, origin=origin), terrain, grid, layers).ravel()
    area = np.cos(np.radians(found["local_incidence"])) / np.cos(np.radians(found["projection_angle"]))
    assert_close(found["gamma0_rtc"], means(outlines(http, terrain, grid, scene, origin), PIXELS) / area, 5e-3)


COLUMNS, ROWS = np.random.default_rng(3).uniform(2, [[797], [197]], (2, 40))


def quadratic(column, row):
    return 5 + (column - 300) ** 2 / 50 - column * row / 70 + row**2 / 9


@pytest.mark.parametrize(("resampling", "order"), [("nearest", 0), ("bilinear", 1), ("average", 1)])
def test_values_at_points(http, resampling, order):
    found = geocode(http, part(http), LEVEL, in_part(http, COLUMNS, ROWS), ["value", "beta0"], resampling=resampling)
    assert_close(found["value"], map_coordinates(PIXELS, [ROWS, COLUMNS], order=order), 1e-4)
    assert_close(found["beta0"], map_coordinates(PIXELS, [ROWS, COLUMNS], order=1), 1e-4)


def test_bicubic_values_follow_a_quadratic(http):
    own = part(http, quadratic(*np.indices(SHAPE)[::-1]))
    found = geocode(http, own, LEVEL, in_part(http, COLUMNS, ROWS), ["value"], resampling="bicubic")
    np.testing.assert_allclose(found, quadratic(COLUMNS, ROWS), atol=1e-3)  # bilinear is up to 0.03 off


@pytest.mark.parametrize("resampling", ["nearest", "bilinear", "bicubic"])
def test_only_an_average_looks_past_a_cells_centre_and_listed_axes_have_no_cells(http, resampling):
    listed = {n: {"values": [a["start"] + i * a["step"] for i in range(a["count"])]} for n, a in GRID["grid"].items()}
    cells, points = (
        geocode(http, part(http), LEVEL, {**GRID, "grid": axes}, ["value", "looks"], resampling=resampling)
        for axes in (GRID["grid"], listed)
    )
    assert_close(cells["value"], points["value"])
    assert_close(points["looks"], np.ones(points.shape))
    assert cells["looks"].min() > 20


@pytest.mark.parametrize("dtype", ["u1", "i2", ">u2", "i4", "u4", "f2", "f8"])
def test_classes_keep_their_numbers_in_any_type(http, dtype):
    pixels = random_pixels(np.dtype(dtype).newbyteorder("="), SHAPE).astype(dtype)
    where, formats = in_part(http, COLUMNS, ROWS), {"value": {"kind": "float", "bits": 64}}
    found = geocode(http, part(http, pixels), LEVEL, where, ["value"], resampling="nearest", formats=formats)
    np.testing.assert_array_equal(found, pixels[np.rint(ROWS).astype(int), np.rint(COLUMNS).astype(int)])


@pytest.mark.parametrize("resampling", ["nearest", "bilinear", "bicubic", "average"])
def test_pixels_outside_the_valid_window_never_leak_in(http, resampling):
    pixels = np.full(SHAPE, 1e9, np.float32)
    pixels[90:110, 390:410] = 2
    own = part(http, pixels, valid_window=span((990, 1010), (490, 510)))
    grid = grid_at(SATELLITE, 70, 4)
    found = geocode(http, own, LEVEL, grid, ["value", "beta0", "sample", "line"], resampling=resampling).ravel()
    cells = outlines(http, LEVEL, grid)
    is_whole = (abs(cells - (400, 100)) <= 10).all((1, 2))
    has_centre = (abs(found["sample"] - 999.5) <= 10) & (abs(found["line"] - 499.5) <= 10)
    assert 100 < is_whole.sum() < has_centre.sum()
    np.testing.assert_allclose(found["beta0"], np.where(is_whole, 2, np.nan), rtol=1e-6)
    known = is_whole if resampling == "average" else has_centre
    np.testing.assert_allclose(found["value"], np.where(known, 2, np.nan), rtol=1e-6)


@pytest.mark.parametrize(("hole", "image"), [(np.nan, {}), (0, {"zero_is_no_data": True})], ids=["NaN", "zero"])
def test_a_cell_that_touches_a_pixel_without_data_has_no_backscatter(http, hole, image):
    pixels, is_hole = PIXELS.copy(), np.zeros(SHAPE)
    pixels[100, :400], is_hole[100, :400] = hole, 1
    found = geocode(http, part(http, pixels, **image), LEVEL, GRID, BACKSCATTER).ravel()
    [touches] = sums(outlines(http, LEVEL, GRID), is_hole) > 0
    assert 0 < touches.sum() < 10
    for layer in BACKSCATTER:
        np.testing.assert_array_equal(np.isnan(found[layer]), touches)


def test_an_image_of_looks_is_placed_by_its_window_and_origin_and_counts_the_scenes_pixels(http):
    origin, looks = [-13, 402], [7, 3]
    own = part(http, origin=origin, looks=looks, window=span((30, 230), (5, 105)))
    found = geocode(http, own, LEVEL, GRID, ["beta0", "looks", "gamma0_rtc", "gamma0"])
    cells = outlines(http, LEVEL, GRID, origin=origin, looks=looks)
    assert_close(found["beta0"], means(cells, PIXELS[5:, 30:]))
    assert_close(found["looks"], geocode(http, part(http), LEVEL, GRID, ["looks"]))
    assert_close(found["gamma0_rtc"], found["gamma0"], 1e-3)


@pytest.mark.parametrize("count", [2, 3, 4])
def test_each_polarization_is_as_it_would_be_alone(http, rugged, count):
    images = {name: speckle(SHAPE, seed) for seed, name in enumerate(["VV", "HH", "VH", "HV"][:count])}
    layers = ["gamma0_rtc", "looks", "value", "sigma0"]
    found = geocode(http, part(http, images), rugged, GRID, layers)
    assert found.dtype.names[: count + 1] == (*(f"gamma0_rtc_{name}" for name in images), "looks")
    for name, pixels in images.items():
        alone = geocode(http, part(http, pixels), rugged, GRID, layers)
        for layer in layers:
            assert_same_bits(found[layer if layer == "looks" else f"{layer}_{name}"], alone[layer])


def test_two_polarizations_may_have_the_same_pixels(http):
    pixels = speckle(SHAPE, 77)
    found = geocode(http, part(http, {"VV": pixels, "VH": pixels}), LEVEL, GRID, ["beta0"])
    assert np.isfinite(found["beta0_VV"]).any()
    assert_same_bits(found["beta0_VH"], found["beta0_VV"])


def level(value):
    return {"rows": [{"line": 0, "samples": [0], "values": [value]}]}


@pytest.mark.parametrize(
    ("pixel", "image", "beta0"),
    [
        (6.0, {}, 6),
        (6.0, {"is_amplitude": True}, 36),
        (6.0, {"calibration": level(2)}, 9),
        (3 - 4j, {}, 25),
        (3 - 4j, {"calibration": level(10)}, 0.25),
    ],
)
def test_what_a_pixels_power_is(http, pixel, image, beta0):
    assert_close(geocode(http, part(http, np.full(SHAPE, pixel), **image), LEVEL, GRID, ["beta0"]), [beta0] * 36)


def test_a_denoised_mean_is_clipped_and_never_a_pixel(http):
    own = part(http, noise={"power": level(1)})
    expected = means(outlines(http, LEVEL, GRID), PIXELS - 1.0)
    assert 5 < (expected < 0).sum() < 30
    linear, decibels = (geocode(http, own, LEVEL, GRID, BACKSCATTER, denoise=True, db=flag) for flag in (False, True))
    np.testing.assert_allclose(linear["beta0"].ravel(), expected.clip(0), atol=1e-5)
    for layer in BACKSCATTER:
        np.testing.assert_array_equal(linear[layer].ravel() == 0, expected < 0)
        np.testing.assert_allclose(decibels[layer], db(np.where(linear[layer], linear[layer], np.nan)), atol=1e-4)
    assert_close(geocode(http, own, LEVEL, GRID, ["beta0"]), expected + 1)


def entry_as_source(entry, image_id):
    found = entry.model_dump(exclude_none=True, include={"scene", "valid_window", "images"})
    [image] = found["images"].values()
    image["id"], _, _ = image_id, image.pop("file"), image.pop("dataset", None)
    return found


def at_pixels(http, own, sample, line, **fields):
    return geocode(http, own, LEVEL, places(http, sample, line, own["scene"]), ["beta0"], uncalibrated=False, **fields)


SMALL = {"lines": 300, "samples": 1200, "first_valid_sample": 20, "gain_slopes": (0.05, 0.02)}


@pytest.mark.parametrize(
    "annotation",
    [Annotation(**SMALL), Annotation.grd(**SMALL), Annotation.grd(**SMALL, old_noise=True)],
    ids=["the last burst", "GRD", "old GRD"],
)
def test_sentinel1s_beta0_is_the_power_less_both_noises_over_the_gain_squared(http, tmp_path, annotation):
    numbers = np.rint(60 + 40 * speckle(annotation.shape))
    safe = write_safe(tmp_path / "a.SAFE", (annotation, numbers * 1j if annotation.bursts else numbers))
    stored = http.post("/v1/images", content=next(safe.glob("measurement/*")).read_bytes()).raise_for_status()
    own = entry_as_source(read_product(safe).scenes[-1], stored.json()["id"])
    sample, line = np.ravel(np.meshgrid([40, 599, 600, 1023, 1024], [40, 127, 128, 250])).reshape(2, -1)
    row = line + annotation.shape[0] - annotation.lines
    noise = annotation.range_noise(row, sample) * (1 if annotation.old_noise else annotation.azimuth_noise(row, sample))
    for denoise in (False, True):
        expected = (numbers[row, sample] ** 2 - denoise * noise) / annotation.beta_nought(row, sample) ** 2
        assert_close(at_pixels(http, own, sample, line, denoise=denoise), expected, 1e-4)


def test_nisars_beta0_is_the_power_of_float16_pairs_over_the_table_squared(http, tmp_path):
    pixels = np.zeros((70, 90), [("r", "f2"), ("i", "f2")])
    pixels["r"], pixels["i"] = 300, -400  # whose squares no float16 holds
    (tmp_path / "a.h5").write_bytes(nisar.hdf5(nisar.rslc_with_pixels({"HH": pixels}) | nisar.calibration_tables()))
    [entry] = read_product(tmp_path / "a.h5").scenes
    own = entry_as_source(entry, upload_image(http, pixels_of(entry.images["HH"], tmp_path / "a.h5")))
    sample, line = np.array([[30, 60], [50, 20]])
    gain = nisar.gain(line * nisar.AZIMUTH_STEP, nisar.NEAR_RANGE + sample * nisar.FREQUENCIES["A"][1])
    assert_close(at_pixels(http, own, sample, line), 500**2 / gain**2)


def burst(http, pixels, first_line, valid_lines, **image):
    """The scene's lines from `first_line` on, as a scene of their own."""
    scene = SATELLITE.scene()
    scene["radar_grid"] |= {"azimuth_start": SATELLITE.nominal(0, first_line)[1], "lines": LINES - first_line}
    valid = span((0, SAMPLES), np.subtract(valid_lines, first_line).tolist())
    return source(http, scene, pixels, valid, origin=[ORIGIN[0], ORIGIN[1] - first_line], **image)


@pytest.mark.parametrize("order", [1, -1])
def test_a_place_seen_twice_comes_from_the_source_that_it_lies_deeper_in(http, order):
    sources = [burst(http, np.full(SHAPE, 1.0), 0, (0, 530)), burst(http, np.full(SHAPE, 2.0), 400, (480, 590))]
    grid = grid_at(SATELLITE, 700, 35)
    line = geo2rdr(http, SATELLITE, LEVEL, grid, ["line"])
    found = geocode(http, sources[::order], LEVEL, grid, ["value", "beta0", "line", "status"])
    is_later, is_seen, is_inner = line > 504.5, line < 589.5, abs(line - 495) < 85
    assert_close(found["beta0"][is_inner], 1 + is_later[is_inner])
    assert_close(found["value"][is_inner], 1 + is_later[is_inner])
    np.testing.assert_allclose(found["line"], np.where(is_seen, line - 400 * is_later, np.nan), atol=1e-4)
    np.testing.assert_array_equal(found["status"], np.where(is_seen, SOLVED, IN_NO_IMAGE))
    assert not is_seen.all() and np.isnan(found["value"][~is_seen]).all()


def test_a_first_line_renumbers_the_layer_and_moves_no_pixel(http):
    sources = [burst(http, PIXELS, 0, (0, 530)), burst(http, PIXELS, 400, (480, 590))]
    asked = LEVEL, places(http, 1000, [450, 550]), ["line", "beta0"]
    formats = {"line": {"kind": "signed", "bits": 16, "scale": 0.5, "offset": 100}}
    found = geocode(http, [sources[0], sources[1] | {"first_line": 400}], *asked, formats=formats)
    assert found["line"].tolist() == [700, 900]
    assert_same_bits(found["beta0"], geocode(http, sources, *asked)["beta0"])


def test_a_place_that_no_source_has_keeps_the_fault_of_its_ground(http):
    sources = [burst(http, PIXELS, 0, (0, 530)), burst(http, PIXELS, 400, (480, 590))]
    terrain = dem_at(SATELLITE, np.zeros((60, 60))).terrain(http)
    found = geocode(http, sources, terrain, places(http, 1000, [450, 550, 620, 990]), ["status", "beta0"])
    assert found["status"].tolist() == [SOLVED, SOLVED, IN_NO_IMAGE, OFF_DEM]
    assert np.isfinite(found["beta0"]).tolist() == [True, True, False, False]


def test_a_seam_leaves_no_trace(http, rugged):
    sources = [burst(http, PIXELS, 0, (0, 530)), burst(http, PIXELS, 397, (480, LINES))]
    grid, layers = grid_at(SATELLITE, 200, 25), ["beta0", "looks", "gamma_area"]
    joined, whole = (geocode(http, each, rugged, grid, layers) for each in (sources, part(http)))
    assert_close(joined["beta0"], whole["beta0"], 1e-4)
    assert_close(joined["looks"], whole["looks"], 1e-4)
    np.testing.assert_allclose(joined["gamma_area"], whole["gamma_area"], rtol=0.02, atol=0.01, equal_nan=False)


def test_row_windows_and_batches_change_no_bit(service, http, rugged):
    images = {"VV": PIXELS, "VH": PIXELS[::-1]}
    sources = [burst(http, images, 0, (0, 530)), burst(http, images, 400, (480, 590))]
    asked = sources, rugged, grid_at(SATELLITE, 600, 17), ["gamma0_rtc", "gamma_to_sigma", "value", "line", "status"]
    whole = geocode(http, *asked)
    assert 0.3 < np.isfinite(whole["gamma0_rtc_VH"]).mean() < 0.9
    for start, stop in (0, 1), (29, 42), (69, 70):
        service.runtime.pages.drop()
        assert_same_bits(geocode(http, *asked, start_row=start, stop_row=stop), whole[start:stop])
    batches = http.post("/v1/geocode.ndjson", json=geocode_request(*asked, batch_rows=23)).raise_for_status()
    rows = [row for text in batches.iter_lines() for row in json.loads(text).get("layers", {}).get("gamma0_rtc_VV", ())]
    np.testing.assert_array_equal(np.array(rows, float).astype("f4"), whole["gamma0_rtc_VV"])


@pytest.mark.parametrize("domain", ["grid", "points"])
def test_a_cache_far_smaller_than_the_image_changes_no_bit(service, http, monkeypatch, domain):
    own, cache = source(http, SATELLITE, speckle((LINES, SAMPLES))), service.runtime.pages
    terrain = dem_at(SATELLITE, hills(60, 300, 3), 200).terrain(http)
    where = grid_at(SATELLITE, 1800, 150) if domain == "grid" else places(http, *scattered(60, margin=-0.1))
    asked = own, terrain, where, ["gamma0_rtc", "value"]
    cache.drop()
    whole, pages = geocode(http, *asked), cache.page_count
    cache.drop()
    monkeypatch.setattr(cache, "budget", 5 * 2**20)
    assert_same_bits(geocode(http, *asked), whole)
    assert cache.page_count < pages / 2 and np.isfinite(whole["gamma0_rtc"]).mean() > 0.9


def test_a_cell_of_more_than_2_to_the_24_pixels_has_no_value(http):
    scene = SATELLITE.scene()
    scene["radar_grid"] |= dict(zip(("range_start", "azimuth_start"), SATELLITE.nominal(-1500, -1500), strict=True))
    scene["radar_grid"] |= {"samples": 5000, "lines": 4000}
    own = source(http, scene, np.zeros((4000, 5000), np.uint8))
    for side, has_value in (13_000, True), (14_000, False):
        grid = grid_at(SATELLITE, side / 2, side, away=(side / 2, -side / 2))
        [cell] = outlines(http, LEVEL, grid, scene, (0, 0))
        assert ((cell > 0) & (cell < (5000, 4000))).all() and (np.ptp(cell, axis=0).prod() <= 2**24) == has_value
        assert np.isfinite(geocode(http, own, LEVEL, grid, ["looks"])) == has_value


def test_a_cell_in_a_hole_of_the_dem_has_no_value_and_the_hole_casts_no_shadow(http):
    heights = np.zeros((100, 100))
    heights[47:53, 47:53] = np.nan
    terrain, grid = dem_at(SATELLITE, heights).terrain(http), grid_at(SATELLITE, 300, 30)
    found = geocode(http, part(http), terrain, grid, ["gamma0_rtc", "gamma0"])
    known = np.isfinite(found["gamma0_rtc"])
    assert not known[7:13, 7:13].any() and known[:, :4].all() and known[:, -4:].all()
    assert_close(found["gamma0_rtc"][known], found["gamma0"][known], 1e-3)


IMAGE = "sources[0].images.VV"


@pytest.mark.parametrize(
    ("code", "field", "pixels", "image", "fields"),
    [
        ("no_calibration", IMAGE, PIXELS, {}, {"uncalibrated": False}),
        ("no_noise", IMAGE, PIXELS, {}, {"denoise": True}),
        ("complex_pixels", IMAGE, PIXELS * 1j, {}, {"layers": ["value"]}),
        ("real_pixels", IMAGE, PIXELS, {}, {"layers": ["slc"]}),
        ("image_misfit", IMAGE, PIXELS, {"looks": [3, 1]}, {}),
        ("image_misfit", IMAGE, PIXELS, {"origin": [SAMPLES, 0]}, {}),
        ("image_misfit", IMAGE, PIXELS, {"window": span((0, 801), (0, 200))}, {}),
        ("image_misfit", f"{IMAGE}.looks", PIXELS * 1j, {"looks": [2, 1]}, {"layers": ["slc"]}),
        ("unknown_id", f"{IMAGE}.id", PIXELS, {"id": "a" * 64}, {}),
        ("outside_read_folders", f"{IMAGE}.file", PIXELS, {"id": None, "file": "/absent/pixels.npy"}, {}),
        ("bad_input", IMAGE, PIXELS, {"calibration": level(0)}, {}),
        ("bad_input", "layers", PIXELS, {}, {"layers": ["beta0", "beta0"]}),
        ("bad_input", "terrain.dem", PIXELS, {}, {"grid": None, "points": {"x": [0], "y": [0], "z": [0]}}),
        ("over_limit", "grid", PIXELS, {}, {"grid": {"x": {"count": 2**20}, "y": {"count": 2**20}}}),
    ],
    ids=lambda given: given if isinstance(given, str) else "",
)
def test_a_refusal_has_its_code_and_field(http, code, field, pixels, image, fields):
    request = geocode_request(part(http, pixels, **image), LEVEL, GRID, ["gamma0_rtc"]) | fields
    problem = http.post("/v1/geocode", json=request).json()
    assert (problem["code"], problem["field"]) == (code, field), problem


def test_a_pair_of_whole_numbers_may_be_written_with_a_point(http):
    plain, pointed = (
        part(http, origin=[kind(600), kind(400)], valid_window=span((kind(0), kind(1000)), (0, LINES)))
        for kind in (int, float)
    )
    assert_same_bits(*(geocode(http, own, LEVEL, GRID, ["beta0"]) for own in (plain, pointed)))


def test_sources_and_polarizations_must_agree(http):
    two = part(http, {"VV": PIXELS, "VH": PIXELS})
    problem = http.post("/v1/geocode", json=geocode_request([two, part(http)], LEVEL, GRID, ["beta0"])).json()
    assert (problem["code"], problem["field"]) == ("bad_input", "sources[1].images")
    two["images"]["VH"]["looks"] = [2, 1]
    problem = http.post("/v1/geocode", json=geocode_request(two, LEVEL, GRID, ["beta0"])).json()
    assert (problem["code"], problem["field"]) == ("image_misfit", "sources[0].images")
