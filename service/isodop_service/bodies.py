"""Reading a request's body within a limit, whatever Content-Type it claims: `curl -d` says that JSON is a form."""

from collections.abc import AsyncIterator, Callable
from functools import partial
from pathlib import Path

from fastapi import Request

from isodop_service.errors import OverLimit
from isodop_service.runtime import Runtime
from isodop_service.store import Info, Kind

_WRITE_BYTES = 2**20


def runtime_of(request: Request) -> Runtime:
    runtime: Runtime = request.app.state.runtime
    return runtime


async def chunks(request: Request, most_bytes: int) -> AsyncIterator[bytes]:
    too_large = f"body: over the limit of {most_bytes:,} bytes"
    if int(request.headers.get("content-length", 0)) > most_bytes:
        raise OverLimit(too_large)
    received = 0
    async for chunk in request.stream():
        received += len(chunk)
        if received > most_bytes:
            raise OverLimit(too_large)
        yield chunk


async def read_json_bytes(request: Request) -> bytes:
    return b"".join([chunk async for chunk in chunks(request, runtime_of(request).settings.max_json_bytes)])


async def store_upload(request: Request, kind: Kind, inspect: Callable[[Path], Info]) -> Info:
    """Stream the body to the store, and keep it unless `inspect` refuses it."""
    runtime = runtime_of(request)
    with runtime.store.receive(kind) as upload:
        waiting = bytearray()
        async for chunk in chunks(request, runtime.settings.max_upload_bytes):
            waiting += chunk
            if len(waiting) >= _WRITE_BYTES:
                await runtime.off_loop(partial(upload.write, bytes(waiting)))
                waiting.clear()
        upload.write(bytes(waiting))
        return await runtime.off_loop(partial(upload.commit, inspect))
