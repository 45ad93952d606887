import { expect, test } from "vitest";
import { Numeral } from "../json/value";
import { withForm } from "./predicate";
import { kindOf, resolve, type Schema } from "./schema";
import { isBrokenJson, LOOSE, NUMBER } from "./typing";

test.each([
  ["premium", "premium"],
  ["5", 5],
  ['"5"', "5"],
  ["null", null],
  ['""', ""],
  ["", undefined],
  ["{{ input.a }}", "{{ input.a }}"],
  ["9007199254740993", new Numeral("9007199254740993")],
  ['{"a":[1]}', { a: [1] }],
])("the text %j and its value lead to each other", (text, value) => {
  expect(LOOSE.read(text)).toEqual(value);
  expect(LOOSE.show(value)).toBe(text);
});

test("half-typed input is kept", () => {
  expect([NUMBER.read("1e"), LOOSE.read('{"a":')]).toEqual(["1e", '{"a":']);
  expect(['{"a":', "{{ input }}", "[1]"].map(isBrokenJson)).toEqual([true, false, false]);
});

test("a schema is followed through references and nulls, and any other is edited as JSON", () => {
  const root: Schema = { $defs: { Mode: { enum: ["a"] } } };
  const kind = (...anyOf: Schema[]) => kindOf(resolve({ anyOf }, root));
  expect(kind({ $ref: "#/$defs/Mode" }, { type: "null" })).toBe("choice");
  expect(kind({ type: "string" }, { type: "integer" })).toBe("json");
  expect(kind({ $ref: "#/$defs/Gone" })).toBe("json");
});

test("a comparison survives being wrapped and unwrapped", () => {
  const comparison = { field_path: "tier", operator: "eq", value: "gold" };
  const node = { id: "d", data_source: "request_body", ...comparison };
  const any = withForm(withForm(node, "all"), "any");
  expect(any).toEqual({ id: "d", data_source: "request_body", any: [comparison] });
  expect(withForm(any, "not").not).toEqual({ any: [comparison] });
  expect(withForm(withForm(any, "not"), "compare")).toEqual(node);
});

test("taking a negation away keeps every part under it", () => {
  const parts = [{ operator: "present" }, { operator: "absent" }];
  expect(withForm({ not: { any: parts } }, "any")).toEqual({ any: parts });
});
