import shlex
import shutil
from dataclasses import dataclass

import pytest

import isodop
from isodop.cli import run
from tests.client import world
from tests.support.servers import KERNEL_CACHE


@pytest.fixture(autouse=True)
def _own_surroundings(monkeypatch):
    monkeypatch.delenv("ISODOP_URL", raising=False)
    monkeypatch.delenv("ISODOP_API_KEY", raising=False)
    monkeypatch.setenv("ISODOP_CACHE_DIR", str(KERNEL_CACHE))


@pytest.fixture
def client(service):
    with isodop.Client(service.url) as client:
        yield client


@pytest.fixture
def cpu_client(cpu_service):
    with isodop.Client(cpu_service.url) as client:
        yield client


@pytest.fixture(scope="session")
def originals(tmp_path_factory):
    folder = tmp_path_factory.mktemp("originals")
    for name, annotation in {"grd.xml": world.GRD, "slc.xml": world.SLC, "second.xml": world.SECOND_PASS}.items():
        (folder / name).write_bytes(annotation.xml())
    world.write_dem(folder / "dem.tif")
    world.write_wide_dem(folder / "wide.tif")
    world.write_geoid(folder / "geoid.tif")
    return folder


@pytest.fixture
def files(tmp_path, monkeypatch, originals):
    """The working folder, with three annotation files, dem.tif, wide.tif and geoid.tif in it."""
    shutil.copytree(originals, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    return tmp_path


@dataclass
class Command:
    """The command in this process, with $ISODOP_URL set."""

    capture: pytest.CaptureFixture

    def __call__(self, line):
        status, (printed, errors) = run(shlex.split(line)), self.capture.readouterr()
        assert (status, errors) == (0, "")
        return printed

    def warns(self, line):
        status, (_, errors) = run(shlex.split(line)), self.capture.readouterr()
        assert (status, errors.count("\n")) == (0, 1)
        assert errors.startswith("isodop: warning: ")
        return errors

    def fails(self, line):
        status, (_, errors) = run(shlex.split(line)), self.capture.readouterr()
        assert status != 0
        assert errors.startswith("isodop: ")
        assert errors.count("\n") == 1
        return errors


@pytest.fixture
def command(service, files, capfd, monkeypatch):
    monkeypatch.setenv("ISODOP_URL", service.url)
    return Command(capfd)


@pytest.fixture
def cpu_command(cpu_service, files, capfd, monkeypatch):
    monkeypatch.setenv("ISODOP_URL", cpu_service.url)
    return Command(capfd)
