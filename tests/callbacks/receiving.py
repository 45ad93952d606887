"""A flow that calls back, and what its receiver does."""

import base64

from tests.api.replies import ECHO
from tests.waiting import until

KEY, OTHER_KEY = b"k" * 24, b"o" * 24
CALLBACK = {"callback": {"adapter": "Shop", "path": "/done"}}
CALLING_BACK = ECHO | CALLBACK


def secret(key):
    return f"whsec_{base64.b64encode(key).decode()}"


def with_shop(backend, **callbacks):
    plain = {"kind": "http", "base_url": backend.url}
    return {"Backend": plain, "Shop": plain | {"callbacks": {"secrets": [secret(KEY)]} | callbacks}}


async def callbacks_when(client, state, count=1):
    async def probe():
        found = await client.get("/v1/callbacks", state=state)
        return found["total"] >= count and found["callbacks"]

    return await until(probe, f"{count} callbacks to be {state}")


def notices(backend):
    return {it.body["request_id"]: it.body for it in backend.seen("done")}
