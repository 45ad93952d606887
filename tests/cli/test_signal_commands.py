from tests.flows import flow, node
from tests.waiting import until


async def test_an_approval_is_listed_and_answered_once(product, client):
    ask = node("wait.signal", approval=True, message="Go on?")
    request_id = await product.start(flow("req -> ask.approved -> res", ask=ask))

    async def is_listed():
        return (await product.get("/v1/approvals"))["approvals"]

    await until(is_listed, "the approval")
    row = (await client("approvals")).stdout.splitlines()[1]
    assert row.startswith(f"{request_id}  ask")
    assert row.endswith("Go on?")
    answers = [await client("signal", request_id, "ask", '{"approved": true}') for _ in range(2)]
    assert [it.returncode for it in answers] == [0, 1]
    assert answers[1].stderr == "already_signalled: The run has had `ask` already.\n"
