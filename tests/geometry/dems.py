"""DEMs that can be uploaded, and interpolated here with NumPy and pyproj alone."""

from dataclasses import dataclass, replace
from functools import cache

import numpy as np
from pyproj import CRS, Geod, Transformer
from rasterio.transform import Affine
from scipy.ndimage import gaussian_filter

from tests.geometry.earth import dot, to_ecef, to_geodetic, wrapped
from tests.support.geotiff import centred_at, map_coordinates, pixel_centres, upload_raster


@cache
def from_lon_lat(crs):
    return Transformer.from_crs("EPSG:4326", crs, always_xy=True)


def to_lon_lat(crs, x, y):
    return from_lon_lat(crs).transform(x, y, direction="INVERSE")


def _keys(distance):
    d = np.abs(distance)
    return np.where(d <= 1, (1.5 * d - 2.5) * d * d + 1, ((-0.5 * d + 2.5) * d - 4) * d + 2)


@dataclass(frozen=True)
class Dem:
    values: np.ndarray  # NaN in voids
    transform: Affine
    crs: str = "EPSG:4326"
    interpolation: str = "bilinear"
    geoid: "Dem | None" = None

    def but(self, **changes):
        return replace(self, **changes)

    def upload(self, http, **options):
        return upload_raster(http, self.values, self.transform, self.crs, **options)

    def terrain(self, http, **fields):
        geoid = self.geoid.upload(http) if self.geoid else "none"
        return {"dem": self.upload(http), "geoid": geoid, "interpolation": self.interpolation, **fields}

    def centres(self):
        return to_lon_lat(self.crs, *pixel_centres(self.transform, *self.values.shape))

    def lon_lat(self, column, row):
        return to_lon_lat(self.crs, *map_coordinates(self.transform, np.add(column, 0.5), np.add(row, 0.5)))

    def pixel(self, lon, lat):
        x, y = (lon, lat) if self.crs == "EPSG:4326" else from_lon_lat(self.crs).transform(lon, lat)
        if self.crs == "EPSG:4326":
            middle = self.transform.c + self.transform.a * self.values.shape[1] / 2
            x = middle + wrapped(x - middle)
        column, row = map_coordinates(~self.transform, x, y)
        return column - 0.5, row - 0.5

    def covers(self, lon, lat):
        return self._inside(*self.pixel(lon, lat)) & (self.geoid is None or self.geoid.covers(lon, lat))

    def height(self, lon, lat):
        """Above the ellipsoid; NaN off the DEM and in voids."""
        column, row = self.pixel(np.asarray(lon), np.asarray(lat))
        inside = self._inside(column, row)
        column, row = np.where(inside, column, 0), np.where(inside, row, 0)
        taps, weight = ((0, 1), lambda d: 1 - abs(d)) if self.interpolation == "bilinear" else ((-1, 0, 1, 2), _keys)
        padded = np.pad(self.values.astype(float), 2, "reflect", reflect_type="odd")
        left, top = column.astype(int), row.astype(int)
        across = {j: weight(column - left - j) for j in taps}
        height = sum(
            weight(row - top - i) * sum(across[j] * padded[top + i + 2, left + j + 2] for j in taps) for i in taps
        )
        return np.where(inside, height, np.nan) + (self.geoid.height(lon, lat) if self.geoid else 0)

    def clearance(self, position):
        lon, lat, height = to_geodetic(position)
        return height - self.height(lon, lat)

    def _inside(self, column, row):
        return (column >= 0) & (column <= self.values.shape[1] - 1) & (row >= 0) & (row <= self.values.shape[0] - 1)


def dem_at(place, values, metres=30.0, crs=None):
    """Centred on `place`, with pixels of about this size. By default in degrees, or near a pole stereographic."""
    crs = crs or ("EPSG:4326" if abs(place.lat) < 89 else "EPSG:3413" if place.lat > 0 else "EPSG:3031")
    x, y = from_lon_lat(crs).transform(place.lon, place.lat)
    if CRS(crs).is_geographic:
        steps = metres / 111e3 / np.cos(np.radians(place.lat)), metres / 111e3
    else:
        steps = (metres / CRS(crs).axis_info[0].unit_conversion_factor,) * 2
    rows, columns = np.shape(values)
    corner = x - steps[0] * (columns - 1) / 2, y + steps[1] * (rows - 1) / 2
    return Dem(np.asarray(values), centred_at(*corner, steps[0], -steps[1]), crs)


def hills(size, relief, smoothness, seed=0):
    """Square, from 0 to `relief`, with features some `smoothness` pixels wide."""
    noise = gaussian_filter(np.random.default_rng(seed).normal(size=(size, size)), smoothness)
    return ((noise - noise.min()) / np.ptp(noise) * relief).astype(np.float32)


def profile_dem(radar, heights_at, size=301, metres=30.0):
    """`heights_at` takes metres from the target, away from the radar."""
    dem = dem_at(radar, np.zeros((size, size)), metres)
    away = dot(to_ecef(*dem.centres(), radar.height) - radar.target, radar.axes[1])
    return dem.but(values=heights_at(away))


def geoid_at(place):
    """Coarse, and far more uneven than the real one."""
    return dem_at(place, hills(24, 12, 1, seed=5) + 40, 2500)


def places_around(place, metres, count, seed=0):
    rng = np.random.default_rng(seed)
    azimuth, distance = rng.uniform(0, 360, count), metres * np.sqrt(rng.uniform(0, 1, count))
    return Geod(ellps="WGS84").fwd(np.full(count, place.lon), np.full(count, place.lat), azimuth, distance)[:2]
