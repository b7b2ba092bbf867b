"""`isodop reflectors`."""

import math
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from isodop._corrections.motion import check_motion
from isodop._dems.terrain import check_reachable
from isodop._plot import plot_reflectors
from isodop.commands import options as o
from isodop.commands.corrections import CorrectionOptions
from isodop.commands.delivery import check_file, check_output, deliver, is_table
from isodop.commands.images import ImageOptions
from isodop.commands.places import MapOptions
from isodop.commands.scenes import Product, SceneOptions
from isodop.commands.terrain import TerrainOptions
from isodop_data.errors import BadInput

_POINTS_HELP = "The surveyed targets: a CSV, such as NISAR's reflector files, or a .npy."
_OUTPUT_HELP = "A .csv or a .parquet. Without it, CSV is printed."
_PLOT_HELP = "Draw the errors in a .png, .jpg, .pdf or .svg."
_SEARCH_HELP = "How far from its predicted place a peak is looked for; by default 15."


def reflectors(
    context: typer.Context,
    product: Product,
    *,
    points: Annotated[Path, o.option("Where", _POINTS_HELP, "--points")],
    columns: o.ColumnNames = None,
    crs: Annotated[str | None, o.option("Where", "Of the points; by default EPSG:4326.")] = None,
    search: Annotated[float, o.option("Where", _SEARCH_HELP, metavar="METRES")] = 15.0,
    output: Annotated[Path | None, o.option("Output", _OUTPUT_HELP, "--output", "-o")] = None,
    plot: Annotated[Path | None, o.option("Output", _PLOT_HELP, metavar="FILE")] = None,
    correcting: CorrectionOptions,
    terrain: TerrainOptions,
    chosen: SceneOptions,
    own: ImageOptions,
    service: o.ServiceOptions,
) -> None:
    """Measure point targets, such as corner reflectors: predicted less measured place in metres, and their strength.

    A target gets a row for each burst that holds it, in each co-polarized image unless --polarization chooses.
    """
    terrain = terrain.with_tiles(context.args)
    if not 0 < search < math.inf:
        raise BadInput("--search: give a distance in metres, above zero")
    for path in filter(None, (product, chosen.orbit, own.image)):
        check_reachable(str(path))
    inputs = [product, points, chosen.orbit, own.image, *terrain.files, *correcting.files]
    if not is_table(output):
        raise BadInput(f"{output}: the table is a .csv or a .parquet; for a picture give --plot")
    check_output(output, inputs, [], on_grid=False, on_map=True)
    if plot:
        from isodop._outputs.pictures import check_suffix

        check_suffix(plot)
        check_file(plot, inputs)
    place = MapOptions(crs, points=points, columns=columns).arguments(terrain)
    terrain.check_enough(place["domain"], [])
    arguments = {**terrain.arguments(), **own.arguments(), **asdict(chosen), "corrections": correcting.corrections()}
    check_motion(place["domain"], arguments["corrections"])
    with service.connect() as client, terrain.in_own_terms():
        survey = client.reflectors(product, place["domain"], crs=place["crs"], search=search, **arguments)
    deliver(survey, output)
    if plot:
        plot_reflectors(survey, plot)
