"""A Poly2d on a grid as one matrix product."""

import numpy as np

from benchmarks.scene import Array, Json, axis_values


def factors(poly: Json, grid: Json) -> tuple[Array, Array]:
    """[rows, k] and [k, columns], whose product is the polynomial on the grid."""
    coeffs = np.array(poly["coeffs"])
    y, x = ((axis_values(grid[axis]) - poly[f"{axis}_mean"]) / poly[f"{axis}_norm"] for axis in "yx")
    powers_of_y, powers_of_x = np.vander(y, coeffs.shape[0], True), np.vander(x, coeffs.shape[1], True)
    return powers_of_y @ coeffs, np.ascontiguousarray(powers_of_x.T)
