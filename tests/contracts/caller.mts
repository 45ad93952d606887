// A service that knows the flow `quote` only by the types generated from its OpenAPI document.

import { writeFileSync } from "node:fs";
import createClient from "openapi-fetch";
import type { components, paths } from "./quote.js";

const [baseUrl, token, report] = process.argv.slice(2);
const client = createClient<paths>({ baseUrl, headers: { Authorization: `Bearer ${token}` } });
const RUNS = "/v1/flows/quote/runs";

const quoted = await client.POST(RUNS, {
  body: { parcel: { kg: 3 } },
  params: { query: { currency: "CHF" }, header: { "x-shop": "outlet", prefer: "wait=60" } },
});
if (!quoted.data || "request_id" in quoted.data) throw new Error("There is no quote.");
const quote: components["schemas"]["Output"] = quoted.data;
const price: number = quote.price;

const request_id = quoted.response.headers.get("X-Request-Id") ?? "";
const run = await client.GET("/v1/runs/{request_id}", { params: { path: { request_id } } });

// @ts-expect-error: the types refuse what the server does.
const wrong = await client.POST(RUNS, { body: { parcel: { kg: "3" } } });
// @ts-expect-error: the answer has no such field.
quote.cost;

const seen = { price, quote, status: run.data?.status, wrong: wrong.response.status };
writeFileSync(report, JSON.stringify(seen));
