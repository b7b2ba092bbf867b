"""Requests as tests make them."""

import io

import numpy as np


def fetch(http, route, request):
    """The `.npy` reply of a compute route."""
    reply = http.post(route + ".npy", json=request)
    assert reply.status_code == 200, reply.text
    return np.load(io.BytesIO(reply.content))


def refusal(reply, status=422):
    """The detail of a problem document with this status."""
    assert (reply.status_code, reply.headers["content-type"]) == (status, "application/problem+json"), reply.text[:500]
    assert reply.json()["status"] == status
    return reply.json()["detail"]


def upload_points(http, table):
    file = io.BytesIO()
    np.save(file, table)
    return http.post("/v1/point-sets", content=file.getvalue()).raise_for_status().json()["id"]
