import { expect, test } from "vitest";
import type { Definition } from "../flow/definition";
import { NOTHING, updateNode } from "../flow/edits";
import { flow, TYPES } from "../flow/testing";
import { graphOf } from "../layout/graph";
import { positionsOf } from "../layout/positions";
import { Elements } from "./elements";

test("an edit to one node makes that node's element again, and no other", () => {
  const elements = new Elements(TYPES);
  const draw = (definition: Definition) => {
    const graph = graphOf(definition, TYPES);
    const scene = [graph, positionsOf(graph), NOTHING] as const;
    return [...elements.nodesOf(...scene), ...elements.edgesOf(...scene)];
  };
  const definition = flow(["req -> a -> b"]);
  const before = draw(definition);
  const after = draw(updateNode(definition, { id: "a", type: "slot", label: "A" }));
  expect(after.filter((element) => !before.includes(element)).map(({ id }) => id)).toEqual(["a"]);
});
