import type { EdgeProps } from "@xyflow/react";
import { memo } from "react";
import { pathOf } from "../layout/lanes";
import { ANCHOR_SIZE, type EdgeElement } from "./elements";
import { useEdgeMark } from "./marks";

const ARROW = 7;

export const EdgeView = memo(function EdgeView(props: EdgeProps<EdgeElement>) {
  const { index = 0, isDependency, port, lane } = props.data ?? {};
  const mark = useEdgeMark(index);
  const from = { x: props.sourceX, y: props.sourceY - ANCHOR_SIZE / 2 };
  const to = { x: props.targetX, y: props.targetY + ANCHOR_SIZE / 2 - ARROW - 1 };
  const isIdle = mark === "untaken" || mark === "waiting";
  const path = pathOf(from, isIdle ? { ...to, y: to.y + ARROW } : to, lane);
  return (
    <g className={isDependency ? "edge dependency" : "edge"} data-mark={mark} data-port={port}>
      {props.selectable && <path className="edge-reach" d={path} />}
      <path className="edge-line" d={path} />
      {/* An idle arrow would cover that of a taken connection into the same node. */}
      {!isIdle && <path className="edge-arrow" d={`M${to.x - 4.5},${to.y}h9l-4.5,${ARROW}z`} />}
    </g>
  );
});
