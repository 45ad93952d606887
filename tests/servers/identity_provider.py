"""A small OpenID Connect provider: discovery, keys that rotate, and the code flow with PKCE."""

import base64
import hashlib
import secrets
import time

import jwt
from aiohttp import web
from cryptography.hazmat.primitives.asymmetric import ec, rsa
from yarl import URL

AUDIENCE = "tracewalk-api"
CLIENT_ID = "tracewalk-canvas"
CLIENT_SECRET = "only for tests"


def new_key(algorithm):
    if algorithm == "ES256":
        return ec.generate_private_key(ec.SECP256R1())
    return rsa.generate_private_key(65537, 2048)


class IdentityProvider:
    def __init__(self):
        self.person = {"sub": "u-1", "email": "sre@example.com", "roles": ["tracewalk-operator"]}
        """The claims of whoever signs in next."""
        self.published = {}
        self.key_fetches = 0
        self.is_down = False
        self.is_public = False
        """Whether the canvas's client has no secret."""
        self.overrides = {}
        """Of its discovery document."""
        self._requests = {}
        self.rotate("ES256")

    async def __aenter__(self):
        app = web.Application()
        app.router.add_get("/.well-known/openid-configuration", self._describe)
        app.router.add_get("/keys", self._keys)
        app.router.add_get("/authorize", self._authorize)
        app.router.add_post("/token", self._redeem)
        self._runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.01)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0).start()
        self.url = f"http://127.0.0.1:{self._runner.addresses[0][1]}"
        return self

    async def __aexit__(self, *_):
        await self._runner.cleanup()

    @property
    def settings(self):
        return {
            "oidc_issuer": self.url,
            "oidc_audience": AUDIENCE,
            "oidc_client_id": CLIENT_ID,
            "oidc_client_secret": None if self.is_public else CLIENT_SECRET,
        }

    def rotate(self, algorithm):
        self.kid, self.key, self._algorithm = secrets.token_hex(4), new_key(algorithm), algorithm
        public = jwt.get_algorithm_by_name(algorithm).to_jwk(self.key.public_key(), as_dict=True)
        self.published[self.kid] = public | {"kid": self.kid}

    def claims(self, **claims):
        """One that is None is left out."""
        usual = {"iss": self.url, "aud": AUDIENCE, "sub": "u-1", "exp": int(time.time()) + 600}
        return {name: value for name, value in (usual | claims).items() if value is not None}

    def token(self, key=None, **claims):
        header = {"kid": self.kid}
        return jwt.encode(self.claims(**claims), key or self.key, self._algorithm, header)

    async def _describe(self, _):
        if self.is_down:
            raise web.HTTPServiceUnavailable
        places = {"jwks_uri": "keys", "authorization_endpoint": "authorize"}
        places |= {"token_endpoint": "token"}
        urls = {name: f"{self.url}/{path}" for name, path in places.items()}
        return web.json_response({"issuer": self.url, **urls} | self.overrides)

    async def _keys(self, _):
        self.key_fetches += 1
        return web.json_response({"keys": list(self.published.values())})

    async def _authorize(self, request):
        asked, code = request.query, secrets.token_hex(8)
        assert (asked["response_type"], asked["client_id"]) == ("code", CLIENT_ID)
        assert asked["code_challenge_method"] == "S256"
        assert "openid" in asked["scope"].split()
        self._requests[code] = asked
        raise web.HTTPFound(URL(asked["redirect_uri"]).with_query(code=code, state=asked["state"]))

    async def _redeem(self, request):
        form = await request.post()
        asked = self._requests.pop(form["code"], {})
        digest = hashlib.sha256(form["code_verifier"].encode()).digest()
        client = base64.b64encode(f"{CLIENT_ID}:{CLIENT_SECRET.replace(' ', '+')}".encode())
        expected = (CLIENT_ID, None) if self.is_public else (None, f"Basic {client.decode()}")
        if (
            asked.get("code_challenge") != base64.urlsafe_b64encode(digest).decode().rstrip("=")
            or asked["redirect_uri"] != form["redirect_uri"]
            or (form.get("client_id"), request.headers.get("Authorization")) != expected
        ):
            return web.json_response({"error": "invalid_grant"}, status=400)
        claims = {"aud": CLIENT_ID, "nonce": asked["nonce"]} | self.person
        return web.json_response({"id_token": self.token(**claims), "token_type": "Bearer"})
