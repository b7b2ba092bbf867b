"""Running the service.

A program that wants a service of its own starts `python -m isodop serve --port 0 --stop-with-stdin` with pipes for
standard input and output.

- Standard output carries one line, the URL (`http://127.0.0.1:41234`), written once requests can be sent. If it ends
  without one, the service could not start, and the last line of standard error says why.
- Logs go to standard error, a line a request: send it to a file, or set ISODOP_LOG_LEVEL=warning.
- The service ends at once when its standard input does, which is when the parent closes the pipe or dies, however
  it dies. With `start_new_session=True`, a Ctrl-C meant for the parent does not reach it.
"""

import logging
import os
import socket
import sys
import threading

import uvicorn
from pydantic import ValidationError

from isodop_gpu.errors import BackendUnavailable
from isodop_service.app import create_app
from isodop_service.runtime import Runtime
from isodop_service.settings import Settings
from isodop_service.store import StoreFormatError


class CannotStart(Exception):
    """The message says what to change."""


def _stop_with_stdin() -> None:
    while os.read(0, 4096):
        pass
    os._exit(0)


def serve(host: str, port: int, *, workers: int | None = None, stop_with_stdin: bool = False) -> None:
    if stop_with_stdin:
        threading.Thread(target=_stop_with_stdin, daemon=True).start()
    logging.basicConfig(format="%(levelname)s: %(message)s")
    logging.getLogger("isodop").setLevel(logging.INFO)
    # The event loop gives up the GIL at every socket call, and by default would wait 5 ms to get it back.
    sys.setswitchinterval(0.0005)
    try:
        runtime = Runtime(Settings())
        listener = socket.create_server((host, port))
    except ValidationError as error:
        causes = (f"ISODOP_{str(cause['loc'][0]).upper()}: {cause['msg']}" for cause in error.errors())
        raise CannotStart("; ".join(causes)) from error
    except (BackendUnavailable, StoreFormatError, OSError) as error:
        raise CannotStart(str(error)) from error
    print(f"http://{host}:{listener.getsockname()[1]}", flush=True)
    config = uvicorn.Config(create_app(runtime), loop="uvloop", http="httptools", ws="none", access_log=False)
    uvicorn.Server(config).run([listener])
