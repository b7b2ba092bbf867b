"""WGS 84 by PROJ, and vectors along the last axis."""

import numpy as np
from pyproj import Transformer

_GEOCENTRIC = Transformer.from_pipeline(
    "+proj=pipeline +step +proj=unitconvert +xy_in=deg +xy_out=rad +step +proj=cart +ellps=WGS84"
)


def to_ecef(lon, lat, height):
    return np.stack(_GEOCENTRIC.transform(*np.broadcast_arrays(lon, lat, height)), axis=-1)


def to_geodetic(position):
    """Longitude, latitude and height. Good to a micrometre within 10 km of the ellipsoid."""
    return _GEOCENTRIC.transform(*np.moveaxis(position, -1, 0), direction="INVERSE")


def east_north_up(lon, lat):
    lon, lat = np.radians(np.broadcast_arrays(lon, lat))
    east = np.stack([-np.sin(lon), np.cos(lon), 0 * lon], axis=-1)
    up = np.stack([np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)], axis=-1)
    return east, np.cross(up, east), up


def dot(a, b):
    return np.sum(a * b, axis=-1)


def length(vector):
    return np.sqrt(dot(vector, vector))


def unit(vector):
    return vector / length(vector)[..., None]


def angle_deg(a, b):
    return np.degrees(np.arctan2(length(np.cross(a, b)), dot(a, b)))


def wrapped(degrees):
    return (degrees + 180) % 360 - 180


def position_of(found):
    return to_ecef(found["lon"], found["lat"], found["height"])
