"""`isodop serve`."""

from typing import Annotated

import typer


def serve(
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="The port to listen on.")] = 8000,
) -> None:
    """Start the service. ISODOP_* environment variables configure it."""
    from isodop_service import server

    try:
        server.serve(host, port)
    except server.CannotStart as error:
        raise SystemExit(f"isodop: {error}") from None
