"""/v1/point-sets"""

import hashlib
import io

import numpy as np
import pytest

from tests.support.calls import refusal

ROUTE = "/v1/point-sets"


def saved(array, save=np.save):
    file = io.BytesIO()
    save(file, array)
    return file.getvalue()


def test_upload_twice_describe_list_delete(cpu_service):
    http, content = cpu_service.http, saved(np.random.default_rng(0).random((7, 3)))
    expected = {"id": hashlib.sha256(content).hexdigest(), "bytes": len(content), "count": 7, "has_z": True}
    own = f"{ROUTE}/{expected['id']}"
    assert [http.post(ROUTE, content=content).json() for _ in range(2)] == [expected] * 2
    assert http.get(own).json() == expected
    assert http.get(ROUTE).json().count(expected) == 1
    assert http.delete(own).status_code == 204
    assert expected not in http.get(ROUTE).json()
    assert expected["id"] in refusal(http.get(own), 404)
    assert expected["id"] in refusal(http.delete(own), 404)


BAD_FILES = {
    "empty": (b"", "not a whole .npy file"),
    "text": (b"x,y\n1,2\n", "not a whole .npy file"),
    "npz": (saved(np.zeros((4, 2)), np.savez), "not a whole .npy file"),
    "cut": (saved(np.zeros((4, 2)))[:-1], "not a whole .npy file"),
    "objects": (saved(np.full((4, 2), None)), "not a whole .npy file of numbers"),
    "two arrays": (saved(np.zeros((4, 2))) * 2, "more bytes follow"),
    "transposed": (saved(np.zeros((2, 5))), "shape [2, 5]"),
    "flat": (saved(np.zeros(2)), "shape [2]"),
    "complex": (saved(np.zeros((4, 2), complex)), "complex128"),
    "records": (saved(np.zeros(4, "f8,f8")), "not real numbers"),
}


@pytest.mark.parametrize("name", BAD_FILES)
def test_a_bad_file_is_refused_and_not_kept(cpu_service, name):
    content, cause = BAD_FILES[name]
    assert cause in refusal(cpu_service.http.post(ROUTE, content=content))
    assert cpu_service.http.get(f"{ROUTE}/{hashlib.sha256(content).hexdigest()}").status_code == 404
