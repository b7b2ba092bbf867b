"""Small products over a tilted plane, and where their pixels lie by a solver that is not isodop's."""

from dataclasses import replace

import numpy as np
from rasterio.transform import Affine

from tests.support.geotiff import pixel_centres, write_geotiff
from tests.support.product_track import Track, to_ecef, to_geodetic
from tests.support.sentinel1_files import Annotation

GRD = Annotation.grd(lines=600, samples=900)
SLC = Annotation(lines=300, samples=1200, first_valid_sample=20)
SECOND_PASS = replace(SLC, track=Track(lon=8.001))
STEP = 0.002
UNDULATION = 47.5
POLY = {"coeffs": [[1, 2], [3, 0.5]]}


def poly(x, y):
    return 1 + 2 * x + 3 * y + 0.5 * x * y


def poly_grid(columns, rows):
    return poly(*np.meshgrid(np.arange(columns), np.arange(rows)))


def ground(annotation, sample, line, height, burst=0):
    time = annotation.line_time(line, burst)
    return annotation.track.ground(time, np.vectorize(annotation.slant_range)(sample, time), height)


def lon_lat(annotation, sample, line, height, burst=0):
    return to_geodetic(ground(annotation, sample, line, height, burst))[:2]


def miss_metres(annotation, sample, line, lon, lat, height, burst=0):
    """The largest distance between pixels and the places that they are said to show."""
    apart = ground(annotation, sample, line, height, burst) - to_ecef(lon, lat, height)
    return np.linalg.norm(apart, axis=-1).max()


LON, LAT = (round(float(value), 2) for value in lon_lat(GRD, 450, 300, 300.0))


def plane(lon, lat):
    """Above the geoid."""
    return 300 + 400 * (lon - LON) - 250 * (lat - LAT)


def write_dem(path, west=LON - 0.04, north=LAT + 0.03, columns=40, rows=30, step=STEP, crs="EPSG:4326", **options):
    transform = Affine(step, 0, west, 0, -step, north)
    return write_geotiff(path, plane(*pixel_centres(transform, rows, columns)), transform, crs, **options)


def write_wide_dem(path, **options):
    """Under all of every product here."""
    return write_dem(path, LON - 0.6, LAT + 0.7, 120, 120, 0.01, **options)


def write_geoid(path):
    return write_geotiff(path, np.full((91, 180), UNDULATION, np.float32), Affine(2, 0, -181, 0, -2, 91))
