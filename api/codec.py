"""The codec endpoint, through which the Temporal UI and CLI read encrypted and large payloads."""

import asyncio
import logging
from collections.abc import Sequence
from typing import Any
from urllib.parse import urlsplit

from fastapi import APIRouter, Request, Response
from google.protobuf import json_format
from google.protobuf.message import DecodeError
from sqlalchemy.exc import NoResultFound
from sqlmodel import Session, col, select
from starlette.datastructures import Headers
from starlette.middleware.cors import CORSMiddleware
from starlette.types import ASGIApp, Receive, Scope, Send
from temporalio.api.common.v1 import Payload, Payloads

from api.access.roles import Permission, needs
from api.archive.tables import RunRow
from api.bodies import read_body
from api.errors import ApiError, problems
from api.services import Actor, Services, Using
from dagdefs import limits
from dagdefs.values import dump_json, too_large
from workflows.codec import owner_of
from workflows.keys import MissingKey
from workflows.payloads import json_payload

logger = logging.getLogger(__name__)

PATH = "/v1/codec/decode"
_MOST_BYTES = 8 * limits.MIB
_MOST_PAYLOADS = 1_000
_MOST_DECODED_BYTES = 64 * limits.MIB  # A claim is small, and can be sent many times over.
_PAYLOADS: dict[str, Any] = {
    "application/json": {"schema": {"type": "object"}, "example": {"payloads": []}}
}

router = APIRouter(tags=["temporal"])


@router.post(
    PATH,
    dependencies=[needs(Permission.DECODE)],
    responses={200: {"content": _PAYLOADS}, **problems(503)},
    openapi_extra={"requestBody": {"required": True, "content": _PAYLOADS}},
)
async def decode_payloads(request: Request, using: Using, actor: Actor) -> Response:
    """Temporal's codec protocol. Nothing is masked. What cannot be shown is replaced by why not."""
    payloads = await asyncio.to_thread(_parse, await read_body(request, _MOST_BYTES))
    owners = {owner for it in payloads if (owner := owner_of(it)) and "\0" not in owner}
    erased = await using.database.read(lambda session: _erased(session, owners))
    decoded, room = Payloads(), _MOST_DECODED_BYTES
    for payload in payloads:
        is_erased = owner_of(payload) in erased
        decoded.payloads.append(_note("erased") if is_erased else await _open(using, payload))
        if (room := room - decoded.payloads[-1].ByteSize()) < 0:
            raise too_large("The decoded data", _MOST_DECODED_BYTES)
    for owner in owners - erased:
        logger.info("Payloads were decoded", extra={"request_id": owner[:100], "actor": actor})
    body = await asyncio.to_thread(json_format.MessageToJson, decoded, indent=None)
    return Response(body, headers={"Cache-Control": "no-store"}, media_type="application/json")


def _parse(body: bytes) -> Sequence[Payload]:
    try:
        payloads = json_format.Parse(body, Payloads(), ignore_unknown_fields=True).payloads
    except (json_format.ParseError, ValueError):
        raise ApiError(400, "invalid_json", "The body is not Temporal's `payloads`.") from None
    if len(payloads) > _MOST_PAYLOADS:
        raise ApiError(413, "too_large", f"Send at most {_MOST_PAYLOADS} payloads at once.")
    return payloads


def _erased(session: Session, request_ids: set[str]) -> set[str]:
    query = select(RunRow.request_id).where(col(RunRow.request_id).in_(request_ids))
    return set(session.exec(query.where(col(RunRow.is_erased))))


async def _open(using: Services, payload: Payload) -> Payload:
    codec = using.runs.client.data_converter.payload_codec
    assert codec is not None
    try:
        return (await codec.decode([payload]))[0]
    except MissingKey as error:
        return _note(str(error))
    except (OSError, NoResultFound):
        return _note("The blob store does not have this payload.")
    except (ValueError, LookupError, TypeError, AttributeError, DecodeError):
        raise ApiError(400, "bad_request", "A payload is not one that Tracewalk wrote.") from None


def _note(text: str) -> Payload:
    return json_payload(dump_json(f"[{text}]"))


class TemporalUiAccess:
    """Lets pages of the Temporal UI call this one route, without cookies."""

    def __init__(self, app: ASGIApp, ui_url: str) -> None:
        self._app = app
        parts = urlsplit(ui_url.lower())
        host = parts.netloc.removesuffix(":443" if parts.scheme == "https" else ":80")
        origin = f"{parts.scheme}://{host}"
        self._origins = {origin, origin.replace("//127.0.0.1:", "//localhost:")}
        headers = ["Authorization", "Authorization-Extras", "X-Namespace"]
        self._cors = CORSMiddleware(self._as_own, self._origins, ["POST"], headers)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        is_ui = scope.get("path") == PATH and Headers(scope=scope).get("origin") in self._origins
        await (self._cors if is_ui else self._app)(scope, receive, send)

    async def _as_own(self, scope: Scope, receive: Receive, send: Send) -> None:
        """Further in, any other origin is refused. So the UI must show a token, if one is due."""
        headers = [it for it in scope["headers"] if it[0] not in (b"origin", b"cookie")]
        await self._app({**scope, "headers": headers}, receive, send)
