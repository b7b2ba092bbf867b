"""Polynomials in place of pixels."""

import json
from collections.abc import Iterator
from functools import partial

import numpy as np

from benchmarks import scene
from benchmarks.bench import OFFSETS, RDR2GEO, Bench
from benchmarks.figures import Figure, Target, agreement
from benchmarks.peers.vandermonde import factors
from benchmarks.scene import Array, Json
from benchmarks.timing import median_ms

_TOLERANCE = 0.001


def _largest_error(tiles: list[Json], grid: Json, height: Array, exact: Array) -> float:
    values = np.full(exact.shape, np.inf)
    for tile in tiles:
        rows, columns = slice(*tile["rows"]), slice(*tile["columns"])
        plain, per_metre = (factors(tile[term], grid) for term in ("poly", "per_metre"))
        values[rows, columns] = plain[0][rows] @ plain[1][:, columns]
        values[rows, columns] += height[rows, columns] * (per_metre[0][rows] @ per_metre[1][:, columns])
    return float(np.abs(values - exact)[np.isfinite(exact)].max())


def beside_pixels(bench: Bench) -> Iterator[Figure]:
    """A burst's offsets as .poly with the height term, to 0.001 pixel, beside the same as .npy."""
    request = scene.offsets_request(bench.dem, bench.bursts)
    tolerances = {"range_offset": _TOLERANCE, "azimuth_offset": _TOLERANCE}
    body = json.dumps({**request, "tolerances": tolerances, "height_term": True}).encode()
    with bench.service.connect() as connection:
        reply, pixels = connection.call(f"{OFFSETS}.poly", body).read(), connection.npy(OFFSETS, request)
        ours = median_ms(partial(connection.json, f"{OFFSETS}.poly", body))
        theirs = median_ms(partial(connection.npy, OFFSETS, request, pixels))
    height = bench.compute(RDR2GEO, {**scene.rdr2geo_request(bench.dem, bench.bursts), "layers": ["height"]})["height"]
    tiles = {name: json.loads(reply)["layers"][name]["tiles"] for name in tolerances}
    error = np.max([_largest_error(tiles[name], request["grid"], height, pixels[name]) for name in tolerances])
    note = agreement(float(error), _TOLERANCE, "pixel at most, with the tiles multiplied out in NumPy")
    yield Figure("offsets as .poly", ours, ".npy", theirs, bench.target(cuda=Target(ratio=5)), note)
    small = Target(most=4000)
    yield Figure(
        "size of the .poly reply", len(reply), ".npy", pixels.nbytes, bench.target(cpu=small, cuda=small), unit="bytes"
    )
