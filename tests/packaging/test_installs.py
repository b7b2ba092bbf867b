"""The project, installed as users install it."""

import shutil
from pathlib import Path
from zipfile import ZipFile

import pytest

from isodop_gpu.modules import KERNELS
from tests.packaging.installing import install, run
from tests.support.calls import fetch
from tests.support.servers import ROOT

PACKAGES = ("isodop", "isodop_service", "isodop_gpu")


@pytest.fixture
def git_url(tmp_path):
    """Of a repository that holds the working tree, less what git ignores."""
    repository = tmp_path / "repository"
    for folder in ("client", "service", "gpu"):
        shutil.copytree(ROOT / folder, repository / folder, ignore=shutil.ignore_patterns("__pycache__"))
    for file in ("pyproject.toml", "README.md", "LICENSE", ".gitignore"):
        shutil.copy(ROOT / file, repository)
    git = ("git", "-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false")
    for step in (["init"], ["add", "."], ["commit", "--message", "Everything"]):
        run(*git, *step, cwd=repository)
    return f"git+{repository.as_uri()}"


@pytest.mark.parametrize("source", ["wheel", "git_url"])
def test_an_installation_serves_and_evaluates(source, request, tmp_path):
    installation = install(request.getfixturevalue(source), tmp_path / "environment")
    where = installation.python("-c", f"import importlib.util as u; [print(u.find_spec(n).origin) for n in {PACKAGES}]")
    assert [Path(line).parent for line in where.splitlines()] == [installation.packages / name for name in PACKAGES]
    with installation.serving(data_dir=tmp_path / "data") as service:
        layers = [{"poly": {"coeffs": [[1, 2, 3], [4, 5, 6]]}}]
        found = fetch(service.http, "/v1/poly2d/evaluate", {"layers": layers, "points": {"x": [2], "y": [3]}})
        assert found.tolist() == [(1 + 2 * 2 + 3 * 4) + (4 + 5 * 2 + 6 * 4) * 3]
        assert service.http.get("/docs").is_success


def test_the_wheel_holds_every_kernel_and_header(wheel):
    sources = {path for path in KERNELS.rglob("*") if path.is_file()}
    assert {path.suffix for path in sources} == {".cu", ".cuh"}
    with ZipFile(wheel) as archive:
        for path in sources:
            assert archive.read(f"isodop_gpu/kernels/{path.relative_to(KERNELS)}") == path.read_bytes()


def test_the_wheel_holds_the_three_packages_and_nothing_compiled(wheel):
    with ZipFile(wheel) as archive:
        paths = [Path(name) for name in archive.namelist() if ".dist-info/" not in name]
    assert {path.parts[0] for path in paths} == set(PACKAGES)
    assert [path for path in paths if path.suffix in (".so", ".cubin", ".ptx", ".pyc")] == []
