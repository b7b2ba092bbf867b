"""The Compose file and the Kubernetes manifests, against their schemas and against the service."""

import re
import sys

import pytest

from isodop_service.settings import Settings
from tests.packaging.installing import run
from tests.support.servers import ROOT

DOCKER = ROOT / "docker"


def read(name):
    import yaml

    return yaml.safe_load((DOCKER / name).read_text())


@pytest.fixture(scope="module")
def pod():
    return read("kubernetes/deployment.yaml")["spec"]["template"]["spec"]


def test_compose_passes_its_schema():
    run(sys.executable, "-m", "check_jsonschema", "--builtin-schema", "vendor.compose-spec", "compose.yaml", cwd=DOCKER)


def test_every_manifest_is_listed_and_passes_its_schema():
    import kubernetes_validate

    listed = read("kubernetes/kustomization.yaml")["resources"]
    assert {*listed, "kustomization.yaml"} == {path.name for path in (DOCKER / "kubernetes").iterdir()}
    for name in listed:
        kubernetes_validate.validate(read(f"kubernetes/{name}"), "1.30", strict=True)


def test_compose_builds_stages_that_exist_and_reserves_a_gpu():
    services = read("compose.yaml")["services"]
    stages = re.findall(r"^FROM \S+ AS (\S+)$", (DOCKER / "Dockerfile").read_text(), re.MULTILINE)
    assert [services[name]["build"]["target"] for name in ("cpu", "cuda")] == stages[-2:]
    assert services["cuda"]["deploy"]["resources"]["reservations"]["devices"][0]["capabilities"] == ["gpu"]


def test_every_variable_is_a_setting(pod):
    """The service passes over one that it does not know."""
    named = {
        *re.findall(r"(ISODOP_\w+)=", (DOCKER / "Dockerfile").read_text()),
        *read("compose.yaml")["services"]["cuda"]["environment"],
        *(variable["name"] for variable in pod["containers"][0]["env"]),
    }
    assert named <= {f"ISODOP_{name.upper()}" for name in Settings.model_fields}


def test_the_grace_periods_outlast_the_drain(pod):
    drain = Settings.model_fields["drain_seconds"].default
    _, pause = pod["containers"][0]["lifecycle"]["preStop"]["exec"]["command"]
    assert pod["terminationGracePeriodSeconds"] >= int(pause) + drain + 5
    assert int(read("compose.yaml")["services"]["cuda"]["stop_grace_period"].removesuffix("s")) >= drain + 5


def test_the_probes_ask_routes_that_answer(pod, cpu_service):
    for probe in ("startupProbe", "readinessProbe", "livenessProbe"):
        assert cpu_service.http.get(pod["containers"][0][probe]["httpGet"]["path"]).status_code == 200


def test_the_health_check_passes_only_on_success(cpu_service):
    [code] = re.findall(r'"(import http\.client.+)"\]', (DOCKER / "Dockerfile").read_text())
    asking = code.replace("8000", str(cpu_service.port))
    for path, failed in (("/health/ready", False), ("/health/nothing", True)):
        with pytest.raises(SystemExit) as ended:
            exec(asking.replace("/health/ready", path), {})
        assert ended.value.code == failed
