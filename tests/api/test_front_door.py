"""What holds for every route."""

import io

import pytest

from dagdefs.limits import PAYLOAD_BYTES
from tests.api.replies import ECHO, problem


async def test_a_healthy_server_says_so(product):
    assert await product.get("/healthz") == await product.get("/readyz") == {"status": "ok"}


async def test_an_unknown_route_or_method_gets_problem_details(product):
    assert problem(await product.send("GET", "/v1/nothing")) == (404, "not_found")
    wrong_method = await product.send("GET", "/v1/flows/example/runs")
    assert problem(wrong_method) == (405, "method_not_allowed")
    assert wrong_method.headers["Allow"] == "POST"
    of_several_routes = await product.send("PATCH", "/v1/flows/example")
    assert of_several_routes.headers["Allow"] == "DELETE, GET, HEAD, PUT"


async def test_a_body_that_a_route_takes_as_a_model_has_a_limit_and_must_be_json(product):
    async def refusal(data):
        headers = {"Content-Type": "application/json"}
        return problem(await product.send("POST", "/v1/resumes", data=data, headers=headers))

    assert await refusal(io.BytesIO(b" " * (PAYLOAD_BYTES + 1))) == (413, "too_large")
    assert await refusal(b'"\xff"') == await refusal(b"[" * 100_000) == (400, "invalid_json")


@pytest.mark.parametrize(
    "header",
    [
        {"Host": "shop.example"},
        {"Host": "localhost.shop.example"},
        {"Host": "127.0.0.1:80@shop.example"},
        {"Origin": "https://shop.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
    ],
)
async def test_a_foreign_host_or_origin_is_refused(product, header):
    reply = await product.send("PUT", "/v1/flows/example", json=ECHO, headers=header)
    assert problem(reply) == (403, "forbidden")
    assert await product.get("/v1/flows") == {"flows": []}


@pytest.mark.parametrize("host", ["localhost:9000", "127.0.0.1", "[::1]:9000"])
async def test_a_page_that_this_server_served_is_let_in(product, host):
    headers = {"Host": host, "Origin": f"http://{host}"}
    assert (await product.send("GET", "/v1/flows", headers=headers)).status == 200
