"""The routes that an editor uses before a publish."""

from tests.api.replies import ECHO, answering, problem
from tests.flows import flow


async def validate(product, **options):
    reply = await product.send("POST", "/v1/validate", **options)
    assert reply.status == 200
    return reply.json


async def test_validating_a_good_flow_stores_nothing(product):
    assert await validate(product, json=ECHO) == {
        "problems": [],
        "warnings": [],
        "definition": ECHO,
    }
    assert await product.get("/v1/flows") == {"flows": []}


async def test_validating_finds_what_a_publish_would(product):
    definition = flow("req -> a -> b -> a", b={"adapter": "Nobody"})
    found = await validate(product, json=definition)
    refused = await product.send("PUT", "/v1/flows/example", json=definition)
    assert {it["code"] for it in found["problems"]} == {"cycle_detected", "unknown_adapter"}
    assert (found["problems"], found["definition"]) == (refused.json["problems"], definition)


async def test_a_file_that_cannot_be_read_has_a_problem_and_no_definition(product):
    found = await validate(product, data="nodes: []\nnodes: []")
    assert ([it["line"] for it in found["problems"]], found["definition"]) == ([2], None)


async def test_a_definition_comes_back_from_yaml_unchanged(product):
    definition = answering(["yes", "01234", "1e3", "null", 10**30, 0.1, "ü\n: #", "2027-01-02"])
    written = await product.send("POST", "/v1/yaml", json=definition)
    assert written.headers["Content-Type"].startswith("application/yaml")
    assert (await validate(product, data=written.body))["definition"] == definition


async def test_only_json_is_turned_into_yaml(product):
    assert problem(await product.send("POST", "/v1/yaml", data="a: 1")) == (400, "invalid_json")


async def test_the_catalog_describes_nodes_and_names_adapters_but_not_their_hosts(product, backend):
    reply = await product.send("GET", "/v1/catalog")
    types = {it["type"]: it for it in reply.json["node_types"]}
    assert list(types["decision"]["ports"]) == ["yes", "no"]
    assert types["slot"]["fields"]["properties"]["timeout_ms"]["description"]
    assert {"http", "sql", "activity"} <= {it["kind"] for it in reply.json["adapter_kinds"]}
    assert reply.json["adapters"] == [{"name": "Backend", "kind": "http"}]
    assert backend.url.encode() not in reply.body
