"""What the tests of the API send and expect again and again."""

import json

from tests.flows import flow

ECHO = flow("req -> res")
AT_ONCE = {"Prefer": "respond-async"}


def answering(body, **response):
    return flow("req -> res", res={"body": body, **response})


def problem(reply):
    """The status and code of a reply that must be well-formed problem details."""
    assert reply.headers["Content-Type"] == "application/problem+json", reply.body
    details = reply.json
    assert details["status"] == reply.status
    assert details["title"]
    assert details["detail"]
    return reply.status, details["code"]


async def next_event(stream):
    """The name and data of a server-sent event, or None once the stream has ended."""
    while block := (await stream.content.readuntil(b"\n\n")).decode():
        fields = dict(line.split(": ", 1) for line in block.strip().split("\n"))
        if "event" in fields:
            return fields["event"], json.loads(fields["data"])
    return None
