import { Handle, type NodeProps } from "@xyflow/react";
import { CircleAlert, RotateCw, TriangleAlert } from "lucide-react";
import { memo } from "react";
import { titleOf } from "../flow/definition";
import { summaryOf } from "../flow/summary";
import type { Anchor, Shape } from "../layout/shapes";
import { counted } from "../ui/format";
import { STATUSES, StatusBadge } from "../ui/status";
import { aboutId, type NodeElement, sideOf } from "./elements";
import { type NodeMark, useNodeMark } from "./marks";
import { NodeIcon } from "./NodeIcon";

export const NodeView = memo(function NodeView(props: NodeProps<NodeElement>) {
  const { node, shape, category, isEntry } = props.data;
  const mark = useNodeMark(node.id);
  const [title, summary] = [titleOf(node), summaryOf(node)];
  return (
    <div
      id={aboutId(node.id)}
      className={`node ${shape.kind}`}
      data-tone={toneOf(mark)}
      data-status={mark.status}
      data-fault={mark.fault}
      data-refuses={mark.refuses}
      data-entry={isEntry || undefined}
    >
      {shape.kind === "diamond" ? (
        <Diamond {...shape} />
      ) : (
        <NodeIcon type={node.type} category={category} />
      )}
      <div className="node-text" title={`${title}\n${summary}`}>
        <strong className="clipped">{title}</strong>
        <span className="clipped">{summary}</span>
      </div>
      <Badges {...mark} />
      {shape.anchors.map((anchor) => (
        <AnchorView
          key={anchor.id}
          anchor={anchor}
          taken={mark.port}
          isLive={props.isConnectable}
        />
      ))}
    </div>
  );
});

function toneOf({ status, fault }: NodeMark): string | undefined {
  if (fault) return fault === "warning" ? "amber" : "red";
  return status && STATUSES[status].tone;
}

function Diamond({ width: w, height: h }: Shape) {
  const [x, y] = [w / 2, h / 2];
  const [dx, dy] = [w * 0.04, h * 0.04]; // How far from each corner its rounding starts.
  const path = [
    `M${x - dx},${dy} Q${x},0 ${x + dx},${dy}`,
    `L${w - dx},${y - dy} Q${w},${y} ${w - dx},${y + dy}`,
    `L${x + dx},${h - dy} Q${x},${h} ${x - dx},${h - dy}`,
    `L${dx},${y + dy} Q0,${y} ${dx},${y - dy} Z`,
  ];
  return (
    <svg className="node-outline" width={w} height={h} aria-hidden="true">
      <path className="ring" d={path.join(" ")} />
      <path d={path.join(" ")} />
    </svg>
  );
}

function Badges({ status, note, tries = 0, fault, faults = 0 }: NodeMark) {
  const hasStatus = status !== undefined && status !== "pending";
  if (!hasStatus && !fault) return null;
  return (
    <div className="node-badges">
      {tries > 1 && (
        <span className="badge tries" data-tone="violet">
          <RotateCw size={11} strokeWidth={2.6} />
          {tries} tries
        </span>
      )}
      {hasStatus && <StatusBadge status={status} note={note} />}
      {fault && (
        <span className="badge" data-tone={toneOf({ fault })}>
          {fault === "warning" ? <TriangleAlert size={12} /> : <CircleAlert size={12} />}
          {fault === "cycle" ? "Cycle" : counted(faults, fault)}
        </span>
      )}
    </div>
  );
}

const PORT_TONES = new Map([
  ["yes", "green"],
  ["no", "orange"],
]);

function AnchorView({
  anchor,
  taken,
  isLive,
}: {
  anchor: Anchor;
  taken?: string;
  isLive: boolean;
}) {
  const { id, type, port, label, isDependency } = anchor;
  const isOutlet = type === "source";
  return (
    <Handle
      id={id}
      type={type}
      position={sideOf(anchor)}
      isConnectable={isLive}
      isConnectableStart={isLive && isOutlet}
      style={{ left: anchor.x, top: anchor.y }}
      className={isDependency ? "dependency" : undefined}
      title={
        isLive && isOutlet && isDependency
          ? "Drag to a slot that must wait for this one"
          : undefined
      }
      data-port={isOutlet && !isDependency ? port : undefined}
      data-tone={PORT_TONES.get(port) ?? "grey"}
      data-taken={taken === undefined || !label ? undefined : taken === port}
    >
      {label && (
        <span className="port-label clipped">
          {PORT_TONES.has(port) && <b>{port}</b>}
          {(label !== port || !PORT_TONES.has(port)) && label}
        </span>
      )}
    </Handle>
  );
}
