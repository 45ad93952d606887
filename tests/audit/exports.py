"""Fetches exports, and verifies them in this process."""

import json

from api.audit.keys import public_keys_in
from api.audit.verify import verify


async def export(product, **query):
    reply = await product.send("GET", "/v1/audit/export", params=query)
    assert reply.status == 200, reply.body
    return [json.loads(line) for line in reply.body.splitlines()]


async def trusted(product):
    return public_keys_in((await product.send("GET", "/v1/audit/key")).body)


def verified(lines, keys, *earlier, **options):
    """Each line is written anew, as another tool would write it."""
    text = (json.dumps(line, ensure_ascii=False).encode() for line in lines)
    return verify(text, keys, earlier, **options)


def records(lines, kind=None):
    return [it for it in lines if it["type"] == "record" and kind in (None, it["event"]["kind"])]
