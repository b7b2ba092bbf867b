"""The pages of rasters that are on the device, within a budget. A raster of any size works through it."""

import math
import threading
from collections import OrderedDict
from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass, replace
from functools import partial
from weakref import WeakValueDictionary

import numpy as np

from isodop_gpu.device.backend import Backend, DeviceMemory
from isodop_gpu.device.cancellation import checkpoint, holding
from isodop_gpu.rasters.height_pages import PAGE_BYTES
from isodop_gpu.rasters.pages import Paged
from isodop_gpu.rasters.readers import side_by_side

# One point commonly needs up to this much, between a DEM and a geoid and along the walks of its masks.
_LEAST_BYTES = 24 * PAGE_BYTES
_MOST_RASTERS = 256


@dataclass(frozen=True)
class Resident:
    """What the device has of a raster at one moment. It never changes, and holds its memory while a kernel needs it."""

    pages: Mapping[int, DeviceMemory]
    table: DeviceMemory  # an address for each page, or 0
    fixed: Sequence[DeviceMemory]
    page_bytes: int

    @property
    def size(self) -> int:
        return len(self.pages) * self.page_bytes


class PageCache:
    """The raster that has gone unused longest gives up its pages first, oldest first."""

    def __init__(self, backend: Backend, budget_bytes: int) -> None:
        self.backend = backend
        self.budget = max(_LEAST_BYTES, budget_bytes)
        self._rasters: OrderedDict[str, Resident] = OrderedDict()
        self._arriving = 0  # bytes of the pages that are being made
        self._lock = threading.Lock()  # never held while a page is made
        # One for each raster: its batches in flight mostly miss the same pages, and a slow file delays no other.
        self._loading: WeakValueDictionary[str, threading.Lock] = WeakValueDictionary()
        backend.cache_droppers.append(self.drop)

    @property
    def page_count(self) -> int:
        with self._lock:
            return sum(len(resident.pages) for resident in self._rasters.values())

    def drop(self) -> None:
        with self._lock:
            self._rasters.clear()

    def resident(self, raster: Paged) -> Resident:
        with self._lock:
            if raster.key in self._rasters:
                self._rasters.move_to_end(raster.key)
                return self._rasters[raster.key]
        upload = self.backend.upload
        table = upload(np.zeros(math.prod(raster.shape), np.uint64))
        empty = Resident({}, table, [upload(fixed) for fixed in raster.fixed_tables()], raster.page_bytes)
        with self._lock:
            while len(self._rasters) >= _MOST_RASTERS:
                self._rasters.popitem(last=False)
            return self._rasters.setdefault(raster.key, empty)

    def load(self, rasters: Sequence[Paged], needed: Sequence[Set[int]]) -> list[Resident]:
        """Each raster with at least its needed pages, even if those alone pass the budget."""
        kept = {raster.key: numbers for raster, numbers in zip(rasters, needed, strict=True)}
        distinct = {raster.key: raster for raster in rasters}  # two polarizations may have the same pixels
        residents = {key: self.resident(raster) for key, raster in distinct.items()}
        lacking = [raster for key, raster in distinct.items() if not kept[key] <= residents[key].pages.keys()]
        for raster in lacking:
            del residents[raster.key]  # so that the pages which it gives up are freed
        for raster, resident in zip(lacking, side_by_side(partial(self._load, kept=kept), lacking), strict=True):
            residents[raster.key] = resident
        return [residents[raster.key] for raster in rasters]

    def _load(self, raster: Paged, kept: Mapping[str, Set[int]]) -> Resident:
        with self._lock:
            loading = self._loading.setdefault(raster.key, threading.Lock())
        with holding(loading):
            resident = self.resident(raster)
            pages = {number: page for number, page in resident.pages.items() if number in kept[raster.key]}
            absent, resident = sorted(kept[raster.key] - pages.keys()), replace(resident, pages={})
            self._make_room(len(absent) * raster.page_bytes, kept)
            try:
                for number, page in raster.make_pages(self.backend, absent):
                    pages[number] = page
                    checkpoint()
            finally:  # what a cancelled request has read still serves the next
                with self._lock:
                    self._arriving -= len(absent) * raster.page_bytes
                    others = self._rasters.get(raster.key, resident).pages
                    resident = self._rasters[raster.key] = self._with_pages(resident, {**others, **pages})
        return resident

    def _make_room(self, size: int, kept: Mapping[str, Set[int]]) -> None:
        with self._lock:
            excess = sum(resident.size for resident in self._rasters.values()) + self._arriving + size - self.budget
            for key, resident in list(self._rasters.items()):
                if excess <= 0:
                    break
                unneeded = [number for number in resident.pages if number not in kept.get(key, ())]
                if spare := {*unneeded[: -(-excess // resident.page_bytes)]}:
                    left = {number: page for number, page in resident.pages.items() if number not in spare}
                    self._rasters[key] = self._with_pages(resident, left)
                    excess -= len(spare) * resident.page_bytes
            self._arriving += size

    def _with_pages(self, resident: Resident, pages: Mapping[int, DeviceMemory]) -> Resident:
        table = np.zeros(resident.table.size // 8, np.uint64)
        table[list(pages)] = [page.pointer for page in pages.values()]
        return replace(resident, pages=pages, table=self.backend.upload(table))
