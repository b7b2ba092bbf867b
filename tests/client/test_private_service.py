"""The service that a client with no URL runs."""

import gc
import json
import os
import subprocess
import sys

import httpx
import pytest
from numpy.testing import assert_array_equal

import isodop
from tests.client.conftest import Command
from tests.client.world import POLY, poly, poly_grid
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


def test_it_need_not_be_waited_for(monkeypatch, tmp_path):
    isodop.Client(wait=False).close()
    assert not list(tmp_path.iterdir())
    with isodop.Client(wait=False) as client:
        assert_array_equal(client.evaluate(POLY, isodop.Grid(range(4), range(2))).to_numpy(), poly_grid(4, 2))
    monkeypatch.setenv("ISODOP_BACKEND", "abacus")
    with isodop.Client(wait=False) as client, pytest.raises(isodop.ConnectionFailed, match="start: ISODOP_BACKEND"):
        client.info()


def test_a_kernel_that_cannot_be_compiled_is_told_without_retries(monkeypatch, tmp_path, caplog):
    monkeypatch.setenv("CXX", "c++ -include absent.h")
    monkeypatch.setenv("ISODOP_CACHE_DIR", str(tmp_path / "cache"))
    with caplog.at_level("INFO"), isodop.Client() as client, pytest.raises(isodop.Busy, match="install g") as refusal:
        client.evaluate(POLY, isodop.Grid([0], [0])).to_numpy()
    assert refusal.value.code == "cannot_compile"
    assert "trying again" not in caplog.text


@pytest.mark.slow
def test_a_run_that_compiles_says_so_and_the_next_needs_no_compiler(tmp_path):
    (tmp_path / "poly.json").write_text(json.dumps(POLY))
    command = [sys.executable, "-m", "isodop", "evaluate", tmp_path / "poly.json", "-x", "2", "-y", "3", "-o", "-"]
    cold = {**os.environ, "ISODOP_CACHE_DIR": str(tmp_path / "cache")}
    first, second = (
        subprocess.run(command, env=environment, capture_output=True, text=True, check=True)
        for environment in (cold, cold | {"PATH": str(tmp_path)})
    )
    assert first.stderr == f"Compiling kernels for this machine. Later runs find them in {tmp_path / 'cache'}\n"
    assert (second.stdout.split()[1], second.stderr) == (f"2,3,{poly(2, 3):g}", "")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("rdr2geo grd.xml --height 0 --layers lon,hieght", "--layers: 'hieght' is none of"),
        ("rdr2geo grd.xml --height 0 --layers lon,lon", "--layers: give at least one, and each once"),
        ("geo2rdr grd.xml --height 0 --layers gamma0_rtc", "is a layer of geocode only"),
        ("rdr2geo grd.xml --height 0 --format float7", "--format: 'float7' is none of"),
        ("rdr2geo slc.xml --height 0 --burst 9", "--burst"),
        ("rdr2geo grd.xml --dem absent.tif --geoid none", "absent.tif: No such file"),
        ("rdr2geo grd.xml --dem dem.tif", "--geoid: required"),
        ("rdr2geo grd.xml --dem dem.tif --geoid egm69", "there is no 'egm69'"),
        ("rdr2geo grd.xml --dem dem.tif --geoid absent.tif", "absent.tif: No such file"),
        ("rdr2geo grd.xml --dem dem.tif --geoid none --fill-height see", "--fill-height"),
        ("geo2rdr grd.xml --height 0 --spacing -1", "--spacing: give one positive"),
        ("geo2rdr grd.xml --height 0 --spacing 1 --crs EPSG:32633 --bounds 4 3 2 1", "--bounds: give west"),
        ("coregister slc.xml second.xml --height 0 --layers phase", "is a layer of interferogram only"),
        ("geocode absent.zip --height 0 --spacing 1", "absent.zip: No such file"),
        ("geocode grd.xml --height 0", "--spacing: required"),
        ("geocode grd.xml --height 0 --spacing 1 --burst first", "--burst: give a number"),
        ("geocode grd.xml --height 0 --spacing 1 --burst-id first", "--burst-id: expected a number"),
        ("geocode grd.xml --height 0 --spacing 1 --image-origin 1,2", "--image-origin: goes with --image"),
        ("geocode grd.xml --height 0 --spacing 1 --image dem.tif --image-looks 0x4", "--image-looks: give two"),
        ("geocode grd.xml --height 0 --spacing 1 --correct motion", "--plate: motion needs it"),
        ("geocode grd.xml --height 0 --spacing 1 --correct ionosphere --tec absent.tif", "neither a number nor a file"),
        ("geocode grd.xml --points points.csv", "a GeoTIFF holds a grid"),
        ("geocode grd.xml --points points.csv --dem absent.tif -o -", "absent.tif: No such file"),
        ("geocode grd.xml --height 0 --spacing 1 -o geometryRadar.h5", "looks for it in geometryGeo.h5"),
        ("rdr2geo grd.xml --height 0 --layers heading -o out.h5", "has no 'heading'"),
        ("rdr2geo grd.xml --height 0 --looks 4x4 -x ::2", "--looks: goes with a window"),
        ("rdr2geo grd.xml --points points.csv --tolerance 1 -o -", "does not go with --points"),
        ("rdr2geo grd.xml --height 0 --tolerance 1 --format float32 -o -", "--format: is for pixels"),
        ("rdr2geo grd.xml --height 0 --layers lon,lat --tolerance lon=1 -o -", "lat has none"),
        ("rdr2geo slc.xml --burst all --height 0 --tolerance 1 -o -", "one burst at a time"),
        ("rdr2geo grd.xml --height 1e9", "--height: give a finite number of metres, within"),
        ("rdr2geo grd.xml --height 0 --datum-accuracy -1", "--datum-accuracy: give"),
        ("rdr2geo grd.xml --height 0 --format int16:0", "must not be zero"),
        ("coregister slc.xml second.xml --points points.csv --cog -o stack", "--cog: is a kind of GeoTIFF"),
        ("interferogram slc.xml second.xml --height 0 --looks 0x4", "--looks: give two whole numbers from 1"),
        ("interferogram slc.xml second.xml --height 0 --looks 4x4 -y 0:3", "--looks: a block has 4 lines"),
        ("interferogram slc.xml second.xml --height 0 --looks 4x4 --spacing 1", "a map has cells"),
        ("interferogram slc.xml second.xml --points points.csv -o -", "give --dem or --height"),
        ("coregister slc.xml second.xml --height 0 --refine phase", "--refine: there is no 'phase'"),
        ("coregister slc.xml second.xml --height 0 --polarization VV,VH", "one at a time"),
        ("coregister slc.xml second.xml slc.xml --height 0 --secondary-image dem.tif -o stack", "is of one date"),
        ("correlate slc.xml second.xml --height 0 --patch 4x64", "--patch: give two whole numbers from 8"),
        ("geocode grd.xml --dem dem.tif --geoid none --bounds 13 41 12 42", "--bounds: give west, south"),
        ("geocode grd.xml --dem dem.tif --geoid none --dem-crs foo", "--dem-crs: 'foo' is no known"),
        ("geocode grd.xml --dem dem.tif --geoid none --image dem.tif --denoise", "does not go with --image"),
        ("geocode grd.xml --dem dem.tif --geoid none --image dem.tif --polarization VV,VH", "is one band"),
        ("rdr2geo grd.xml --height 0 --layers tide_up --correct troposphere", "goes with --correct tides"),
        ("reflectors absent.zip --points points.csv -o -", "absent.zip: No such file"),
        ("reflectors grd.xml --points points.csv --search 0 -o -", "--search: give a distance"),
        ("reflectors grd.xml --points points.csv --correct motion -o -", "--plate: motion needs it"),
        ("geo2rdr grd.xml --points points.csv --correct motion -o -", "--plate: motion needs it"),
        ("geocode grd.xml --points points.csv --correct motion --plate EURA -o -", "--survey-epoch: required"),
        ("evaluate poly.json -x 0 -y 0 --heights 5", "--heights: they go with tiles"),
        ("evaluate poly.json -x 0 -y 0 --layers other", "--layers: there is no 'other'"),
        ("evaluate poly.json -x 0 -y 0 --transform scale", "--transform: scale: by: required"),
        ("fit points.csv --x-order 32 --y-order 0 -o -", "--x-order: give a whole number from 0 to 31"),
        ("fit points.csv --x-order 0 --y-order 0 --outlier-threshold 1 -o -", "goes with --robust"),
    ],
)
def test_a_mistake_is_told_before_it_starts(files, capfd, monkeypatch, line, cause):
    monkeypatch.setattr("isodop._transport.services.PrivateService", lambda: pytest.fail("a service was started"))
    (files / "points.csv").write_text("x,y,z\n12,41,300\n")
    (files / "poly.json").write_text(json.dumps(POLY))
    assert cause in Command(capfd).fails(line if " -o " in line else f"{line} -o out.tif")


def test_why_it_cannot_start_is_told(monkeypatch, tmp_path):
    monkeypatch.setenv("ISODOP_BACKEND", "abacus")
    with pytest.raises(isodop.ConnectionFailed, match="could not start: ISODOP_BACKEND"):
        isodop.Client()
    assert not list(tmp_path.iterdir())
