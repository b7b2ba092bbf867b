"""What rdr2geo, geo2rdr and offsets share: from layers, terrain and output options to a file."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from isodop._client import DEFAULT_LAYERS
from isodop._errors import BadInput
from isodop._layers import GEOMETRY_LAYERS
from isodop._point_files import PointFile
from isodop._result import Result
from isodop.commands.delivery import check_output, deliver, deliver_json
from isodop.commands.options import by_layer, finite, listed, parse_formats
from isodop.commands.terrain import TerrainOptions

if TYPE_CHECKING:
    from isodop._boxes import Box


class GeometryOutput:
    def __init__(
        self,
        operation: str,
        path: Path | None,
        layers: list[str] | None,
        formats: list[str] | None,
        tolerances: list[str] | None,
        height_term: bool = False,
    ) -> None:
        tolerated = [item.rpartition("=")[0] for item in listed(tolerances)]
        self.layers = listed(layers) or (tolerated if tolerated and all(tolerated) else list(DEFAULT_LAYERS[operation]))
        codes = [name for name, meaning in GEOMETRY_LAYERS.items() if meaning.codes]
        self.formats = parse_formats(formats, self.layers, codes)
        given = by_layer(tolerances, self.layers, "--tolerance", [])
        self.tolerances = {name: finite(text, "--tolerance") for name, text in given.items()}
        if height_term and not self.tolerances:
            raise BadInput("--height-term: goes with --tolerance")
        self.path, self.height_term = path, height_term

    def check(self, terrain: TerrainOptions, points: Path | None, *inputs: Path | None) -> None:
        every_input = [*inputs, points, *terrain.dem, terrain.geoid]
        check_output(self.path, every_input, on_grid=points is None, as_json=bool(self.tolerances))

    def write(
        self,
        compute: Callable[..., Result],
        terrain: TerrainOptions,
        needed: Callable[[], "Box"],
        points: PointFile | None,
    ) -> None:
        with terrain.cut(needed, self.layers) as surface:
            result = compute(terrain=surface, layers=self.layers, formats=self.formats)
            if self.tolerances:
                deliver_json(result.to_polynomials(self.tolerances, height_term=self.height_term), self.path)
            else:
                deliver(result, self.path, points)
