import { FormContext } from "../../forms/context";
import { Fields } from "../../forms/Fields";
import type { Schema } from "../../forms/schema";
import type { Finding } from "../findings";
import { useDefinition, useSession } from "../sessions";
import { FindingNotes } from "./FindingNotes";

const NOT_SETTINGS = ["name", "schema_version", "nodes", "connections"];

export function FlowPanel({ findings }: { findings: readonly Finding[] }) {
  const session = useSession();
  const definition = useDefinition();
  const schema: Schema = session.types.catalog.flow;
  return (
    <>
      <header className="panel-header">
        <div>
          <h2>Flow settings</h2>
          <p className="muted">Select a node or a connection to edit it.</p>
        </div>
      </header>
      <div className="panel-section stack">
        <FormContext value={{ root: schema }}>
          <Fields
            schema={schema}
            value={definition}
            omit={NOT_SETTINGS}
            onChange={(next, field) => session.edit(() => next, field)}
          />
        </FormContext>
      </div>
      <FindingNotes findings={findings.filter(({ node_ids }) => !node_ids?.length)} />
    </>
  );
}
