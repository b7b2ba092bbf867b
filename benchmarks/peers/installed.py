"""Peers that may be absent."""

from importlib import import_module
from typing import Any

from benchmarks.figures import CannotRun


def installed(module: str) -> Any:
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        raise CannotRun(f"{error.name} is not installed; the extra `bench` has it") from None
