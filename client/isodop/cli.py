"""The `isodop` command."""

import gc
import logging
import os
import signal
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from copy import copy
from functools import cache
from typing import Annotated, Any

import typer

from isodop._transport.private import NO_PYDANTIC_PLUGINS
from isodop.commands.demo import demo
from isodop.commands.evaluate import evaluate
from isodop.commands.fit import fit
from isodop.commands.geo2rdr import geo2rdr
from isodop.commands.geocode import geocode
from isodop.commands.groups import with_groups
from isodop.commands.info import info
from isodop.commands.offsets import offsets
from isodop.commands.pairs import PairCommand, coregister, correlate, interferogram
from isodop.commands.plot import plot
from isodop.commands.rdr2geo import rdr2geo
from isodop.commands.reflectors import reflectors
from isodop.commands.serve import serve
from isodop.commands.wording import in_options
from isodop_data.errors import Error
from isodop_data.notes import Note

_YOUNG_OBJECTS = 400_000  # more than the imports of a command make

app = typer.Typer(
    add_completion=False, pretty_exceptions_enable=False, context_settings={"help_option_names": ["--help", "-h"]}
)
for command in (info, evaluate, fit):
    app.command()(with_groups(command))
for geometry in (rdr2geo, geo2rdr, geocode, offsets, reflectors):
    app.command(context_settings={"allow_extra_args": True})(with_groups(geometry))  # for `--dem tiles/*.tif`
for pair in (coregister, interferogram, correlate):
    app.command(cls=PairCommand)(with_groups(pair))
for other in (plot, demo, serve):
    app.command()(other)


def _print_version(is_asked: bool) -> None:
    if is_asked:
        from isodop_data import __version__

        print(f"isodop {__version__}")
        raise typer.Exit


@app.callback()
def isodop(
    _: Annotated[bool, typer.Option("--version", help="Print the version.", callback=_print_version)] = False,
) -> None:
    """SAR geometry over HTTP. Without --url, each command runs a private service on this machine."""


def _stop(number: int, _: object) -> None:
    raise SystemExit(128 + number)  # unwinding removes unfinished files


def _tell(message: str) -> None:
    print("isodop:", "".join(character if character.isprintable() else " " for character in message), file=sys.stderr)


@contextmanager
def _notes_as_lines() -> Iterator[None]:
    """Each is told once, however many windows or threads meet it."""
    usual, tell_once = warnings.showwarning, cache(_tell)

    def show(message: Warning | str, category: type[Warning], *place: Any, **more: Any) -> None:
        if issubclass(category, Note):
            tell_once(f"warning: {message}")
        else:
            usual(message, category, *place, **more)

    with warnings.catch_warnings(action="always", category=Note):
        warnings.showwarning = show
        yield


def _app_for(first_word: str) -> typer.Typer:
    """Typer builds the options of all its commands, though only one will run. The demo alone runs others."""
    chosen = copy(app)
    named = [each for each in app.registered_commands if each.callback and each.callback.__name__ == first_word]
    chosen.registered_commands = named if named and first_word != "demo" else app.registered_commands
    return chosen


def run(arguments: list[str]) -> int:
    """The exit status. A failure is one line on standard error."""
    arguments = arguments or ["--help"]
    try:
        with _notes_as_lines():
            return int(_app_for(arguments[0])(arguments, prog_name="isodop", standalone_mode=False) or 0)
    except typer.TyperException as error:
        message, status = error.format_message(), 2
    except OSError as error:
        message, status = f"{error.filename}: {error.strerror}" if error.filename else error.strerror or str(error), 1
    except Error as error:
        message, status = in_options(error), 1
    except MemoryError as error:
        message, status = str(error) or "out of memory", 1
    _tell(message)
    return status


def main() -> None:
    if sys.argv[1:2] != ["serve"]:  # which has its own ways of logging and stopping
        logging.getLogger("isodop.client").addHandler(logging.StreamHandler())
        os.environ.setdefault(*NO_PYDANTIC_PLUGINS)
        for number in (signal.SIGTERM, signal.SIGHUP):
            if signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
                signal.signal(number, _stop)
    gc.freeze()  # the collector would search all that was imported, again and again
    gc.set_threshold(_YOUNG_OBJECTS)
    status = run(sys.argv[1:])
    gc.freeze()  # and once more at the exit
    sys.exit(status)
