/** A test file to begin with: the flow's first example, and a mock for each node that calls. */

import type { Definition, FlowNode } from "../flow/definition";
import { writeJson } from "../json/text";
import { isList, isObject } from "../json/value";

export function starterTests({ nodes, input_schema: schema }: Definition): string {
  const [example = {}] = isObject(schema) && isList(schema.examples) ? schema.examples : [];
  const mocks = nodes.filter(calls).map(({ id }) => `      ${id}: {result: {}, after_ms: 20}`);
  const signals = nodes
    .filter(({ type }) => type === "wait.signal")
    .map(({ id, name = id, approval }) => {
      const payload = approval ? "{approved: true}" : "{}";
      return `      - {name: ${writeJson(name)}, at_ms: 1000, payload: ${payload}}`;
    });
  return [
    "cases:",
    "  - name: first case",
    "    request:",
    `      body: ${writeJson(example)}`,
    ...(mocks.length ? ["    mocks:  # Or fail one: {error: http_503}", ...mocks] : []),
    ...(signals.length ? ["    signals:", ...signals] : []),
    "    expect:",
    "      status: ok",
    "",
  ].join("\n");
}

function calls(node: FlowNode): boolean {
  return ["adapter", "call", "flow"].some((field) => node[field] !== undefined);
}
