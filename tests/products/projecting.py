"""The geometry routes, called with the scenes that products give."""

import numpy as np

from tests.products.reading import posted_scenes
from tests.support.calls import fetch
from tests.support.product_track import to_ecef, to_geodetic


def scene_of(http, content, index=0):
    return posted_scenes(http, content)[index]["scene"]


def points(x, y, z=None):
    columns = np.broadcast_arrays(*np.atleast_1d(*(column for column in (x, y, z) if column is not None)))
    return {name: column.astype(float).tolist() for name, column in zip("xyz", columns, strict=False)}


def to_ground(http, scene, sample, line, height):
    """ECEF [n, 3]."""
    found = fetch(http, "/v1/rdr2geo", {"scene": scene, "points": points(sample, line, height)})
    return to_ecef(found["lon"], found["lat"], found["height"])


def to_image(http, scene, ground, layers=("sample", "line")):
    return fetch(http, "/v1/geo2rdr", {"scene": scene, "points": points(*to_geodetic(ground)), "layers": list(layers)})


def scattered(lines, samples, count=200):
    """Sample, line and height over an image and a tenth beyond it."""
    across, along, height = np.random.default_rng(0).uniform(-0.1, 1.1, (3, count))
    return across * samples, along * lines, 1500 * height


def distance(a, b):
    """The largest, which is NaN where any point has no value."""
    return np.linalg.norm(a - b, axis=-1).max()
