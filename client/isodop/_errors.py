"""What the library raises."""

from collections.abc import Iterator
from contextlib import contextmanager


class Error(Exception):
    """The base of them all. Where the service refused, the message is its problem's `detail`."""

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status
        """The HTTP status, or None for a fault found on this side."""


class BadInput(Error, ValueError):
    """An argument, a request or a file is wrong."""


class OverLimit(Error):
    """A request is past one of the limits in `Client.info`."""


class UnknownId(Error):
    """The service stores nothing under an id."""


class NotAllowed(Error):
    """The API key is missing, wrong, or not an admin's."""


class Busy(Error):
    """The service went on turning the request away for `retry_seconds`."""


class ConnectionFailed(Error):
    """No service could be started or reached, or its replies kept breaking off."""


class MixedBuilds(Error):
    """Parts of one result would come from builds that may differ in their last bits."""


class MissingExtra(Error, ImportError):
    """An optional dependency is not installed."""


_BY_STATUS = {
    401: NotAllowed,
    403: NotAllowed,
    404: UnknownId,
    413: OverLimit,
    422: BadInput,
    **dict.fromkeys((429, 502, 503, 504), Busy),
}


def error_for(status: int, detail: str) -> Error:
    return _BY_STATUS.get(status, Error)(detail, status)


@contextmanager
def from_extra(extra: str) -> Iterator[None]:
    """Around the imports that an extra provides."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise MissingExtra(
            f"{error.name} is not installed; it comes with isodop's extra {extra!r} "
            f'(in the source folder, pip install ".[{extra}]")'
        ) from None
