"""Whatever is sent, the answer is a result or a refusal: no 500, no crash and no hang.

These stay on the CPU, where a wild index ends one worker and is seen. FUZZ_SCALE=20 tries twenty times as much.
"""

import json
import os
import random
import subprocess
import sys
from collections import Counter

import numpy as np
import pytest

from tests.operations import mutations
from tests.operations.harness import EVALUATE, points_file, running
from tests.support.geotiff import centred_at, geotiff_bytes
from tests.support.nisar_files import hdf5, rslc_datasets
from tests.support.product_track import Track
from tests.support.sentinel1_files import Annotation, orbit_file
from tests.support.sicd_files import Sicd

SEED = 20260104
SCALE = int(os.environ.get("FUZZ_SCALE", "1"))
CHECKS = (
    "not_a_server_error",
    "status_code_conformance",
    "content_type_conformance",
    "response_headers_conformance",
    "response_schema_conformance",
)
PIXELS = {"x": {"step": 700, "count": 3}, "y": {"step": 20, "count": 2}}
HILLS = np.random.default_rng(SEED).uniform(0, 300, (40, 40))
UNDER_THE_EXAMPLES = centred_at(0.0, 0.05, 0.005, -0.0025)


@pytest.fixture(scope="module")
def started(tmp_path_factory):
    # The limits keep whatever is accepted cheap.
    limited = {"max_points": 20_000, "max_raster_decoded_bytes": "16MiB"}
    with running(tmp_path_factory.mktemp("fuzzing"), log_level="warning", **limited) as service:
        yield service


@pytest.fixture
def target(started):
    before = len(started.log())
    yield started
    assert [record for record in started.log()[before:] if record["level"] == "error"] == []


@pytest.fixture(scope="module")
def examples(started):
    paths = started.http.get("/openapi.json").json()["paths"]
    bodies = {path: paths[path].get("post", {}).get("requestBody", {}).get("content", {}) for path in paths}
    return {path: body["application/json"]["example"] for path, body in bodies.items() if "application/json" in body}


def answer(service, route, content):
    reply = service.http.post(route, content=content if isinstance(content, bytes) else json.dumps(content))
    assert reply.status_code in (200, 404, 413, 422), (
        route,
        reply.text,
        content[:999] if isinstance(content, bytes) else content,
    )
    return reply


def use_points(stored, examples):
    return EVALUATE + ".npy", {"layers": examples[EVALUATE]["layers"], "point_set": stored["id"]}


def use_raster(stored, examples):
    terrain = {"dem": stored["id"], "geoid": "none"}
    return "/v1/rdr2geo", {**examples["/v1/rdr2geo"], "terrain": terrain, "layers": ["height", "layover_shadow"]}


def use_scene(product, examples):
    return "/v1/rdr2geo", {"scene": product["scenes"][0]["scene"], "terrain": {"height": 0}, "grid": PIXELS}


def use_orbit(product, examples):
    example = examples["/v1/rdr2geo"]
    return "/v1/rdr2geo", {**example, "scene": {**example["scene"], "orbit": product["orbit"]}}


def tiff(dtype, **options):
    return lambda: geotiff_bytes(HILLS.astype(dtype), UNDER_THE_EXAMPLES, **options)


PACKED = {"tiled": True, "blockxsize": 16, "blockysize": 16, "compress": "deflate", "nodata": -32768, "scale": 0.5}
PRODUCTS = "/v1/products/read"
FORMATS = {
    "point set": ("/v1/point-sets", lambda: points_file(8), mutations.NPY, use_points),
    "GeoTIFF in strips": ("/v1/rasters", tiff("float32"), mutations.BINARY, use_raster),
    "GeoTIFF in tiles": ("/v1/rasters", tiff("int16", **PACKED), mutations.BINARY, use_raster),
    "Sentinel-1 SLC": (PRODUCTS, lambda: Annotation(bursts=1, lines=50).xml(), mutations.XML, use_scene),
    "Sentinel-1 GRD": (PRODUCTS, lambda: Annotation.grd().xml(), mutations.XML, use_scene),
    "EOF": ("/v1/orbits/read", lambda: orbit_file(Track(), range(0, 100, 10)), mutations.XML, use_orbit),
    "NISAR": (PRODUCTS, lambda: hdf5(rslc_datasets()), mutations.BINARY, use_scene),
    "SICD": (PRODUCTS, lambda: Sicd().xml(), mutations.XML, use_scene),
}


@pytest.mark.parametrize("name", FORMATS)
def test_a_damaged_file_is_refused_or_can_be_used(target, examples, name):
    route, make, ways, use = FORMATS[name]
    content, rng, statuses = make(), random.Random(SEED), Counter()
    for _ in range(50 * SCALE):
        reply = answer(target, route, mutations.damaged(content, ways, rng))
        statuses[reply.status_code] += 1
        if reply.is_success:
            answer(target, *use(reply.json(), examples))
    assert statuses[200] and statuses[422], "the damage should be neither always fatal nor always harmless"


def test_a_damaged_heap_of_strings_does_not_trap_the_hdf5_library(target):
    as_text = {path: value.decode() if isinstance(value, bytes) else value for path, value in rslc_datasets().items()}
    content = hdf5(as_text)
    assert answer(target, PRODUCTS, content).is_success
    heap = content.index(b"GCOL")
    replies = [
        answer(target, PRODUCTS, content[:place] + bytes([content[place] ^ 0xF0]) + content[place + 1 :])
        for place in range(heap + 8, heap + 128, 8)
    ]
    assert "damaged" in replies[0].json()["detail"]


def test_an_altered_request_is_refused_or_answered(target, examples):
    dem = {"dem": answer(target, "/v1/rasters", tiff("float32")()).json()["id"], "geoid": "none"}
    rng, statuses = random.Random(SEED), Counter()
    for route, example in examples.items():
        for _ in range(20 * SCALE):
            request = {**example, "terrain": dem} if "terrain" in example and rng.random() < 0.5 else example
            statuses[answer(target, route, mutations.altered(request, rng)).status_code] += 1
    assert min(statuses[200], statuses[422]) > statuses.total() / 10


def test_schemathesis_finds_no_500_and_no_reply_outside_the_schema(target, tmp_path):
    options = {
        "--seed": SEED,
        "--checks": ",".join(CHECKS),
        "--phases": "examples,fuzzing",
        "--max-examples": 4 * SCALE,
        "--generation-database": "none",
        "--suppress-health-check": "all",
        "--request-timeout": 60,
    }
    command = [sys.executable, "-m", "schemathesis.cli", "run", f"{target.url}/openapi.json", "--no-shrink"]
    command += [f"{name}={value}" for name, value in options.items()]
    before = target.metric("requests_total")
    finished = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert finished.returncode == 0, finished.stdout[-8000:] + finished.stderr[-2000:]
    assert target.metric("requests_total") > before + 100
