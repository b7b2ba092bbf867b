"""What one service process holds for all its requests."""

import asyncio
import hashlib
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TypeVar

import numpy as np
import pyproj
import rasterio

import isodop_gpu
from isodop_gpu.evaluate import EVALUATE
from isodop_gpu.selection import open_backend
from isodop_service.settings import Settings
from isodop_service.store import Store

T = TypeVar("T")
MODULES = (EVALUATE,)
_WORKER_THREADS = 32


class Runtime:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.store = Store(settings.data_dir / "store")
        self.backend = open_backend(
            settings.backend,
            settings.kernel_cache,
            threads=settings.threads,
            instruction_set=settings.instruction_set,
            cuda_device=settings.cuda_device,
            cuda_memory_limit=settings.gpu_memory_bytes,
        )
        self.build = _build_token(self.backend.toolchain)
        self.workers = ThreadPoolExecutor(_WORKER_THREADS, thread_name_prefix="worker")
        self.warming = [self.workers.submit(self.backend.load, module) for module in MODULES if settings.warm_up]

    def off_loop(self, work: Callable[[], T]) -> asyncio.Future[T]:
        """Start `work` on a worker thread, at once."""
        return asyncio.wrap_future(self.workers.submit(work))

    def why_not_ready(self) -> str | None:
        if self.backend.fault:
            return f"the GPU has failed: {self.backend.fault}"
        if not all(compiling.done() for compiling in self.warming):
            return "the kernels are being compiled"
        return next((str(error) for compiling in self.warming if (error := compiling.exception())), None)


def _build_token(toolchain: str) -> str:
    libraries = np.__version__, pyproj.proj_version_str, rasterio.__gdal_version__
    digest = hashlib.sha256(f"{toolchain} {libraries}".encode())
    for package in (Path(isodop_gpu.__file__).parent, Path(__file__).parent):
        for path in sorted(package.rglob("*")):
            if path.suffix in (".py", ".cu", ".cuh"):
                digest.update(path.read_bytes())
    return digest.hexdigest()[:20]
