import time

import jwt
import pytest

from tests.api.replies import problem
from tests.servers.guarded import guarded_product
from tests.servers.identity_provider import CLIENT_ID, IdentityProvider, new_key


async def me(guarded, token):
    return await (await guarded.client(token)).send("GET", "/v1/auth/me")


async def test_a_token_has_the_roles_and_flows_of_its_claims(guarded, provider):
    roles = ["tracewalk-runner", "tracewalk-auditor", "admin", {"odd": 1}]
    who = (await me(guarded, provider.token(roles=roles, flows="a b-*", email="e@x.org"))).json
    assert (who["actor"], who["name"]) == ("oidc:u-1", "e@x.org")
    assert (who["roles"], who["flows"]) == (["runner", "auditor"], ["a", "b-*"])


async def test_claims_and_their_values_can_be_renamed(temporal_address, tmp_path, provider):
    names = {"oidc_roles_claim": "realm.groups", "oidc_flows_claim": "https://x.org/flows"}
    names |= provider.settings | {"oidc_roles": "cn=sre=operator, bots=runner"}
    claims = {"realm": {"groups": ["cn=sre", "bots", "tracewalk-admin"]}}
    async with guarded_product(temporal_address, tmp_path, {}, **names) as guarded:
        who = (await me(guarded, provider.token(**claims, **{"https://x.org/flows": ["a"]}))).json
    assert (who["roles"], who["flows"]) == (["runner", "operator"], ["a"])


@pytest.mark.parametrize(
    "claims",
    [
        {"exp": 1},
        {"exp": None},
        {"nbf": int(time.time()) + 86_400},
        {"aud": "another-api"},
        {"aud": CLIENT_ID},
        {"aud": None},
        {"iss": "http://127.0.0.1"},
        {"sub": None},
        {"sub": ""},
        {"sub": "a\0"},
    ],
    ids=lambda claims: next(iter(claims)),
)
async def test_a_token_with_a_wrong_claim_is_refused(guarded, provider, claims):
    assert problem(await me(guarded, provider.token(**claims))) == (401, "unauthorized")


async def test_only_the_providers_own_asymmetric_signature_counts(guarded, provider):
    shared, claims = b"s" * 32, provider.claims()
    provider.published["shared"] = {"kty": "oct", "kid": "shared"} | jwt.get_algorithm_by_name(
        "HS256"
    ).to_jwk(shared, as_dict=True)
    for token in (
        provider.token(key=new_key("ES256")),
        jwt.encode(claims, None, "none", {"kid": provider.kid}),
        jwt.encode(claims, shared, "HS256", {"kid": "shared"}),
        jwt.encode(claims, new_key("RS256"), "RS256", {"kid": provider.kid}),
    ):
        assert problem(await me(guarded, token)) == (401, "unauthorized")


async def test_keys_are_fetched_again_only_when_they_rotate(guarded, provider):
    old, old_kid = provider.token(), provider.kid
    await me(guarded, old)
    fetches = provider.key_fetches
    assert (await me(guarded, old)).status == 200
    assert provider.key_fetches == fetches
    provider.rotate("RS256")
    del provider.published[old_kid]
    assert (await me(guarded, provider.token())).status == 200
    assert (await me(guarded, old)).status == 401


async def test_while_the_provider_is_down_known_keys_work_and_others_get_a_503(
    temporal_address, tmp_path
):
    async with (
        IdentityProvider() as provider,
        guarded_product(temporal_address, tmp_path, {}, **provider.settings) as guarded,
    ):
        known = provider.token()
        await me(guarded, known)
        provider.is_down = True
        provider.rotate("ES256")
        assert problem(await me(guarded, provider.token())) == (503, "unavailable")
        assert (await me(guarded, known)).status == 200


async def test_a_token_need_not_name_the_providers_only_key(temporal_address, tmp_path):
    async with (
        IdentityProvider() as provider,
        guarded_product(temporal_address, tmp_path, {}, **provider.settings) as guarded,
    ):
        unnamed = jwt.encode(provider.claims(), provider.key, "ES256")
        assert (await me(guarded, unnamed)).status == 200
        provider.rotate("ES256")
        assert (await me(guarded, provider.token())).status == 200
        assert problem(await me(guarded, unnamed)) == (401, "unauthorized")
