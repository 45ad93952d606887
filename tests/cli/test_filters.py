"""The flags that choose runs."""

import pytest
from typer.testing import CliRunner

from tracewalk.cli import app
from tracewalk.cli.options import period


@pytest.mark.parametrize(
    ("words", "says"),
    [
        ("runs --since yesterday", "--since takes a time"),
        ("runs --branch d", "--branch takes a router's id"),
        ("resume --flow example --since 30", "--since takes a time"),
        ("backtest draft.yaml --until 2026", "--until takes a time"),
        ("audit verify log --key key --excuse-until 1h", "--excuse-until takes a time"),
    ],
)
def test_a_wrong_one_is_named_before_any_request(words, says, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "draft.yaml").touch()
    done = CliRunner().invoke(app, words.split())
    assert done.exit_code == 2
    assert says in done.output


def test_a_time_is_in_utc_unless_it_has_a_zone():
    assert period("20260301", "2026-03-01T09:30+02:00") == {
        "since": "2026-03-01T00:00:00+00:00",
        "until": "2026-03-01T09:30:00+02:00",
    }
