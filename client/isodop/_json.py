"""JSON that may hold NumPy values."""

import json
from collections.abc import Mapping
from typing import Any

import numpy as np

Json = dict[str, Any]


def _plain(value: object) -> object:
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, Mapping):
        return dict(value)
    raise TypeError(f"a {type(value).__name__} cannot be sent as JSON")


def encode(fields: Mapping[str, Any]) -> bytes:
    """Fields that are None are left to the service's defaults."""
    given = {name: value for name, value in fields.items() if value is not None}
    return json.dumps(given, default=_plain, separators=(",", ":")).encode()


def extend(encoded: bytes, **fields: Any) -> bytes:
    """An encoded object with more fields, without encoding its orbit or its points again."""
    return encoded[:-1] + b"," + encode(fields)[1:]
