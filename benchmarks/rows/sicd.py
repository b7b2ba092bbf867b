"""SICD projection."""

import io
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from benchmarks.bench import GEO2RDR, RDR2GEO, Bench
from benchmarks.devices import block_count, on_all_cores
from benchmarks.figures import Figure, Target, agreement
from benchmarks.peers.installed import installed
from benchmarks.rows.geometry import to_ecef
from benchmarks.scene import Array, axis_values
from benchmarks.timing import median_ms
from tests.support.sicd_files import COLUMNS, ROWS, Sicd

_STRIDE = 4
_BLOCK_POINTS = 2**18


def _in_blocks(project: Callable[[Array], Any], points: Array) -> tuple[float, Array]:
    """sarkit's time and answer. Its blocks are large, since small ones leave the threads waiting for the GIL."""
    blocks = np.array_split(points, block_count(len(points), _BLOCK_POINTS))
    elapsed = median_ms(lambda: on_all_cores(project, blocks))
    return elapsed, np.concatenate([found for found, _, _ in on_all_cores(project, blocks)])


def beside_sarkit(bench: Bench) -> Iterator[Figure]:
    """A polar-format SICD's pixels to a constant height and back, beside sarkit."""
    sarkit, sicd, target = installed("sarkit.sicd"), Sicd("PFA"), bench.target(cpu=Target(ratio=20))
    tree = installed("lxml.etree").parse(io.BytesIO(sicd.xml()))
    scene = bench.service.post("/v1/products/read", sicd.xml())["scenes"][0]["scene"]
    grid = {
        "x": {"step": _STRIDE, "count": COLUMNS // _STRIDE},
        "y": {"step": _STRIDE, "count": round(ROWS // _STRIDE * bench.bursts)},
    }
    pixels = np.stack(np.meshgrid(axis_values(grid["y"]), axis_values(grid["x"]), indexing="ij"), -1).reshape(-1, 2)

    kernel = bench.kernel(RDR2GEO, {"scene": scene, "terrain": {"height": sicd.height}, "grid": grid})
    ours, ground = bench.device_ms(kernel), list(kernel.on_host().values())
    ecef, metres = to_ecef(*ground).reshape(-1, 3), sarkit.rowcol_to_xrowycol(tree, pixels)
    theirs, found = _in_blocks(lambda block: sarkit.image_to_constant_hae_surface(tree, block, sicd.height), metres)
    note = agreement(float(np.linalg.norm(found - ecef, axis=1).max()), 0.01, f"m at most, on {len(ecef):,} points")
    yield Figure("SICD to ground", ours, "sarkit", theirs, target, note)

    kernel = bench.kernel(GEO2RDR, {"scene": scene, "point_set": bench.point_set(*ground)})
    ours, image = bench.device_ms(kernel), kernel.on_host()
    theirs, found = _in_blocks(lambda block: sarkit.scene_to_image(tree, block), ecef)
    apart = np.abs(sarkit.xrowycol_to_rowcol(tree, found) - np.column_stack([image["line"], image["sample"]]))
    yield Figure("SICD to image", ours, "sarkit", theirs, target, agreement(float(apart.max()), 0.01, "pixel at most"))
