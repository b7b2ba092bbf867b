"""A service of this process's own."""

import logging
import os
import secrets
import shutil
import subprocess
import sys
import tempfile
import threading
import weakref
from pathlib import Path
from typing import IO

from isodop._files.cache import cache_folder
from isodop_data.errors import ConnectionFailed
from isodop_data.notes import COMPILING

_COMMAND = (sys.executable, "-P", "-m", "isodop_service.processes.private")
# An environment variable and its value. Looking for plugins reads every installed package's metadata.
NO_PYDANTIC_PLUGINS = "PYDANTIC_DISABLE_PLUGINS", "__all__"
_log = logging.getLogger("isodop.client")


class PrivateService:
    """A child process that ends when this is closed or collected, or when this process dies.

    Other users of the machine can reach its port, so it has a key. Its uploads go with it; compiled kernels stay.
    """

    def __init__(self) -> None:
        self.key = secrets.token_urlsafe()
        folder, cache = Path(tempfile.mkdtemp(prefix="isodop-")), cache_folder()
        environment = {
            **os.environ,
            "ISODOP_CACHE_DIR": str(cache),
            "ISODOP_DATA_DIR": str(folder / "data"),
            "ISODOP_API_KEYS": self.key,
            "ISODOP_ADMIN_KEYS": self.key,
            "ISODOP_LOG_LEVEL": "info",
            "ISODOP_READ_ANYWHERE": "1",  # it runs as the user, and only this process has its key
            "ISODOP_WARM_UP": "0",
        }
        environment.setdefault(*NO_PYDANTIC_PLUGINS)
        pipe = subprocess.PIPE
        self._process = subprocess.Popen(
            _COMMAND, stdin=pipe, stdout=pipe, stderr=pipe, env=environment, start_new_session=True
        )
        assert self._process.stderr
        self._log = _LogReader(self._process.stderr, cache)
        self.close = weakref.finalize(self, _stop, self._process, folder, os.getpid())
        self._url = ""
        self._waiting = threading.Lock()

    def url(self) -> str:
        """Waits until it serves."""
        assert self._process.stdout
        with self._waiting:
            if not self._url and self.close.alive:
                self._url = self._process.stdout.readline().decode().strip()
            if not self._url:
                self._log.join()
                self.close()
                raise ConnectionFailed(f"the private service could not start: {self._log.last_line}")
            return self._url


class _LogReader(threading.Thread):
    """Tells the user, once, that the wait is for the compiler."""

    def __init__(self, log: IO[bytes], cache: Path) -> None:
        super().__init__(name="isodop-service-log", daemon=True)
        self._lines, self._cache = log, cache
        self.last_line = ""
        self.start()

    def run(self) -> None:
        has_told = False
        with self._lines:
            for line in (raw.decode(errors="replace").strip() for raw in self._lines):
                self.last_line = line.removeprefix("isodop: ") or self.last_line
                if not has_told and f'"message": "{COMPILING}"' in line:
                    has_told = True
                    _log.warning("Compiling kernels for this machine. Later runs find them in %s", self._cache)


def _stop(process: subprocess.Popen[bytes], folder: Path, owner: int) -> None:
    if os.getpid() == owner:  # a forked child leaves its parent's service alone
        assert process.stdin
        assert process.stdout
        process.stdin.close()  # which ends it at once, where a signal alone would let it drain
        process.terminate()  # a forked child may hold the pipe open
        process.wait()
        process.stdout.close()
        shutil.rmtree(folder, ignore_errors=True)
