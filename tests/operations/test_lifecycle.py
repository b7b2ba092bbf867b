"""Starting and stopping."""

import os
import socket
import subprocess
import sys
from contextlib import ExitStack, contextmanager, suppress
from http.client import IncompleteRead

import httpx
import pytest

from tests.operations.harness import EVALUATE, is_ramp, points_file, ramp, running
from tests.support.servers import KERNEL_CACHE, wait_until


@contextmanager
def command(folder, *arguments, **settings):
    settings = {"backend": "cpu", "data_dir": folder, "cache_dir": KERNEL_CACHE, "warm_up": 0, **settings}
    environment = {**os.environ, **{f"ISODOP_{name.upper()}": str(value) for name, value in settings.items()}}
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    serve = [sys.executable, "-m", "isodop", "serve", "--port", "0", "--stop-with-stdin", *arguments]
    with subprocess.Popen(serve, env=environment, text=True, **pipes) as process:
        yield process


def why_it_cannot_start(folder, *arguments, **settings):
    with command(folder, *arguments, **settings) as process:
        assert process.stdout.readline() == ""
        assert process.wait(60) == 1
        return process.stderr.read().splitlines()[-1]


def is_closed(port):
    with suppress(ConnectionError), socket.create_connection(("127.0.0.1", port)):
        return False
    return True


def test_sigterm_closes_the_port_and_drains_streams_and_uploads(backend_name, tmp_path):
    upload = points_file(100_000)
    with (
        running(tmp_path, backend=backend_name) as service,
        service.unread(ramp(6000)) as stream,
        service.half_sent("/v1/point-sets", upload) as uploader,
        service.connection(),
    ):
        wait_until(lambda: service.metric("jobs_running", lane="upload"))
        service.process.terminate()
        wait_until(lambda: is_closed(service.port))
        assert is_ramp(stream.read(), 6000)
        uploader.send(upload[len(upload) // 2 :])
        assert uploader.getresponse().status == 200
        assert service.process.wait(20) == 0


def test_what_outlasts_the_drain_is_cut_and_no_encoding_hides_it(backend_name, tmp_path):
    requests = {"": ramp(2000, batch_rows=2000), ".ndjson": ramp(20_000), ".npy": ramp(20_000), ".arrow": ramp(20_000)}
    with running(tmp_path, backend=backend_name, drain_seconds=0.2) as service, ExitStack() as stack:
        streams = [stack.enter_context(service.unread(request, EVALUATE + end)) for end, request in requests.items()]
        service.process.terminate()
        assert service.process.wait(20) == 0
        for stream in streams:
            with pytest.raises((IncompleteRead, ConnectionResetError)):
                stream.read()


@pytest.mark.parametrize(("end", "workers"), [("stdin closes", 2), ("the supervisor is killed", 1)])
def test_a_private_service_says_its_url_and_leaves_no_process(tmp_path, end, workers):
    with command(tmp_path, "--workers", str(workers), log_level="warning") as process:
        url = process.stdout.readline().strip()
        assert url.startswith("http://127.0.0.1:")
        assert httpx.get(f"{url}/v1/info").json()["workers"] == workers
        process.stdin.close() if end == "stdin closes" else process.kill()
        # Every worker has standard error open, so it ends only when they all have.
        assert (process.stdout.read(), process.stderr.read()) == ("", "")


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({}, "ISODOP_ALLOW_NO_KEYS"),
        ({"api_keys": " , "}, "ISODOP_ALLOW_NO_KEYS"),
        ({"allow_no_keys": 1}, "cannot listen"),
        ({"api_keys": "a-key"}, "cannot listen"),
    ],
)
def test_listening_beyond_loopback_takes_a_key_or_the_setting(tmp_path, settings, expected):
    # The bind comes after the guard and fails on a port that is taken, so nothing is ever exposed.
    with socket.create_server(("127.0.0.1", 0)) as taken:
        arguments = "--host", "0.0.0.0", "--port", str(taken.getsockname()[1])
        assert expected in why_it_cannot_start(tmp_path, *arguments, **settings)


def test_bad_settings_are_named_and_a_bad_key_is_not_shown(tmp_path):
    why = why_it_cannot_start(tmp_path, max_jobs=0, api_keys='"quoted-secret"')
    assert "ISODOP_MAX_JOBS" in why
    assert "ISODOP_API_KEYS" in why
    assert "quoted-secret" not in why


def test_a_store_of_another_format_is_left_alone(tmp_path):
    (tmp_path / "store/incoming/unknown").mkdir(parents=True)
    (tmp_path / "store/FORMAT").write_text("2\n")
    assert "store format 2" in why_it_cannot_start(tmp_path)
    assert {path.name for path in (tmp_path / "store").rglob("*")} == {"FORMAT", "incoming", "unknown"}


def test_a_worker_that_cannot_start_says_why_last(tmp_path):
    assert "CUDA" in why_it_cannot_start(tmp_path, backend="cuda", cuda_device=999).upper()
