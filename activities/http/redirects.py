"""Which redirects are followed, and with what."""

from aiohttp import ClientResponse
from multidict import CIMultiDict
from yarl import URL

from activities.http.request import Request

MOST_REDIRECTS = 5


def follow(
    request: Request, response: ClientResponse, *, repeatable: bool, any_origin: bool
) -> Request | None:
    """The next request, or None if `response` has to stand as the answer."""
    url = _location(request, response)
    if url is None:
        return None
    if response.status == 303 and request.method not in ("GET", "HEAD"):
        request = _as_get(request)  # The work is done, and its result is over there.
    elif not repeatable:
        return None
    if _origin(url) == _origin(request.url):
        return request._replace(url=url)
    stays_private = url.scheme == "https" or request.url.scheme == "http"
    if any_origin and stays_private and request.method in ("GET", "HEAD"):
        return Request(request.method, url, CIMultiDict())
    return None


def _location(request: Request, response: ClientResponse) -> URL | None:
    if response.status not in (301, 302, 303, 307, 308) or "Location" not in response.headers:
        return None
    location = response.headers["Location"]
    try:
        # Quoting it again could break a signed URL.
        url = request.url.join(URL(location, encoded=location.isascii() and " " not in location))
        usable = url.scheme in ("http", "https") and url.host and url.port
    except ValueError:
        return None
    return url.with_user(None) if usable else None


def _as_get(request: Request) -> Request:
    headers = request.headers.copy()
    for name in ("Content-Type", "Idempotency-Key"):
        headers.popall(name, None)
    return Request("GET", request.url, headers)


def _origin(url: URL) -> tuple[str, str, int | None]:
    return url.scheme, (url.raw_host or "").lower(), url.port
