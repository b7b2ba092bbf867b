"""Uploads on disk, each under the SHA-256 of its bytes. Several processes and machines may share one store.

<root>/FORMAT                 the layout's version
<root>/LOCK                   locked while room is counted or `incoming` is swept
<root>/<kind>/<id>/data       the bytes as uploaded, under a shared lock while a request reads them
<root>/<kind>/<id>/info.json  what inspecting them found; its modification time is that of the last use
<root>/incoming/<name>/       an upload under way, with `data` locked; it becomes an object by one rename

The locks are flock's, which end with their process however it dies.
"""

import fcntl
import hashlib
import json
import os
import re
import secrets
import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO, Literal, get_args

from isodop_service.errors import InUse, StoreFull, UnknownId

FORMAT_VERSION = 1

Kind = Literal["point-sets", "rasters"]
Info = dict[str, Any]
_KINDS: tuple[Kind, ...] = get_args(Kind)
_EXCLUSIVE = fcntl.LOCK_EX | fcntl.LOCK_NB
_GROWTH_BYTES = 64 * 2**20


class StoreFormatError(Exception):
    """The data directory was written by a release that this one cannot read."""


@dataclass(frozen=True)
class StoredObject:
    path: Path
    info: Info


class Upload:
    """Bytes on their way in. The file is stretched ahead of them, and its size is its claim on the quota."""

    def __init__(self, store: "Store", folder: Path, file: BinaryIO, destination: Path, stated_size: int) -> None:
        self._store, self._folder, self._file, self._destination = store, folder, file, destination
        self._hash = hashlib.sha256()
        self._size = self._claimed = 0
        self._no_room: StoreFull | None = None
        try:
            self._claimed = store.claim(file, stated_size, stated_size)
        except StoreFull as error:
            if stated_size not in _sizes(destination):
                raise
            self._no_room = error  # it may be a file that is stored already, and that needs no room

    def write(self, chunk: bytes) -> None:
        self._hash.update(chunk)
        self._size += len(chunk)
        if self._no_room:
            return
        if self._size > self._claimed:
            self._claimed = self._store.claim(self._file, self._size, min(2 * self._size, self._size + _GROWTH_BYTES))
        self._file.write(chunk)

    def commit(self, inspect: Callable[[Path], Info]) -> Info:
        """Keep the bytes unless `inspect` refuses them, and return their description."""
        object_id = self._hash.hexdigest()
        home = self._destination / object_id
        with suppress(FileNotFoundError):
            _mark_used(home)
            return _read_info(home)
        if self._no_room:
            raise self._no_room
        self._file.truncate(self._size)
        _sync(self._file)
        info = {"id": object_id, "bytes": self._size, **inspect(self._folder / "data")}
        _write_whole(self._folder / "info.json", json.dumps(info))
        _sync_folder(self._folder)
        try:
            self._folder.rename(home)
        except OSError:
            if not home.exists():  # otherwise the same bytes arrived twice at once
                raise
        _sync_folder(self._destination)
        return info


class Store:
    def __init__(self, root: Path, quota: int | None = None) -> None:
        self._root, self._quota = root, quota
        root.mkdir(parents=True, exist_ok=True)
        self._check_format()
        for folder in ("incoming", *_KINDS):
            (root / folder).mkdir(exist_ok=True)

    @contextmanager
    def receive(self, kind: Kind, stated_size: int = 0) -> Iterator[Upload]:
        """An upload that leaves nothing behind unless it is committed."""
        folder = self._unused_name()
        with ExitStack() as undo:
            undo.callback(shutil.rmtree, folder, ignore_errors=True)
            with self._alone():  # or a sweep could find it unlocked
                folder.mkdir()
                file = undo.enter_context((folder / "data").open("w+b"))
                fcntl.flock(file, fcntl.LOCK_SH)
            yield Upload(self, folder, file, self._root / kind, stated_size)

    def claim(self, file: BinaryIO, needed: int, wanted: int) -> int:
        """Stretch an upload's file to `wanted` bytes, or as near as the quota allows. Returns its new size."""
        if self._quota is None:
            return wanted
        with self._alone():
            self._remove_abandoned()
            others = self.bytes_used() - os.fstat(file.fileno()).st_size
            if needed > (room := max(0, self._quota - others)):
                raise StoreFull(
                    f"body: the store has {room:,} of its {self._quota:,} bytes free, and this needs at least "
                    f"{needed:,}; delete rasters or point sets, or raise ISODOP_STORE_QUOTA_BYTES"
                )
            return file.truncate(min(wanted, room))

    def bytes_used(self) -> int:
        # Uploads first: one that is committed meanwhile is then counted twice, and never missed.
        return sum(sum(_sizes(self._root / folder)) for folder in ("incoming", *_KINDS))

    @contextmanager
    def use(self, kind: Kind, object_id: str, field: str) -> Iterator[StoredObject]:
        """An object that no process can remove until the block ends. `field` names it in a refusal."""
        with self._locked(kind, object_id, field, fcntl.LOCK_SH) as home:
            _mark_used(home)
            try:
                yield StoredObject(home / "data", _read_info(home))
            finally:
                _mark_used(home)

    def describe(self, kind: Kind, object_id: str, field: str = "id") -> Info:
        with self._locked(kind, object_id, field, fcntl.LOCK_SH) as home:
            return _read_info(home)

    def describe_all(self, kind: Kind) -> list[Info]:
        found = []
        for home in sorted((self._root / kind).iterdir()):
            with suppress(FileNotFoundError, NotADirectoryError):
                found.append(_read_info(home))
        return found

    def delete(self, kind: Kind, object_id: str) -> None:
        try:
            self._remove(kind, object_id, if_used_before=float("inf"))
        except BlockingIOError:
            raise InUse(f"id: a request is using {object_id}; delete it when that has ended") from None

    def sweep(self, expiry_seconds: float | None) -> list[str]:
        """Remove what killed processes left, and objects unused for longer than the expiry. Returns those objects."""
        with self._alone():
            self._remove_abandoned()
        if expiry_seconds is None:
            return []
        expired, cutoff = [], time.time() - expiry_seconds
        for kind in _KINDS:
            for home in list((self._root / kind).iterdir()):
                with suppress(BlockingIOError, UnknownId, FileNotFoundError, NotADirectoryError):
                    if _last_use(home) < cutoff and self._remove(kind, home.name, if_used_before=cutoff):
                        expired.append(f"{kind}/{home.name}")
        return expired

    def _remove(self, kind: Kind, object_id: str, *, if_used_before: float) -> bool:
        with self._locked(kind, object_id, "id", _EXCLUSIVE) as home:
            if _last_use(home) >= if_used_before:
                return False
            doomed = home.rename(self._unused_name())  # this makes no new folder, so it works on a full disk
        shutil.rmtree(doomed, ignore_errors=True)
        return True

    def _remove_abandoned(self) -> None:
        for folder in list((self._root / "incoming").iterdir()):
            with suppress(BlockingIOError, NotADirectoryError):
                with suppress(FileNotFoundError), (folder / "data").open("r+b") as file:
                    fcntl.flock(file, _EXCLUSIVE)
                shutil.rmtree(folder, ignore_errors=True)

    @contextmanager
    def _locked(self, kind: Kind, object_id: str, field: str, lock: int) -> Iterator[Path]:
        unknown = UnknownId(f"{field}: nothing is stored under the id {object_id[:64]!r}; upload it to /v1/{kind}")
        if not re.fullmatch("[0-9a-f]{64}", object_id):
            raise unknown
        path = self._root / kind / object_id / "data"
        with ExitStack() as opened:
            try:
                # NFS gives an exclusive lock only on a file that is open for writing.
                file = opened.enter_context(path.open("rb" if lock == fcntl.LOCK_SH else "r+b"))
                fcntl.flock(file, lock)
                if not os.path.samestat(os.fstat(file.fileno()), path.stat()):  # removed during the wait for the lock
                    raise unknown
            except FileNotFoundError:
                raise unknown from None
            yield path.parent

    @contextmanager
    def _alone(self) -> Iterator[None]:
        with (self._root / "LOCK").open("ab") as file:
            fcntl.flock(file, fcntl.LOCK_EX)
            yield

    def _unused_name(self) -> Path:
        return self._root / "incoming" / secrets.token_hex(8)

    def _check_format(self) -> None:
        marker = self._root / "FORMAT"
        if not marker.exists():
            with self._alone():
                _write_whole(draft := marker.with_suffix(".new"), f"{FORMAT_VERSION}\n")
                draft.rename(marker)
        if (found := marker.read_text().strip()) != str(FORMAT_VERSION):
            raise StoreFormatError(f"{self._root} has store format {found}, and this release reads {FORMAT_VERSION}")


def _sizes(folder: Path) -> Iterator[int]:
    for home in list(folder.iterdir()):
        with suppress(FileNotFoundError, NotADirectoryError):
            yield (home / "data").stat().st_size


def _read_info(home: Path) -> Info:
    info: Info = json.loads((home / "info.json").read_bytes())
    return info


def _last_use(home: Path) -> float:
    return (home / "info.json").stat().st_mtime


def _mark_used(home: Path) -> None:
    with suppress(OSError):  # a disk that takes no more writes can still be read
        os.utime(home / "info.json")


def _write_whole(path: Path, text: str) -> None:
    with path.open("wb") as file:
        file.write(text.encode())
        _sync(file)


def _sync(file: BinaryIO) -> None:
    file.flush()
    os.fsync(file.fileno())


def _sync_folder(folder: Path) -> None:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
