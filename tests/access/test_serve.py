"""`serve`, `migrate` and `keys`, as an operator meets them."""

import asyncio
import json

import psycopg
import pytest

from api.store.database import Database
from api.store.migrate import is_behind, migrate
from tests.api.replies import ECHO
from tests.servers.deployment import Deployment
from tests.servers.processes import write_json
from tracewalk.access import read_credentials
from tracewalk.errors import CommandError
from tracewalk.serve import run_server
from tracewalk.settings import Settings

ISSUER = {"oidc_issuer": "https://127.0.0.1:1", "oidc_audience": "a"}


@pytest.fixture
async def site(tmp_path, temporal_address, postgres_url):
    return await Deployment.planned(tmp_path, temporal_address, postgres_url, {})


async def refusal(site, **changes):
    settings = {name.removeprefix("TRACEWALK_").lower(): it for name, it in site.env.items()}
    with pytest.raises(CommandError) as refused:
        await run_server(Settings(**settings | changes), "127.0.0.1", port=0)
    return str(refused.value)


async def test_it_names_each_thing_that_is_missing_until_it_can_serve(site, tmp_path):
    told = await refusal(site, database_url=None, audit_key=None)
    assert "TRACEWALK_DATABASE_URL" in told
    assert "TRACEWALK_AUDIT_KEY" in told
    assert "URL is malformed" in await refusal(site, database_url="postgresql://u:1%x@localhost")
    assert "Run `tracewalk migrate`" in await refusal(site)
    await site.do("migrate")
    assert "does not run without authentication" in await refusal(site)
    key = await site.do("keys", "create", "root", "--role=admin")
    assert "Cannot read the audit key" in await refusal(site)
    await site.do("audit", "rotate-key")

    async with site.serve() as server:
        client = {"TRACEWALK_URL": server.url, "TRACEWALK_TOKEN": key}
        stranger, twin, _ = await asyncio.gather(
            site.attempt("runs", TRACEWALK_URL=server.url),
            site.attempt("keys", "create", "root", "--role=auditor"),
            site.do("publish", write_json(tmp_path / "echo.json", ECHO), **client),
        )
        assert "TRACEWALK_TOKEN" in stranger.stderr
        assert "give --rotate" in twin.stderr
        await site.do("keys", "create", "shop", "--role=runner", "--flow=echo", "--days=1")
        assert "stops working within 5 s" in await site.do("keys", "revoke", "shop")
        log, listing = await asyncio.gather(
            site.do("audit", "export", **client), site.do("keys", "list", "--json")
        )
    assert [(it["name"], bool(it["revoked_at"])) for it in json.loads(listing)] == [
        ("root", False),
        ("shop", True),
    ]
    assert (log.count('"create_api_key"'), log.count('"revoke_api_key"')) == (2, 1)
    with psycopg.connect(site.env["TRACEWALK_DATABASE_URL"]) as database:
        stored = database.execute("SELECT * FROM api_keys").fetchall()
    assert key.rpartition("_")[2] not in f"{stored}{log}{listing}{server.output}"


async def test_an_older_schema_is_refused_and_a_newer_one_is_not(tmp_path):
    database = Database(tmp_path / "db")
    await migrate(database, "0002")
    assert await is_behind(database)
    await migrate(database)
    assert not await is_behind(database)
    with database.engine.begin() as connection:
        connection.exec_driver_sql("UPDATE alembic_version SET version_num = '9999'")
    assert not await is_behind(database)
    database.close()


@pytest.mark.parametrize(
    ("settings", "told"),
    [
        ({"oidc_issuer": "https://id.example.com"}, "together with TRACEWALK_OIDC_AUDIENCE"),
        ({"oidc_audience": "a"}, "Set TRACEWALK_OIDC_ISSUER"),
        (ISSUER | {"oidc_issuer": "http://id.example.com"}, "should start with https://"),
        (ISSUER | {"oidc_client_id": "c"}, "Set TRACEWALK_PUBLIC_URL"),
        (ISSUER | {"oidc_roles": "sre=boss"}, "TRACEWALK_OIDC_ROLES should be like"),
        (ISSUER | {"oidc_client_id": "c", "public_url": "/", "oidc_scopes": "email"}, "`openid`"),
    ],
)
async def test_oidc_settings_that_cannot_work_are_refused(settings, told):
    with pytest.raises(CommandError, match=told):
        await read_credentials(Settings(**settings), database=None)


@pytest.mark.parametrize(
    ("entry", "told"),
    [
        ({"secret_env": "HOOK_UNSET"}, "needs its secret in HOOK_UNSET"),
        ({"secret_env": "HOOK_SHORT"}, "fewer than 16 bytes"),
        ({"secret_env": "HOOK_SHORT", "scheme": "standard"}, "is not usable"),
        ({"secret": "hunter!2"}, "hook.secret: Extra inputs"),
        ({"secret_env": "hunter!2"}, "hook.secret_env"),
    ],
)
async def test_a_webhook_needs_a_good_secret_in_the_environment(tmp_path, monkeypatch, entry, told):
    monkeypatch.setenv("HOOK_SHORT", "hunter!2")
    file = write_json(tmp_path / "hooks.json", {"hook": {"flow": "f", "scheme": "github"} | entry})
    with pytest.raises(CommandError, match=told) as refused:
        await read_credentials(Settings(webhooks=file, **ISSUER), database=None)
    assert "hunter" not in str(refused.value)
