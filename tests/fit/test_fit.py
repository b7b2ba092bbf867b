"""Plain least squares, against NumPy's on the whole matrix."""

import tracemalloc

import numpy as np
import pytest
from numpy.polynomial.polynomial import polyval2d, polyvander2d

from tests.fit.fitting import FIT, at_points, fitted, value_of
from tests.support.calls import refusal, upload_points


@pytest.fixture
def noisy():
    rng = np.random.default_rng(1)
    x, y = rng.uniform(0, 20_000, 300), rng.uniform(0, 1500, 300)
    return x, y, np.sin(x / 9000) + y / 700 + rng.normal(0, 0.05, 300)


def test_a_degree_five_surface_far_from_the_origin_is_recovered(host):
    rng = np.random.default_rng(2)
    coeffs = rng.normal(size=(6, 6))
    coeffs[0, 0] = 30
    x, y = rng.uniform(800e3, 900e3, (2, 400)), rng.uniform(172_800, 172_803, (2, 400))
    truth = polyval2d((y - 172_801) / 2, (x - 840e3) / 60e3, coeffs)
    reply = fitted(host, at_points(x[0], y[0], truth[0], 5, 5))
    np.testing.assert_allclose(value_of(reply["poly"], x[1], y[1]), truth[1], rtol=1e-9)


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("cap", [None, 3, 1, 0, 99])
def test_coefficients_and_statistics_are_those_of_least_squares(host, noisy, weighted, cap):
    x, y, values = noisy
    weights = np.random.default_rng(3).uniform(0.01, 5, len(x)) if weighted else None
    reply = fitted(host, at_points(x, y, values, 3, 2, weights=weights, max_total_degree=cap))
    poly = reply["poly"]
    unit_x, unit_y = (x - poly["x_mean"]) / poly["x_norm"], (y - poly["y_mean"]) / poly["y_norm"]
    assert [unit_x.min(), unit_x.max(), unit_y.min(), unit_y.max()] == pytest.approx([-1, 1, -1, 1])

    used = np.indices((3, 4)).sum(axis=0) <= (5 if cap is None else cap)
    roots = np.sqrt(weights) if weighted else np.ones(len(x))
    design = polyvander2d(unit_y, unit_x, [2, 3])[:, used.ravel()] * roots[:, None]
    expected = np.zeros((3, 4))
    expected[used] = np.linalg.lstsq(design, values * roots)[0]
    np.testing.assert_allclose(poly["coeffs"], expected, rtol=1e-9)
    errors = values - polyval2d(unit_y, unit_x, expected)
    assert reply["rms_residual"] == pytest.approx(np.sqrt(np.mean(errors**2)))
    assert reply["max_residual"] == pytest.approx(np.abs(errors).max())
    assert reply["condition_number"] == pytest.approx(np.linalg.cond(design))
    assert (reply["inliers"], reply["outliers"], reply["skipped"], reply["outlier_threshold"]) == (300, 0, 0, None)


def test_the_highest_order_is_not_taken_for_degenerate(host):
    x = np.cos(np.linspace(0, np.pi, 200))
    reply = fitted(host, at_points(x, np.full(200, 7.0), np.sin(6 * x), 31, 0))
    assert reply["max_residual"] < 1e-12


def test_one_point_gives_a_constant(host):
    assert fitted(host, at_points([3], [4], [5], 0, 0))["poly"] == {
        "coeffs": [[5]],
        "x_mean": 3,
        "y_mean": 4,
        "x_norm": 1,
        "y_norm": 1,
    }


def test_points_without_a_value_or_weight_change_nothing(host, noisy):
    x, y, values = noisy
    request = at_points([*x, None, 1e9, 1e9, 1e9, 1e9], [*y, 5, None, 5, 5, 5], [*values, 9, 9, None, 9, 9], 2, 2)
    reply = fitted(host, {**request, "weights": [1] * 303 + [0, None]})
    assert reply == {**fitted(host, at_points(x, y, values, 2, 2)), "skipped": 5}


def test_every_way_to_give_the_same_numbers_gives_the_same_fit(host):
    rng = np.random.default_rng(4)
    y, x = (axis.ravel() for axis in np.meshgrid([7.0, -2, 30, 4], 100 + 2.0 * np.arange(6), indexing="ij"))
    values, weights = rng.normal(size=24), rng.uniform(1, 2, 24)
    grid = {"x": {"start": 100, "step": 2, "count": 6}, "y": {"values": [7, -2, 30, 4]}}
    points = {"x": x.tolist(), "y": y.tolist()}
    uploaded = upload_points(host, np.column_stack([values, weights]))
    columns = {"values": {"point_set": uploaded, "column": 0}, "weights": {"point_set": uploaded, "column": 1}}
    expected = fitted(host, at_points(x, y, values, 2, 1, weights=weights))
    for form in (
        {"grid": grid, "values": values.tolist()},
        {"grid": grid, "values": values.reshape(4, 6).tolist(), "weights": weights.reshape(4, 6).tolist()},
        {"grid": grid, **columns},
        {"points": {**points, "z": values.tolist()}},
        {"point_set": upload_points(host, np.column_stack([x, y, values]))},
        {"point_set": upload_points(host, np.column_stack([x, y]).astype(">i2")), **columns},
    ):
        assert fitted(host, {"x_order": 2, "y_order": 1, "weights": weights.tolist(), **form}) == expected


def test_ten_million_points_take_little_memory(host):
    table = np.random.default_rng(5).random((10_000_000, 3), dtype=np.float32)
    table[:, 2] = 3 * table[:, 0] - table[:, 1] + (table[:, 2] - 0.5) / 100
    table[::1000, 2] = np.nan
    point_set = upload_points(host, table)
    del table
    tracemalloc.start()
    try:
        reply = fitted(host, {"point_set": point_set, "x_order": 1, "y_order": 1})
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
        host.delete(f"/v1/point-sets/{point_set}")
    assert peak < 24e6
    assert (reply["inliers"], reply["skipped"]) == (9_990_000, 10_000)
    assert reply["rms_residual"] == pytest.approx(0.01 / np.sqrt(12), rel=1e-3)
    assert value_of(reply["poly"], np.array([0, 1]), np.array([1, 0])) == pytest.approx([-1, 3], abs=2e-5)


LINE = np.linspace(0, 1, 50)
TURN = 2 * np.pi * LINE[:-1]
TWO = np.tile([10.0, 20.0], 25)
SQUARE = at_points([0, 1, 0, 1], [0, 0, 1, 1], [1, 2, 3, 4], 1, 1)
ON_GRID = {"grid": {"x": {"count": 3}, "y": {"count": 2}}, "x_order": 1, "y_order": 1}


@pytest.mark.parametrize(
    ("request_", "start"),
    [
        (at_points(LINE, TWO, LINE, 1, 2), "y_order: order 2 needs 3 distinct values of y, and the points"),
        (at_points(TWO, LINE, LINE, 2, 1), "x_order: order 2 needs 3 distinct values of x"),
        (at_points([*LINE, 0], [*TWO, 30], [*LINE, None], 1, 2), "y_order: order 2 needs 3"),
        (at_points(LINE, TWO + LINE * 1e-13, LINE, 0, 2), "y_order: the points, as weighted, are bunched"),
        (at_points(8e5 + 1e5 * LINE, 172_800 + 3 * LINE, LINE, 1, 1), "x_order and y_order: the points, as weighted,"),
        (at_points(np.cos(TURN), np.sin(TURN), TURN, 2, 2), "x_order and y_order: the points, as weighted, lie along"),
        (at_points([0, 1, 2], [0, 1, 0], [1, 2, 3], 1, 1), "x_order and y_order: 4 coefficients need as many points"),
        (at_points([], [], [], 0, 0), "values: no point has a value"),
        ({**SQUARE, "values": [None] * 4}, "values: no point has a value"),
        ({**SQUARE, "values": None}, "values: required"),
        ({**SQUARE, "values": [1, 2, 3]}, "values: its shape is [3], and there are 4 points"),
        ({**SQUARE, "values": [1.7e308] * 4}, "values: they or their weights are so large"),
        ({**SQUARE, "weights": [1, 1, -1, 1]}, "weights: that of point 2 is negative"),
        ({**SQUARE, "outlier_threshold": 1}, "outlier_threshold: goes with"),
        ({**ON_GRID, "values": [[1, 2], [3, 4], [5, 6]]}, "values: its shape is [3, 2], and the grid's is [2, 3]"),
        ({**ON_GRID, "values": [[1, 2, 3], [4, 5]]}, "values: its rows differ in length"),
    ],
)
def test_refusals_name_the_field_and_the_cause(host, request_, start):
    assert refusal(host.post(FIT, json=request_)).startswith(start)


def test_a_cap_on_the_degree_lowers_what_the_points_must_have(host):
    reply = fitted(host, at_points(LINE, TWO, LINE + TWO, 3, 3, max_total_degree=1))
    assert reply["max_residual"] < 1e-13
    assert np.shape(reply["poly"]["coeffs"]) == (4, 4)


def test_uploaded_columns_must_exist(host):
    column = {"point_set": upload_points(host, np.ones((4, 2))), "column": 2}
    assert refusal(host.post(FIT, json={**SQUARE, "values": column})).startswith("values.column")
    unknown = {"point_set": "0" * 64, "column": 0}
    assert refusal(host.post(FIT, json={**SQUARE, "weights": unknown}), 404).startswith("weights.point_set")


def test_limits(host):
    assert refusal(host.post(FIT, json={**SQUARE, "x_order": 32}), 413).startswith("x_order")
    many = {"point_set": upload_points(host, np.zeros((200_000, 3), np.int8)), "x_order": 31, "y_order": 31}
    assert "1024 coefficients at 200,000 points" in refusal(host.post(FIT, json=many), 413)
