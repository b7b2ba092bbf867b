import re

import pytest

from isodop_service.settings import Settings
from tests.operations.harness import COLUMNS, ENDLESS_ROWS, EVALUATE, ramp, running
from tests.support.servers import ROOT, wait_until


@pytest.fixture(scope="module")
def watched(backend_name, tmp_path_factory):
    with running(tmp_path_factory.mktemp("observation"), backend=backend_name) as service:
        yield service


def line_of(service, request_id):
    def lines():
        return [record for record in service.log("request") if record["request_id"] == request_id]

    wait_until(lines)
    [line] = lines()
    return line


def test_a_request_has_one_log_line_under_its_id(watched):
    reply = watched.http.post(EVALUATE + ".npy", json=ramp(3000), headers={"X-Request-Id": "job-7:window.2"})
    assert reply.headers["x-request-id"] == "job-7:window.2"
    line = line_of(watched, "job-7:window.2")
    told = [line[name] for name in ("method", "path", "status", "outcome", "points", "bytes_sent")]
    assert told == ["POST", EVALUATE + ".npy", 200, "complete", 3000 * COLUMNS, len(reply.content)]
    assert 0 < line["kernel_ms"] <= line["compute_ms"]


def test_odd_text_stays_text_and_makes_no_new_series(watched):
    reply = watched.http.get('/no%0Asuch"route', headers={"X-Request-Id": 'a" b'})
    assert re.fullmatch("[0-9a-f]{16}", reply.headers["x-request-id"])
    assert line_of(watched, reply.headers["x-request-id"])["path"] == '/no\nsuch"route'
    watched.http.get("/v1/rasters/such")
    assert watched.metric("requests_total", route="/v1/rasters/{id}", status="404") == 1
    assert "such" not in watched.http.get("/metrics").text


def test_server_timing_gives_the_stages_before_the_first_byte(watched):
    header = watched.http.post(EVALUATE, json=ramp(2)).headers["server-timing"]
    spent = {name: float(value) for name, value in (part.split(";dur=") for part in header.split(", "))}
    assert set(spent) == {"read", "queue", "parse", "compute", "kernel", "total"}
    assert 0 < spent["kernel"] <= spent["compute"]
    assert sum(spent[stage] for stage in ("read", "queue", "parse", "compute")) <= spent["total"]


def test_a_refusal_is_logged_with_its_cause(watched):
    reply = watched.http.post(EVALUATE, json=ramp(0))
    assert line_of(watched, reply.headers["x-request-id"])["detail"] == reply.json()["detail"]


def test_a_hang_up_stops_the_work_and_is_not_a_failure(watched):
    with watched.unread(ramp(ENDLESS_ROWS)) as reply:
        request_id = reply.getheader("X-Request-Id")
    line = line_of(watched, request_id)
    assert (line["outcome"], line["level"]) == ("hung_up", "info")
    assert line["points"] < ENDLESS_ROWS * COLUMNS / 100
    assert (
        watched.metric("unfinished_replies_total") == watched.metric("unfinished_replies_total", outcome="hung_up") == 1
    )
    assert {record["level"] for record in watched.log()} == {"info"}


def test_the_manual_names_every_setting_and_metric_and_no_other(watched):
    manual = (ROOT / "docs/operations.md").read_text()
    settings = {f"ISODOP_{name.upper()}" for name in Settings.model_fields}
    assert set(re.findall(r"ISODOP_\w+", manual)) == settings
    watched.http.post(EVALUATE, json=ramp(1))
    with watched.unread(ramp(ENDLESS_ROWS)):
        pass
    wait_until(lambda: watched.metric("unfinished_replies_total"))
    exposed = set(re.findall(r"# TYPE (\w+)", watched.http.get("/metrics").text))
    assert set(re.findall(r"isodop_\w+", manual)) == exposed
