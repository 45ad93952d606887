import { expect, test } from "vitest";
import type { JsonObject } from "../json/value";
import { type Definition, type FlowNode, nodesById } from "./definition";
import { renameNodes } from "./rename";
import { flow } from "./testing";

function renamed(definition: Definition, id: string, changes: JsonObject): Definition {
  const node = { ...nodesById(definition).get(id), ...changes } as FlowNode;
  return renameNodes(definition, new Map([[id, node]]));
}

const last = ({ nodes }: Definition) => nodes.at(-1);

test.each([
  ["{{ nodes.crm.id }}", "{{ nodes.who.id }}"],
  ['{{nodes."crm"}} {{ nodes . crm[0] }}', "{{nodes.who}} {{ nodes . who[0] }}"],
  ["{{ {a: {b: nodes.crm}, c: nodes.crm}}}", "{{ {a: {b: nodes.who}, c: nodes.who}}}"],
  ["{{ {a: {b: `1`}}.a || nodes.crm }}", "{{ {a: {b: `1`}}.a || nodes.who }}"],
  ["{{ not_null(nodes.crm.a, 'nodes.crm }}') }}", "{{ not_null(nodes.who.a, 'nodes.crm }}') }}"],
])("%s follows the node", (before, after) => {
  const definition = flow(["crm -> t"], { t: { value: { deep: [before] } } });
  expect(last(renamed(definition, "crm", { id: "who" }))?.value).toEqual({ deep: [after] });
});

test.each([
  "nodes.crm {{ input }} nodes.crm",
  "{{ nodes.crm2 }}",
  "{{ request.body.nodes.crm }}",
  "{{ input[0].nodes.crm }}",
  "{{ input.crm }}",
  `{{ ${"word ".repeat(200)} }`,
])("%.40s only looks like a reference", (text) => {
  const definition = flow(["crm -> t"], { t: { value: text } });
  expect(last(renamed(definition, "crm", { id: "who" }))?.value).toBe(text);
});

test("connections, nested data sources and the flow's own fields follow", () => {
  const parts = { all: [{ not: { data_source: "slot_result:crm" } }] };
  const settings = { business_key: "{{ nodes.crm.id }}", sensitive: ["nodes.crm.ssn"] };
  const definition = { ...flow(["req -> crm -> d"], { d: parts }), ...settings };
  expect(renamed(definition, "crm", { id: "__proto__" })).toMatchObject({
    business_key: "{{ nodes.__proto__.id }}",
    sensitive: ["nodes.__proto__.ssn"],
    connections: [{ to: "__proto__" }, { from: "__proto__" }],
    nodes: [{}, { id: "__proto__" }, { all: [{ not: { data_source: "slot_result:__proto__" } }] }],
  });
});

test("its key follows in a merge's output and in deps", () => {
  const value = "{{ input.crm.a }} {{ nodes.m.crm }} {{ deps.crm }}";
  const paths = ["crm -> m -> log -> t", "crm ~> t"];
  const definition = flow(paths, {
    log: { type: "util.log" },
    t: { value, field_path: "crm.tier" },
  });
  expect(last(renamed(definition, "crm", { id: "who" }))).toMatchObject({
    value: "{{ input.who.a }} {{ nodes.m.who }} {{ deps.who }}",
    field_path: "who.tier",
  });
});

test("a named slot's key follows its name, not its id", () => {
  const reader = { data_source: "slot_result:customer", value: "{{ input.customer }}" };
  const definition = flow(["crm -> m -> t"], { crm: { name: "customer" }, t: reader });
  expect(last(renamed(definition, "crm", { id: "who" }))).toMatchObject(reader);
  expect(last(renamed(definition, "crm", { name: "the-buyer" }))).toMatchObject({
    data_source: "slot_result:the-buyer",
    value: '{{ input."the-buyer" }}',
  });
});
