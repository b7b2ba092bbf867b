"""`isodop geocode`."""

from dataclasses import asdict, dataclass
from functools import partial
from typing import Annotated

import typer

from isodop._images.own_options import check_with_image
from isodop.commands import options as o
from isodop.commands.corrections import CorrectionOptions
from isodop.commands.geometry import FileOptions, GeometryOutput
from isodop.commands.images import ImageOptions
from isodop.commands.places import MapOptions
from isodop.commands.scenes import Product, SceneOptions
from isodop.commands.terrain import TerrainOptions
from isodop_data.pixels.elements import Resampling

_UNCALIBRATED_HELP = "Take the power of a product that has no calibration as beta0."


@dataclass(frozen=True)
class RadiometryOptions:
    resampling: Annotated[Resampling, o.option("Pixels", "Of the layer value; by default bilinear.")] = "bilinear"
    denoise: Annotated[bool, o.option("Pixels", "Subtract the product's noise power.", "--denoise")] = False
    db: Annotated[bool, o.option("Pixels", "Write backscatter in decibels.", "--db")] = False
    uncalibrated: Annotated[bool, o.option("Pixels", _UNCALIBRATED_HELP, "--uncalibrated")] = False


def geocode(
    context: typer.Context,
    product: Product,
    *,
    asked: FileOptions,
    terrain: TerrainOptions,
    chosen: SceneOptions,
    own: ImageOptions,
    radiometry: RadiometryOptions,
    where: MapOptions,
    correcting: CorrectionOptions,
    service: o.ServiceOptions,
) -> None:
    """Put an image on a map. The layer is gamma0_rtc by default: terrain-flattened backscatter.

    Every burst that meets the grid is taken, and every polarization, unless options choose (--polarization VV,VH).
    Without --bounds the grid is cropped to the image.
    """
    terrain = terrain.with_tiles(context.args)
    written = GeometryOutput("geocode", asked, correcting)
    written.check(terrain, where.points, product, chosen.orbit, own.image, on_map=True)
    place, pixels = where.arguments(terrain), own.arguments()
    if own.image:
        check_with_image(chosen.polarization, denoise=radiometry.denoise)
    written.check_motion(place["domain"])
    terrain.check_enough(place["domain"], written.layers)
    with service.connect() as client:
        written.write(
            partial(client.geocode, product, **place, **pixels, **asdict(chosen), **asdict(radiometry)), terrain
        )
