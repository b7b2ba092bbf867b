"""JSON bytes to a model, or to a refusal that names the field and the cause."""

import json
from collections.abc import Mapping, Sequence
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from isodop_service.errors import BadInput, OverLimit, Refusal
from isodop_service.models.base import OVER_LIMIT

M = TypeVar("M", bound=BaseModel)
_MOST_CAUSES = 3
_PLAINER = {
    "extra_forbidden": "unknown field",
    "missing": "required",
    "finite_number": "must be finite, not NaN or infinity",
    "model_type": "must be an object",
    "model_attributes_type": "must be an object",
}


def parse(model: type[M], body: bytes | bytearray) -> M:
    try:
        # Hooks written in Python let other threads run while a large body is parsed.
        document = json.loads(body, parse_float=lambda text: float(text), parse_int=lambda text: int(text))
    except (ValueError, RecursionError) as error:
        raise BadInput(f"body: not JSON: {str(error)[:200]}") from None
    try:
        return model.model_validate(document)
    except ValidationError as error:
        raise refusal_for(error.errors(include_url=False, include_input=False), document) from None


def refusal_for(errors: Sequence[Mapping[str, Any]], document: Any) -> Refusal:
    over_limit = [error for error in errors if error["type"] == OVER_LIMIT]
    causes = over_limit or errors
    detail = "; ".join(_describe(error, document) for error in causes[:_MOST_CAUSES])
    if len(causes) > _MOST_CAUSES:
        detail += f"; and {len(causes) - _MOST_CAUSES} more"
    return OverLimit(detail) if over_limit else BadInput(detail)


def _describe(error: Mapping[str, Any], document: Any) -> str:
    cause = _PLAINER.get(error["type"]) or error["msg"].removeprefix("Value error, ").replace("Input should", "must")
    if error["type"] == "union_tag_invalid":  # pydantic's own message repeats the tag, however long
        context = error["ctx"]
        cause = f"unknown {context['discriminator']} {context['tag'][:40]!r}; use one of {context['expected_tags']}"
    elif error["type"] == "union_tag_not_found":
        cause = f"{error['ctx']['discriminator']} is required"
    path = _path(error["loc"], document, missing=error["type"] == "missing")
    return f"{path}: {cause}" if path else cause if error["type"] == "value_error" else f"body: {cause}"


def _path(location: Sequence[str | int], node: Any, *, missing: bool) -> str:
    """`layers[0].poly.coeffs`: the steps that are in the document, without the tags that pydantic adds for unions."""
    path = ""
    for depth, step in enumerate(location, start=1):
        present = step in node if isinstance(node, dict) else isinstance(node, list) and isinstance(step, int)
        if present or node is None or (missing and depth == len(location)):
            path += f"[{step}]" if isinstance(step, int) else f".{step[:64]}"
        if present:
            node = node[step]
    return path.removeprefix(".")
