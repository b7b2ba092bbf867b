"""The route of an operation whose reply is one small JSON document, computed whole before any of it is sent."""

from collections.abc import Callable
from contextlib import ExitStack
from typing import Any, TypeVar

from fastapi import APIRouter, Request, Response

from isodop_service import openapi
from isodop_service.bodies import read_json_bytes, runtime_of
from isodop_service.models.base import Model
from isodop_service.runtime import Runtime
from isodop_service.validation import parse

R = TypeVar("R", bound=Model)


def add_document_route(
    router: APIRouter,
    path: str,
    model: type[R],
    answer: Callable[[R, Runtime, ExitStack], Model],
    reply: type[Model],
    *,
    summary: str,
    example: dict[str, Any],
) -> None:
    def compute(body: bytes, runtime: Runtime) -> str:
        with ExitStack() as held:
            return answer(parse(model, body), runtime, held).model_dump_json(exclude_unset=True)

    async def handler(request: Request) -> Response:
        body, runtime = await read_json_bytes(request), runtime_of(request)
        document = await runtime.off_loop(lambda: compute(body, runtime))
        return Response(document, media_type="application/json", headers={"Isodop-Build": runtime.build})

    router.add_api_route(
        path,
        handler,
        methods=["POST"],
        operation_id=path.rpartition("/")[2].replace(".", "_"),
        summary=summary,
        description=reply.__doc__,
        response_model=reply,
        responses=openapi.refusals(404, 413, 422, 503),
        openapi_extra=openapi.json_body(model, example),
    )
