from tests.resuming.incident import CHECKOUT
from tests.servers.backend import Answer


async def test_a_run_that_bulk_reports_as_in_doubt_is_settled_by_flags(
    product, backend, client, tmp_path
):
    backend.script("ship", Answer(status=504), Answer())
    reply, _ = await product.run(CHECKOUT, {"order": 1})
    bulk = await client("resume", "--flow=example")
    assert bulk.returncode == 1
    assert f"{reply.request_id}  needs_settling" in bulk.stdout
    assert "0 of 1 resumed: 1 refused" in bulk.stdout

    settle = ("resume", reply.request_id, '--happened=ship={"parcel": 7}')
    assert (await client(*settle)).returncode == 2
    settled = await client(*settle, "--reason=The carrier has it")
    assert (settled.returncode, "reusing req, charge, ship." in settled.stdout) == (0, True)
    new = (await product.trace(reply.request_id))["resumed_by"]
    assert (await product.get(f"/v1/runs/{new}"))["result"] == {"parcel": 7}
    assert backend.names == ["charge", "ship"]
    assert "No run is stuck." in (await client("runs", "--stuck")).stdout
    assert "does not take --status" in (await client("runs", "--stuck", "--status=ok")).stderr

    assert f"Resumed as {new}" in (await client("trace", reply.request_id)).stdout
    drawn = (await client("trace", new)).stdout
    assert "Not sent again: an operator" in drawn
    (key := tmp_path / "key.pem").write_bytes(product.services.audit_key.read().public_pem())
    await client("audit", "export", "--run", new, "-o", log := tmp_path / "run.jsonl")
    verified = (await client("audit", "verify", log, "--key", key)).stdout
    assert "ship: Its result is an operator's" in verified
    assert all(f"Resumes {reply.request_id}" in told for told in (drawn, verified))
