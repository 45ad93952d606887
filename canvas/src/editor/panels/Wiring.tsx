/** A node's connections as lists: the order of its inputs, and all that a pointer can draw. */

import { ArrowUp, X } from "lucide-react";
import type { ReactNode } from "react";
import {
  type Connection,
  describeConnection,
  type FlowNode,
  isDependency,
  OUT,
  portOf,
} from "../../flow/definition";
import { remove, selecting, swapConnections } from "../../flow/edits";
import { isSlot } from "../../flow/nodeTypes";
import { type Outlet, refusals } from "../../flow/rules";
import { Group } from "../../forms/collections";
import { Badge } from "../../ui/Badge";
import { IconButton } from "../../ui/IconButton";
import { useDefinition, useSession } from "../sessions";

interface Placed {
  connection: Connection;
  index: number;
}

export function Wiring({ node }: { node: FlowNode }) {
  const session = useSession();
  const placed = useDefinition().connections.map((connection, index) => ({ connection, index }));
  const inputs = placed.filter(({ connection }) => connection.to === node.id);
  const outputs = placed.filter(({ connection }) => connection.from === node.id);
  const ports = [...session.types.ports(node).keys()];
  const outlets = ports.map((port) => ({ from: node.id, port, isDependency: false }));
  if (isSlot(node)) outlets.push({ from: node.id, port: OUT, isDependency: true });

  const moveUp = ({ connection, index }: Placed, before?: Placed) =>
    before && (
      <IconButton
        icon={ArrowUp}
        label={`Move ${connection.from} up`}
        onClick={() => session.edit((it) => swapConnections(it, index, before.index))}
      />
    );
  return (
    <div className="panel-section stack">
      {inputs.length > 0 && (
        <Group
          label="Inputs"
          help={inputs.length > 1 ? "They are joined in this order." : undefined}
        >
          {inputs.map((input, place) => (
            <Wire key={input.index} {...input} other={input.connection.from}>
              {moveUp(input, inputs[place - 1])}
            </Wire>
          ))}
        </Group>
      )}
      {outlets.length + outputs.length > 0 && (
        <Group label="Outputs">
          {outputs.map((output) => (
            <Wire key={output.index} {...output} other={output.connection.to} />
          ))}
          {outlets.map((outlet) => (
            <ConnectTo key={`${outlet.isDependency} ${outlet.port}`} outlet={outlet} />
          ))}
        </Group>
      )}
    </div>
  );
}

function Wire({
  connection,
  index,
  other,
  children,
}: Placed & { other: string; children?: ReactNode }) {
  const session = useSession();
  const description = describeConnection(connection);
  const only = selecting([], [index]);
  const kind = isDependency(connection) ? "dependency" : portOf(connection);
  return (
    <div className="wire">
      <button
        type="button"
        className="row spacer clipped"
        aria-label={description}
        onClick={() => session.select(only)}
      >
        <code className="clipped">{other}</code>
        {kind !== OUT && <Badge tone="grey">{kind}</Badge>}
      </button>
      {children}
      <IconButton
        icon={X}
        label={`Remove: ${description}`}
        onClick={() => session.redraw((it) => remove(it, only))}
      />
    </div>
  );
}

function ConnectTo({ outlet }: { outlet: Outlet }) {
  const session = useSession();
  const definition = useDefinition();
  const refusal = refusals(definition, session.types, outlet);
  const targets = definition.nodes.filter(({ id }) => !refusal(id));
  const port = outlet.port === OUT ? "" : `${outlet.port} `;
  const label = outlet.isDependency ? "Add a dependent slot" : `Connect ${port}to`;
  if (targets.length === 0) return null;
  return (
    <select
      className="muted"
      aria-label={label}
      value=""
      onChange={({ target }) => session.connect(outlet, target.value)}
    >
      <option value="">{label}…</option>
      {targets.map(({ id }) => (
        <option key={id}>{id}</option>
      ))}
    </select>
  );
}
