"""`isodop coregister`, `isodop interferogram` and `isodop correlate`."""

import sys
from dataclasses import asdict, dataclass, replace
from itertools import takewhile
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from isodop._outputs import is_folder
from isodop._pairs.asked import asked_in
from isodop._products.entries import read_entries
from isodop._products.swaths import Swath, each_burst
from isodop._result import Result
from isodop._stack import Stack
from isodop.commands import options as o
from isodop.commands.corrections import PairCorrectionOptions
from isodop.commands.delivery import file_of
from isodop.commands.geometry import FileOptions, GeometryOutput
from isodop.commands.images import PairImageOptions
from isodop.commands.places import BlockOptions, GridOptions, MapOptions
from isodop.commands.scenes import Product, SceneOptions, SecondaryOptions
from isodop.commands.terrain import TerrainOptions
from isodop_data.errors import BadInput
from isodop_data.layers import LAYERS
from isodop_data.notes import collecting

_SECONDARY_HELP = "Another product of the same track. With several, -o is a folder or a .zarr."
_REFINE_HELP = "Measure the secondary's shift and apply it: correlation, esd (TOPS burst overlaps) or correlation,esd."
_PATCH_HELP = "The samples and lines around each point; by default 64x64. Shifts up to a quarter of it are found."
Secondaries = Annotated[list[Path], typer.Argument(help=_SECONDARY_HELP, metavar="SECONDARY...", show_default=False)]
Refine = Annotated[list[str] | None, o.option("Pixels", _REFINE_HELP, metavar="METHOD,...")]
_WORDS = "isodop.words"


class PairCommand(TyperCommand):
    """Keeps the order of its words, which alone tells further secondaries from the tiles of `--dem tiles/*.tif`."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        ctx.meta[_WORDS] = list(args)
        return super().parse_args(ctx, args)


@dataclass(frozen=True)
class _Call:
    """What the three commands share."""

    context: typer.Context
    reference: Path
    secondaries: list[Path]
    asked: FileOptions
    terrain: TerrainOptions
    chosen: SceneOptions
    partner: SecondaryOptions
    pixels: PairImageOptions
    correcting: PairCorrectionOptions
    service: o.ServiceOptions

    def run(self, operation: str, where: BlockOptions, on_map: GridOptions | None = None, **options: Any) -> None:
        secondaries, tiles = self._secondaries_and_tiles()
        terrain, output = self.terrain.with_tiles(tiles), file_of(self.asked.output)
        is_stack = len(secondaries) > 1 or (output is not None and is_folder(output))
        grid = on_map if on_map != GridOptions() else None
        written = GeometryOutput(operation, self.asked, self.correcting, is_stack=is_stack)
        inputs = self.chosen.orbit, self.partner.secondary_orbit, self.pixels.image, self.pixels.secondary_image
        written.check(terrain, where.points, self.reference, *secondaries, *inputs, on_map=grid is not None)
        place = self._on_map(where, grid) if grid else self._in_radar(where)
        options |= {"reference": self.reference, "secondary": secondaries if is_stack else secondaries[0]}
        options |= {**place, **asdict(self.chosen), **asdict(self.partner), **self.pixels.arguments()}
        asked = asked_in(operation, {**options, **written.arguments(terrain)})
        written.check_motion(place["domain"])
        terrain.check_enough(place["domain"], written.layers, is_always_needed=asked.needs_terrain)
        with self.service.connect() as client:

            def compute(**more: Any) -> Any:
                found = getattr(client, operation)(**options, **more)
                if options.get("refine"):
                    _report(found)
                    options["refine"] = None  # a second call only asks why a layer is empty
                return found

            written.write(compute, terrain)

    def _secondaries_and_tiles(self) -> tuple[list[Path], list[str]]:
        """The parser gives both as secondaries. Tiles are the words that follow the value of --dem."""
        words, tiles = self.context.meta[_WORDS], []
        for place, word in enumerate(words):
            if word.partition("=")[0] == "--dem":
                after_value = words[place + (1 if "=" in word else 2) :]
                run = list(takewhile(lambda each: not each.startswith("-"), after_value))
                if self.secondaries[0] not in map(Path, run):  # else the products themselves follow the option
                    tiles += run
        # `--layers phase, coherence` leaves a word over too. Among the tiles, it gets a refusal that says so.
        tiles += [str(path) for path in self.secondaries[1:] if str(path).strip(",") in LAYERS and not path.exists()]
        return [path for path in self.secondaries if path not in set(map(Path, tiles))], tiles

    def _on_map(self, where: BlockOptions, grid: GridOptions) -> dict[str, Any]:
        if where.samples or where.lines:
            raise BadInput("--samples and --lines count the reference's pixels; on a map, give --bounds")
        place = MapOptions(**asdict(grid), points=where.points, columns=where.columns).arguments(self.terrain)
        return {**place, "looks": where.block()}

    def _in_radar(self, where: BlockOptions) -> dict[str, Any]:
        if where.point_file() is None and where.samples is None and where.lines is None:
            return {"domain": None, "looks": where.block()}
        size = self._reference_size() if where.runs_to_the_end else None
        return {"domain": where.domain(size), "looks": where.block()}

    def _reference_size(self) -> tuple[int, int]:
        with collecting([]):  # the library reads the product again, and gives its warnings then
            choices = replace(self.chosen, polarization=None).choices
            return Swath(each_burst(read_entries(self.reference), choices, self.reference)).size


def _report(found: Result | Stack) -> None:
    """What --refine measured, on standard error."""
    for name, result in found.items() if isinstance(found, Stack) else [("", found)]:
        if "refine" in (tags := result.tags):
            parts = [
                f"{axis} shift {float(tags[key]):+.4f} ± {float(tags[f'{key}_error']):.4f} pixel "
                f"(scatter {float(tags[f'{key}_scatter']):.4f} over {int(tags[f'{key}_count']):,} measurements)"
                for axis, key in (("range", "range_shift"), ("azimuth", "azimuth_shift"))
                if f"{key}_count" in tags
            ]
            which = f"{name}: " if name else ""
            print(f"isodop: {which}refined by {tags['refine']}: {', '.join(parts)}", file=sys.stderr)


def coregister(
    context: typer.Context,
    reference: Product,
    secondary: Secondaries,
    *,
    asked: FileOptions,
    terrain: TerrainOptions,
    chosen: SceneOptions,
    partner: SecondaryOptions,
    pixels: PairImageOptions,
    refine: Refine = None,
    where: BlockOptions,
    correcting: PairCorrectionOptions,
    service: o.ServiceOptions,
) -> None:
    """Resample a secondary onto the reference's pixels. The layer is slc by default.

    Every burst of the swath is taken, as one image, unless --burst or --burst-id chooses.
    """
    call = _Call(context, reference, secondary, asked, terrain, chosen, partner, pixels, correcting, service)
    call.run("coregister", where, refine=refine)


def interferogram(
    context: typer.Context,
    reference: Product,
    secondary: Secondaries,
    *,
    asked: FileOptions,
    terrain: TerrainOptions,
    chosen: SceneOptions,
    partner: SecondaryOptions,
    pixels: PairImageOptions,
    refine: Refine = None,
    where: BlockOptions,
    on_map: GridOptions,
    correcting: PairCorrectionOptions,
    service: o.ServiceOptions,
) -> None:
    """Flattened fringes of two dates. The layers are phase and coherence by default.

    They are means over blocks of --looks, or with --crs, --spacing or --bounds over the cells of a map, which takes
    every swath. Every burst is taken unless --burst or --burst-id chooses.
    """
    call = _Call(context, reference, secondary, asked, terrain, chosen, partner, pixels, correcting, service)
    call.run("interferogram", where, on_map, refine=refine)


def correlate(
    context: typer.Context,
    reference: Product,
    secondary: Secondaries,
    *,
    asked: FileOptions,
    terrain: TerrainOptions,
    chosen: SceneOptions,
    partner: SecondaryOptions,
    pixels: PairImageOptions,
    patch: Annotated[str, o.option("Pixels", _PATCH_HELP, metavar="RxA")] = "64x64",
    where: BlockOptions,
    correcting: PairCorrectionOptions,
    service: o.ServiceOptions,
) -> None:
    """Where a secondary's content lies, less where geometry puts it: range_shift, azimuth_shift and correlation.

    Choose the points with -x and -y, such as -x ::200 -y ::50, or with --looks. By default they are a patch apart.
    """
    call = _Call(context, reference, secondary, asked, terrain, chosen, partner, pixels, correcting, service)
    call.run("correlate", where, patch=o.parse_pair(patch, "--patch", "samples by lines, such as 64x64"))
