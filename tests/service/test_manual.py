"""The manual's examples give the answers that it shows."""

import json
import re
from http import HTTPStatus

import pytest

from tests.support.servers import ROOT

CURL_AND_ANSWER = re.compile(r"curl localhost:8000(\S+) -d '([^']+)'\n```\n```json\n(.+?)```", re.DOTALL)


def page(name):
    return (ROOT / "docs" / name).read_text(encoding="utf-8")


@pytest.mark.parametrize("name", ["api.md", "poly2d.md"])
def test_each_curl(http, name):
    examples = CURL_AND_ANSWER.findall(page(name))
    assert len(examples) == page(name).count("curl ") > 0
    for route, body, answer in examples:
        shown = json.loads(answer)
        if "title" in shown:  # Python's name for a status depends on its version
            shown["title"] = HTTPStatus(shown["status"]).phrase
        assert http.post(route, content=body).json() == shown


def test_the_python_example(service):
    [code] = re.findall(r"```python\n(.+?)```", page("api.md"), re.DOTALL)
    assert "assert " in code
    exec(code.replace("http://localhost:8000", service.url), {})


def test_every_limit_is_listed(cpu_service):
    limits = cpu_service.http.get("/v1/info").json()["limits"]
    assert [name for name in limits if f"| `{name}` |" not in page("api.md")] == []
