"""The CUDA back end. Threads are dealt to a few streams, so one batch is copied while the next is computed."""

import ctypes
import itertools
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from isodop_data.arrays import Bytes
from isodop_gpu.device.backend import Backend, Device, DeviceMemory
from isodop_gpu.device.buffers import BufferPool
from isodop_gpu.device.cancellation import checkpoint
from isodop_gpu.device.cuda_compiler import CudaCompiler, import_cupy
from isodop_gpu.device.generated import BLOCK_THREADS
from isodop_gpu.device.modules import Module
from isodop_gpu.device.structs import Struct
from isodop_gpu.errors import BackendUnavailable, DeviceFault, OutOfDeviceMemory

# A pool keeps idle blocks apart for each stream, so a stream for every thread would hoard memory.
_STREAMS = 4
_OUT_OF_MEMORY = 2  # in the runtime's codes and the driver's
# A pool cuts small blocks from large idle ones, which it then cannot give back. So a job's coefficients and orbits,
# which outlive many batches, come from a pool of their own, with this part of the limit.
_SMALL_BYTES, _SMALL_PART = 2**16, 1 / 16
# The driver copies unpinned memory on one core for all threads, and their launches wait. So each thread stages its own.
_STAGE_BYTES = 2**22


def visible_devices(cache: Path) -> list[Device]:
    """Empty where CUDA does not work: `CudaBackend` says why. This makes no context on any of them."""
    try:
        runtime = import_cupy(cache).cuda.runtime
        _wake_driver()
        return [_device(runtime.getDeviceProperties(index)) for index in range(runtime.getDeviceCount())]
    except Exception:  # a missing library, driver or card each raises a type of its own
        return []


def _wake_driver(device: int | None = None) -> None:
    """CuPy holds the GIL while the driver starts and makes a device's context, which would stall a worker's imports.

    What goes wrong here goes wrong in CuPy too, which says why.
    """
    with suppress(OSError):
        driver, handle = ctypes.CDLL("libcuda.so.1"), ctypes.c_int()
        if not driver.cuInit(0) and device is not None and not driver.cuDeviceGet(ctypes.byref(handle), device):
            driver.cuDevicePrimaryCtxRetain(ctypes.byref(ctypes.c_void_p()), handle)


def _device(properties: dict[str, Any], memory_limit: int | None = None) -> Device:
    return Device(
        name=properties["name"].decode(),
        architecture=f"sm_{properties['major']}{properties['minor']}",
        memory_bytes=min(properties["totalGlobalMem"], memory_limit or properties["totalGlobalMem"]),
    )


class CudaBackend(Backend):
    name = "cuda"

    def __init__(self, cache: Path, *, device: int = 0, memory_limit: int | None = None) -> None:
        super().__init__()
        cupy = import_cupy(cache)
        _wake_driver(device)
        self._cuda = cupy.cuda
        self._cupy = cupy
        self._index = device
        self._local = threading.local()
        try:
            properties = self._cuda.runtime.getDeviceProperties(device)
            self._cuda.Device(device).use()
            self._streams = itertools.cycle([self._cuda.Stream(non_blocking=True) for _ in range(_STREAMS)])
            self._small_pool, self._large_pool = self._cuda.MemoryPool(), self._cuda.MemoryPool()
            if memory_limit:
                for pool, part in ((self._small_pool, _SMALL_PART), (self._large_pool, 1 - _SMALL_PART)):
                    pool.set_limit(size=max(1, int(part * memory_limit)))
            self._compiler = CudaCompiler(cache, 10 * properties["major"] + properties["minor"])
            driver = self._cuda.runtime.driverGetVersion()
        except Exception as error:  # a missing library, driver or card each raises a type of its own
            raise BackendUnavailable(f"CUDA device {device} is not usable: {error}") from error
        self.buffers = BufferPool(self._pinned)
        self.device = _device(properties, memory_limit)
        self.toolchain = f"cupy {cupy.__version__} driver {driver} {self.device.architecture} {self._compiler.identity}"

    @contextmanager
    def stream(self) -> Iterator[Any]:
        """This thread's stream, with CUDA's errors turned into the back end's."""
        try:
            if not hasattr(self._local, "stream"):
                self._cuda.Device(self._index).use()
                self._local.stream = next(self._streams)
            with self._local.stream:
                yield self._local.stream
        except self._cuda.memory.OutOfMemoryError as error:
            raise OutOfDeviceMemory(str(error)) from None
        except (self._cuda.runtime.CUDARuntimeError, self._cuda.driver.CUDADriverError) as error:
            if error.status == _OUT_OF_MEMORY:
                raise OutOfDeviceMemory(str(error)) from None
            self.fault = str(error)
            raise DeviceFault(self.fault) from error

    def _compile(self, module: Module) -> Any:
        binary = self._compiler.binary(module)
        with self.stream():
            loaded = self._cupy.RawModule(path=str(binary))
            loaded.compile()  # despite the name, this only loads it
            return loaded

    def launch(self, module: Module, kernel: str, parameters: Struct, blocks: int) -> None:
        compiled = self.load(module)
        packed = bytes(parameters)
        checkpoint()  # a launch cannot be recalled, so jobs keep each one short
        with self.stream():
            # CuPy passes an array of one element by value.
            compiled.get_function(kernel)((blocks,), (BLOCK_THREADS,), (np.frombuffer(packed, f"V{len(packed)}"),))

    def upload(self, array: NDArray[Any]) -> DeviceMemory:
        content = np.ascontiguousarray(array).reshape(-1).view(np.uint8)
        stage = self.buffers.take(_STAGE_BYTES) if content.size > _SMALL_BYTES else None
        with self.stream() as stream:
            memory = self._allocate(content.size)
            for start in range(0, content.size, _STAGE_BYTES):
                piece = content[start : start + _STAGE_BYTES]
                if stage is not None:
                    stage[: piece.size] = piece
                source = piece if stage is None else stage
                (memory.owner + start).copy_from_host_async(source.ctypes.data, piece.size, stream)
                stream.synchronize()
            return memory

    def empty(self, size: int) -> DeviceMemory:
        with self.stream():
            return self._allocate(size)

    def finish(self) -> None:
        with self.stream() as stream:
            stream.synchronize()

    def zeros(self, size: int) -> DeviceMemory:
        with self.stream() as stream:
            memory = self._allocate(size)
            memory.owner.memset_async(0, size, stream)
            return memory

    def download(self, memory: DeviceMemory) -> Bytes:
        host = np.empty(memory.size, np.uint8)
        with self.stream() as stream:
            memory.owner.copy_to_host_async(host.ctypes.data, memory.size, stream)
            stream.synchronize()
        return host

    def fourier_transform(self, memory: DeviceMemory, shape: tuple[int, ...]) -> DeviceMemory:
        with self.stream(), self._cuda.using_allocator(self._large_pool.malloc):
            spectra = self._cupy.fft.fft2(self._cupy.ndarray(shape, np.complex64, memory.owner))
            return DeviceMemory(spectra.data.ptr, spectra.nbytes, spectra.data)

    @contextmanager
    def writing_to(self, regions: Sequence[Bytes]) -> Iterator[list[int]]:
        with self.stream() as stream:
            twins = [self._allocate(region.nbytes) for region in regions]
            try:
                yield [twin.pointer for twin in twins]
                for twin, region in zip(twins, regions, strict=True):
                    twin.owner.copy_to_host_async(region.ctypes.data, twin.size, stream)
            finally:
                stream.synchronize()  # after a failure too: no memory may be reused while a kernel still has it
                twins.clear()

    def drop_caches(self) -> None:
        super().drop_caches()
        with self.stream():
            self._small_pool.free_all_blocks()
            self._large_pool.free_all_blocks()

    def release_unused_buffers(self) -> None:
        with self.stream():  # pinned memory is freed by a CUDA call, which needs this thread on the right device
            super().release_unused_buffers()
            self._large_pool.free_all_blocks()  # or each stream keeps blocks of every size that it has ever needed

    def device_bytes_in_use(self) -> int:
        return int(self._small_pool.total_bytes() + self._large_pool.total_bytes())

    def _allocate(self, size: int) -> DeviceMemory:
        pointer = (self._small_pool if size <= _SMALL_BYTES else self._large_pool).malloc(size)
        return DeviceMemory(pointer.ptr, size, pointer)

    def _pinned(self, size: int) -> Bytes:
        with self.stream():
            memory = self._cuda.PinnedMemoryPointer(self._cuda.PinnedMemory(size), 0)
        return np.frombuffer(memory, np.uint8, size)
