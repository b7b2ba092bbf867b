"""Pages made from an image's file: its own pixels, and their calibrated power."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from isodop_data.arrays import Floats
from isodop_gpu.device.backend import Backend, DeviceMemory
from isodop_gpu.device.structs import Struct
from isodop_gpu.imaging.derived_pages import WithoutStandIn
from isodop_gpu.imaging.images import Image, Table
from isodop_gpu.imaging.modules import IMAGE_PAGE, PIXELS, CalibratingStruct, PageRunStruct, SampledTableStruct
from isodop_gpu.jobs.rectangles import Rectangle
from isodop_gpu.rasters.readers import side_by_side

_LONGEST_RUN = 32  # pages: the width of a Sentinel-1 swath, whose rows are then one read


@dataclass(frozen=True)
class FilePages(WithoutStandIn, ABC):
    """Pages that lie side by side are read together, and several such runs at once."""

    image: Image

    @property
    def shape(self) -> tuple[int, int]:
        return IMAGE_PAGE.covering(*self.image.grid.whole.shape)

    def make_pages(self, backend: Backend, numbers: Sequence[int]) -> Iterator[tuple[int, DeviceMemory]]:
        runs = IMAGE_PAGE.runs(numbers, self.shape[1], _LONGEST_RUN)
        blocks = [IMAGE_PAGE.rectangle(run, self.shape[1]) for run in runs]
        for run, own, read in zip(runs, blocks, side_by_side(partial(self._read_run, backend), blocks), strict=True):
            yield from zip(run, self._make_run(backend, own, read), strict=True)

    @abstractmethod
    def _read_run(self, backend: Backend, blocks: Rectangle) -> list[DeviceMemory]:
        """The part of the work that a reader's thread does."""

    @abstractmethod
    def _make_run(self, backend: Backend, blocks: Rectangle, read: list[DeviceMemory]) -> list[DeviceMemory]:
        """The pages that make up these blocks. What the file does not hold may be anything."""


class OwnPixelPages(FilePages):
    @property
    def key(self) -> str:
        return f"pixels {self.image.key}"

    @property
    def page_bytes(self) -> int:
        return math.prod(IMAGE_PAGE.padded) * self.image.file.dtype.itemsize

    def fixed_tables(self) -> list[NDArray[Any]]:
        return [np.zeros(IMAGE_PAGE.padded, self.image.file.dtype)]

    def _read_run(self, backend: Backend, blocks: Rectangle) -> list[DeviceMemory]:
        pixels, held = np.zeros(blocks.shape, self.image.file.dtype), blocks & self.image.blocks
        pixels[held.relative_to(blocks).slices] = self.image.read(held)
        return [backend.upload(page.copy()) for page in np.hsplit(pixels, len(blocks.columns) // IMAGE_PAGE.columns)]

    def _make_run(self, backend: Backend, blocks: Rectangle, read: list[DeviceMemory]) -> list[DeviceMemory]:
        return read


@dataclass(frozen=True)
class PowerPages(FilePages):
    """beta0, as float32."""

    denoised: bool
    page_bytes = 4 * math.prod(IMAGE_PAGE.padded)

    @property
    def key(self) -> str:
        return f"power {self.denoised} {self.image.key}"

    def _read_run(self, backend: Backend, blocks: Rectangle) -> list[DeviceMemory]:
        return [backend.upload(self.image.read(blocks & self.image.blocks))]

    def _make_run(self, backend: Backend, blocks: Rectangle, read: list[DeviceMemory]) -> list[DeviceMemory]:
        image, held = self.image, blocks & self.image.blocks
        samples, lines = image.grid.centres(held.columns, 0), image.grid.centres(held.rows, 1)
        pages = [backend.empty(self.page_bytes) for _ in blocks.columns[:: IMAGE_PAGE.columns]]
        memory: list[DeviceMemory] = []

        def on_device(array: NDArray[Any]) -> int:
            memory.append(backend.upload(array))
            return memory[-1].pointer

        def sampled(table: Table | None) -> Struct:
            return SampledTableStruct(*map(on_device, _sampled(table, samples, lines) if table else ()))

        run = page_run(backend, memory, pages, image, read[0], held, blocks)
        parameters = CalibratingStruct(run, sampled(image.calibration), is_amplitude=image.is_amplitude)
        if self.denoised:
            parameters.noise = sampled(image.noise)
            if factors := self._noise_factors(samples, lines):
                parameters.noise_blocks, parameters.noise_block_count = on_device(np.array(factors)), len(factors)
        backend.launch(PIXELS, "power", parameters, len(pages) * len(lines))
        backend.finish()
        return pages

    def _noise_factors(self, samples: Floats, lines: Floats) -> list[Floats]:
        """For each noise block that meets these pixels: its span among the samples, and its factor on each line."""
        found = []
        for block in self.image.noise_blocks:
            rows, columns = block.pixels.rows, block.pixels.columns
            span = np.searchsorted(samples, [columns.start - 0.5, columns.stop - 0.5])
            inside = (lines >= rows.start - 0.5) & (lines < rows.stop - 0.5)
            if span[0] < span[1] and inside.any():
                found.append(np.r_[span, np.where(inside, np.interp(lines, block.lines, block.factors), np.nan)])
        return found


def page_run(
    backend: Backend,
    memory: list[DeviceMemory],
    pages: Sequence[DeviceMemory],
    image: Image,
    pixels: DeviceMemory,
    held: Rectangle,
    whole: Rectangle,
) -> Struct:
    """`pixels` are those `held`, for pages that make up `whole`."""
    addresses = backend.upload(np.array([page.pointer for page in pages], np.uint64))
    place = held.relative_to(whole)
    memory.append(addresses)
    return PageRunStruct(
        addresses.pointer,
        pixels.pointer,
        image.coding(),
        *(place.rows.start, len(place.rows), place.columns.start, len(place.columns)),
    )


def _sampled(table: Table, samples: Floats, lines: Floats) -> tuple[Floats, Floats]:
    """The rows that these lines need, at these samples; and each line's place among them."""
    places = np.interp(lines, table.lines, np.arange(len(table.lines)))
    first, last = int(places[0]), int(places[-1]) + 1
    rows = [np.interp(samples, *table.rows[min(row, len(table.rows) - 1)]) for row in range(first, last + 1)]
    return np.array(rows), places - first
