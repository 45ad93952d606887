"""Turns a call into the HTTP request that is sent."""

import re
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import quote, unquote, unquote_plus, urlencode

from aiohttp import encode_basic_auth
from multidict import CIMultiDict
from yarl import URL

from activities.http.config import HttpConfig, is_http_url
from activities.secret import Secret, misconfigured
from activities.spans import TRACE_HEADERS
from dagdefs.calls import Call, CallError, Delivery
from dagdefs.values import dump_json

_CONTROL_CHARACTER = re.compile(r"[\x00-\x08\x0a-\x1f\x7f]")


class Request(NamedTuple):
    method: str
    url: URL
    headers: CIMultiDict[str]
    body: bytes | None = None


def build_request(config: HttpConfig, call: Call) -> Request:
    args = call.args
    base = reveal_url(config.base_url, "base_url")
    headers: CIMultiDict[str] = CIMultiDict(args.get("headers", ()))
    if base.raw_user or base.raw_password:
        headers["Authorization"] = encode_basic_auth(base.user or "", base.password or "")
        base = base.with_user(None)
    for name, value in config.headers.items():
        headers[name] = header_value(name, value.reveal())
    headers["Idempotency-Key"] = call.idempotency_key
    headers.update(TRACE_HEADERS.get())
    body = None
    if "body" in args:
        body = dump_json(args["body"])
        headers.setdefault("Content-Type", "application/json")
    return Request(args["method"], _below(base, args["path"], args.get("query")), headers, body)


def reveal_url(url: Secret, setting: str) -> URL:
    if parsed := _parse_url(url.reveal()):
        return parsed
    raise misconfigured(f"The adapter's `{setting}` is not an http:// or https:// URL.")


def header_value(name: str, text: str) -> str:
    text = text.strip()  # A secret that came from a file often ends in a newline.
    if _CONTROL_CHARACTER.search(text):
        raise misconfigured(f"The adapter's {name} header holds a control character.")
    return text


@lru_cache(maxsize=1024)
def _parse_url(text: str) -> URL | None:
    try:
        return URL(text.strip()) if is_http_url(text.strip()) else None
    except ValueError:
        return None


def _below(base: URL, target: str, query: dict[str, list[str]] | None) -> URL:
    """`target` is encoded already, and is sent exactly as it is."""
    path, _, written = target.partition("?")
    if any(unquote(segment) in (".", "..") for segment in path.split("/")):
        raise CallError("template_error", "The path has a `.` or `..` segment.", Delivery.REFUSED)
    path = f"{base.raw_path.rstrip('/')}/{path.removeprefix('/')}" if path else base.raw_path
    return URL.build(
        scheme=base.scheme,
        authority=base.raw_authority,
        path=path,
        query_string=_query_string(base, written, query),
        encoded=True,
    )


def _query_string(base: URL, written: str, query: dict[str, list[str]] | None) -> str:
    pairs = written.split("&")
    if query:
        pairs += urlencode(query, doseq=True, quote_via=quote).split("&")
    if base.raw_query_string:  # Like its headers, the adapter's parameters are not the flow's.
        ours = base.query
        pairs = [pair for pair in pairs if unquote_plus(pair.partition("=")[0]) not in ours]
    return "&".join(filter(None, [base.raw_query_string, *pairs]))
