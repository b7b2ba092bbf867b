"""Running the service."""

import logging
import sys

import uvicorn
from pydantic import ValidationError

from isodop_gpu.errors import BackendUnavailable
from isodop_service.app import create_app
from isodop_service.runtime import Runtime
from isodop_service.settings import Settings
from isodop_service.store import StoreFormatError


class CannotStart(Exception):
    """The message says what to change."""


def serve(host: str, port: int) -> None:
    logging.basicConfig(format="%(levelname)s: %(message)s")
    logging.getLogger("isodop").setLevel(logging.INFO)
    # The event loop gives up the GIL at every socket call, and by default would wait 5 ms to get it back.
    sys.setswitchinterval(0.0005)
    try:
        runtime = Runtime(Settings())
    except ValidationError as error:
        causes = (f"ISODOP_{str(cause['loc'][0]).upper()}: {cause['msg']}" for cause in error.errors())
        raise CannotStart("; ".join(causes)) from error
    except (BackendUnavailable, StoreFormatError, OSError) as error:
        raise CannotStart(str(error)) from error
    uvicorn.run(create_app(runtime), host=host, port=port, loop="uvloop", http="httptools", ws="none")
