"""A command's result, to a file or to standard output."""

import json
import sys
from collections.abc import Callable, Iterable
from pathlib import Path

import typer

from isodop._files.atomic import check_destination, whole_or_nothing
from isodop._json import Json
from isodop._outputs import check_holds, check_stack, check_type
from isodop._result import Batch, Result
from isodop._stack import Stack
from isodop_data.errors import BadInput
from isodop_data.formats import is_missing
from isodop_data.notes import note

_NO_COG = "--cog: is a kind of GeoTIFF, so it goes with a grid and -o FILE.tif"


def file_of(output: Path | None) -> Path | None:
    """None for standard output."""
    return None if str(output) == "-" else output


def is_table(output: Path | None) -> bool:
    return (path := file_of(output)) is None or path.suffix.lower() in (".csv", ".parquet")


def check_file(output: Path, inputs: Iterable[Path | str | None]) -> None:
    check_destination(output)
    _check_not_among(output, inputs)


def _check_not_among(output: Path, inputs: Iterable[Path | str | None]) -> None:
    if output.exists() and any(name and Path(name).exists() and output.samefile(name) for name in inputs):
        raise BadInput(f"{output}: is one of the inputs; write to another file")


def check_output(
    output: Path | None,
    inputs: Iterable[Path | str | None],
    layers: Iterable[str],
    *,
    on_grid: bool,
    on_map: bool,
    cog: bool = False,
) -> None:
    """What `Result.save` would refuse, before any work is done."""
    path = file_of(output)
    if cog and not (on_grid and path):
        raise BadInput(_NO_COG)
    if output is None and on_grid:
        raise BadInput("--output: required for a grid; give a file, or - to print CSV")
    if path:
        check_type(path, cog=cog)
        check_file(path, inputs)
        check_holds(path, layers, on_grid=on_grid, on_map=on_map)


def check_json_output(output: Path | None, inputs: Iterable[Path | str | None]) -> None:
    if path := file_of(output):
        if path.suffix.lower() != ".json":
            raise BadInput(f"{path}: polynomials are written as .json")
        check_file(path, inputs)


def check_stack_output(output: Path | None, inputs: Iterable[Path | str | None], *, on_grid: bool, cog: bool) -> None:
    if cog and not on_grid:
        raise BadInput(_NO_COG)
    if (path := file_of(output)) is None:
        raise BadInput("--output: several secondaries go into a folder or a .zarr")
    check_stack(path, cog=cog)
    _check_not_among(path, inputs)


def deliver_json(reply: Json, output: Path | None) -> None:
    text = json.dumps(reply, indent=1)
    if (path := file_of(output)) is None:
        print(text)
        return
    with whole_or_nothing(path) as draft:
        draft.write_text(text + "\n")


def deliver(
    result: Result | Stack, output: Path | None, why_empty: Callable[[], str] | None = None, *, cog: bool = False
) -> None:
    """A layer with no value at all is most often a mistake, so with `why_empty` it gets a warning."""
    parts = list(result.values()) if isinstance(result, Stack) else [result]
    empty, rows = parts[0].formats, parts[0].shape[0] * len(parts)
    path = file_of(output)
    label, has_bar = path.name if path else None, path is not None and sys.stderr.isatty()
    with typer.progressbar(length=rows, label=label, file=sys.stderr, hidden=not has_bar) as bar:

        def watch(batch: Batch) -> None:
            bar.update(batch.stop_row - batch.start_row)
            for name, values in batch.layers.items():
                if name in empty and not is_missing(values, empty[name]).all():
                    del empty[name]

        if path is None:
            parts[0].write_csv(sys.stdout.buffer, on_batch=watch)
            sys.stdout.flush()
        else:
            result.save(path, cog=cog, on_batch=watch)
    if why_empty and empty and rows:
        note(f"no point has a value in {', '.join(empty)}: {why_empty()}")
