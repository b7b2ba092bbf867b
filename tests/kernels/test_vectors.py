"""Vector types, traits and math against NumPy."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.kernels import probe

TYPES = {"double": np.float64, "float": np.float32, "int": np.int32, "unsigned": np.uint32}


def run(backend, element, operands):
    operands = np.asarray(operands, TYPES[element])
    return probe(backend, "vectors", f"{element}_{operands.shape[2]}", operands, width=4)


def resized(v, count, fill=0):
    return np.pad(v, [(0, 0), (0, 4)], constant_values=fill)[:, :count]


def quotient(a, b):
    """C's, which for integers rounds towards zero."""
    return a / b if a.dtype.kind == "f" else np.trunc(a / b).astype(a.dtype)


def exact_results(a, b, c):
    """Each is one rounding a step, so NumPy in the same type gives the same bits."""
    s, count, size = c[:, :1], a.shape[1], a.itemsize
    whole = np.floor(a).astype(a.dtype)
    return {
        "sizeof(V)": size * count,
        "alignof(V)": size if count == 3 else min(16, size * count),
        "VecTraits<V>::count": count,
        "SAME<typename VecTraits<V>::element, T>": 1,
        "SAME<typename MakeVec<T, 1>::type, T> && VecTraits<T>::count == 1": 1,
        "alignof(typename MakeVec<T, 16 / sizeof(T)>::type)": 16,
        "reversed_by_name(a)": a[:, ::-1],
        "splat<N>(s)": s.repeat(count, 1),
        "make_vec<T, N>([&](int k) { return s + T(k); })": s + np.arange(count, dtype=a.dtype),
        "resize<2>(a)": a[:, :2],
        "resize<4>(a, 7)": resized(a, 4, 7),
        "convert<double>(a)": a,
        "convert<float>(a)": a.astype(np.float32),
        "convert<int>(a)": a.astype(np.int32),
        "convert<unsigned>(abs(a))": abs(a).astype(np.uint32),
        "a + b": a + b,
        "a - b": a - b,
        "a * b": a * b,
        "a / b": quotient(a, b),
        "a + s": a + s,
        "a - s": a - s,
        "a * s": a * s,
        "a / s": quotient(a, s),
        "s + b": s + b,
        "s - b": s - b,
        "2 * b": 2 * b,
        "s / b": quotient(s, b),
        "-a": -a,
        "running += b": a + b,
        "running *= s": (a + b) * s,
        "running -= c": (a + b) * s - c,
        "running /= b": quotient((a + b) * s - c, b),
        "abs(a)": abs(a),
        "floor(a)": whole,
        "frac(a)": a - whole,
        "min(a, b)": np.minimum(a, b),
        "max(a, b)": np.maximum(a, b),
        "fmod(a, b)": np.fmod(a, b),
        "fmod(a, s)": np.fmod(a, s),
        "clamp(a, min(b, c), max(b, c))": np.median([a, b, c], axis=0),
        "clamp(a, 3, 40)": a.clip(3, 40),
    }


def rounded_results(a, b, c):
    """Each with the size of its largest term, to which its rounding error is in proportion."""
    t = quotient(a.clip(b, b + 50) - b, (b + 50) - b)
    wide_a, wide_b = a.astype(float), b.astype(float)
    if a.dtype.kind == "f":
        a, b, c = wide_a, wide_b, c.astype(float)
    s, dot = c[:, :1], (a * b).sum(1, keepdims=True, dtype=a.dtype)
    return {
        "fma(a, b, c)": (a * b + c, 1e4),
        "fma(a, s, b)": (a * s + b, 1e4),
        "lerp(a, b, s)": ((1 - s) * a + s * b, 2e4),
        "smoothstep(b, b + 50, a)": (3 * t**2 - 2 * t**3, 3),
        "dot(a, b)": (dot, 4e4),
        "cross(resize<3>(a), resize<3>(b))": (np.cross(resized(a, 3), resized(b, 3)), 1e4),
        "length(a)": (np.linalg.norm(wide_a, axis=1, keepdims=True), 200),
        "normalize(b)": (wide_b / np.linalg.norm(wide_b, axis=1, keepdims=True), 1),
        "reflect(a, b)": (a - 2 * dot * b, 8e6),
    }


@pytest.mark.parametrize("count", [2, 3, 4])
@pytest.mark.parametrize("element", TYPES)
@settings(max_examples=4)
@given(seed=st.integers(0, 2**32 - 1))
def test_every_helper_agrees_with_numpy(backend, element, count, seed):
    random = np.random.default_rng(seed)
    shape = (3, 300, count)
    signs = 1 if element == "unsigned" else random.choice([-1, 1], shape)
    operands = (random.uniform(1, 100, shape) * signs).astype(TYPES[element])
    found = run(backend, element, operands)
    exact, rounded = exact_results(*operands), rounded_results(*operands)
    assert found.keys() == exact.keys() | rounded.keys()
    epsilon = np.finfo(np.float32 if element == "float" else np.float64).eps
    for expression, (expected, size) in {**{key: (value, 0) for key, value in exact.items()}, **rounded}.items():
        expected = resized(np.atleast_2d(expected).astype(float), 4)
        assert abs(found[expression] - expected).max() <= 5 * epsilon * size, expression


@pytest.mark.parametrize("element", ["double", "float"])
def test_a_mirror_turns_only_the_component_along_its_normal(backend, element):
    found = run(backend, element, [[[3, 4, 5]], [[0, 1, 0]], [[1, 1, 1]]])
    assert found["reflect(a, b)"][0, :3].tolist() == [3, -4, 5]


@pytest.mark.parametrize("element", ["int", "unsigned"])
def test_an_integer_vectors_length_does_not_overflow(backend, element):
    found = run(backend, element, [[[300_000_000, 400_000_000]], [[1, 1]], [[1, 1]]])
    assert found["length(a)"][0, 0] == 500_000_000


@pytest.mark.parametrize("element", ["double", "float"])
def test_clamp_keeps_a_nan(backend, element):
    found = run(backend, element, [[[np.nan, 50]], [[1, 1]], [[2, 2]]])
    np.testing.assert_array_equal(found["clamp(a, 3, 40)"][0, :2], [np.nan, 40])
    np.testing.assert_array_equal(found["smoothstep(b, b + 50, a)"][0, :1], [np.nan])
