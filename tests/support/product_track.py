"""A circular orbit and the ground beneath it, from which tests generate product files."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cache

import numpy as np
from pyproj import Transformer

C = 299_792_458.0
T0 = datetime(2022, 1, 4, 17, 5, 58, 268589)
"""The calendar time of a track's time zero."""


@cache
def _transformer():
    return Transformer.from_crs(4979, 4978, always_xy=True)


def to_ecef(lon, lat, height):
    return np.stack(_transformer().transform(*np.broadcast_arrays(lon, lat, height)), axis=-1)


def to_geodetic(points):
    return _transformer().transform(*np.moveaxis(points, -1, 0), direction="INVERSE")


def unit(vectors):
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


def stamp(seconds):
    return (T0 + timedelta(seconds=float(seconds))).isoformat(timespec="microseconds")


def element(tag, *children, **attributes):
    """XML text. A child is text, a number, or None for nothing."""
    stated = "".join(f' {name}="{value}"' for name, value in attributes.items())
    return f"<{tag}{stated}>{''.join(str(child) for child in children if child is not None)}</{tag}>\n"


def fields(**values):
    return "".join(element(tag, value) for tag, value in values.items() if value is not None)


@dataclass(frozen=True)
class Track:
    """At time zero the sensor is above this geocentric longitude and latitude."""

    lon: float = 8.0
    lat: float = 41.0
    heading: float = -12.0
    radius: float = 7.07e6
    speed: float = 7590.0

    def state(self, times):
        lon, lat, heading = np.radians([self.lon, self.lat, self.heading])
        up = np.array([np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)])
        east = np.array([-np.sin(lon), np.cos(lon), 0])
        forward = np.sin(heading) * east + np.cos(heading) * np.cross(up, east)
        angle = np.asarray(times, dtype=float)[..., None] * self.speed / self.radius
        position = self.radius * (np.cos(angle) * up + np.sin(angle) * forward)
        return position, self.speed * (np.cos(angle) * forward - np.sin(angle) * up)

    def ground(self, times, ranges, height=0.0, side="right"):
        """The ECEF points at zero Doppler, by bisection on PROJ's heights."""
        times, ranges = np.broadcast_arrays(times, ranges)
        position, velocity = self.state(times)
        down, outward = -unit(position), unit(np.cross(velocity, position)) * (1 if side == "right" else -1)
        angle = np.full(times.shape, np.pi / 4)
        for halving in range(3, 48):
            point = position + ranges[..., None] * (
                np.cos(angle)[..., None] * down + np.sin(angle)[..., None] * outward
            )
            angle = angle + np.sign(height - to_geodetic(point)[2]) * np.pi / 2**halving
        return point
