"""Logs: a JSON object a line, on standard error."""

import json
import logging
import sys
from datetime import UTC, datetime

from isodop_service.settings import Settings

log = logging.getLogger("isodop")


class _JsonLines(logging.Formatter):
    """A record's `fields` become members of its object."""

    def __init__(self, keys: list[str], worker: int | None) -> None:
        super().__init__()
        self._keys = sorted(keys, key=len, reverse=True)
        self._source = {} if worker is None else {"worker": worker}

    def format(self, record: logging.LogRecord) -> str:
        told = {"message": record.getMessage(), **getattr(record, "fields", {})}
        if record.exc_info:
            told["exception"] = self.formatException(record.exc_info)
        time = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
        hidden = {name: self._without_keys(value) for name, value in told.items()}
        return json.dumps({"time": time, "level": record.levelname.lower(), **self._source, **hidden})

    def _without_keys(self, value: object) -> object:
        """A client can put its key where it does not belong: in a path, a request id or a field's name."""
        if isinstance(value, str):
            for key in self._keys:
                value = value.replace(key, "[key]")
        return value


def start_logging(settings: Settings, worker: int | None = None) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_JsonLines([key.get_secret_value() for key in settings.keys], worker))
    level = logging.getLevelNamesMapping()[settings.log_level.upper()]
    logging.basicConfig(handlers=[handler], level=max(level, logging.WARNING), force=True)
    logging.captureWarnings(True)
    log.setLevel(level)
    # Or Python prints them as plain text: rasterio raises one when GDAL quotes bytes from a damaged file.
    sys.excepthook = lambda _kind, error, _trace: log.warning("uncaught exception", exc_info=error)
    sys.unraisablehook = lambda ignored: log.warning("ignored exception", exc_info=ignored.exc_value)
