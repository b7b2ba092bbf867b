"""The job of rdr2geo, geo2rdr and offsets, which differ in their kernel alone."""

import math
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from typing import Self

from isodop_data.formats import FLOAT64, Format
from isodop_gpu.device.backend import Backend
from isodop_gpu.device.structs import Struct
from isodop_gpu.geometry.atmosphere import run_with_atmosphere
from isodop_gpu.geometry.modules import LAYER_SETS, MASK_LAYER, geometry_module
from isodop_gpu.geometry.projections import projected_run, projection_struct
from isodop_gpu.geometry.terrain import Dem, Terrain, TerrainStruct
from isodop_gpu.jobs.channels import ChannelStruct
from isodop_gpu.jobs.domains import Domain
from isodop_gpu.jobs.job import KernelJob, fill_on_device
from isodop_gpu.rasters.maps import Geographic, HostProjection, Projection
from isodop_gpu.sensors.sensor_cache import LoadedSensor

# Long blocks share a line's orbit state among more points; a small launch needs short ones to fill the device.
_BLOCK_POINTS = range(128, 2049, 128)
_ENOUGH_BLOCKS = 1024
# A mask costs tens of times what a solution does. The host holds several copies of points that it converts or sorts.
_MASK_POINTS = {"cuda": 2**21, "cpu": 2**19}
_LISTED_POINTS, _HOST_PROJECTED_POINTS = 2**20, 2**18
# A launch that misses a page is repeated whole. On the CPU that costs more than a sample that first finds the pages.
_SAMPLED_FROM_POINTS = {"cuda": math.inf, "cpu": 2**17}
_SAMPLE_STEP = 24


class GeometryJob(KernelJob):
    may_overfill_cache = False
    """Set by a caller that cannot ask for fewer points."""

    def __init__(
        self,
        backend: Backend,
        domain: Domain,
        formats: Mapping[str, Format],
        operation: str,
        sensors: Sequence[LoadedSensor],
        terrain: Terrain,
        projection: Projection | None = None,
    ) -> None:
        """`sensors` are the scene's or, for offsets, the reference's and a secondary's of the same kind."""
        super().__init__(backend, domain, formats)
        self._operation = operation
        self.terrain, self._projection = terrain, projection or Geographic()
        self.sensors = sensors
        self.points_at_once = min(
            _MASK_POINTS[backend.name] if MASK_LAYER in formats else self.points_at_once,
            self.points_at_once if domain.is_ordered else _LISTED_POINTS,
            _HOST_PROJECTED_POINTS if isinstance(projection, HostProjection) else self.points_at_once,
        )

    def of(self, domain: Domain, layers: Iterable[str]) -> Self:
        """The same geometry for other points and layers, in float64."""
        return self.on(domain, dict.fromkeys(layers, FLOAT64))

    def fill(self, points: range, channels: Sequence[ChannelStruct]) -> None:
        if isinstance(self.terrain, Dem) and len(points) >= _SAMPLED_FROM_POINTS[self.backend.name]:
            sample = self.domain.sample(points, _SAMPLE_STEP)
            fill_on_device(self.of(sample, self.formats), range(math.prod(sample.shape)))
        run = projected_run(self.backend, self.domain, self._projection, points)
        blocks = run.split(_BLOCK_POINTS[min(len(points) // (128 * _ENOUGH_BLOCKS), len(_BLOCK_POINTS) - 1)])
        projection, output = (
            projection_struct(self._projection),
            LAYER_SETS[self._operation].output(self.formats, channels),
        )
        valid, *secondary_valid = (sensor.valid_window() for sensor in self.sensors)
        module = geometry_module(self._operation, self.sensors[0].kind, self.formats)
        divisible = len(points) > 1 and not self.may_overfill_cache

        def launch(sensors: list[Struct], terrain: TerrainStruct) -> None:
            geometry = run.struct, projection, terrain, sensors[0], valid, output
            fields = (geometry, sensors[1], *secondary_valid) if secondary_valid else geometry
            self.backend.launch(module, self._operation, module.parameters[0](*fields), blocks)

        run_with_atmosphere(
            self.sensors,
            lambda sensors: self.terrain.run(partial(launch, sensors), divisible=divisible),
            divisible=divisible,
        )
