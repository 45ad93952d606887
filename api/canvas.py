"""Serves the built canvas: one page, and its assets, whose names change with their content."""

from pathlib import Path

from fastapi import FastAPI, Request, Response
from fastapi.responses import HTMLResponse
from starlette.middleware.gzip import GZipMiddleware
from starlette.staticfiles import StaticFiles
from starlette.types import Scope

from api.errors import not_found

BUILT = Path(__file__).with_name("static")

_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; font-src 'self'; img-src 'self'; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)
_PAGE_HEADERS = {
    "Content-Security-Policy": _POLICY,
    "Cache-Control": "no-cache",
    "Referrer-Policy": "same-origin",
}


def serve_canvas(app: FastAPI) -> None:
    def page(_: Request) -> Response:
        try:
            return HTMLResponse((BUILT / "index.html").read_bytes(), headers=_PAGE_HEADERS)
        except FileNotFoundError:
            raise not_found("The canvas has not been built. Run `make canvas`.") from None

    app.add_route("/", page, include_in_schema=False)
    app.mount("/assets", GZipMiddleware(_Assets(directory=BUILT / "assets", check_dir=False)))


class _Assets(StaticFiles):
    async def check_config(self) -> None:
        """Before the first build there is no folder, and then every asset is simply not found."""

    async def get_response(self, path: str, scope: Scope) -> Response:
        response = await super().get_response(path, scope)
        response.headers["Cache-Control"] = "public, max-age=31536000, immutable"
        response.headers["X-Content-Type-Options"] = "nosniff"
        return response
