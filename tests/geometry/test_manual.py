"""docs/geometry.md says what the service does."""

import re

from tests.geometry.asking import PAIR_LAYERS, SCENE_LAYERS
from tests.support.servers import ROOT

PAGE = (ROOT / "docs" / "geometry.md").read_text(encoding="utf-8")


def test_the_worked_example_prints_what_is_shown(service, capsys):
    [(code, shown)] = re.findall(r"```python\n(.+?)```\n```text\n(.+?)```", PAGE, re.DOTALL)
    exec(code.replace("http://localhost:8000", service.url), {})
    assert capsys.readouterr().out == shown


def test_every_layer_has_a_row():
    named = re.findall(r"`(\w+)`", " ".join(re.findall(r"^\|([^|]+)\|", PAGE, re.MULTILINE)))
    assert set(SCENE_LAYERS + PAIR_LAYERS) <= set(named)
