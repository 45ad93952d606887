import { expect, test } from "vitest";
import { refusals } from "./rules";
import { flow, TYPES } from "./testing";

const definition = flow(["req -> a -> d", "d.yes -> b", "req -> c"], {
  d: { type: "decision" },
  e: { type: "decision" },
  m: {},
  text: { type: "template.string" },
  sum: { type: "acme.sum" },
});

function refusal(outlet: string, arrow: string, to: string) {
  const [from = "", port = "out"] = outlet.split(".");
  return refusals(definition, TYPES, { from, port, isDependency: arrow === "~>" })(to);
}

test.each([
  ["d.yes", "->", "c", "one YES connection"],
  ["d.no", "->", "e", "another decision"],
  ["a", "->", "req", "takes no input"],
  ["a", "->", "a", "itself"],
  ["req", "->", "a", "already"],
  ["a", "~>", "m", "two slots"],
  ["m", "~>", "a", "two slots"],
  ["b", "~>", "a", "cycle"],
  ["text", "->", "sum", "takes array"],
])("%s %s %s is refused: %s", (from, arrow, to, reason) => {
  expect(refusal(from, arrow, to)).toContain(reason);
});

test.each([
  ["d.no", "->", "b"],
  ["a", "~>", "c"],
  ["c", "->", "e"],
  ["a", "->", "sum"],
])("%s %s %s may be drawn", (from, arrow, to) => {
  expect(refusal(from, arrow, to)).toBeUndefined();
});
