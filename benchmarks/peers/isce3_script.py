"""Run by ISCE3's own interpreter, which has nothing of isodop: python isce3_script.py topo|geo2rdr FOLDER.

It reads scene.json and input.tif (the DEM, or lon, lat and height) from the folder, and leaves answer.npz there.
"""

import json
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import isce3
import numpy as np
from osgeo import gdal, osr

Prepared = tuple[Callable[[], None], Callable[[], list[Any]]]  # the call to time, and one that reads its answer
_RUNS = 3


def geometry_of(scene: dict[str, Any]) -> tuple[Any, Any, Any]:
    core, grid, orbit = isce3.core, scene["radar_grid"], scene["orbit"]
    epoch = core.DateTime(scene["epoch"].removesuffix("Z"))
    states = zip(orbit["time"], orbit["position"], orbit["velocity"], strict=True)
    vectors = [core.StateVector(epoch + core.TimeDelta(seconds), *state) for seconds, *state in states]
    radar_grid = isce3.product.RadarGridParameters(
        sensing_start=grid["azimuth_start"],
        wavelength=scene["wavelength"],
        prf=1 / grid["azimuth_step"],
        starting_range=grid["range_start"],
        range_pixel_spacing=grid["range_step"],
        look_side=scene["look_side"],
        length=grid["lines"],
        width=grid["samples"],
        ref_epoch=epoch,
    )
    return radar_grid, core.Orbit(vectors, epoch), core.Ellipsoid()


def read(path: str) -> Any:
    return gdal.Open(path).ReadAsArray()


def topo(scene: dict[str, Any], source: Any) -> Prepared:
    grid, orbit, ellipsoid = geometry_of(scene)
    bilinear = isce3.core.DataInterpMethod.BILINEAR
    solver = isce3.geometry.Rdr2Geo(grid, orbit, ellipsoid, dem_interp_method=bilinear, compute_mask=False)
    paths = [f"/vsimem/{name}.bin" for name in ("lon", "lat", "height")]

    def run() -> None:
        solver.topo(source, *(isce3.io.Raster(p, grid.width, grid.length, 1, gdal.GDT_Float64, "ENVI") for p in paths))

    return run, lambda: [read(path) for path in paths]


def geo2rdr(scene: dict[str, Any], source: Any) -> Prepared:
    solver = isce3.geometry.Geo2Rdr(*geometry_of(scene))
    return lambda: solver.geo2rdr(source, "/vsimem"), lambda: [read("/vsimem/range.off"), read("/vsimem/azimuth.off")]


def main(operation: str, folder: Path) -> None:
    gdal.UseExceptions()
    osr.SetPROJSearchPaths([f"{sys.prefix}/share/proj"])  # as activating the conda environment would
    gdal.Translate("/vsimem/input.bin", str(folder / "input.tif"), format="ENVI")
    prepare = {"topo": topo, "geo2rdr": geo2rdr}[operation]
    run, answer = prepare(json.loads((folder / "scene.json").read_text()), isce3.io.Raster("/vsimem/input.bin"))
    times = []
    for _ in range(_RUNS):
        start = time.perf_counter()
        run()
        times.append(1000 * (time.perf_counter() - start))
    np.savez(folder / "answer.npz", layers=answer(), ms=np.median(times), version=isce3.__version__)


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
