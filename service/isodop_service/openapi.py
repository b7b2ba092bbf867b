"""The OpenAPI document. Handlers read their own bodies, so each route describes its body through this module."""

from typing import Any

from fastapi import FastAPI
from pydantic import BaseModel

from isodop_service import problems
from isodop_service.models.service import Problem

_REFERENCE = "#/components/schemas/{model}"
_BINARY = {"type": "string", "format": "binary"}
_PROBLEMS = {
    404: "Nothing is stored under an id.",
    409: "A request is using it.",
    413: "Over a limit; `/v1/info` lists them.",
    422: "Bad input.",
    503: "Not able to answer now; try again after `Retry-After` seconds.",
}

Responses = dict[int | str, dict[str, Any]]


def json_body(model: type[BaseModel], example: dict[str, Any]) -> dict[str, Any]:
    """For `openapi_extra`."""
    schema = model.model_json_schema(ref_template=_REFERENCE)
    definitions = {**schema.pop("$defs", {}), model.__name__: schema}
    content = {"schema": {"$ref": _REFERENCE.format(model=model.__name__)}, "example": example}
    return {"requestBody": {"required": True, "content": {"application/json": content}}, "$defs": definitions}


def file_body(description: str) -> dict[str, Any]:
    """For `openapi_extra`: the file itself as the body."""
    content = {"application/octet-stream": {"schema": _BINARY}}
    return {"requestBody": {"required": True, "description": description, "content": content}}


def binary_reply(media_type: str, description: str) -> Responses:
    # Client generators know few media types, and skip a reply that offers none of them.
    content = {name: {"schema": _BINARY} for name in (media_type, "application/octet-stream")}
    return {200: {"description": description, "content": content}}


def refusals(*statuses: int) -> Responses:
    content = {problems.MEDIA_TYPE: {"schema": {"$ref": _REFERENCE.format(model=Problem.__name__)}}}
    return {status: {"description": _PROBLEMS[status], "content": content} for status in statuses}


def install(app: FastAPI) -> None:
    generate = app.openapi

    def with_body_schemas() -> dict[str, Any]:
        document = generate()
        schemas = document.setdefault("components", {}).setdefault("schemas", {})
        schemas[Problem.__name__] = Problem.model_json_schema()
        for path in document["paths"].values():
            for operation in path.values():
                schemas.update(operation.pop("$defs", {}))
        return document

    app.openapi = with_body_schemas  # type: ignore[method-assign]
