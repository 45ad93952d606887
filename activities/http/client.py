"""Makes one HTTP call, with its token and its redirects."""

from aiohttp import ClientResponse

from activities.http.answer import read_answer
from activities.http.config import HttpConfig
from activities.http.connections import Connections
from activities.http.oauth import Tokens
from activities.http.redirects import MOST_REDIRECTS, follow
from activities.http.request import Request, build_request
from activities.sending import not_sent_yet
from dagdefs.calls import Call, CallError, Delivery, Effect
from dagdefs.values import Json


class HttpClient:
    def __init__(self, config: HttpConfig) -> None:
        self._config = config
        self._connections = Connections(config)
        self._tokens = Tokens(config.oauth2, self._connections) if config.oauth2 else None

    async def call(self, call: Call) -> Json:
        not_sent_yet()
        request = build_request(self._config, call)
        repeatable = call.effect is not Effect.UNSAFE
        response = await self._send(request)
        if self._tokens and response.status == 401 and repeatable:
            response.release()
            response = await self._send(request)
        if self._config.redirects != "none" and 300 <= response.status < 400:
            return await self._follow(request, response, repeatable)
        return await read_answer(response)

    async def close(self) -> None:
        if self._tokens:
            self._tokens.close()
        await self._connections.close()

    async def _send(self, request: Request) -> ClientResponse:
        if not self._tokens:
            return await self._connections.send(request)
        token = await self._tokens.get()
        request.headers["Authorization"] = f"Bearer {token}"
        response = await self._connections.send(request)
        if response.status == 401:
            self._tokens.reject(token)
        return response

    async def _follow(self, request: Request, response: ClientResponse, repeatable: bool) -> Json:
        any_origin = self._config.redirects == "any_origin"
        try:
            for _ in range(MOST_REDIRECTS):
                onward = follow(request, response, repeatable=repeatable, any_origin=any_origin)
                if onward is None:
                    break
                response.release()
                request, repeatable = onward, True  # An unsafe call gets here only as a GET.
                response = await self._connections.send(request)
            return await read_answer(response)
        except CallError as error:
            # Whatever a later hop says, the first one answered and may have acted.
            if error.failure.delivery is Delivery.REFUSED:
                error.failure = error.failure.model_copy(update={"delivery": Delivery.ANSWERED})
            raise
