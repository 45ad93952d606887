import { expect, test } from "vitest";
import { flow } from "../flow/testing";
import { diffLines, nodeChanges } from "./changes";
import { mergeDefinitions } from "./merge";

test("changes to different nodes, fields and connections are all kept", () => {
  const base = flow(["req -> a", "req -> old"]);
  const mine = flow(["req -> a -> b", "req -> old"], { a: { label: "A" } });
  const theirs = { ...flow(["req -> a -> c"], { a: { timeout_ms: 5 } }), mode: "express" };
  const { definition, clashes } = mergeDefinitions(base, mine, theirs);
  const merged = flow(["req -> a -> c", "a -> b"], { a: { label: "A", timeout_ms: 5 } });
  expect([definition, clashes]).toEqual([{ ...merged, mode: "express" }, []]);
});

test("where both changed one thing mine stands, and that is said", () => {
  const side = (path: string, x: number) =>
    flow([], { a: { args: { path }, position: { x, y: x } } });
  const merged = mergeDefinitions(side("/base", 0), side("/mine", 1), side("/theirs", 2));
  expect(merged).toEqual({ definition: side("/mine", 1), clashes: ["a.args.path"] });
});

test("a new order of a merge's inputs is kept, whoever made it", () => {
  const [base, reordered] = [flow(["a -> m", "b -> m"]), flow(["b -> m", "a -> m"])];
  const edited = flow(["a -> m", "b -> m"], { a: { label: "A" } });
  expect(mergeDefinitions(base, reordered, edited).definition.connections).toEqual(
    reordered.connections,
  );
  expect(mergeDefinitions(base, edited, reordered).definition.connections).toEqual(
    reordered.connections,
  );
});

test("a move is told apart from a change", () => {
  const before = flow([], { a: { position: { x: 0, y: 0 } }, b: {}, c: {} });
  const after = flow([], { a: { position: { x: 8, y: 0 } }, b: { label: "B" }, d: {} });
  expect(nodeChanges(before, after)).toEqual({
    added: ["d"],
    removed: ["c"],
    changed: ["b"],
    moved: ["a"],
  });
});

test("changed lines are numbered on their own side", () => {
  expect(diffLines("a\nb\n", "a\nc\n")).toEqual([
    { kind: "same", text: "a", before: 1, after: 1 },
    { kind: "removed", text: "b", before: 2 },
    { kind: "added", text: "c", after: 2 },
  ]);
});
