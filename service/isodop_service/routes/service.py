"""Health, and what this service is."""

from dataclasses import asdict

from fastapi import APIRouter, Request

from isodop_service import __version__, limits, openapi
from isodop_service.bodies import runtime_of
from isodop_service.errors import Unavailable
from isodop_service.models.service import Health, Limits, ServiceInfo

router = APIRouter(tags=["service"])


@router.get("/health/live")
async def live() -> Health:
    """The process answers."""
    return Health(status="ok")


@router.get("/health/ready", responses=openapi.refusals(503))
async def ready(request: Request) -> Health:
    """The kernels are compiled and the device works."""
    if reason := runtime_of(request).why_not_ready():
        raise Unavailable(reason)
    return Health(status="ok")


@router.get("/v1/info")
async def info(request: Request) -> ServiceInfo:
    """The version, the back end, its devices and the limits."""
    runtime = runtime_of(request)
    settings = runtime.settings
    stated = Limits(
        json_bytes=settings.max_json_bytes,
        upload_bytes=settings.max_upload_bytes,
        raster_decoded_bytes=settings.max_raster_decoded_bytes,
        points=settings.max_points,
        inline_values=limits.INLINE_VALUES,
        row_bytes=limits.ROW_BYTES,
        poly_order=limits.POLY_ORDER,
        layers=limits.LAYERS,
        transform_steps=limits.TRANSFORM_STEPS,
        bessel_order=limits.BESSEL_ORDER,
        state_vectors=limits.STATE_VECTORS,
    )
    return ServiceInfo.model_validate(
        {
            "version": __version__,
            "build": runtime.build,
            "backend": runtime.backend.name,
            "devices": [asdict(runtime.backend.device)],
            "limits": stated,
        }
    )
