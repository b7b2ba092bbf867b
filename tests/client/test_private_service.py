"""The service that a client with no URL runs."""

import gc
import subprocess
import sys

import httpx
import pytest
from numpy.testing import assert_array_equal

import isodop
from tests.client.world import POLY, poly_grid
from tests.support.servers import wait_until


@pytest.fixture(autouse=True)
def _on_the_cpu(monkeypatch, tmp_path):
    monkeypatch.setenv("ISODOP_BACKEND", "cpu")
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    monkeypatch.setenv("TMPDIR", str(tmp_path))


def is_gone(url):
    try:
        httpx.get(f"{url}/health/live")
    except httpx.TransportError:
        return True
    return False


def test_it_serves_its_owner_alone_and_lasts_as_long_as_a_result(tmp_path):
    client = isodop.Client()
    (url,), result = client.urls, client.evaluate(POLY, isodop.Grid(range(4), range(2)))
    del client
    gc.collect()
    assert_array_equal(result.to_numpy(), poly_grid(4, 2))
    assert httpx.get(f"{url}/v1/info").status_code == 401
    del result
    gc.collect()
    assert is_gone(url)
    assert not list(tmp_path.iterdir())


def test_it_ends_when_its_owner_is_killed():
    script = "import isodop; client = isodop.Client(); print(client.urls[0], flush=True); input()"
    with subprocess.Popen([sys.executable, "-c", script], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as owner:
        url = owner.stdout.readline().decode().strip()
        assert not is_gone(url)
        owner.kill()
    wait_until(lambda: is_gone(url))


def test_why_it_cannot_start_is_told(monkeypatch, tmp_path):
    monkeypatch.setenv("ISODOP_BACKEND", "abacus")
    with pytest.raises(isodop.ConnectionFailed, match="could not start: ISODOP_BACKEND"):
        isodop.Client()
    assert not list(tmp_path.iterdir())
