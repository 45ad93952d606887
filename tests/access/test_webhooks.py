import base64
import hmac
import time

import pytest

from api.access.webhooks import SCHEMES, Webhook
from tests.api.replies import answering, problem
from tests.servers.processes import write_json

OLD, NEW, GITHUB = b"o" * 32, b"n" * 32, b"a secret for this test"


@pytest.fixture(scope="module")
def settings(tmp_path_factory):
    hooks = {
        "billing": {"flow": "paid", "scheme": "standard", "secret_env": ["HOOK_NEW", "HOOK_OLD"]},
        "repo": {"flow": "paid", "scheme": "github", "secret_env": "HOOK_GITHUB"},
    }
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HOOK_NEW", f"whsec_{base64.b64encode(NEW).decode()}")
        patch.setenv("HOOK_OLD", f"whsec_{base64.b64encode(OLD).decode()}")
        patch.setenv("HOOK_GITHUB", GITHUB.decode())
        yield {"webhooks": write_json(tmp_path_factory.mktemp("hooks") / "hooks.json", hooks)}


@pytest.fixture(scope="module")
async def deliver(guarded):
    await guarded.admin.publish(answering("{{ [request.body, request.query] }}"), "paid")
    sender = await guarded.client()
    return lambda name, body, headers: sender.send(
        "POST", f"/v1/webhooks/{name}", data=body, headers=headers
    )


def standard(message_id, body, key=NEW, age_s=0):
    sent_at = str(int(time.time()) - age_s)
    mac = hmac.digest(key, f"{message_id}.{sent_at}.".encode() + body, "sha256")
    signatures = f"v1a,other v1,{base64.b64encode(mac).decode()}"
    return {"webhook-id": message_id, "webhook-timestamp": sent_at, "webhook-signature": signatures}


def github(body, key=GITHUB):
    return {"X-Hub-Signature-256": f"sha256={hmac.digest(key, body, 'sha256').hex()}"}


def test_the_published_example_of_standard_webhooks_verifies():
    scheme = SCHEMES["standard"]
    hook = Webhook("f", scheme, (scheme.key("MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw"),))
    headers = {
        "webhook-id": "msg_p5jXN8AQM9LWM0D4loKWxJek",
        "webhook-timestamp": "1614265330",
        "webhook-signature": "v1,g0hM9SsE+OTPJTGt/tmIKtSyZlE3uFJELVlNIOLJ1OE=",
    }
    signed = scheme.read(headers, now=1614265330)
    assert hook.verify(signed, b'{"test": 2432232314}') == headers["webhook-id"]


def test_the_published_example_of_github_verifies():
    scheme = SCHEMES["github"]
    hook = Webhook("f", scheme, (scheme.key("It's a Secret to Everybody"),))
    mac = "sha256=757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17"
    assert hook.verify(scheme.read({"x-hub-signature-256": mac}, now=0), b"Hello, World!")


async def test_a_delivery_starts_the_flow_on_what_was_signed(guarded, deliver):
    body = b'{"amount":  5}'
    reply = await deliver("billing?unsigned=1", body, standard("m-1", body))
    assert reply.status == 202
    await guarded.admin.ended(reply.request_id)
    assert (await guarded.admin.get(f"/v1/runs/{reply.request_id}"))["result"] == [
        {"amount": 5},
        {},
    ]
    [event] = (await guarded.admin.get("/v1/audit/events", request_id=reply.request_id))["events"]
    assert event["actor"] == "webhook:billing"


async def test_a_message_runs_once_under_either_secret(deliver):
    first, retry, other = [
        (await deliver("billing", b"{}", headers)).request_id
        for headers in (
            standard("m-2", b"{}", OLD, age_s=200),
            standard("m-2", b"{}"),
            standard("m-3", b"{}"),
        )
    ]
    assert first == retry != other


async def test_a_github_delivery_cannot_be_replayed_under_another_id(deliver):
    first, replay, other = [
        (await deliver("repo", body, github(body) | {"X-GitHub-Delivery": str(n)})).request_id
        for n, body in enumerate([b"[1]", b"[1]", b"[2]"])
    ]
    assert first == replay != other


async def test_a_delivery_that_is_not_rightly_signed_starts_nothing(guarded, deliver):
    before = await guarded.admin.get("/v1/runs")
    for name, headers in (
        ("billing", {}),
        ("billing", standard("m-4", b"[]")),
        ("billing", standard("m-4", b"{}", key=b"x" * 32)),
        ("billing", standard("m-4", b"{}", age_s=400)),
        ("billing", standard("m-4", b"{}", age_s=-400)),
        ("billing", standard("m-4", b"{}") | {"webhook-id": "m-5"}),
        ("billing", standard("m-4", b"{}") | {"webhook-signature": "v1,é"}),
        ("billing", standard("m-4", b"{}") | {"webhook-timestamp": "soon"}),
        ("billing", github(b"{}", NEW)),
        ("repo", github(b"[]")),
        ("repo", github(b"{}", NEW)),
    ):
        assert problem(await deliver(name, b"{}", headers)) == (401, "unauthorized"), headers
    assert len((await guarded.admin.get("/v1/runs"))["runs"]) == len(before["runs"])
