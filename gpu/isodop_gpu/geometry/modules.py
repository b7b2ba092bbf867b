"""A module for each operation and kind of sensor, so that a request waits only for the code that it runs."""

from collections.abc import Container
from functools import cache

from isodop_data.layers import LAYERS_OF, Stage
from isodop_gpu.device.modules import KERNELS, Module
from isodop_gpu.device.structs import struct_type
from isodop_gpu.geometry.projections import ProjectionStruct
from isodop_gpu.geometry.terrain import TerrainStruct
from isodop_gpu.jobs.domains import DomainStruct
from isodop_gpu.jobs.outputs import LayerSet
from isodop_gpu.rasters.height_pages import HEIGHT_PAGES_HEADER, HEIGHTS
from isodop_gpu.sensors.corrections import corrected_kind
from isodop_gpu.sensors.orbit_sensor import OrbitSensor
from isodop_gpu.sensors.sensor import SensorKind, WindowStruct
from isodop_gpu.sensors.sicd_sensor import SicdSensor

_STAGES = (Stage.place, Stage.look, Stage.angles, Stage.slopes, Stage.corrections, Stage.pair)
MASK_LAYER = "layover_shadow"
_PLAIN_KINDS = (OrbitSensor.kind, SicdSensor.kind)
SENSOR_KINDS = (*_PLAIN_KINDS, *map(corrected_kind, _PLAIN_KINDS))
LAYER_SETS = {operation: LayerSet(LAYERS_OF[operation], _STAGES) for operation in ("rdr2geo", "geo2rdr", "offsets")}


def geometry_module(operation: str, sensor: SensorKind, layers: Container[str]) -> Module:
    """A mask is a quarter of plain geo2rdr's compiling, and few of its requests want one."""
    is_unmasked = operation == "geo2rdr" and sensor in _PLAIN_KINDS and MASK_LAYER not in layers
    return _module(operation, sensor, is_unmasked)


def geometry_modules(operation: str) -> tuple[Module, ...]:
    every = (geometry_module(operation, sensor, layers) for sensor in SENSOR_KINDS for layers in ([], [MASK_LAYER]))
    return (*dict.fromkeys(every), HEIGHTS)


@cache
def _module(operation: str, sensor: SensorKind, is_unmasked: bool) -> Module:
    layers = LAYER_SETS[operation]
    place = {"domain": DomainStruct, "projection": ProjectionStruct, "terrain": TerrainStruct}
    parameters = struct_type(
        "Geometry", **place, sensor=sensor.struct_type, valid=WindowStruct, output=layers.struct_type
    )
    if operation == "offsets":
        parameters = struct_type(
            "Pair", reference=parameters, secondary=sensor.struct_type, secondary_valid=WindowStruct
        )
    headers = layers.header([MASK_LAYER] * is_unmasked), sensor.header(), HEIGHT_PAGES_HEADER
    return Module(
        KERNELS / f"operations/{operation}.cu", (parameters,), sensor.name + "_unmasked" * is_unmasked, headers
    )
