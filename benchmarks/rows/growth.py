"""How time and memory grow with the size of a result."""

import json
import os
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks import scene
from benchmarks.bench import POLY2D, RDR2GEO, Bench
from benchmarks.figures import Figure, Target
from benchmarks.serving import Service, serve

_SIZES = {"a tenth of a burst": 0.1, "one burst": 1, "ten bursts": 10}
_SLACK_MIB = 100


def _resident_mib(service: Service) -> float:
    return int(Path(f"/proc/{service.pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 2**20


def _drain(service: Service, path: str, request: scene.Json) -> tuple[float, float]:
    """Read a reply and keep none of it. Returns the milliseconds, and the most MiB that the service held meanwhile."""
    chunk, peak = bytearray(2**22), 0.0
    with service.connect() as connection:
        start = time.perf_counter()
        reply = connection.call(f"{path}.npy", json.dumps(request).encode())
        while reply.readinto(chunk):
            peak = max(peak, _resident_mib(service))
        if reply.length:
            raise RuntimeError(f"{path}.npy was cut short")
        return 1000 * (time.perf_counter() - start), peak


def time_and_memory(bench: Bench) -> Iterator[Figure]:
    """Time and the service's peak memory, from a tenth of a burst to ten as .npy."""
    for name, path, request_of in (
        ("Poly2d", POLY2D, partial(scene.poly2d_request, 5)),
        ("rdr2geo", RDR2GEO, partial(scene.rdr2geo_request, bench.dem)),
    ):
        peaks: dict[float, float] = {}
        with serve(bench.settings) as service:  # a new one, which holds nothing from other rows
            _drain(service, path, request_of(0.1 * bench.bursts))
            for size, bursts in _SIZES.items():
                elapsed, peaks[bursts] = _drain(service, path, request_of(bursts * bench.bursts))
                yield Figure(f"{name}, {size}: time", elapsed)
                flat = Target(most=peaks[1] + _SLACK_MIB) if bursts == 10 else None
                yield Figure(
                    f"{name}, {size}: memory", peaks[bursts], target=bench.target(cpu=flat, cuda=flat), unit="MiB"
                )
