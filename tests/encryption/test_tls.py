"""TLS, client certificates and API keys on the way to Temporal."""

import pytest

from tests.flows import flow
from tests.servers.product import running_product
from tests.servers.tls import SERVER_NAME, Authority, terminator
from tracewalk.connecting import connect
from tracewalk.errors import CommandError
from tracewalk.namespace import check_namespace, register_attributes
from tracewalk.settings import Settings


@pytest.fixture
def authority(tmp_path):
    return Authority(tmp_path, "authority")


@pytest.fixture
def trusting(authority):
    return {"temporal_tls_ca": authority.file, "temporal_tls_server_name": SERVER_NAME}


@pytest.fixture
def run_through(tmp_path, adapters):
    async def run(address, **settings):
        async with running_product(address, tmp_path, adapters, **settings) as product:
            await check_namespace(product.services.runs.client)
            return (await product.run(flow("req -> a -> res")))[0].json

    return run


async def refusal(address, **settings):
    with pytest.raises(CommandError) as refused:
        await check_namespace(await connect(Settings(temporal_address=address, **settings)))
    return str(refused.value)


def identity(authority, name):
    return dict(zip(("temporal_tls_cert", "temporal_tls_key"), authority.issue(name), strict=True))


async def test_tls_needs_a_certificate_that_is_trusted_and_has_the_right_name(
    temporal_address, authority, trusting, run_through
):
    async with terminator(temporal_address, authority) as address:
        assert await run_through(address, **trusting) == "a"
        assert "without TLS" in await refusal(address)
        assert "UnknownIssuer" in await refusal(address, temporal_tls=True)
        assert "NotValidForName" in await refusal(address, temporal_tls_ca=authority.file)


async def test_mutual_tls_presents_the_client_certificate(
    temporal_address, tmp_path, authority, trusting, run_through
):
    stranger = identity(Authority(tmp_path, "other"), "stranger")
    async with terminator(temporal_address, authority, clients=authority) as address:
        assert await run_through(address, **trusting, **identity(authority, "worker")) == "a"
        assert "Cannot reach Temporal" in await refusal(address, **trusting)
        assert "Cannot reach Temporal" in await refusal(address, **trusting, **stranger)


async def test_an_api_key_goes_with_every_call_and_a_forbidden_listing_is_no_obstacle(
    temporal_address, authority, trusting, run_through
):
    right = trusting | {"temporal_api_key": "hunter2\n"}
    async with terminator(temporal_address, authority, api_key="hunter2") as address:
        assert await run_through(address, **right) == "a"
        told = await refusal(address, **trusting, temporal_api_key="hunter3")
        with pytest.raises(CommandError, match=r"On Temporal Cloud.*FlowVersion \(Int\)"):
            await register_attributes(await connect(Settings(temporal_address=address, **right)))
    assert "Request unauthorized" in told
    assert "hunter3" not in told


async def test_a_server_is_not_ready_while_temporal_refuses_its_key(
    temporal_address, tmp_path, adapters, authority, trusting
):
    settings = trusting | {"temporal_api_key": "hunter2"}
    async with (
        terminator(temporal_address, authority, api_key="hunter2") as address,
        running_product(address, tmp_path, adapters, **settings) as product,
    ):
        product.services.runs.client.api_key = "revoked"
        refused = await product.send("GET", "/readyz")
        product.services.runs.client.api_key = "hunter2"
        assert (refused.status, "Temporal refuses" in refused.json["detail"]) == (503, True)
        assert await product.get("/readyz") == {"status": "ok"}


async def test_an_api_key_is_not_sent_in_the_clear_unless_that_is_asked_for(temporal_address):
    assert "with TLS" in await refusal(temporal_address, temporal_api_key="hunter2")
    plain = {"temporal_api_key": "hunter2", "temporal_tls": False}
    client = await connect(Settings(temporal_address=temporal_address, **plain))
    assert await client.service_client.check_health()


async def test_a_file_that_is_missing_or_does_not_fit_is_named(
    temporal_address, tmp_path, authority
):
    ours, other = identity(authority, "a"), identity(authority, "b")
    address, cert = temporal_address, ours["temporal_tls_cert"]
    assert "TLS_CA: cannot read" in await refusal(address, temporal_tls_ca=tmp_path / "none")
    assert "Set both" in await refusal(address, temporal_tls_cert=cert)
    assert "and its key" in await refusal(address, **other | {"temporal_tls_cert": cert})
