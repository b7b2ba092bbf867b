"""Sending a reply: later batches are computed and copied while an earlier one is on the wire."""

import asyncio
import json
from collections import deque
from collections.abc import Iterable
from contextlib import ExitStack
from functools import partial
from itertools import islice

from fastapi import Response
from starlette.types import Receive, Scope, Send

from isodop_service.encodings.base import Chunk, Encoder
from isodop_service.runtime import Runtime

_BATCHES_AHEAD = 2
_JOINED_BYTES = 2**16


class BatchResponse(Response):
    """Made on a worker thread. It computes the first batch there, so that a failure can still be a problem document.

    It takes over `held`, the stored objects that the job reads, and releases them when the reply ends.
    """

    def __init__(self, encoder: Encoder, runtime: Runtime, held: ExitStack) -> None:
        self._encoder, self._runtime = encoder, runtime
        batches = encoder.batches()
        self._first = [encoder.head(), *encoder.encode(next(batches))]
        self._second = list(islice(batches, 1))
        self._rest = batches
        if not self._second:
            self._first.append(encoder.tail)
        size = encoder.size() if self._second else sum(map(len, self._first))
        headers = {"Isodop-Build": runtime.build, "Isodop-Shape": json.dumps(encoder.job.domain.shape)}
        if size is not None:
            headers["Content-Length"] = str(size)
        self.status_code, self.media_type, self.background = 200, encoder.media_type, None
        self.init_headers(headers)
        self._held = held.pop_all()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        with self._held:
            await send({"type": "http.response.start", "status": self.status_code, "headers": self.raw_headers})
            if not self._second:
                await _send_chunks(send, self._first, last=True)
                return
            sending, hanging_up = asyncio.create_task(self._stream(send)), asyncio.create_task(_hang_up(receive))
            try:
                await asyncio.wait((sending, hanging_up), return_when=asyncio.FIRST_COMPLETED)
            finally:
                sending.cancel()
                hanging_up.cancel()
            if sending.done():
                sending.result()  # an error now can only cut the stream

    async def _stream(self, send: Send) -> None:
        ahead: deque[asyncio.Future[list[Chunk]]] = deque()

        def start(batches: Iterable[range]) -> None:
            ahead.extend(self._runtime.off_loop(partial(self._encoder.encode, rows)) for rows in batches)

        try:
            start([*self._second, *islice(self._rest, _BATCHES_AHEAD - 1)])
            await _send_chunks(send, self._first)
            while ahead:
                await _send_chunks(send, await ahead.popleft())
                start(islice(self._rest, 1))
            await _send_chunks(send, [self._encoder.tail], last=True)
        finally:
            while ahead:
                ahead.pop().cancel()


async def _send_chunks(send: Send, chunks: list[Chunk], *, last: bool = False) -> None:
    """Empties `chunks`, so that a buffer's only remaining reference is the socket's."""
    if sum(map(len, chunks)) <= _JOINED_BYTES:
        chunks[:] = [b"".join(chunks)]
    try:
        while chunks:
            await send({"type": "http.response.body", "body": chunks.pop(0), "more_body": bool(chunks) or not last})
    finally:
        chunks.clear()


async def _hang_up(receive: Receive) -> None:
    while (await receive())["type"] != "http.disconnect":
        pass
