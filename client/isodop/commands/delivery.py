"""A command's result, to a file or to standard output."""

import json
import sys
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import typer

from isodop._errors import BadInput
from isodop._files import check_destination, whole_or_nothing
from isodop._json import Json
from isodop._outputs import batches_of, writer_for
from isodop._point_files import PointFile
from isodop._result import Result


def _is_printed(output: Path | None) -> bool:
    return output is None or str(output) == "-"


def check_file(output: Path, inputs: Iterable[Path | str | None]) -> None:
    check_destination(output)
    if output.exists() and any(name and Path(name).exists() and output.samefile(name) for name in inputs):
        raise BadInput(f"{output}: is one of the inputs; write to another file")


def check_output(output: Path | None, inputs: Iterable[Path | str | None], *, on_grid: bool, as_json: bool) -> None:
    """Before any work is done."""
    if output is None and on_grid and not as_json:
        raise BadInput("--output: required for a grid; give a file, or - to print CSV")
    if output is None or _is_printed(output):
        return
    if not as_json:
        writer_for(output)
    elif output.suffix.lower() != ".json":
        raise BadInput(f"{output}: polynomials are written as .json")
    check_file(output, inputs)


def deliver_json(reply: Json, output: Path | None) -> None:
    text = json.dumps(reply, indent=1)
    if output is None or _is_printed(output):
        print(text)
        return
    with whole_or_nothing(output) as draft:
        draft.write_text(text + "\n")


def deliver(result: Result, output: Path | None, points: PointFile | None = None) -> None:
    if points:
        result = replace(result, _layout=replace(result._layout, passed_through=points.columns))
    if output is None or _is_printed(output):
        from isodop._outputs.csv import write_to

        write_to(sys.stdout.buffer, result._layout, batches_of(result))
        sys.stdout.flush()
    elif sys.stderr.isatty():
        with typer.progressbar(length=result.shape[0], label=output.name, file=sys.stderr) as bar:
            result.save(output, progress=bar.update)
    else:
        result.save(output)
