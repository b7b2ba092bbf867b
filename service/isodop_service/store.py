"""Uploads on disk, each under the SHA-256 of its bytes. Several processes may share one store.

<root>/FORMAT                 the layout's version
<root>/<kind>/<id>/data       the bytes as uploaded
<root>/<kind>/<id>/info.json  what inspecting them found
<root>/incoming/              uploads under way; an object appears by one rename of its folder
"""

import fcntl
import hashlib
import json
import os
import re
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO, Literal

from isodop_service.errors import InUse, UnknownId

FORMAT_VERSION = 1

Kind = Literal["point-sets", "rasters"]
Info = dict[str, Any]


class StoreFormatError(Exception):
    """The data directory was written by a release that this one cannot read."""


@dataclass(frozen=True)
class StoredObject:
    path: Path
    info: Info


class Upload:
    """Bytes on their way in."""

    def __init__(self, folder: Path, file: BinaryIO, destination: Path) -> None:
        self._folder, self._file, self._destination = folder, file, destination
        self._hash = hashlib.sha256()

    def write(self, chunk: bytes) -> None:
        self._hash.update(chunk)
        self._file.write(chunk)

    def commit(self, inspect: Callable[[Path], Info]) -> Info:
        """Keep the bytes unless `inspect` refuses them, and return their description."""
        object_id = self._hash.hexdigest()
        home = self._destination / object_id
        with suppress(FileNotFoundError):
            return _read_info(home)
        _sync(self._file)
        info = {"id": object_id, "bytes": self._file.tell(), **inspect(self._folder / "data")}
        with (self._folder / "info.json").open("wb") as file:
            file.write(json.dumps(info).encode())
            _sync(file)
        try:
            self._folder.rename(home)
        except OSError:
            if not home.exists():  # otherwise the same bytes arrived twice at once
                raise
        return info


class Store:
    def __init__(self, root: Path) -> None:
        self._root = root
        for folder in ("incoming", "point-sets", "rasters"):
            (root / folder).mkdir(parents=True, exist_ok=True)
        self._check_format()

    @contextmanager
    def receive(self, kind: Kind) -> Iterator[Upload]:
        """An upload that leaves nothing behind unless it is committed."""
        with self._scratch() as scratch:
            folder = scratch / "object"
            folder.mkdir()
            with (folder / "data").open("wb") as file:
                yield Upload(folder, file, self._root / kind)

    @contextmanager
    def use(self, kind: Kind, object_id: str, field: str) -> Iterator[StoredObject]:
        """An object that no process can delete until the block ends. `field` names it in a refusal."""
        with self._locked(kind, object_id, field, fcntl.LOCK_SH) as stored:
            yield stored

    def describe(self, kind: Kind, object_id: str) -> Info:
        with self.use(kind, object_id, "id") as stored:
            return stored.info

    def describe_all(self, kind: Kind) -> list[Info]:
        found = []
        for home in sorted((self._root / kind).iterdir()):
            with suppress(FileNotFoundError, NotADirectoryError):
                found.append(_read_info(home))
        return found

    def delete(self, kind: Kind, object_id: str) -> None:
        try:
            with self._locked(kind, object_id, "id", fcntl.LOCK_EX | fcntl.LOCK_NB) as stored, self._scratch() as bin_:
                stored.path.parent.rename(bin_ / "object")
        except BlockingIOError:
            raise InUse(f"id: a request is using {object_id}; delete it when that has ended") from None

    @contextmanager
    def _locked(self, kind: Kind, object_id: str, field: str, lock: int) -> Iterator[StoredObject]:
        unknown = UnknownId(f"{field}: nothing is stored under the id {object_id[:64]!r}; upload it to /v1/{kind}")
        if not re.fullmatch("[0-9a-f]{64}", object_id):
            raise unknown
        path = self._root / kind / object_id / "data"
        try:
            file = path.open("rb")
        except FileNotFoundError:
            raise unknown from None
        with file:
            fcntl.flock(file, lock)
            if not path.exists():  # deleted while this waited for the lock
                raise unknown
            yield StoredObject(path, _read_info(path.parent))

    @contextmanager
    def _scratch(self) -> Iterator[Path]:
        folder = Path(tempfile.mkdtemp(dir=self._root / "incoming"))
        try:
            yield folder
        finally:
            shutil.rmtree(folder, ignore_errors=True)

    def _check_format(self) -> None:
        marker = self._root / "FORMAT"
        if not marker.exists():
            with self._scratch() as scratch:
                (scratch / "FORMAT").write_text(f"{FORMAT_VERSION}\n")
                (scratch / "FORMAT").rename(marker)
        if (found := marker.read_text().strip()) != str(FORMAT_VERSION):
            raise StoreFormatError(f"{self._root} has store format {found}, and this release reads {FORMAT_VERSION}")


def _read_info(home: Path) -> Info:
    info: Info = json.loads((home / "info.json").read_bytes())
    return info


def _sync(file: BinaryIO) -> None:
    file.flush()
    os.fsync(file.fileno())
