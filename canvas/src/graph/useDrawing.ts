/** Drawing a connection with the pointer: from an outlet, to anywhere on a node. */

import type { OnConnectEnd, OnConnectStart } from "@xyflow/react";
import { useRef } from "react";
import type { NodeTypes } from "../flow/nodeTypes";
import { type Outlet, refusals } from "../flow/rules";
import type { Graph } from "../layout/graph";
import type { createBoard } from "./marks";

export function useDrawing(
  graph: Graph,
  types: NodeTypes,
  board: ReturnType<typeof createBoard>,
  onConnect?: (outlet: Outlet, to: string) => void,
) {
  const drawn = useRef<Outlet>(undefined);

  const onConnectStart: OnConnectStart = (_, { nodeId, handleId }) => {
    const anchor = graph.boxes.get(nodeId ?? "")?.shape.anchors.find(({ id }) => id === handleId);
    if (!anchor || nodeId === null) return;
    drawn.current = { from: nodeId, port: anchor.port, isDependency: anchor.isDependency };
    const refusal = refusals(graph.definition, types, drawn.current);
    board.setState({ refuses: (id) => id !== nodeId && refusal(id) !== undefined });
  };

  const onConnectEnd: OnConnectEnd = (event, { toNode }) => {
    const outlet = drawn.current;
    const target = nodeUnder(event) ?? toNode?.id;
    drawn.current = undefined;
    board.setState({ refuses: undefined });
    if (outlet && target !== undefined && target !== outlet.from) onConnect?.(outlet, target);
  };

  return { onConnectStart, onConnectEnd };
}

function nodeUnder(event: MouseEvent | TouchEvent): string | undefined {
  const { clientX = 0, clientY = 0 } =
    ("changedTouches" in event ? event.changedTouches[0] : event) ?? {};
  return document.elementFromPoint(clientX, clientY)?.closest<HTMLElement>(".react-flow__node")
    ?.dataset.id;
}
