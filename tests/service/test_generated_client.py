"""A Python client generated from the OpenAPI document, as a user would make one."""

import importlib
import io
import json
import subprocess
import sys

import numpy as np
import pyarrow as pa
import pytest


@pytest.fixture(scope="module")
def generated(cpu_service, tmp_path_factory):
    """Imports a module of the generated package."""
    folder = tmp_path_factory.mktemp("generated")
    (folder / "openapi.json").write_bytes(cpu_service.http.get("/openapi.json").content)
    (folder / "config.json").write_text('{"post_hooks": []}')  # they only format the code
    options = "--path openapi.json --config config.json --meta none --output-path generated --fail-on-warning"
    command = [sys.executable, "-m", "openapi_python_client", "generate", *options.split()]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(folder)
        yield lambda name: importlib.import_module(f"generated.{name}")


@pytest.fixture
def client(generated, cpu_service):
    with generated("client").Client(cpu_service.url, raise_on_unexpected_status=True) as client:
        yield client


def test_no_route_is_dropped_and_every_example_fits_its_model(generated, cpu_service):
    for methods in cpu_service.http.get("/openapi.json").json()["paths"].values():
        for operation in methods.values():
            route = generated(f"api.{operation['tags'][0].replace(' ', '_')}.{operation['operationId']}")
            assert callable(route.sync_detailed)
            if body := operation.get("requestBody", {}).get("content", {}).get("application/json"):
                model = route.sync_detailed.__annotations__["body"]
                assert model.from_dict(body["example"]).to_dict() == body["example"]


def test_every_encoding(generated, client):
    models = generated("models")
    layer = models.PolyLayer(poly=models.Poly2D([[-1, 1], [10, 0]]), transform=[models.SqrtStep(op="sqrt")])
    grid = models.Grid(x=models.ValuesAxis([0, 5]), y=models.StepAxis(count=2, step=0.5))
    request = models.EvaluateRequest(layers=[layer], grid=grid)

    def call(name):
        return generated(f"api.poly2d.{name}").sync(client=client, body=request)

    assert call("evaluate").layers["value"] == [[None, 2], [2, 3]]
    assert json.load(call("evaluate_ndjson").payload)["layers"]["value"] == [[None, 2], [2, 3]]
    np.testing.assert_array_equal(np.load(call("evaluate_npy").payload), [[np.nan, 2], [2, 3]])
    np.testing.assert_array_equal(pa.ipc.open_stream(call("evaluate_arrow").payload).read_all()[0], [np.nan, 2, 2, 3])


def test_an_upload_and_a_refusal(generated, client):
    models, evaluate = generated("models"), generated("api.poly2d.evaluate")
    file = io.BytesIO()
    np.save(file, [[1, 2], [3, 4]])
    file.seek(0)
    uploaded = generated("api.point_sets.upload_point_set").sync(client=client, body=generated("types").File(file))
    request = models.EvaluateRequest([models.PolyLayer(models.Poly2D([[0, 1], [10, 0]]))], point_set=uploaded.id)
    assert evaluate.sync(client=client, body=request).layers["value"] == [21, 43]
    request.stop_row = 3
    problem = evaluate.sync(client=client, body=request)
    assert (type(problem), problem.status, problem.detail[:9]) == (models.Problem, 422, "stop_row:")
