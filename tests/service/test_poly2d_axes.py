"""Which index is x, and which way round a grid comes back."""

from tests.support.calls import fetch

POLY = {"coeffs": [[1, 2, 3], [4, 5, 6]], "x_mean": 10, "x_norm": 2, "y_mean": 100, "y_norm": 50}


def test_rows_of_coeffs_are_powers_of_y(http):
    reply = http.post("/v1/poly2d/evaluate", json={"layers": [{"poly": POLY}], "points": {"x": [14], "y": [250]}})
    assert reply.json()["layers"] == {"value": [131]}


def test_a_grid_has_a_row_for_each_y(http):
    grid = {"x": {"start": 10, "count": 5}, "y": {"values": [100, 150, 250]}}
    values = fetch(http, "/v1/poly2d/evaluate", {"layers": [{"poly": POLY}], "grid": grid})
    assert values.shape == (3, 5)
    assert values[2, 4] == 131
