import { Handle, type NodeProps } from "@xyflow/react";
import { CircleAlert, TriangleAlert } from "lucide-react";
import { memo } from "react";
import { titleOf } from "../flow/definition";
import { summaryOf } from "../flow/summary";
import { type Anchor, outlineOf, type Shape } from "../layout/shapes";
import { Badge } from "../ui/Badge";
import { counted } from "../ui/format";
import { StatusBadge } from "../ui/status";
import { aboutId, type NodeElement, sideOf } from "./elements";
import { Footnotes } from "./Footnotes";
import { type NodeMark, toneOf, useNodeMark } from "./marks";
import { NodeIcon } from "./NodeIcon";

export const NodeView = memo(function NodeView(props: NodeProps<NodeElement>) {
  const { node, shape, category } = props.data;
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
      <Footnotes node={node} mark={mark} />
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

function Diamond(shape: Shape) {
  const outline = outlineOf(shape);
  return (
    <svg className="node-outline" width={shape.width} height={shape.height} aria-hidden="true">
      <path className="ring" d={outline} />
      <path d={outline} />
    </svg>
  );
}

function Badges({ status, note, fault, faults = 0 }: NodeMark) {
  const hasStatus = status !== undefined && status !== "pending";
  if (!hasStatus && !fault) return null;
  return (
    <div className="node-badges">
      {hasStatus && <StatusBadge status={status} note={note} />}
      {fault && (
        <Badge tone={toneOf({ fault })}>
          {fault === "warning" ? <TriangleAlert size={12} /> : <CircleAlert size={12} />}
          {fault === "cycle" ? "Cycle" : (note ?? counted(faults, fault))}
        </Badge>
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
