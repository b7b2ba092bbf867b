"""Prints the table of accuracy in docs/geometry.md: `python -m tests.geometry.accuracy [cpu|cuda]`."""

import sys
from tempfile import TemporaryDirectory

import numpy as np

from tests.geometry.asking import geo2rdr, located
from tests.geometry.dems import dem_at, geoid_at, hills, places_around
from tests.geometry.earth import to_ecef, to_geodetic
from tests.geometry.radar import RADARS, scattered
from tests.support.servers import service_in_thread

POINTS = 20_000
TERRAINS = {
    "constant height": None,
    "hills, bilinear": lambda radar: dem_at(radar, hills(300, 900, 6), 60),
    "hills, bicubic, above a geoid": lambda radar: dem_at(radar, hills(300, 900, 6), 60).but(
        interpolation="bicubic", geoid=geoid_at(radar)
    ),
    "mountains with layover": lambda radar: dem_at(radar, hills(400, 2000, 4), 60),
}


def errors(http, radar, dem):
    """The largest of each, in metres: rdr2geo from the circle and from the surface, and geo2rdr likewise."""
    terrain, height_at = (dem.terrain(http), dem.height) if dem else ({"height": 500}, lambda lon, lat: 500.0)
    pixels, places = scattered(POINTS), places_around(radar, 3000, POINTS)
    ground, found = located(http, radar, terrain, pixels), geo2rdr(http, radar, terrain, places)
    lon, lat, height = to_geodetic(ground)
    return [
        radar.miss(*pixels, ground).max(),
        abs(height - height_at(lon, lat)).max(),
        radar.miss(found["sample"], found["line"], to_ecef(*places, height_at(*places))).max(),
        abs(found["height"] - height_at(*places)).max(),
    ]


def main(backend="cpu"):
    with TemporaryDirectory() as data_dir, service_in_thread(backend=backend, data_dir=data_dir) as service:
        for name, make in TERRAINS.items():
            worst = np.max([errors(service.http, radar, make and make(radar)) for radar in RADARS.values()], axis=0)
            print(f"| {name} | {' | '.join(f'{1e3 * metres:.4f}' for metres in worst)} |")


if __name__ == "__main__":
    main(*sys.argv[1:])
