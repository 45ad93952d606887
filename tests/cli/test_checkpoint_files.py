"""A checkpoint that `audit verify` passed over would let a rewritten log through."""

import pytest

from dagdefs import limits


@pytest.fixture
async def verify(client, tmp_path):
    """Against a file that starts with a good checkpoint, and goes on as the test says."""
    await client("audit", "export", "-o", "log.jsonl")
    (tmp_path / "key.pem").write_text((await client("audit", "key")).stdout)
    kept = (await client("audit", "checkpoint")).stdout

    async def verify(rest):
        (tmp_path / "kept.jsonl").write_text(kept + rest(kept))
        return await client(
            "audit", "verify", "log.jsonl", "--key=key.pem", "--checkpoint=kept.jsonl"
        )

    return verify


async def test_every_checkpoint_of_a_long_file_counts_and_a_torn_one_is_refused(verify):
    whole = await verify(lambda kept: "\n" * limits.DEFINITION_BYTES + kept)
    assert "checkpoint that was given (2)" in whole.stdout, whole.stderr
    torn = await verify(lambda kept: kept[:40])
    assert (torn.returncode, torn.stdout) == (1, "")
    assert "kept.jsonl is not what" in torn.stderr
