import codecs
import stat
from datetime import UTC, datetime

import pytest

from tests.archive.runs import ORDER, events, order, sql
from tests.servers.processes import tracewalk
from tests.servers.product import running_product
from tracewalk.errors import CommandError


@pytest.fixture
def audit(product, tmp_path):
    async def command(*arguments, into=None, code=0):
        env = {"TRACEWALK_URL": product.url, "TRACEWALK_DATA_DIR": tmp_path}
        done = await tracewalk("audit", *arguments, env=env, cwd=tmp_path)
        assert (done.returncode, "Traceback" in done.stderr) == (code, False), done.stderr
        if into:
            (tmp_path / into).write_text(done.stdout)
        return done.stderr if code else done.stdout

    return command


async def test_an_auditor_exports_verifies_and_reads_why_a_branch_was_taken(
    product, audit, tmp_path
):
    reply, _ = await product.run(ORDER, order())
    await product.call(order(tier="\x1b[2J"))
    await audit("key", into="key.pem")
    await audit("checkpoint", into="earlier.json")
    await audit("export", "-o", "log.jsonl")
    log = tmp_path / "log.jsonl"
    assert stat.S_IMODE(log.stat().st_mode) == 0o600
    log.write_bytes(codecs.BOM_UTF8 + log.read_bytes().replace(b"\n", b"\r\n") + b"\r\n")
    told = await audit("verify", log, "--key=key.pem", "--checkpoint=earlier.json")
    assert "d: Took no: tier was standard, not premium." in told
    assert "Verified 4 of the log's 4 records" in told
    assert "Each was sealed within" in told
    assert "\x1b" not in told

    log.write_bytes(log.read_bytes().replace(b"Ada Quill", b"Eve Quill"))
    assert f"Record 2 (run {reply.request_id})" in await audit(
        "verify", log, "--key=key.pem", code=1
    )
    await audit("erase", reply.request_id, "--reason=Ticket 7")
    late = "INSERT INTO audit_events (kind, at, request_id, size) VALUES ('cancel', :at, :id, 0)"
    await sql(product.services, late, at="2020-01-01 00:00:00.000000", id=reply.request_id)
    await audit("export", "--run", reply.request_id, into="run.jsonl")
    refusal = await audit("verify", "run.jsonl", "--key=key.pem", code=1)
    assert f"NOT VERIFIED. Record 6 (cancel {reply.request_id}) is proven only from" in refusal
    excuse = f"--excuse-until={datetime.now(UTC).isoformat()}"
    told = await audit("verify", "run.jsonl", "--key=key.pem", excuse)
    assert "evidence is erased" in told
    assert f'erase {reply.request_id}, example v1, by local, {{"reason": "Ticket 7"}}' in told


async def test_after_a_rotation_old_exports_and_the_whole_log_verify(product, audit, tmp_path):
    await product.run(ORDER, order())
    await audit("key", into="old.pem")
    await audit("export", into="old.jsonl")
    await audit("rotate-key")
    await audit("key", into="both.pem")
    await audit("export", into="new.jsonl")
    newest = (tmp_path / "both.pem").read_text().replace((tmp_path / "old.pem").read_text(), "")
    (tmp_path / "new.pem").write_text(newest)
    for log, key in [("old", "both"), ("new", "both"), ("new", "new")]:
        assert "Verified" in await audit("verify", f"{log}.jsonl", f"--key={key}.pem", "-q")
    assert "another key" in await audit("verify", "new.jsonl", "--key=old.pem", code=1)
    assert len(await events(product, kind="rotate_key")) == 1
    key_file = product.settings.audit_key_file
    assert stat.S_IMODE(key_file.stat().st_mode) == 0o600
    assert key_file.read_text().count("BEGIN PRIVATE KEY") == 1


async def test_bad_input_is_named_and_a_failed_export_keeps_the_old_file(audit, tmp_path):
    await audit("key", into="key.pem")
    (kept := tmp_path / "kept").write_text("kept")
    assert "not_found" in await audit("export", "--run=unknown", "-o", kept, code=1)
    assert kept.read_text() == "kept"
    assert "no Ed25519 public key" in await audit("verify", kept, "--key", kept, code=1)
    assert "Cannot read none" in await audit("verify", "none", "--key=key.pem", code=1)
    refusal = await audit("verify", kept, "--key=key.pem", "--checkpoint", kept, code=1)
    assert "is not what `tracewalk audit checkpoint` prints" in refusal


async def test_a_key_that_the_operator_names_is_never_made_unasked(temporal_address, tmp_path):
    key = tmp_path / "keys" / "audit.pem"
    with pytest.raises(CommandError, match="Cannot read the audit key"):
        async with running_product(temporal_address, tmp_path, {}, audit_key=key):
            pass
    await tracewalk("audit", "rotate-key", env={"TRACEWALK_AUDIT_KEY": key})
    async with running_product(temporal_address, tmp_path, {}, audit_key=key) as product:
        assert b"PRIVATE" not in (await product.send("GET", "/v1/audit/key")).body
