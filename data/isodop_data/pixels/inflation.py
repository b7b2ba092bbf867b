"""Members of compressed archives. Their stream reads only from its start, so it is kept in a nameless file."""

import os
import tempfile
import threading
import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import replace
from pathlib import Path

from isal import igzip_lib, isal_zlib

from isodop_data.errors import Error, OverLimit
from isodop_data.pixels.file_bytes import FileBytes, carry_on, unusable

_STEP_BYTES = 2**20
_POLL_SECONDS = 0.02


class _Spool:
    """A member's bytes in a temporary file, of which the first `ready` are inflated so far."""

    def __init__(self, size: int, crc: int | None, skipped: int, folder: Path | None) -> None:
        self.file = tempfile.TemporaryFile(dir=folder, buffering=0)  # noqa: SIM115
        self.size, self.ready = size, 0
        self.users, self.last_use = 0, 0.0
        self.fault: Error | None = None
        self._kind, self._to_skip = "tar" if crc is None else "zip", skipped
        self._inflater = igzip_lib.IgzipDecompressor(
            flag=igzip_lib.DECOMP_GZIP if crc is None else igzip_lib.DECOMP_DEFLATE
        )
        self._consumed, self._crc, self._stated_crc = 0, 0, crc
        self._inflated = 0
        self._unwritten: deque[tuple[int, bytes]] = deque()  # each after its offset
        self._inflating, self._writing = threading.Lock(), threading.Lock()
        self.file.truncate(size)  # takes no room, and GDAL judges a file by its size

    def inflate_to(self, end: int, deflated: FileBytes) -> None:
        """Whichever thread is free does the next step, so one that is cancelled leaves the rest to others."""
        end = min(end, self.size)
        while self.ready < end:
            deflated.checkpoint()
            if self._inflating.acquire(timeout=_POLL_SECONDS):
                try:
                    if self._inflated < end and not self.fault:
                        self._step(deflated)
                finally:
                    self._inflating.release()
            with self._writing:
                self._write()
            if self.fault and self.ready < end:
                raise self.fault.reworded(str(self.fault))  # a copy, since several threads raise it

    @contextmanager
    def inflating_ahead(self, deflated: FileBytes) -> Iterator[None]:
        """On two threads, so that one writes while the other inflates. A fault is kept for whoever reads that far."""
        ended = threading.Event()

        def inflate() -> None:
            with suppress(Error):
                while self.ready < self.size and not ended.is_set():
                    self.inflate_to(self._inflated + 1, replace(deflated, checkpoint=carry_on))

        threads = [threading.Thread(target=inflate, name="inflate") for _ in range(2)]
        for thread in threads:
            thread.start()
        try:
            yield
        finally:
            ended.set()
            for thread in threads:
                thread.join()

    def _step(self, deflated: FileBytes) -> None:
        given, wants_input = b"", self._inflater.needs_input
        if wants_input:
            given = deflated.read(self._consumed, min(_STEP_BYTES, deflated.size - self._consumed))
            deflated.check_unchanged()
            self._consumed += len(given)
        try:
            inflated = self._inflater.decompress(given, min(_STEP_BYTES, self._to_skip or self.size - self._inflated))
            if wants_input and not given and not inflated:
                raise EOFError
            if self._to_skip:
                self._to_skip -= len(inflated)
                return
            self._crc = isal_zlib.crc32(inflated, self._crc)
            if self._inflated + len(inflated) == self.size and self._stated_crc not in (None, self._crc):
                raise EOFError
            self._unwritten.append((self._inflated, inflated))
            self._inflated += len(inflated)
        except (igzip_lib.IsalError, EOFError):  # type: ignore[misc]
            self.fault = unusable(f"the {self._kind} archive is damaged in this member; fetch it again")

    def _write(self) -> None:
        try:
            for _ in range(len(self._unwritten)):
                offset, inflated = self._unwritten[0]
                while self.ready < offset + len(inflated):
                    self.ready += os.pwrite(self.file.fileno(), inflated[self.ready - offset :], self.ready)
                self._unwritten.popleft()
        except OSError as error:
            self.fault = OverLimit(
                f"the {self._kind} member cannot be inflated to disk: {error.strerror}; unpack the archive"
            )


class Inflations:
    """The members that are open, and those closed lately, which the next request may want more of."""

    def __init__(
        self, folder: Path | None = None, idle_bytes: int = 4 * 2**30, idle_seconds: float = 60, *, ahead: bool = False
    ) -> None:
        """`folder` is by default the system's for temporary files. The limits are on members that nobody has open.

        With `ahead`, members are inflated side by side for as long as they are open, whether or not anyone reads yet.
        """
        self._ahead = ahead
        self._folder, self._idle_bytes, self._idle_seconds = folder, idle_bytes, idle_seconds
        self._forget()
        os.register_at_fork(after_in_child=self._forget)

    def _forget(self) -> None:
        self._spools: dict[str, _Spool] = {}
        self._lock = threading.Lock()
        self._timer: threading.Timer | None = None

    @contextmanager
    def inflated(
        self, deflated: FileBytes, size: int, *, crc: int | None = None, skipped: int = 0
    ) -> Iterator[FileBytes]:
        """A zip member has a `crc`. Without one this is a gzip file, and the member comes after `skipped` bytes."""
        with self._lock:
            spool = self._spools.get(deflated.key)
            if spool is None or spool.fault:
                spool = self._spools[deflated.key] = _Spool(size, crc, skipped, self._folder)
            spool.users += 1
        try:
            with spool.inflating_ahead(deflated) if self._ahead else nullcontext():
                yield replace(
                    deflated,
                    descriptor=spool.file.fileno(),
                    start=0,
                    size=size,
                    make_ready=lambda end: spool.inflate_to(end, deflated),
                )
        finally:
            with self._lock:
                spool.users -= 1
                spool.last_use = time.monotonic()
                if spool.fault and not spool.users:
                    spool.file.close()
                    if self._spools.get(deflated.key) is spool:
                        del self._spools[deflated.key]
                self._trim()

    def _trim(self) -> None:
        idle = sorted((spool.last_use, key) for key, spool in self._spools.items() if not spool.users)
        kept_bytes, now = sum(self._spools[key].ready for _, key in idle), time.monotonic()
        for last_use, key in idle:
            seconds_left = last_use + self._idle_seconds - now
            if kept_bytes <= self._idle_bytes and seconds_left > 0:
                if not self._timer:
                    self._timer = threading.Timer(seconds_left, self._expire)
                    self._timer.daemon = True
                    self._timer.start()
                return
            spool = self._spools.pop(key)
            kept_bytes -= spool.ready
            spool.file.close()

    def _expire(self) -> None:
        with self._lock:
            self._timer = None
            self._trim()
