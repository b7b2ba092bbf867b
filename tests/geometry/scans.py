"""Brute force: points all along a pixel's circle."""

import numpy as np

from tests.geometry.earth import to_geodetic


def on_circle(circle, angle):
    """`angle` is [pixel, step], in radians from straight down."""
    centre, down, outward = (vector[:, None] for vector in circle)
    return centre + np.cos(angle)[..., None] * down + np.sin(angle)[..., None] * outward


def angle_at_height(circle, height):
    """By bisection. Where the circle never has that height, its nearer end."""
    low, high = np.zeros((len(circle[0]), 1)), np.full((len(circle[0]), 1), np.pi)
    for _ in range(42):
        middle = (low + high) / 2
        under = to_geodetic(on_circle(circle, middle))[2] < np.reshape(height, (-1, 1))
        low, high = np.where(under, middle, low), np.where(under, high, middle)
    return low


def circle_between(radar, sample, line, first_height, last_height, steps):
    """[pixel, step, 3]"""
    circle = radar.circle(sample, line)
    first, last = angle_at_height(circle, first_height), angle_at_height(circle, last_height)
    return on_circle(circle, first + (last - first) * np.linspace(0, 1, steps))
