"""`isodop geo2rdr`."""

from functools import partial

import typer

from isodop._products.choosing import is_span
from isodop.commands import options as o
from isodop.commands.corrections import CorrectionOptions
from isodop.commands.delivery import is_table
from isodop.commands.geometry import GeometryOutput, OutputOptions
from isodop.commands.places import MapOptions
from isodop.commands.scenes import Product, SceneOptions
from isodop.commands.terrain import TerrainOptions
from isodop_data.errors import BadInput


def geo2rdr(
    context: typer.Context,
    product: Product,
    *,
    asked: OutputOptions,
    terrain: TerrainOptions,
    chosen: SceneOptions,
    where: MapOptions,
    correcting: CorrectionOptions,
    service: o.ServiceOptions,
) -> None:
    """From the ground to an image's pixels: a lookup table. The layers are line and sample by default.

    With --points and several bursts, a point gets a row for each burst that holds it, with that burst's own line.
    """
    terrain = terrain.with_tiles(context.args)
    written = GeometryOutput("geo2rdr", asked, correcting)
    written.check(terrain, where.points, product, chosen.orbit, on_map=True)
    if where.points and is_span(chosen.burst) and not is_table(written.path):
        raise BadInput(f"{written.path}: rows by burst need a table to say which is which; write a .csv or a .parquet")
    scene, place = chosen.scenes(product), where.arguments(terrain)
    written.check_scenes(scene)
    written.check_motion(place["domain"])
    terrain.check_enough(place["domain"], written.layers)
    with service.connect() as client:
        written.write(partial(client.geo2rdr, scene, **place), terrain)
