"""ISCE3, which comes from conda-forge and so runs in an interpreter of its own."""

import json
import os
import shutil
import subprocess
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import rasterio
from rasterio.transform import Affine

from benchmarks.figures import CannotRun
from benchmarks.scene import Array, Json


@dataclass(frozen=True)
class Answer:
    layers: Array
    ms: float
    version: str


class Isce3:
    def __init__(self) -> None:
        python = shutil.which(os.environ.get("ISCE3_PYTHON", ""))
        if python is None:
            raise CannotRun("set ISCE3_PYTHON to an interpreter that has conda-forge's isce3")
        self._python = python

    def topo(self, scene: Json, dem: Path) -> Answer:
        """Lon, lat and height of every pixel of the scene."""
        return self._run("topo", scene, lambda path: shutil.copy(dem, path))

    def geo2rdr(self, scene: Json, ground: Array) -> Answer:
        """From lon, lat and height [3, rows, columns]: sample minus column and line minus row; NaN off the image."""

        def write(path: Path) -> None:
            bands, rows, columns = ground.shape
            anywhere = Affine.scale(1e-3, -1e-3)
            with rasterio.open(path, "w", "GTiff", columns, rows, bands, "EPSG:4326", anywhere, "float64") as raster:
                raster.write(ground)

        answer = self._run("geo2rdr", scene, write)
        answer.layers[answer.layers == -1e6] = np.nan
        return answer

    def _run(self, operation: str, scene: Json, write_input: Callable[[Path], object]) -> Answer:
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch)
            write_input(folder / "input.tif")
            (folder / "scene.json").write_text(json.dumps(scene))
            script = Path(__file__).with_name("isce3_script.py")
            ran = subprocess.run([self._python, "-I", script, operation, folder], capture_output=True, text=True)
            if ran.returncode:
                raise RuntimeError(f"ISCE3 failed: {ran.stderr[-1000:]}")
            with np.load(folder / "answer.npz") as saved:
                return Answer(saved["layers"], float(saved["ms"]), str(saved["version"]))
