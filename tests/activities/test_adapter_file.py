import subprocess
import sys

import pytest

from activities.adapter_file import read_adapters
from activities.kinds import BUILT_IN_KINDS
from dagdefs.errors import InvalidDefinition

FILE = b"""
Crm: {kind: http, base_url: "https://crm.test", headers: {X-Token: s3cret, X-Version: 2}}
Orders: {kind: sql, url: "postgresql://ann:s3cret@db.test/orders"}
Ledger: {kind: sql, url: "${LEDGER_URL}", allow_writes: true}
Scoring: {kind: activity, task_queue: scoring}
"""
HTTP = "kind: http, base_url: 'http://crm.test'"
OAUTH2 = "oauth2: {token_url: 'http://id.test', client_id: a, client_secret: s3cret}"


def problems(text):
    with pytest.raises(InvalidDefinition) as raised:
        read_adapters(text.encode(), BUILT_IN_KINDS)
    return raised.value.problems


def test_a_profile_holds_what_a_plan_needs_and_no_more():
    configs = read_adapters(FILE, BUILT_IN_KINDS)
    assert {name: config.profile().model_dump() for name, config in configs.items()} == {
        "Crm": {"kind": "http", "read_only": False},
        "Orders": {"kind": "sql", "read_only": True},
        "Ledger": {"kind": "sql", "read_only": False},
        "Scoring": {
            "kind": "activity",
            "read_only": False,
            "task_queue": "scoring",
            "wait_ms": 60_000,
        },
    }


def test_printing_a_config_shows_no_secret():
    configs = read_adapters(FILE, BUILT_IN_KINDS)
    assert "s3cret" not in f"{configs} {configs['Crm']} {configs['Orders'].url}"


def test_every_problem_is_reported_with_its_line():
    found = problems("A:\n  kind: ftp\nB:\n  kind: sql\n  max_rows: 0\n  url: x\n")
    assert sorted((problem.line, problem.message) for problem in found) == [
        (2, "`A` needs a `kind`, one of: activity, http, sql."),
        (5, "`B.max_rows` should be greater than or equal to 1."),
        (6, "`B.url` should be a postgresql:// URL."),
    ]


@pytest.mark.parametrize(
    ("entry", "words"),
    [
        ("kind: [s3cret]", "needs a `kind`"),
        ("kind: http, base_url: 'ftp://ann:s3cret@crm.test'", "http:// or https://"),
        ("kind: http, base_url: 'http://ann:s3cret'", "http:// or https://"),
        (HTTP + ", token: s3cret", "`A.token` is not a known field"),
        (HTTP + ", headers: {X-Token: 's3cret${OPEN'}", "broken variable"),
        (HTTP + ", headers: {X-Token: [s3cret]}", "should be text"),
        (HTTP + ", headers: {'X-Token s3cret': a}", "not a header"),
        (HTTP + ", headers: {X-Token:s3cret}", "space after the colon"),
        (HTTP + ", headers: {idempotency-KEY: a}", "set for each call"),
        (HTTP + ", headers: {authorization: a}, " + OAUTH2, "cannot have both"),
        (HTTP + ", wait_ms: 600001", "less than or equal to 600000"),
        (HTTP + ", concurrency: true", "not a boolean"),
        (HTTP + ", rate_per_second: 0", "greater than 0"),
        ("kind: sql, url: 'postgresql://db', allow_writes: no", "boolean"),
        ("kind: sql, url: 'postgresql://db', concurrency: null", "integer"),
        ("kind: activity, task_queue: '${QUEUE}'", "cannot hold a variable"),
        ("kind: activity, task_queue: q, concurrency: 1", "does not apply"),
        ("kind: activity, task_queue: q, rate_per_second: 1", "does not apply"),
        ("kind: activity, task_queue: q, circuit_breaker: {}", "does not apply"),
    ],
)
def test_a_bad_entry_is_explained_without_its_secrets(entry, words):
    [problem] = problems("A: {" + entry + "}")
    assert words in problem.message
    assert "s3cret" not in problem.message


def test_a_file_must_be_a_mapping():
    [problem] = problems("- kind: http")
    assert "map names to adapters" in problem.message


def test_reading_a_file_loads_no_client_library():
    script = f"""
import sys
from activities.adapter_file import read_adapters
from activities.kinds import BUILT_IN_KINDS
print(len(read_adapters({FILE!r}, BUILT_IN_KINDS)))
print(sorted({{"aiohttp", "psycopg", "temporalio"}} & set(sys.modules)))
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "4\n[]\n"
