"""The code blocks of docs/recipes.md and docs/client.md, run as they stand on generated files."""

import csv
import os
import re
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import rasterio

from tests.client import world
from tests.client.world import GRD, LAT, LON, SECOND_PASS, SLC, UNDULATION
from tests.support.geotiff import pixel_centres, write_geotiff
from tests.support.sentinel1_files import orbit_file, safe_files, zipped
from tests.support.servers import ROOT

pytestmark = pytest.mark.filterwarnings("ignore::rasterio.errors.NotGeoreferencedWarning")


def blocks(page, heading):
    section = (ROOT / "docs" / page).read_text().partition(f"# {heading}\n")[2].partition("\n## ")[0]
    found = re.findall(r"```(\w+)\n(.*?)```", section, re.DOTALL)
    assert found
    return found


@pytest.fixture
def follow(cpu_service, files, monkeypatch):
    """Runs a recipe, and gives its Python names. A `csv` block is the file that the recipe starts from."""
    monkeypatch.setenv("ISODOP_URL", cpu_service.url)
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    Path("geoid.tif").rename("egm2008.tif")

    def run(heading):
        names = {}
        for language, code in blocks("recipes.md", heading):
            if language == "sh":
                subprocess.run(["bash", "-ec", code], check=True)
            elif language == "csv":
                Path("reflectors.csv").write_text(code)
            else:
                exec(code, names)
        return names

    return run


def test_geocode_a_grd(follow):
    for member, content in safe_files(GRD).items():
        Path("GRD.SAFE", member).parent.mkdir(parents=True, exist_ok=True)
        Path("GRD.SAFE", member).write_bytes(content)
    line, sample = np.mgrid[: GRD.lines, : GRD.samples]
    write_geotiff(
        next(Path("GRD.SAFE/measurement").iterdir()), (1 + 1000 * line + sample).astype(np.uint32), None, None
    )
    Path("dem").mkdir()
    world.write_dem(Path("dem/west.tif"), west=LON - 0.08)
    world.write_dem(Path("dem/east.tif"), west=LON)
    follow("Geocode a GRD")

    with rasterio.open("geocoded.tif") as file:
        pixels, (lon, lat) = file.read(1, masked=True), pixel_centres(file.transform, *file.shape)
    assert 0.3 < pixels.count() / pixels.size < 0.9
    line, sample = np.divmod(pixels.compressed()[::20] - 1, 1000)
    lon, lat = lon[~pixels.mask][::20], lat[~pixels.mask][::20]
    assert world.miss_metres(GRD, sample, line, lon, lat, world.plane(lon, lat) + UNDULATION) < 9  # half a pixel
    assert Path("lookup.png").exists()


def test_coregistration_offsets_for_a_pair(follow):
    for name, annotation in (("reference", SLC), ("secondary", SECOND_PASS)):
        Path(f"{name}.zip").write_bytes(zipped(safe_files(annotation, replace(annotation, swath="IW2"))))
        Path(f"{name}.EOF").write_bytes(orbit_file(annotation.track, np.arange(-300.0, 300.0, 10.0)))
    Path("wide.tif").replace("dem.tif")
    names = follow("Coregistration offsets for a pair")

    with rasterio.open("offsets.tif") as file:
        range_offset, azimuth_offset = file.read()
    assert np.abs(names["range_offset"] - range_offset).max() < 0.001
    height = names["height"][200, 700]
    place = world.lon_lat(SLC, 700, 200, height, 1)
    assert height == pytest.approx(world.plane(*place) + UNDULATION, abs=0.01)
    again = 700 + float(range_offset[200, 700]), 200 + float(azimuth_offset[200, 700])
    assert world.miss_metres(SECOND_PASS, *again, *place, height, 1) < 0.01


def test_corner_reflectors_from_csv(follow):
    Path("GRD.SAFE/annotation").mkdir(parents=True)
    Path("grd.xml").rename("GRD.SAFE/annotation/s1a.xml")
    follow("Corner reflectors from CSV")

    rows = list(csv.DictReader(Path("located.csv").read_text().splitlines()))
    assert [(row["ID"], row["in_image"]) for row in rows] == [("CR01", "1"), ("CR02", "1"), ("CR03", "0")]
    for row in rows[:2]:
        numbers = (float(row[name]) for name in ("sample", "line", "Longitude", "Latitude", "Height (m)"))
        assert world.miss_metres(GRD, *numbers) < 0.01


def test_the_librarys_first_example(cpu_service, files):
    Path("S1A_IW_SLC.zip").write_bytes(zipped(safe_files(SLC)))
    Path("wide.tif").replace("dem.tif")
    ((_, code),), names = blocks("client.md", "The Python library"), {}
    exec(code.replace("http://localhost:8000", cpu_service.url), names)
    ground = names["ground"]
    assert ground.shape == (SLC.lines, SLC.samples)
    assert world.miss_metres(SLC, 9, 5, *ground[5, 9].tolist(), 2) < 0.01
    assert np.isfinite(names["table"].line.sel(x=LON, y=LAT, method="nearest"))
