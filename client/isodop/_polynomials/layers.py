"""What `evaluate` is given, as the layers that it can evaluate."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from isodop._json import Json
from isodop._products.choosing import choose
from isodop._products.entries import json_in, read_entries, saved_entries
from isodop_data.errors import BadInput
from isodop_data.json_kinds import is_saved

_AXES = {"slant_range": ("range_start", "range_step"), "azimuth_time": ("azimuth_start", "azimuth_step")}


@dataclass(frozen=True)
class Offer:
    """The layers that can be evaluated, and what they belong to."""

    layers: list[Json]
    scene: Json | None = None
    """That of a product's polynomials, which are evaluated on its pixels."""
    tiled: Mapping[str, Any] | None = None
    """The `.poly` reply, where the layers are its tiles."""

    def check_takes(self, transform: object, heights: object) -> None:
        if self.tiled is not None and transform:
            raise BadInput("transform: does not go with tiles; apply it to their values", field="transform")
        if self.tiled is None and heights is not None:
            raise BadInput("heights: they go with tiles that have a height term", field="heights")


def read_polynomials(path: Path, choices: Mapping[str, object]) -> Any:
    """What a JSON file holds, or of a product the entry that fits `choices`."""
    if not is_saved(path):
        return choose(read_entries(path), choices, path, part="polynomials")
    saved = json_in(content := path.read_bytes(), path)
    if isinstance(saved, Mapping) and saved.keys() & {"scenes", "polynomials"}:
        return choose(saved_entries(content, path), choices, path, part="polynomials")
    return None if isinstance(saved, str) else saved  # text would pass for the path of another file


def offer_of(source: Any, label: str = "layers") -> Offer:
    """`label` starts a refusal."""
    if isinstance(source, str | os.PathLike):
        return offer_of(read_polynomials(Path(source), {}), os.fspath(source))
    match source:
        case {"scene": scene, "polynomials": {}}:
            return Offer([{"name": name, **layer} for name, layer in source["polynomials"].items()], scene)
        case {"shape": _, "layers": {**tiled}}:
            return Offer([{"name": name} for name in tiled], tiled=source)
        case {"coeffs": _}:
            source = [{"poly": source}]
        case {"poly": poly, "rms_residual": _}:
            source = [{"poly": poly}]
        case {"poly": _}:
            source = [source]
        case {"layers": layers}:
            source = layers
    if not (isinstance(source, Sequence) and all(map(_is_layer, source))):
        forms = 'Poly2d ({"coeffs": ...}), fit, tiles, or list of layers ([{"poly": ...}])'
        raise BadInput(f"{label}: holds no {forms}", field="layers" if label == "layers" else None)
    return Offer([dict(layer) for layer in source])


def _is_layer(layer: object) -> bool:
    """As far as the client uses it. The service checks the rest."""
    return (
        isinstance(layer, Mapping)
        and isinstance(layer.get("name", ""), str)
        and isinstance(layer.get("unit") or "", str)
        and isinstance(layer.get("transform") or (), Sequence)
    )


def name_of(layer: Mapping[str, Any]) -> str:
    return str(layer.get("name", "value"))


def chosen_layers(offer: Offer, names: str | Iterable[str] | None, transform: Sequence[Json]) -> list[Json]:
    """In the order of `names`, each with the steps of `transform` after its own."""
    chosen, known = offer.layers, list(map(name_of, offer.layers))
    if names is not None:
        names = [names] if isinstance(names, str) else list(names)
        if missing := [name for name in names if name not in known]:
            raise BadInput(f"names: there is no {missing[0]!r}; choose from {', '.join(known)}", field="names")
        chosen = [offer.layers[known.index(name)] for name in names]
    if offer.scene is not None:
        chosen = [_over_pixels(layer, offer.scene) for layer in chosen]
    if transform:
        unit = "rad" if transform[-1].get("op") == "wrap" else ""
        chosen = [{**each, "transform": [*(each.get("transform") or ()), *transform], "unit": unit} for each in chosen]
    return chosen


def _over_pixels(layer: Json, scene: Json) -> Json:
    """Range and time are linear in the pixel, so a polynomial of them needs only another mean and norm."""
    poly = dict(layer["poly"])
    for axis in "xy":
        if layer[axis] in _AXES:
            if _AXES[layer[axis]][0] not in scene["radar_grid"]:
                raise BadInput(f"{layer['name']}: varies with slant range, which is not linear in a GRD's samples")
            start, step = (scene["radar_grid"][field] for field in _AXES[layer[axis]])
            poly |= {f"{axis}_mean": (poly[f"{axis}_mean"] - start) / step, f"{axis}_norm": poly[f"{axis}_norm"] / step}
    return {"name": layer["name"], "poly": poly, "unit": layer["unit"]}
