"""The examples of docs/polynomials.md."""

import json
import re

import numpy as np
import pytest

import isodop
from benchmarks import scene
from tests.fit.fitting import fitted
from tests.support.calls import fetch
from tests.support.geotiff import centred_at, write_geotiff
from tests.support.servers import ROOT


def example(pattern):
    return re.search(pattern, (ROOT / "docs/polynomials.md").read_text(encoding="utf-8"), re.DOTALL)[1]


def test_the_stack(cpu_service, tmp_path):
    heights = np.random.default_rng(0).uniform(0, 1500, (60, 150))
    terrain = isodop.Terrain(write_geotiff(tmp_path / "dem.tif", heights, centred_at(10, 41.85, 0.01, -0.01)), "none")
    grid = isodop.Grid(range(0, 21_632, 60), range(0, 1501, 10))
    defined = {}
    exec(example(r"```python\n(import numpy.+?)```"), defined)
    with isodop.Client(cpu_service.url) as client:
        (pixels,) = defined["range_offsets"](client, scene.REFERENCE, [scene.SECONDARY], grid, terrain)
        exact = client.offsets(
            scene.REFERENCE, scene.SECONDARY, grid, terrain=terrain, layers="range_offset"
        ).to_numpy()
    assert np.abs(pixels - exact).max() <= 0.001


def test_the_fit(host):
    coeffs = fitted(host, json.loads(example(r"/v1/poly2d/fit -d '(.+?)'")))["poly"]["coeffs"]
    np.testing.assert_allclose(coeffs, [[2.52, 1.025], [0.525, 0]])


def test_the_fringe_frequency(http):
    layer = json.loads(example(r'```json\n(\{"name": "fringes".+?)```'))
    cycles = fetch(http, "/v1/poly2d/evaluate", {"layers": [layer], "points": {"x": [500], "y": [0]}})
    assert cycles == pytest.approx([0.043 / (2 * np.pi)])
