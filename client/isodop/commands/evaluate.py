"""`isodop evaluate`."""

import math
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import typer

from isodop._domains import Domain, Grid
from isodop._json import Json, encode
from isodop._lists import listed
from isodop._point_files.points import PLANE
from isodop._point_files.reading import points_in, read_points
from isodop._polynomials.layers import Offer, chosen_layers, name_of, offer_of, read_polynomials
from isodop._products.entries import image_size
from isodop.commands import options as o
from isodop.commands.delivery import check_output, deliver
from isodop.commands.places import PixelOptions
from isodop.commands.scenes import Choice
from isodop_data.errors import BadInput, Error
from isodop_data.layers import Layer

_SOURCE_HELP = (
    "JSON with a Poly2d, a fit, a list of layers or the tiles of --tolerance; "
    "or a product, for the polynomials that it offers."
)
_TRANSFORM_HELP = "Steps to apply in order, such as wrap, or scale:by=0.1,exp10."
_HEIGHTS_HELP = "For tiles with a height term: the reference's layer height from rdr2geo, as .tif or .npy, or metres."


def evaluate(
    source: Annotated[Path, typer.Argument(help=_SOURCE_HELP, show_default=False)],
    *,
    output: o.Output = None,
    layers: o.Layers = None,
    formats: o.Formats = None,
    cog: o.Cog = False,
    transform: Annotated[list[str] | None, o.option("Output", _TRANSFORM_HELP, metavar="OP[:FIELD=VALUE],...")] = None,
    fast: Annotated[bool, o.option("Output", "Single precision for the steps' functions.", "--fast")] = False,
    heights: Annotated[str | None, o.option("Terrain", _HEIGHTS_HELP, metavar="FILE|FLOAT")] = None,
    choice: Choice,
    where: PixelOptions,
    service: o.ServiceOptions,
) -> None:
    """Evaluate polynomials on a grid (-x, -y) or at points. A product's are evaluated on its pixels."""
    given = read_polynomials(source, choice.choices)
    offer, steps = offer_of(given, str(source)), [_step(text) for text in listed(transform)]
    names = [name_of(layer) for layer in chosen_layers(offer, listed(layers) or None, steps)]
    offer.check_takes(steps, heights)
    on_map = bool(offer.tiled and offer.tiled.get("crs"))
    check_output(output, [source, where.points, heights], names, on_grid=where.points is None, on_map=on_map, cog=cog)
    domain = _domain(offer, where)
    arguments: dict[str, Any] = {
        "formats": o.parse_formats(formats, {name: Layer(name) for name in names}),
        "math": "fast" if fast else "precise",
        "names": names,
        "transform": steps,
        "heights": None if heights is None else o.number_or_path(heights),
    }
    cause = "the results are not finite" if offer.tiled is None else "the points lie outside the tiles or lack heights"
    with service.connect() as client:
        result = client.evaluate(given, domain, **arguments)
        deliver(result, output, lambda: f"{cause}, or do not fit their --format", cog=cog)


def _domain(offer: Offer, where: PixelOptions) -> Domain:
    if file := where.point_file():
        if offer.tiled is None:
            return points_in(file[0], PLANE, file[1])
        return read_points(file[0], crs=offer.tiled.get("crs"), columns=file[1])
    if offer.tiled is None or "grid" not in offer.tiled:
        return where.domain(image_size(offer.scene) if offer.scene else None)
    from isodop._polynomials.tiles import read_tiles

    def narrowed(axis: Any, text: str | None, flag: str) -> Any:
        return axis if text is None else o.parse_axis(text, math.floor(np.max(axis)) + 1, flag)

    own = read_tiles(offer.tiled, None)[1]
    return Grid(narrowed(own.x, where.samples, "--samples"), narrowed(own.y, where.lines, "--lines"))


def _step(text: str) -> Json:
    """Checked by the service's own model."""
    from pydantic import RootModel

    from isodop_data.models.transform import Step
    from isodop_data.validation import parse

    op, *fields = text.split(":")
    step: dict[str, Any] = {"op": op}
    for name, _, value in (field.partition("=") for field in fields):
        if not value:
            raise BadInput(f"--transform: write {text!r} as OP:FIELD=VALUE, such as scale:by=0.1")
        step[name] = value if value.isalpha() else o.finite(value, "--transform")
    try:
        parse(RootModel[Step], encode(step))
    except Error as error:
        raise error.reworded(f"--transform: {text}: {str(error).removeprefix('body: ')}") from None
    return step
