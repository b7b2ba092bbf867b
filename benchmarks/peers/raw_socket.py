"""Bytes from memory to memory through loopback TCP, with no protocol: the floor for any reply."""

import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import numpy as np

from benchmarks.scene import Array
from benchmarks.serving import bytes_of
from benchmarks.timing import median_ms


def _receive(receiver: socket.socket, into: memoryview) -> None:
    while into:
        into = into[receiver.recv_into(into) :]


def transfer_ms(array: Array, connections: int = 1, *, into: Array | None = None) -> float:
    """Each connection carries an equal share, into `into` or else into a new array each time."""
    with ThreadPoolExecutor(2 * connections) as threads, ExitStack() as sockets:
        listener = sockets.enter_context(socket.create_server(("127.0.0.1", 0)))
        receivers = [
            sockets.enter_context(socket.create_connection(listener.getsockname())) for _ in range(connections)
        ]
        senders = [sockets.enter_context(listener.accept()[0]) for _ in range(connections)]

        def transfer() -> Array:
            received = np.empty_like(array) if into is None else into
            sources, sinks = (map(bytes_of, np.array_split(whole, connections)) for whole in (array, received))
            sending = threads.map(socket.socket.sendall, senders, sources)
            list(threads.map(_receive, receivers, sinks))
            list(sending)
            return received

        return median_ms(transfer)
