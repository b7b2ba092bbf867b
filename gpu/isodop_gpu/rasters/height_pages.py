"""A DEM or a geoid as the pages that raster.cuh reads."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, groupby
from typing import Any

import numpy as np
from numpy.typing import NDArray

from isodop_data.arrays import Floats
from isodop_gpu.device.backend import Backend, DeviceMemory
from isodop_gpu.device.cancellation import checkpoint
from isodop_gpu.device.generated import constexpr, header
from isodop_gpu.device.modules import KERNELS, Module
from isodop_gpu.device.structs import Int, Pointer, struct_type
from isodop_gpu.rasters.maps import WARP_DEGREE, Raster
from isodop_gpu.rasters.pages import PageLayout, read_extending
from isodop_gpu.rasters.readers import reader_count, side_by_side

_LAYOUT = PageLayout(256, 256, before=1, after=2)  # the apron of a bicubic interpolation
_RELIEF_NUMBERS = 4  # after its heights, a page holds their lowest, highest, column step and row step
PAGE_BYTES = 8 * (math.prod(_LAYOUT.padded) + _RELIEF_NUMBERS)
# Keys' cubic overshoots by at most this share of the steps around it, and is at most this much steeper.
CUBIC_OVERSHOOT, CUBIC_STEEPENING = 0.25, 1.875
HEIGHT_PAGES_HEADER = header(
    "height_pages",
    f"using HeightPages = {_LAYOUT.cpp_type('double')};",
    constexpr(WARP_DEGREE=WARP_DEGREE, CUBIC_OVERSHOOT=CUBIC_OVERSHOOT, CUBIC_STEEPENING=CUBIC_STEEPENING),
    includes=("rasters/pages.cuh",),
)
_LONGEST_RUN, _MOST_RUNS_A_READER = 8, 8
_RunStruct = struct_type(
    "HeightRun", heights=Pointer, pages=Pointer, columns=Int, real_rows=Int * 2, real_columns=Int * 2
)
HEIGHTS = Module(KERNELS / "operations/heights.cu", (_RunStruct,), generated=(HEIGHT_PAGES_HEADER,))


@dataclass(frozen=True)
class HeightPages:
    raster: Raster
    page_bytes = PAGE_BYTES

    @property
    def key(self) -> str:
        return self.raster.key

    @property
    def last_column(self) -> int:
        """A raster that goes round the Earth ends on its first column again."""
        return self.raster.period or self.raster.columns - 1

    @property
    def shape(self) -> tuple[int, int]:
        return _LAYOUT.covering(self.raster.rows, self.last_column + 1)

    def fixed_tables(self) -> list[NDArray[Any]]:
        relief, warp = self.raster.relief, self.raster.placement.warp
        level = (relief.lowest + relief.highest) / 2
        return [np.append(np.full(_LAYOUT.padded, level), (level, level, 0, 0)), *([] if warp is None else [warp])]

    def make_pages(self, backend: Backend, numbers: Sequence[int]) -> Iterator[tuple[int, DeviceMemory]]:
        """A page's apron reaches into the file's neighbouring tiles. So pages that lie side by side are read together,
        and a reader goes down such runs while its file still has the tiles between them decoded.
        """
        across = self.shape[1]
        runs = [
            run
            for _, column in groupby(sorted(numbers, key=self._column_of_runs), self._column_of_runs)
            for run in _LAYOUT.runs(list(column), across, _LONGEST_RUN)
        ]

        def read(share: Sequence[range]) -> list[DeviceMemory]:
            return [backend.upload(self._read(run)) for run in share]

        each = min(max(1, len(runs) // reader_count()), _MOST_RUNS_A_READER)
        shares = [runs[first : first + each] for first in range(0, len(runs), each)]
        for run, heights in zip(runs, chain.from_iterable(side_by_side(read, shares)), strict=True):
            yield from zip(run, self._cut(backend, run, heights), strict=True)

    def _column_of_runs(self, number: int) -> int:
        return number % self.shape[1] // _LONGEST_RUN

    def _indices(self, run: range) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        rows, columns = _LAYOUT.indices(run, self.shape[1])
        return rows, columns % self.raster.period if self.raster.period else columns

    def _read(self, run: range) -> Floats:
        checkpoint()
        return read_extending(self.raster.read, (self.raster.rows, self.raster.columns), *self._indices(run))

    def _cut(self, backend: Backend, run: range, heights: DeviceMemory) -> list[DeviceMemory]:
        rows, columns = self._indices(run)
        real_rows, real_columns = (
            np.flatnonzero((indices >= 0) & (indices < size))
            for indices, size in ((rows, self.raster.rows), (columns, self.raster.columns))
        )
        pages = [backend.empty(PAGE_BYTES) for _ in run]
        addresses = backend.upload(np.array([page.pointer for page in pages], np.uint64))
        spans = ((real[0], real[-1] + 1) for real in (real_rows, real_columns))
        backend.launch(
            HEIGHTS, "heights", _RunStruct(heights.pointer, addresses.pointer, len(columns), *spans), len(run)
        )
        backend.finish()
        return pages
