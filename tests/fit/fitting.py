"""Fits as tests ask for them, and polynomials by NumPy."""

import numpy as np
from numpy.polynomial.polynomial import polyval2d

FIT = "/v1/poly2d/fit"


def at_points(x, y, values, x_order, y_order, **options):
    listed = {name: given.tolist() if isinstance(given, np.ndarray) else given for name, given in options.items()}
    points = {"x": np.asarray(x).tolist(), "y": np.asarray(y).tolist()}
    return {"points": points, "values": np.asarray(values).tolist(), "x_order": x_order, "y_order": y_order, **listed}


def fitted(http, request):
    reply = http.post(FIT, json=request)
    assert reply.status_code == 200, reply.text
    return reply.json()


def value_of(poly, x, y):
    unit_x, unit_y = (x - poly["x_mean"]) / poly["x_norm"], (y - poly["y_mean"]) / poly["y_norm"]
    return polyval2d(*np.broadcast_arrays(unit_y, unit_x), np.array(poly["coeffs"]))
