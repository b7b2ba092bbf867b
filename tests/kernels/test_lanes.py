"""Real and Mask against NumPy, and the CPU's instruction sets against each other."""

from fractions import Fraction

import numpy as np
import pytest

from isodop_gpu.device.cpu import CpuBackend
from isodop_gpu.device.cpu_compiler import supported_instruction_sets
from isodop_gpu.jobs.domains import Grid, Points, Steps
from isodop_gpu.polynomials.evaluate import PolyLayer
from isodop_gpu.polynomials.poly2d import Poly2d
from isodop_gpu.polynomials.transforms import Step
from tests.support.kernels import FORMATS, assert_same_bits, evaluate, probe
from tests.support.servers import KERNEL_CACHE

EDGES = [0.0, -0.0, 0.5, -0.5, 1.5, 2.5, -2.5, 9.0, 10.0, 5e-324, 2.0**31, -1e300, 1e300, np.inf, -np.inf, np.nan]
NARROWER_SETS = supported_instruction_sets()[1:]


def check_lanes(backend):
    random = np.random.default_rng(1)
    a, b = np.concatenate([np.reshape(np.meshgrid(EDGES, EDGES), (2, -1)), random.normal(0, 12, (2, 768))], axis=1)
    c = np.concatenate([[49.0], random.normal(0, 12, len(a) - 1)])
    found = probe(backend, "lanes", "lanes", np.stack([a, b, c]))
    lanes = int(found.pop("double(LANES)")[0])
    index = np.nan_to_num(np.floor(a)).clip(0, 9).astype(int)
    with np.errstate(all="ignore"):
        expected = {
            "lane_numbers()": np.arange(len(a)) % lanes,
            "moved_up(a, b)": np.c_[a.reshape(-1, lanes)[:, -1], b.reshape(-1, lanes)[:, :-1]].ravel(),
            "sum_of_lanes(floor(c))": np.floor(c).reshape(-1, lanes).sum(1).repeat(lanes),
            "widened(narrowed(c))": c.astype(np.float32),
            "widened(1.0f / narrowed(c))": 1 / c.astype(np.float32),
            "a + b": a + b,
            "a - b": a - b,
            "a * b": a * b,
            "a / b": a / b,
            "-a": -a,
            "abs(a)": abs(a),
            "sqrt(a)": np.sqrt(a),
            "floor(a)": np.floor(a),
            "rint(a)": np.rint(a),
            "frac(a)": a - np.floor(a),
            "fmod(a, b)": np.fmod(a, b),
            "min(a, b)": np.where(b < a, b, a),
            "max(a, b)": np.where(b > a, b, a),
            "clamp(a, Real(-1.0), Real(2.0))": a.clip(-1, 2),
            "fma(c, c, -(c * c))": [Fraction(x) ** 2 - Fraction(x * x) for x in c],
            "divide(c, Divisor{49.0, 1 / 49.0})": c / 49,
            "flag(a < b)": a < b,
            "flag(a <= b)": a <= b,
            "flag(a > b)": a > b,
            "flag(a >= b)": a >= b,
            "flag(a == b)": a == b,
            "flag(a != b)": a != b,
            "flag(a < b && b < c)": (a < b) & (b < c),
            "flag(a < b || b < c)": (a < b) | (b < c),
            "flag((a < b) != (b < c))": (a < b) ^ (b < c),
            "flag(!(a < b))": ~(a < b),
            "flag(is_nan(a))": np.isnan(a),
            "flag(Mask(any(a > 20.0)))": (a > 20).reshape(-1, lanes).any(1).repeat(lanes),
            "flag(Mask(all(a < 20.0)))": (a < 20).reshape(-1, lanes).all(1).repeat(lanes),
            "select(a < b, Real2{a, b}, Real2{c, a}).y": np.where(a < b, b, a),
            "from_lanes([&](int lane) { return lane_of(a < b, lane) ? lane_of(c, lane) : 0.0; })": c * (a < b),
            "each_lane(a, [](double x) { return 3 * x; })": 3 * a,
            "through_integers(floor(c))": np.floor(c),
            "safe_index(floor(a), 9)": index,
            "gather(table, floor(a), 9)": c[index],
            "visited(table, floor(a), 9)": c[index],
            "next_two(table, floor(a), 9).x": c[index + 1],
            "next_two(table, floor(a), 9).y": c[index + 2],
            "chosen.value": np.where(a < b, a, c),
            "flag(chosen.mask)": np.where(a < b, b < c, a < c),
        }
    assert found.keys() == expected.keys()
    for expression, values in expected.items():
        np.testing.assert_array_equal(found[expression], np.array(values, float), err_msg=expression)


def test_every_helper_agrees_with_numpy(backend):
    check_lanes(backend)


@pytest.mark.parametrize("instruction_set", NARROWER_SETS)
def test_every_helper_agrees_with_numpy_on_older_processors(instruction_set):
    check_lanes(CpuBackend(KERNEL_CACHE, instruction_set=instruction_set))


@pytest.mark.parametrize("instruction_set", NARROWER_SETS)
def test_instruction_sets_and_thread_counts_give_the_same_bits(cpu_service, instruction_set):
    random = np.random.default_rng(2)
    poly = Poly2d(random.normal(0, 30, (6, 5)), 300, 20, 301, 21)
    steps = [Step("fmod", (700.0,)), Step("wrap"), Step("sin"), Step("smoothstep", (-0.5, 0.9))]
    layers = {name: PolyLayer(poly, (), stored) for name, stored in FORMATS.items()} | {"steps": PolyLayer(poly, steps)}
    narrower = CpuBackend(KERNEL_CACHE, instruction_set=instruction_set, threads=3)
    for domain in (Grid(Steps(0, 1, 601), Steps(0, 1, 41)), Points(random.uniform(0, 40, (5001, 2)))):
        expected = evaluate(cpu_service.runtime.backend, domain, layers)
        for as_records in (False, True):
            for name, values in evaluate(narrower, domain, layers, as_records=as_records).items():
                assert_same_bits(values, expected[name])
