"""The robust mode, on surfaces whose outliers are known."""

import numpy as np
import pytest

from tests.fit.fitting import FIT, at_points, fitted, value_of
from tests.support.calls import refusal, upload_points

NOISE = 0.02
PROBE = np.meshgrid(np.linspace(0, 20_000, 9), np.linspace(0, 1500, 9))


def surface(x, y):
    u, v = x / 10_000 - 1, y / 750 - 1
    return 40 + 3 * u - 2 * v + 1.5 * u * u + 0.5 * u * v - v * v


def measured(count, seed=0):
    rng = np.random.default_rng(seed)
    x, y = rng.uniform(0, 20_000, count), rng.uniform(0, 1500, count)
    return rng, x, y, surface(x, y) + rng.normal(0, NOISE, count)


def robustly(http, x, y, values, **options):
    return fitted(http, at_points(x, y, values, 2, 2, robust=True, **options))


def gap(reply, other=None):
    expected = value_of(other["poly"], *PROBE) if other else surface(*PROBE)
    return np.abs(value_of(reply["poly"], *PROBE) - expected).max()


def test_outliers_are_counted_and_neither_a_shuffle_nor_a_nudge_moves_the_surface(host):
    rng, x, y, values = measured(1000)
    wrong = np.sort(rng.choice(1000, 50, replace=False))
    values[wrong] += rng.uniform(1, 60, 50) * rng.choice([-1, 1], 50)
    reply = robustly(host, x, y, values)
    assert (reply["inliers"], reply["outliers"], reply["outlier_indices"]) == (950, 50, wrong.tolist())
    assert reply["rms_residual"] == pytest.approx(NOISE, rel=0.1)
    assert reply["max_residual"] <= reply["outlier_threshold"] == pytest.approx(4 * NOISE, rel=0.15)
    assert gap(reply) < NOISE < 0.1 * gap(fitted(host, at_points(x, y, values, 2, 2)))
    assert gap(reply, fitted(host, at_points(*np.delete([x, y, values], wrong, axis=1), 2, 2))) < 1e-11

    order = rng.permutation(1000)
    shuffled = robustly(host, x[order], y[order], values[order])
    assert gap(shuffled, reply) < 1e-11
    assert sorted(order[shuffled["outlier_indices"]]) == wrong.tolist()
    for nudged in (wrong[0], np.setdiff1d(range(1000), wrong)[0]):
        assert gap(robustly(host, x, y, values + NOISE * (np.arange(1000) == nudged)), reply) < NOISE / 20


@pytest.mark.parametrize("kind", ["one-sided", "fill values", "a lake", "a noisy corner"])
def test_hard_outliers(host, kind):
    rng, x, y, values = measured(800, seed=1)
    wrong = {
        "a lake": np.hypot(x / 20_000 - 0.55, y / 1500 - 0.5) < 0.22,
        "a noisy corner": (x > 12_000) & (y > 900),
    }.get(kind, rng.random(800) < 0.35)
    count = wrong.sum()
    values[wrong] += {
        "one-sided": rng.uniform(1, 5, count),
        "fill values": rng.choice([-9999, 3.4e38, 1e300], count),
        "a lake": 2.0,
        "a noisy corner": rng.uniform(1, 30, count) * rng.choice([-1, 1], count),
    }[kind]
    reply = robustly(host, x, y, values)
    assert reply["outlier_indices"] == np.flatnonzero(wrong).tolist()
    assert gap(reply) < 2 * NOISE


def test_few_clean_points_are_seldom_taken_for_outliers(host):
    assert sum(robustly(host, *measured(30, seed)[1:])["outliers"] for seed in range(10)) <= 3


@pytest.mark.parametrize("scale", [1, 0])
def test_values_without_noise_lose_only_the_outlier(host, scale):
    _, x, y, _ = measured(200)
    values = scale * surface(x, y)
    assert robustly(host, x, y, values)["outliers"] == 0
    values[17] += 1e-6
    assert robustly(host, x, y, values)["outlier_indices"] == [17]


def test_a_point_is_judged_by_its_own_weight(host):
    rng, x, y, values = measured(600)
    values[:100] += rng.normal(0, 1, 100)
    values[[5, 300]] += 30, 0.5
    weights = np.where(np.arange(600) < 100, 1, NOISE**-2)
    assert robustly(host, x, y, values, weights=weights)["outlier_indices"] == [5, 300]


def test_a_given_threshold_decides(host):
    _, x, y, values = measured(400)
    values[[3, 4]] += 0.3, 3
    reply = robustly(host, x, y, values, outlier_threshold=1)
    assert (reply["outlier_indices"], reply["outlier_threshold"]) == ([4], 1)
    too_tight = at_points(x, y, values, 2, 2, robust=True, outlier_threshold=1e-9)
    assert refusal(host.post(FIT, json=too_tight)).startswith("outlier_threshold: only 0 points")


def test_many_points_in_either_order_and_too_many_outliers_to_list(host):
    rng, x, y, values = measured(420_000)
    values[::4] += rng.uniform(1, 9, 105_000)
    table = np.column_stack([x, y, values])
    reply, reversed_ = (
        fitted(host, {"point_set": upload_points(host, rows), "x_order": 2, "y_order": 2, "robust": True})
        for rows in (table, table[::-1])
    )
    assert 105_000 <= reply["outliers"] == reversed_["outliers"] < 105_100
    assert reply["outlier_indices"] is None
    assert gap(reply) < NOISE / 20
    assert gap(reply, reversed_) < 1e-10
