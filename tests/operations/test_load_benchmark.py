import json
import os
import subprocess
import sys
from io import BytesIO

import pytest

from benchmarks.load import Tally, compare
from tests.support.servers import KERNEL_CACHE, ROOT


def test_a_short_run_under_a_tight_queue_finds_nothing_wrong(backend_name):
    command = [sys.executable, "-m", "benchmarks.load", "--backend", backend_name]
    command += ["--seconds", "3", "--clients", "12", "--rows", "60", "--workers", "1"]
    settings = {"ISODOP_CACHE_DIR": str(KERNEL_CACHE), "ISODOP_MAX_JOBS": "4", "ISODOP_MAX_QUEUE": "2"}
    finished = subprocess.run(command, cwd=ROOT, env=os.environ | settings, capture_output=True, text=True, check=False)
    assert finished.returncode == 0, finished.stdout + finished.stderr
    assert set(json.loads(finished.stdout)["requests"]) == {"small", "large", "hanging up", "told to wait"}


@pytest.mark.parametrize(
    ("received", "wanted", "verdict"),
    [
        (b"0123456789", 10, None),
        (b"012345678x", 10, "wrong bytes"),
        (b"01234567890", 10, "wrong bytes"),
        (b"01234567", 10, "cut short"),
        (b"0123xxxxxx", 3, None),
        (b"0x23456789", 3, "wrong bytes"),
    ],
)
def test_its_check_sees_every_byte_that_it_reads(received, wanted, verdict):
    assert compare(BytesIO(received), b"0123456789", wanted, memoryview(bytearray(4)), Tally()) == verdict
