"""One stored object: its files, its lock and its last use."""

import fcntl
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Info = dict[str, Any]
SHARED, EXCLUSIVE = fcntl.LOCK_SH, fcntl.LOCK_EX | fcntl.LOCK_NB


@dataclass(frozen=True)
class StoredObject:
    """Every request on a DEM locks and marks one, so those two keep to strings and descriptors: pathlib is slow."""

    folder: str

    @property
    def path(self) -> Path:
        return Path(self.folder, "data")

    def read_info(self) -> Info:
        info: Info = json.loads(Path(self.folder, "info.json").read_bytes())
        return info

    def last_use(self) -> float:
        return Path(self.folder, "info.json").stat().st_mtime

    def mark_used(self) -> None:
        with suppress(OSError):  # a disk that takes no more writes can still be read
            os.utime(f"{self.folder}/info.json")

    @contextmanager
    def locked(self, lock: int) -> Iterator[bool]:
        """Gives whether the object exists. An exclusive lock that would have to wait raises BlockingIOError."""
        data, descriptor, exists = f"{self.folder}/data", None, False
        try:
            with suppress(FileNotFoundError, NotADirectoryError):
                # NFS gives an exclusive lock only on a file that is open for writing.
                descriptor = os.open(data, os.O_RDONLY if lock == SHARED else os.O_RDWR)
                fcntl.flock(descriptor, lock)
                # It may have been removed during the wait for the lock.
                exists = os.path.samestat(os.fstat(descriptor), os.stat(data))  # noqa: PTH116
            yield exists
        finally:
            if descriptor is not None:
                os.close(descriptor)


def objects_in(folder: Path) -> list[StoredObject]:
    return [StoredObject(home) for home in sorted(map(str, folder.iterdir()))]


def sizes_in(folder: Path) -> Iterator[int]:
    for stored in objects_in(folder):
        with suppress(FileNotFoundError, NotADirectoryError):
            yield stored.path.stat().st_size
