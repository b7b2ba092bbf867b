"""Polynomials."""

from fastapi import APIRouter

from isodop_service.models.evaluate import EvaluateRequest
from isodop_service.operations.evaluate import evaluate_job
from isodop_service.routes.compute import add_compute_routes

router = APIRouter(tags=["poly2d"])

add_compute_routes(
    router,
    "/v1/poly2d/evaluate",
    EvaluateRequest,
    evaluate_job,
    summary="Evaluate polynomials",
    example={
        "layers": [
            {
                "name": "gain",
                "poly": {"coeffs": [[1, 2, 3], [4, 5, 6]], "x_mean": 10, "x_norm": 2, "y_mean": 100, "y_norm": 50},
                "transform": [{"op": "scale", "by": 0.1}, {"op": "exp10"}],
            }
        ],
        "grid": {"x": {"start": 8, "step": 1, "count": 5}, "y": {"values": [50, 100, 150]}},
    },
)
