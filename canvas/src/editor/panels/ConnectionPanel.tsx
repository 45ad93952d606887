import { ArrowRight, Trash2 } from "lucide-react";
import { type Connection, isDependency, OUT, portOf } from "../../flow/definition";
import { selecting, updateConnection } from "../../flow/edits";
import { FormContext } from "../../forms/context";
import { Fields } from "../../forms/Fields";
import type { Schema } from "../../forms/schema";
import { Badge } from "../../ui/Badge";
import { IconButton } from "../../ui/IconButton";
import { useSession } from "../sessions";

const DRAWN = ["from", "to", "port", "type"];

export function ConnectionPanel({ index, connection }: { index: number; connection: Connection }) {
  const session = useSession();
  // A primary connection has no options, but any that a file gave it must show.
  const schema: Schema = isDependency(connection) ? session.types.catalog.connection : {};
  const end = (id: string) => (
    <button
      type="button"
      className="link mono clipped"
      onClick={() => session.select(selecting([id]))}
    >
      {id}
    </button>
  );
  return (
    <>
      <header className="panel-header">
        <h2 className="spacer">{isDependency(connection) ? "Dependency" : "Connection"}</h2>
        <IconButton icon={Trash2} label="Delete connection" onClick={session.removeSelected} />
      </header>
      <div className="panel-section stack">
        <p className="row">
          {end(connection.from)}
          {portOf(connection) !== OUT && <Badge tone="grey">{portOf(connection)}</Badge>}
          <ArrowRight size={14} aria-label="to" />
          {end(connection.to)}
        </p>
        <p className="help">
          {isDependency(connection)
            ? "The second slot waits for the first, without taking it as its input."
            : "The first node's output is an input of the second."}
        </p>
        <FormContext value={{ root: schema }}>
          <Fields
            schema={schema}
            value={connection}
            omit={DRAWN}
            onChange={(next) => session.edit((it) => updateConnection(it, index, next))}
          />
        </FormContext>
      </div>
    </>
  );
}
