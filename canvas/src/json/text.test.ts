import { expect, test } from "vitest";
import { parseJson, prettyJson, writeJson } from "./text";
import { fieldOf, type JsonObject, mapText, sameJson, withField } from "./value";

test.each([
  "[9007199254740993,-123456789012345678901234567890]",
  "[1.0,1.10,1e3,-0,0.1,5]",
  '{"b":1,"10":2,"2":{"z":1,"0":2}}',
  '{"__proto__":{"a":1},"constructor":null}',
  '["a\\"b\\\\","[1, 2]","é","",true,false,null,{},[]]',
  '"plain"',
])("%s is written as it was read", (text) => {
  expect(writeJson(parseJson(text))).toBe(text);
  expect(writeJson(parseJson(prettyJson(parseJson(text))))).toBe(text);
});

test("ordinary JSON is read and indented as the platform does it", () => {
  const value = { a: [1, 2.5, { b: "x" }], c: {}, d: [] };
  expect(parseJson(` ${JSON.stringify(value, null, "\t")}\n`)).toEqual(value);
  expect(prettyJson(value)).toBe(JSON.stringify(value, null, 2));
});

test.each(["", "{", "[1,]", "{a:1}", "01", "1 2"])("%j is refused", (text) => {
  expect(() => parseJson(text)).toThrow(SyntaxError);
});

test("a string of many megabytes of escapes is read", () => {
  const text = "\n".repeat(5_000_000);
  expect(parseJson(JSON.stringify(text)) === text).toBe(true);
});

test("an edit keeps keys in their order, numeric ones too", () => {
  const object = parseJson('{"b":"x","2":"y","1":"z"}') as JsonObject;
  expect(writeJson(withField(object, "2", 0))).toBe('{"b":"x","2":0,"1":"z"}');
  expect(writeJson(withField(withField(object, "b"), "0", 0))).toBe('{"2":"y","1":"z","0":0}');
  expect(writeJson(mapText(object, (it) => it + it))).toBe('{"b":"xx","2":"yy","1":"zz"}');
});

test("a field that only the prototype has is not found", () => {
  expect(fieldOf({}, "constructor")).toBeUndefined();
  expect(writeJson(withField({}, "__proto__", { a: 1 }))).toBe('{"__proto__":{"a":1}}');
});

test("values differ by their last digit, and by the order of their keys", () => {
  const same = (a: string, b: string) => sameJson(parseJson(a), parseJson(b));
  expect(same("[9007199254740993]", "[9007199254740993]")).toBe(true);
  expect(same("[9007199254740993]", "[9007199254740995]")).toBe(false);
  expect(same('{"a":1,"b":2}', '{"b":2,"a":1}')).toBe(false);
});
