"""What the commands over a terrain share: from layers, terrain and output options to a file."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from isodop._corrections.motion import check_motion
from isodop._dems.terrain import check_reachable
from isodop._domains import Domain
from isodop._json import Json
from isodop._lists import listed
from isodop._requests import check_layers, meanings_of
from isodop._result import Result
from isodop._stack import Stack
from isodop.commands import options as o
from isodop.commands.corrections import CorrectionOptions
from isodop.commands.delivery import check_json_output, check_output, check_stack_output, deliver, deliver_json
from isodop.commands.options import by_layer, finite, parse_formats
from isodop.commands.terrain import TerrainOptions
from isodop_data.errors import BadInput
from isodop_data.layers import DEFAULT_LAYERS, LAYERS, LAYERS_OF

_PROBES = 1000  # the points whose status is asked for, to tell why a layer is empty
_FAR_FROM_THE_IMAGE = ("outside the orbit", "wrong side", "no line of sight", "beyond the pixel model")


@dataclass(frozen=True)
class FileOptions:
    output: o.Output = None
    layers: o.Layers = None
    formats: o.Formats = None
    cog: o.Cog = False


@dataclass(frozen=True)
class OutputOptions(FileOptions):
    tolerances: o.Tolerances = None


class GeometryOutput:
    """The layers of an operation and their file, from options that are checked before any work is done."""

    def __init__(
        self,
        operation: str,
        asked: FileOptions,
        correcting: CorrectionOptions,
        *,
        height_term: bool = False,
        is_stack: bool = False,
    ) -> None:
        self.path, self._cog, self._is_stack, self._height_term = asked.output, asked.cog, is_stack, height_term
        layers, formats = listed(asked.layers), asked.formats
        tolerances = listed(asked.tolerances) if isinstance(asked, OutputOptions) else []
        if self.path and self.path.suffix.lower() == ".h5":
            from isodop._outputs.mintpy import layers_for

            layers, formats = layers or layers_for(operation), formats or ["float32"]
        if not layers and all("=" in item for item in tolerances):
            layers = [item.rpartition("=")[0] for item in tolerances]
        self.layers = layers or list(DEFAULT_LAYERS[operation])
        check_layers(self.layers, operation)
        self._formats = parse_formats(formats, meanings_of(self.layers))
        self._tolerances = _tolerances(tolerances, self.layers)
        if height_term and not tolerances:
            raise BadInput("--height-term: goes with --tolerance")
        if tolerances and (asked.formats or asked.cog):
            option = "--format" if asked.formats else "--cog"
            raise BadInput(f"{option}: is for pixels, and --tolerance writes polynomials in their place")
        self._correcting, self._corrections = correcting, correcting.corrections()
        corrected = self._corrections.correct if self._corrections else ()
        for name in self.layers:
            if (needed := LAYERS[name].correction) and needed not in corrected:
                raise BadInput(f"--layers: {name} shows a correction, so it goes with --correct {needed}")

    def check(self, terrain: TerrainOptions, points: Path | None, *inputs: Path | None, on_map: bool) -> None:
        """That the inputs are there, and that the output can be written and can hold the result."""
        for path in filter(None, inputs):
            check_reachable(str(path))
        if points and self._tolerances:
            raise BadInput("--tolerance: polynomials are fitted over a grid, so it does not go with --points")
        if not (points and on_map):
            self.check_motion(None)
        every_input = [*inputs, points, *terrain.files, *self._correcting.files]
        if self._is_stack:
            check_stack_output(self.path, every_input, on_grid=points is None, cog=self._cog)
        elif self._tolerances:
            check_json_output(self.path, every_input)
        else:
            check_output(self.path, every_input, self.layers, on_grid=points is None, on_map=on_map, cog=self._cog)

    def check_motion(self, on_map: Domain | None) -> None:
        check_motion(on_map, self._corrections)

    def check_scenes(self, scenes: Json | list[Json]) -> None:
        if self._tolerances and isinstance(scenes, list) and len(scenes) > 1:
            raise BadInput("--tolerance: polynomials are fitted to one burst at a time; choose it with --burst")

    def arguments(self, terrain: TerrainOptions) -> dict[str, Any]:
        """Those that every operation takes."""
        return {
            "layers": self.layers,
            "formats": self._formats,
            "corrections": self._corrections,
            **terrain.arguments(),
        }

    def write(self, compute: Callable[..., Any], terrain: TerrainOptions) -> None:
        """`compute` gives a `Result` or a `Stack`."""
        arguments = self.arguments(terrain)

        def why_empty() -> str:
            return _why_empty(compute(**{**arguments, "layers": "status", "formats": None}), self.layers)

        with terrain.in_own_terms():
            result = compute(**arguments)
            if self._tolerances:
                deliver_json(result.to_polynomials(self._tolerances, height_term=self._height_term), self.path)
            else:
                deliver(result, self.path, why_empty, cog=self._cog)


def _tolerances(given: list[str], layers: list[str]) -> dict[str, float]:
    tolerances = {name: finite(text, "--tolerance") for name, text in by_layer(given, layers, "--tolerance").items()}
    if given and (lacking := [name for name in layers if tolerances.get(name, 0) <= 0]):
        raise BadInput(f"--tolerance: give one above zero for each layer; {lacking[0]} has none")
    return tolerances


def _why_empty(status: Result | Stack, layers: list[str]) -> str:
    """Judged by the commonest status in the middle row of a grid, or among the first points."""
    status = next(iter(status.values())) if isinstance(status, Stack) else status
    rows = status.shape[0]
    probe = status.window(rows // 2, rows // 2 + 1) if len(status.shape) == 2 else status.window(0, min(rows, _PROBES))
    code = np.bincount(probe.to_numpy().ravel()).argmax()
    if not code and any(name not in LAYERS_OF["offsets"] for name in layers):
        return "the points are solved, so they lie outside the valid pixels or in shadow, or the pixels hold no data"
    if not code:
        return "the points are solved, so the values do not fit their --format, or need more of the DEM around them"
    cause = LAYERS["status"].codes[code]
    hint = "; are x and y swapped, or in another CRS?" if status.crs and cause in _FAR_FROM_THE_IMAGE else ""
    return f'their status is "{cause}"{hint}'
