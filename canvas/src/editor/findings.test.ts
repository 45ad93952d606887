import { expect, test } from "vitest";
import { flow } from "../flow/testing";
import { findingsOf, marksOf } from "./findings";

test("only the connections within a cycle are marked", () => {
  const definition = flow(["req -> a -> b -> a", "b -> x -> y -> x"]);
  const { nodes, edges } = marksOf(definition, findingsOf(definition));
  expect([...nodes.keys()]).toEqual(["a", "b", "x", "y"]);
  expect(edges).toEqual([undefined, "cycle", "cycle", undefined, "cycle", "cycle"]);
});

test("the server's findings are pinned to their nodes, but its word on cycles may be stale", () => {
  const definition = flow(["req -> a -> b"]);
  const about = (code: string, ...node_ids: string[]) => ({ code, message: "", node_ids });
  const problems = [about("cycle_detected", "req"), about("unknown_adapter", "a")];
  const findings = findingsOf(definition, { problems, warnings: [about("unused", "a", "b")] });
  expect(Object.fromEntries(marksOf(definition, findings).nodes)).toEqual({
    a: { fault: "problem", faults: 2 },
    b: { fault: "warning", faults: 1 },
  });
});

test("the choices behind a warning are drawn while its node is selected", () => {
  const definition = flow(["req -> d", "d.yes -> a -> res", "d.no -> res"]);
  const choices = [{ node_id: "d", does: "takes" as const, port: "no" }];
  const warnings = [{ code: "reads_skipped", message: "", node_ids: ["res", "a"], choices }];
  const findings = findingsOf(definition, { problems: [], warnings });
  const drawn = (...ids: string[]) => marksOf(definition, findings, new Set(ids)).edges;
  expect(drawn("res")).toEqual([undefined, "untaken", undefined, "taken"]);
  expect(drawn("res", "a")).toEqual(drawn("res"));
  expect([...drawn(), ...drawn("a")].filter(Boolean)).toEqual([]);
});
