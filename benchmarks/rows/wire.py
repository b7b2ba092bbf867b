"""Results over HTTP on loopback."""

import json
from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

import numpy as np

from benchmarks import scene
from benchmarks.bench import GEO2RDR, OFFSETS, POLY2D, RDR2GEO, Bench
from benchmarks.figures import Figure, Target
from benchmarks.peers.raw_socket import transfer_ms
from benchmarks.scene import Array
from benchmarks.timing import median_ms


def same_values(received: Any, computed: Mapping[str, Array]) -> str:
    """A note for a figure, or a failure. `received` is indexed by layer, unless it is a plain array."""
    for name, layer in computed.items():
        plain = isinstance(received, np.ndarray) and received.dtype.names is None
        if not np.array_equal(np.asarray(received if plain else received[name], float), layer, equal_nan=True):
            raise AssertionError(f"the reply's {name} is not what the kernel writes in process")
    return "every value equals the kernel's in process"


def beside_raw_socket(bench: Bench) -> Iterator[Figure]:
    """A burst as .npy over one connection, beside the same bytes through a raw socket."""
    wire_speed = Target(ratio=0.9)
    for name, path, request, on_cpu in (
        ("Poly2d", POLY2D, scene.poly2d_request(5, bench.bursts), Target(ratio=0.6)),
        ("rdr2geo", RDR2GEO, scene.rdr2geo_request(bench.dem, bench.bursts), None),
        ("geo2rdr", GEO2RDR, scene.geo2rdr_request(bench.dem, bench.bursts), None),
        ("offsets", OFFSETS, scene.offsets_request(bench.dem, bench.bursts), None),
    ):
        with bench.service.connect() as connection:
            array = connection.npy(path, request)
            ours = median_ms(partial(connection.npy, path, request, array))
        note = f"{array.nbytes / 1e6:.0f} MB; {same_values(array, bench.compute(path, request))}"
        floor = transfer_ms(array, into=np.empty_like(array))
        yield Figure(f"{name} as .npy", ours, "raw socket", floor, bench.target(cpu=on_cpu, cuda=wire_speed), note)


def small_requests(bench: Bench) -> Iterator[Figure]:
    """The median time of a 100-point JSON request, beside one that does no work."""
    across, along = np.random.default_rng(0).random((2, 100))
    pixels = {"x": (across * scene.SAMPLES).tolist(), "y": (along * scene.LINES).tolist()}
    places = {"x": (10.3 + 0.8 * across).tolist(), "y": (41.5 + 0.1 * along).tolist()}
    for name, path, on_grid, points in (
        ("Poly2d", POLY2D, scene.poly2d_request(), pixels),
        ("rdr2geo", RDR2GEO, scene.rdr2geo_request(bench.dem), pixels),
        ("geo2rdr", GEO2RDR, scene.geo2rdr_request(bench.dem), places),
        ("offsets", OFFSETS, scene.offsets_request(bench.dem), pixels),
    ):
        request = {**on_grid, "grid": None, "points": points}
        with bench.service.connect() as connection:
            ask = partial(connection.json, path, json.dumps(request).encode())
            ours = median_ms(ask, most_runs=300)
            floor = median_ms(partial(connection.json, "/health/live"), most_runs=300)
            note = same_values(ask()["layers"], bench.compute(path, request))
        yield Figure(f"{name}, 100 points", ours, "/health/live", floor, bench.target(cuda=Target(most=3)), note)
