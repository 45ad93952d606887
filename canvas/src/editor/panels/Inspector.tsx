import { CopyPlus, Trash2 } from "lucide-react";
import { Button } from "../../ui/Button";
import { counted } from "../../ui/format";
import type { Finding } from "../findings";
import { useDefinition, useEditor, useSession } from "../sessions";
import { ConnectionPanel } from "./ConnectionPanel";
import { FlowPanel } from "./FlowPanel";
import { NodePanel } from "./NodePanel";

/** The panel for whatever is selected. */
export function Inspector({ findings }: { findings: readonly Finding[] }) {
  const { nodes, connections } = useDefinition();
  const selection = useEditor((state) => state.selection);
  const count = selection.nodes.size + selection.connections.size;
  const place = nodes.findIndex(({ id }) => selection.nodes.has(id));
  const [index = -1] = selection.connections;
  const [node, connection] = [nodes[place], connections[index]];

  const panel = () => {
    if (count > 1) return <SeveralPanel />;
    // Keyed by its place, not its id, so that the panel keeps the focus through a rename.
    if (node) return <NodePanel key={place} node={node} findings={findings} />;
    if (connection) return <ConnectionPanel key={index} index={index} connection={connection} />;
    return <FlowPanel findings={findings} />;
  };
  return (
    <aside className="panel inspector" aria-label="Properties">
      {panel()}
    </aside>
  );
}

function SeveralPanel() {
  const session = useSession();
  const { nodes, connections } = useEditor((state) => state.selection);
  return (
    <>
      <header className="panel-header">
        <h2>
          {counted(nodes.size, "node")} and {counted(connections.size, "connection")}
        </h2>
      </header>
      <div className="panel-section row">
        <Button
          icon={CopyPlus}
          disabled={!nodes.size}
          onClick={() => session.paste(session.copy())}
        >
          Duplicate
        </Button>
        <Button icon={Trash2} look="danger" onClick={session.removeSelected}>
          Delete
        </Button>
      </div>
    </>
  );
}
