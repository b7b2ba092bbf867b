"""A reply that is sent only when its work is done must still notice that nobody waits for it."""

import json
import socket

from benchmarks import scene
from tests.support.servers import wait_until


def test_tiling_stops_when_the_client_goes(cpu_service):
    endless = {"x": {"count": 21_632}, "y": {"step": 5e-4, "count": 3_000_000}}
    request = {"scene": scene.REFERENCE, "terrain": {"height": 0}, "grid": endless, "tolerances": {"lat": 1e-6}}
    body, lane = json.dumps(request), cpu_service.runtime.admission.large
    with socket.create_connection(("127.0.0.1", cpu_service.port)) as client:
        client.sendall(
            f"POST /v1/rdr2geo.poly HTTP/1.1\r\nHost: a\r\nContent-Length: {len(body)}\r\n\r\n{body}".encode()
        )
        wait_until(lambda: lane.running == 1)
    wait_until(lambda: lane.running == 0)
