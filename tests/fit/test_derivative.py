"""The derivative of an evaluated layer, against mpmath's numerical one."""

import mpmath
import numpy as np
import pytest

from tests.support.calls import fetch, refusal

EVALUATE = "/v1/poly2d/evaluate"
COEFFS = np.random.default_rng(0).normal(size=(3, 5)).tolist()
POLY = {"coeffs": COEFFS, "x_mean": 850e3, "x_norm": 5e4, "y_mean": 61.5, "y_norm": -1.5}
POINTS = {"x": [801e3, 850e3, 893e3], "y": [60.1, 62.0, 63.0]}


def exact(x, y):
    u, v = (x - 850e3) / 5e4, (y - 61.5) / -1.5
    return sum(c * v**i * u**j for i, row in enumerate(COEFFS) for j, c in enumerate(row))


def evaluated(http, poly=POLY, **options):
    return fetch(http, EVALUATE, {"layers": [{"poly": poly, **options}], "points": POINTS})


@pytest.mark.parametrize("times", [{}, {"x": 1}, {"y": 1}, {"x": 2, "y": 1}, {"x": 4, "y": 2}])
def test_it_is_per_unit_of_x_and_y_themselves(http, times):
    with mpmath.workdps(60):
        orders = times.get("x", 0), times.get("y", 0)
        expected = [float(mpmath.diff(exact, at, orders)) for at in mpmath.matrix([*POINTS.values()]).T.tolist()]
    np.testing.assert_allclose(evaluated(http, derivative=times), expected, rtol=1e-12)


@pytest.mark.parametrize("times", [{"x": 5}, {"y": 3}, {"x": 31, "y": 31}])
def test_past_the_order_it_is_zero(http, times):
    assert evaluated(http, derivative=times).tolist() == [0, 0, 0]


def test_the_transform_comes_after(http):
    slope = evaluated(http, derivative={"y": 1})
    assert (evaluated(http, derivative={"y": 1}, transform=[{"op": "add", "value": 2}]) == slope + 2).all()


def test_one_that_overflows_has_no_value(http):
    assert np.isnan(evaluated(http, {"coeffs": [[0, 1e300]], "x_norm": 1e-300}, derivative={"x": 1})).all()


def test_a_negative_count_is_refused(http):
    request = {"layers": [{"poly": POLY, "derivative": {"x": -1}}], "points": POINTS}
    assert refusal(http.post(EVALUATE, json=request)).startswith("layers[0].derivative.x")
