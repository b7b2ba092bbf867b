"""Reading parts of a raster on several threads, since reading and decoding need no GIL."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextvars import copy_context
from itertools import islice
from typing import TypeVar

from isodop_gpu.device.cancellation import checkpoint
from isodop_gpu.device.cpu import usable_cores

_MOST_READERS = 8
# Some teams are kept for later calls, since a new thread's first GeoTIFF holds the GIL for milliseconds.
_idle_readers: deque[ThreadPoolExecutor] = deque(maxlen=8)
Part = TypeVar("Part")
Made = TypeVar("Made")


def reader_count() -> int:
    return min(usable_cores(), _MOST_READERS)


def side_by_side(make: Callable[[Part], Made], parts: Sequence[Part]) -> Iterator[Made]:
    """In the order of `parts`, and only a few ahead of the caller.

    `make` should be a few long calls. Threads that run much Python spend longer handing over the GIL than working.
    """

    def checked(part: Part) -> Made:
        checkpoint()
        return make(part)

    if min(reader_count(), len(parts)) < 2:
        yield from map(checked, parts)
        return
    try:
        readers = _idle_readers.pop()
    except IndexError:
        readers = ThreadPoolExecutor(reader_count(), "pages")
    started = (readers.submit(copy_context().run, checked, part) for part in parts)
    unread = deque(islice(started, 2 * reader_count()))
    try:
        while unread:
            unread.extend(islice(started, 1))
            yield unread.popleft().result()
    finally:
        wait([made for made in unread if not made.cancel()])
        unread.clear()
        _idle_readers.append(readers)
