"""The Poly2d kernels."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from benchmarks import scene
from benchmarks.bench import POLY2D, Bench
from benchmarks.figures import CannotRun, Figure, Target, agreement
from benchmarks.peers.vandermonde import factors

_PHASE_STEP = np.pi / 32767
_NARROW_LAYERS = {
    "layers": [
        {"name": "gain", "poly": scene.poly(3), "transform": [{"op": "scale", "by": 0.1}, {"op": "exp10"}]},
        {"name": "phase", "poly": scene.poly(5), "transform": [{"op": "scale", "by": 1000}, {"op": "wrap"}]},
        {"name": "ramp", "poly": scene.poly(2), "transform": [{"op": "scale", "by": 1000}, {"op": "cos"}]},
    ],
    "formats": {
        "gain": {"kind": "float", "bits": 32},
        "phase": {"kind": "signed", "bits": 16, "scale": _PHASE_STEP},
        "ramp": {"kind": "float", "bits": 16},
    },
}


def _largest_difference(ours: Any, theirs: Any) -> float:
    return float(abs(ours.astype(np.float64) - theirs).max())


def _device_factors(bench: Bench, poly: scene.Json) -> tuple[Any, Any]:
    left, right = (bench.device.xp.asarray(factor) for factor in factors(poly, scene.radar_grid(bench.bursts)))
    try:
        left[:2] @ right
    except ImportError as error:
        raise CannotRun(f"cuBLAS is missing; pip install 'cuda-toolkit[cublas]' ({error})") from None
    return left, right


def beside_memset(bench: Bench) -> Iterator[Figure]:
    """The Poly2d kernel on a burst, beside memset on the same bytes."""
    target = bench.target(cuda=Target(ratio=0.9))
    for order in range(2, 11):
        request = scene.poly2d_request(order, bench.bursts)
        expected = bench.device.xp.asarray(np.matmul(*factors(scene.poly(order), request["grid"])))
        for bits, allowed in ((64, 1e-12), (32, 2e-6)):
            kernel = bench.kernel(POLY2D, {**request, "formats": {"value": {"kind": "float", "bits": bits}}})
            ours = bench.device_ms(kernel)
            note = agreement(_largest_difference(kernel.layers["value"], expected), allowed, "at most from NumPy's")
            floor = bench.device_ms(kernel.memset)
            yield Figure(f"Poly2d order {order}, float{bits}", ours, "memset", floor, target, note)


def beside_vandermonde(bench: Bench) -> Iterator[Figure]:
    """The Poly2d kernel on a burst, beside a matrix product of Vandermonde matrices."""
    xp = bench.device.xp
    left, right = _device_factors(bench, scene.poly(5))
    kernel = bench.kernel(POLY2D, scene.poly2d_request(5, bench.bursts))
    product = xp.empty_like(kernel.layers["value"])
    ours, theirs = bench.device_ms(kernel), bench.device_ms(lambda: xp.dot(left, right, out=product))
    note = agreement(_largest_difference(kernel.layers["value"], product), 1e-12, "at most")
    target = bench.target(cpu=Target(ratio=1), cuda=Target(ratio=1))
    yield Figure("Poly2d order 5", ours, f"{bench.device.blas} product", theirs, target, note)


def beside_array_operations(bench: Bench) -> Iterator[Figure]:
    """Three Poly2d layers with transforms and narrow formats, beside the same in array operations."""
    xp = bench.device.xp
    gain, phase, ramp = (_device_factors(bench, scene.poly(order)) for order in (3, 5, 2))
    # The peer's best: each scale goes into a small factor, and the steps work in place.
    gain, turns, ramp = (
        (gain[0] * 0.1 * np.log(10), gain[1]),
        (phase[0] * 500 / np.pi, phase[1]),
        (ramp[0] * 1000, ramp[1]),
    )
    kernel = bench.kernel(POLY2D, {**_NARROW_LAYERS, "grid": scene.radar_grid(bench.bursts)})
    layers = {name: xp.empty_like(layer) for name, layer in kernel.layers.items()}
    values, whole = (xp.empty(layers["gain"].shape) for _ in range(2))

    def array_operations() -> None:
        xp.exp(xp.dot(*gain, out=values), out=layers["gain"])
        xp.subtract(xp.dot(*turns, out=values), xp.rint(values, out=whole), out=values)
        xp.multiply(values, 2 * np.pi / _PHASE_STEP, out=values)
        layers["phase"][...] = xp.rint(values, out=values)
        xp.cos(xp.dot(*ramp, out=values), out=layers["ramp"])

    ours, theirs = bench.device_ms(kernel), bench.device_ms(array_operations)
    last_places = {"gain": 2.0**-22, "phase": 1, "ramp": 2.0**-11}  # of each layer's largest values
    steps = np.max([_largest_difference(kernel.layers[name], layers[name]) / last_places[name] for name in layers])
    note = agreement(float(steps), 1, "in the last place, at most")
    target = bench.target(cuda=Target(ratio=3))
    yield Figure("three transformed layers", ours, f"{bench.device.arrays} operations", theirs, target, note)
