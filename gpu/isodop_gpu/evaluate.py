"""The job that evaluates polynomials."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from isodop_gpu.backend import Backend, DeviceMemory
from isodop_gpu.domains import Domain, DomainStruct
from isodop_gpu.formats import ChannelStruct, Format
from isodop_gpu.job import Job
from isodop_gpu.modules import KERNELS, Module
from isodop_gpu.poly2d import Poly2d, Poly2dStruct
from isodop_gpu.structs import Int, Struct
from isodop_gpu.transforms import Step, TransformStruct, transform_struct

_NARROWEST_ROW = 32
_ROW_BLOCK_BYTES = 32768
_POINT_BLOCK = 2048


class EvaluationStruct(Struct):
    _fields_ = (
        ("domain", DomainStruct),
        ("poly", Poly2dStruct),
        ("channel", ChannelStruct),
        ("transform", TransformStruct),
        ("blocks_per_row", Int),
    )


EVALUATE = Module(KERNELS / "evaluate.cu", (EvaluationStruct,))


@dataclass(frozen=True)
class PolyLayer:
    poly: Poly2d
    steps: Sequence[Step] = ()
    format: Format = field(default_factory=Format)


class EvaluateJob(Job):
    def __init__(self, backend: Backend, domain: Domain, layers: Mapping[str, PolyLayer], *, fast: bool = False):
        super().__init__(backend, domain, {name: layer.format for name, layer in layers.items()})
        self._memory: list[DeviceMemory] = []
        self._layers = [
            (layer.poly.view(backend, self._memory), transform_struct(layer.steps, fast=fast))
            for layer in layers.values()
        ]

    def fill(self, points: range, channels: Sequence[ChannelStruct]) -> None:
        stretch = self.domain.stretch(self.backend, points)
        columns = self.domain.row_points
        whole_rows = columns >= _NARROWEST_ROW and points.start % columns == points.stop % columns == 0
        for (poly, transform), channel in zip(self._layers, channels, strict=True):
            if whole_rows:
                kernel = "transformed_rows" if transform.count else "rows"
                stretch.split(_ROW_BLOCK_BYTES * 8 // channel.bits)
                blocks_per_row = -(-columns // stretch.struct.block_points)
                blocks = len(points) // columns * blocks_per_row
            else:
                kernel, blocks, blocks_per_row = "points", stretch.split(_POINT_BLOCK), 0
            parameters = EvaluationStruct(stretch.struct, poly, channel, transform, blocks_per_row)
            self.backend.launch(EVALUATE, f"{kernel}_{channel.bits}", parameters, blocks)
