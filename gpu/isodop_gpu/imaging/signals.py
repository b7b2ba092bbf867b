"""An image's complex pixels without their carrier, as pages, and as signal.cuh interpolates them."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Self

import numpy as np

from isodop_data import limits
from isodop_gpu.device.backend import Backend, DeviceMemory
from isodop_gpu.device.structs import Struct
from isodop_gpu.imaging.cells import PlacedCells
from isodop_gpu.imaging.file_pages import FilePages, page_run
from isodop_gpu.imaging.modules import IMAGE_PAGE
from isodop_gpu.imaging.phase_modules import (
    DERAMP,
    PHASE,
    PHASE_LAYERS,
    SIGNAL_PAGE,
    DerampingStruct,
    InterpolatingStruct,
    OffsetsStruct,
    SignalStruct,
)
from isodop_gpu.imaging.sincs import FILTER_SKIRT, low_pass_weights, sinc_view
from isodop_gpu.jobs.channels import ChannelStruct
from isodop_gpu.jobs.rectangles import Rectangle
from isodop_gpu.polynomials.poly2d import Poly2d, UnitAxis, summed
from isodop_gpu.rasters.page_cache import PageCache
from isodop_gpu.rasters.paging import PageView, run_with_pages


@dataclass(frozen=True)
class Band:
    """A part of an image's spectrum along the samples, in cycles a sample from its middle."""

    centre: float
    width: float


@dataclass(frozen=True)
class Signal(FilePages):
    valid: Rectangle
    band: Band | None = None  # all that is kept
    deramped: bool = True  # pixels that are read at their centres alone may keep their carrier
    page_bytes = 8 * math.prod(SIGNAL_PAGE.padded)

    @property
    def key(self) -> str:
        return f"signal {self.valid} {self.band} {self.deramped} {self.image.key}"

    def for_centres(self) -> Self:
        return replace(self, deramped=self.band is not None)

    @cached_property
    def carrier(self) -> Poly2d | None:
        """With the ramp that brings the kept band to zero."""
        ramp = [Poly2d(np.array([[0, math.tau * self.band.centre]]))] if self.band else []
        terms = [*self.image.carrier, *ramp] if self.deramped else []
        return summed(terms, *(UnitAxis.spanning(0, size) for size in self.image.grid.scene_size)) if terms else None

    def view(self, backend: Backend, memory: list[DeviceMemory]) -> Struct:
        """All but its pages."""
        across, down = self.image.bandwidth
        bandwidths = min(across, self.band.width + FILTER_SKIRT) if self.band else across, down
        rows, columns = self.valid.rows, self.valid.columns
        struct = SignalStruct(
            sincs=tuple(sinc_view(bandwidth, backend, memory) for bandwidth in bandwidths),
            low=(columns.start, rows.start),
            high=(columns.stop, rows.stop),
        )
        if self.carrier:
            struct.carrier = self.carrier.view(backend, memory)
        return struct

    def _extents(self, blocks: Rectangle) -> tuple[Rectangle, Rectangle]:
        """Of these blocks' pages with their apron, and of the pixels that those are made from."""
        before, after, reach = SIGNAL_PAGE.before, SIGNAL_PAGE.after, limits.BAND_FILTER_REACH if self.band else 0
        padded = blocks.moved(-before, -before) | blocks.moved(after, after)
        return padded, (padded.moved(0, -reach) | padded.moved(0, reach)) & self.valid

    def _read_run(self, backend: Backend, blocks: Rectangle) -> list[DeviceMemory]:
        return [backend.upload(self.image.read(self._extents(blocks)[1]))]

    def _make_run(self, backend: Backend, blocks: Rectangle, read: list[DeviceMemory]) -> list[DeviceMemory]:
        padded, held = self._extents(blocks)
        pages = [backend.empty(self.page_bytes) for _ in blocks.columns[:: IMAGE_PAGE.columns]]
        memory: list[DeviceMemory] = []
        run = page_run(backend, memory, pages, self.image, read[0], held, padded)
        parameters = DerampingStruct(run, (padded.columns.start, padded.rows.start))
        if self.carrier:
            parameters.carrier = self.carrier.view(backend, memory)
        if self.band:
            memory.append(backend.upload(low_pass_weights(self.band.width)))
            parameters.low_pass = memory[-1].pointer
        backend.launch(DERAMP, "deramp", parameters, len(pages) * SIGNAL_PAGE.padded[0])
        backend.finish()
        return pages


def run_with_signals(
    cache: PageCache, signals: Sequence[Signal], launch: Callable[..., None], *, divisible: bool
) -> None:
    """`launch` takes a view of each. An image may be paired with itself."""
    memory: list[DeviceMemory] = []
    distinct = {signal.key: signal for signal in signals}
    views = {key: signal.view(cache.backend, memory) for key, signal in distinct.items()}

    def with_pages(pages: list[PageView], *, is_probe: bool = False) -> None:
        for view, own in zip(views.values(), pages, strict=True):
            view.pages, view.is_probe = own.struct, is_probe
        launch(*(views[signal.key] for signal in signals))

    run_with_pages(
        cache, list(distinct.values()), with_pages, divisible=divisible, probe=partial(with_pages, is_probe=True)
    )


def write_interpolated(
    cache: PageCache,
    cells: PlacedCells,
    signal: Signal,
    flattening: DeviceMemory | None,
    channels: Mapping[str, ChannelStruct],
    offsets: Struct | None = None,
) -> None:
    """At the cells' own pixels, or so far from them."""
    output = PHASE_LAYERS.output(channels, list(channels.values()))

    def launch(view: Struct) -> None:
        phases = flattening.pointer if flattening else 0
        cells.launch(
            "interpolate", InterpolatingStruct(cells.struct, view, offsets or OffsetsStruct(), phases, output), PHASE
        )

    run_with_signals(cache, [signal], launch, divisible=cells.is_divisible)
