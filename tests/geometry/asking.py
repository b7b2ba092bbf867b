"""The geometry routes as functions."""

import numpy as np

from tests.geometry.earth import position_of
from tests.geometry.radar import Radar
from tests.support.calls import fetch

SOLVED, NO_POINT, OUTSIDE_ORBIT, WRONG_SIDE, OUT_OF_SIGHT, OFF_DEM, IN_VOID, NOT_CONVERGED, BEYOND_MODEL = range(9)
CLEAR, SHADOW, LAYOVER, BOTH, NO_DATA = 0, 1, 2, 3, 255
TOLERANCE = 1e-4  # metres
LEVEL = {"height": 0}
PLACE = ["lon", "lat", "height", "status"]
PIXEL = ["sample", "line", "height", "status"]
ANGLES = ["incidence", "los_east", "los_north", "los_up", "los_azimuth", "heading", "look_angle"]
SLOPES = ["local_incidence", "projection_angle", "simulated_amplitude"]
ECEF = ["ecef_x", "ecef_y", "ecef_z"]
SCENE_LAYERS = [
    *PLACE,
    *ECEF,
    *("sample", "line", "azimuth_time", "slant_range", "in_image"),
    *ANGLES,
    *SLOPES,
    "layover_shadow",
]
PAIR_LAYERS = ["range_offset", "azimuth_offset", "range_difference", "perpendicular_baseline", "geometric_phase"]


def points(*coordinates):
    columns = [np.where(np.isnan(c), None, c).ravel().tolist() for c in np.broadcast_arrays(*coordinates)]
    return {"points": dict(zip("xyz", columns, strict=False))}


def request_for(scenes, terrain, where, layers, **fields):
    """A scene may be a Radar, and `where` is either a domain or x, y and perhaps z."""
    scenes = {name: scene.scene() if isinstance(scene, Radar) else scene for name, scene in scenes.items()}
    domain = where if isinstance(where, dict) else points(*where)
    return {**scenes, **({"terrain": terrain} if terrain else {}), **domain, "layers": layers, **fields}


def rdr2geo(http, scene, terrain, where, layers=PLACE, **fields):
    return fetch(http, "/v1/rdr2geo", request_for({"scene": scene}, terrain, where, layers, **fields))


def geo2rdr(http, scene, terrain, where, layers=PIXEL, **fields):
    return fetch(http, "/v1/geo2rdr", request_for({"scene": scene}, terrain, where, layers, **fields))


def offsets(http, reference, secondary, terrain, where, layers, **fields):
    scenes = {"reference": reference, "secondary": secondary}
    return fetch(http, "/v1/offsets", request_for(scenes, terrain, where, layers, **fields))


def located(http, scene, terrain, where):
    """The ECEF positions of pixels that all have a solution."""
    found = rdr2geo(http, scene, terrain, where)
    assert (found["status"] == SOLVED).all(), np.bincount(found["status"].ravel())
    return position_of(found)
