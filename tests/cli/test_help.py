import re

import pytest
from typer.testing import CliRunner

from tracewalk.cli import app


@pytest.mark.parametrize("command", ["", "run", "schedules", "schedules set"])
def test_a_switch_is_not_shown_as_taking_a_value(command):
    shown = CliRunner().invoke(app, [*command.split(), "--help"]).output
    assert re.search(r"help\S* +Show this", shown)
    assert "<bool>" not in shown
