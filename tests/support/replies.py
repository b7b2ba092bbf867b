"""Replies in any encoding, read back as arrays."""

import io
import json

import numpy as np
import pyarrow as pa

EVALUATE = "/v1/poly2d/evaluate"
SUFFIXES = ("", ".ndjson", ".npy", ".arrow")


def json_batches(http, route, request):
    """Every page of the JSON route."""
    batches = [http.post(route, json=request).raise_for_status().json()]
    while (next_row := batches[-1]["next_row"]) is not None:
        batches.append(http.post(route, json={**request, "start_row": next_row}).raise_for_status().json())
    return batches


def flat_layers(http, route, suffix, request, formats):
    """Each layer's stored codes in row-major order. `formats` gives each layer's Format, in order."""
    if suffix == "":
        return _join(json_batches(http, route, request), formats)
    return decode(http.post(route + suffix, json=request).raise_for_status().content, suffix, formats)


def decode(content, suffix, formats):
    if suffix == ".ndjson":
        return _join([json.loads(line) for line in content.splitlines()], formats)
    if suffix == ".arrow":
        table = pa.ipc.open_stream(content).read_all()
        return {name: table[name].to_numpy() for name in table.column_names}
    array = np.load(io.BytesIO(content)).ravel()
    return {name: array[name] for name in array.dtype.names} if array.dtype.names else dict.fromkeys(formats, array)


def _join(batches, formats):
    def stored(name):
        numbers = np.concatenate([np.array(batch["layers"][name], float).ravel() for batch in batches])
        return np.where(np.isnan(numbers), formats[name].no_data, numbers).astype(formats[name].dtype)

    return {name: stored(name) for name in batches[0]["layers"]}
