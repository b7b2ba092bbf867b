"""The `isodop` command."""

from typing import Annotated

import typer

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)


@app.callback()
def isodop() -> None:
    """SAR geometry over HTTP."""


@app.command()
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


def main() -> None:
    app(prog_name="isodop")
