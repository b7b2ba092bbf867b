"""The rows. Each takes the run's `Bench` and yields figures, and its docstring is its heading."""

from collections.abc import Callable, Iterator

from benchmarks.bench import Bench
from benchmarks.figures import Figure
from benchmarks.rows import client, geometry, growth, poly2d, polynomials, sicd, wire

ROWS: dict[str, Callable[[Bench], Iterator[Figure]]] = {
    "poly2d": poly2d.beside_memset,
    "vandermonde": poly2d.beside_vandermonde,
    "transforms": poly2d.beside_array_operations,
    "geometry": geometry.kernels,
    "options": geometry.options,
    "isce3-topo": geometry.beside_topo,
    "isce3-geo2rdr": geometry.beside_geo2rdr,
    "sarsen": geometry.beside_sarsen,
    "sarkit": sicd.beside_sarkit,
    "npy": wire.beside_raw_socket,
    "latency": wire.small_requests,
    "client": client.beside_bare_reader,
    "parallel": client.over_several_connections,
    "poly": polynomials.beside_pixels,
    "growth": growth.time_and_memory,
}
