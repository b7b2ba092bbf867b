"""The `isodop` command."""

import typer

from isodop.commands.serve import serve

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)
app.command()(serve)


@app.callback()
def isodop() -> None:
    """SAR geometry over HTTP."""


def main() -> None:
    app(prog_name="isodop")
