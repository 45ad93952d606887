import { CopyPlus, Trash2 } from "lucide-react";
import {
  type Definition,
  type FlowNode,
  keyOf,
  takesName,
  textOf,
  titleOf,
} from "../../flow/definition";
import { updateNode } from "../../flow/edits";
import { FOR_EACH, type NodeTypes } from "../../flow/nodeTypes";
import { typeTitle } from "../../flow/summary";
import { ancestorsOf } from "../../flow/topology";
import { FormContext } from "../../forms/context";
import { Field, Fields } from "../../forms/Fields";
import { NameInput } from "../../forms/inputs";
import { Labelled } from "../../forms/Labelled";
import type { Schema } from "../../forms/schema";
import { NodeIcon } from "../../graph/NodeIcon";
import { withField } from "../../json/value";
import { IconButton } from "../../ui/IconButton";
import { Sentence } from "../../ui/Sentence";
import type { Finding } from "../findings";
import { useDefinition, useSession } from "../sessions";
import { FindingNotes } from "./FindingNotes";
import { ForEachFields } from "./ForEachFields";
import { Wiring } from "./Wiring";

const COMMON = ["id", "type", "label", "position"];
const IDENTIFIER = /^[\p{XID_Start}_]\p{XID_Continue}{0,99}$/u;

export function NodePanel({ node, findings }: { node: FlowNode; findings: readonly Finding[] }) {
  const session = useSession();
  const definition = useDefinition();
  const { types } = session;
  const declared = types.of(node);
  const schema: Schema = declared?.fields ?? {};
  const update = (next: FlowNode, field: string) =>
    session.edit((it) => updateNode(it, next), `${node.id}.${field}`);
  const OwnFields = node.type === FOR_EACH ? ForEachFields : Fields;
  const slots = slotsAbove(definition, types, node);

  return (
    <>
      <header className="panel-header">
        <NodeIcon type={node.type} category={declared?.category} />
        <div className="spacer clipped">
          <h2 className="clipped">{titleOf(node)}</h2>
          <p className="muted clipped">{typeTitle(node.type)}</p>
        </div>
        <div className="tools">
          <IconButton
            icon={CopyPlus}
            label="Duplicate node"
            onClick={() => session.paste(session.copy())}
          />
          <IconButton icon={Trash2} label="Delete node" onClick={session.removeSelected} />
        </div>
      </header>
      <div className="panel-section stack">
        <p className="help">
          <Sentence>{declared?.description ?? "This server has no such node type."}</Sentence>
        </p>

        <NameField node={node} field="id" label="Id" />
        <Field
          {...{ name: "label", label: "Label", schema: { type: "string" }, value: node.label }}
          onChange={(label) => update(withField(node, "label", label), "label")}
        />
        <FormContext value={{ root: schema, types, slots, flow: session.name }}>
          <OwnFields
            schema={schema}
            value={node}
            omit={takesName(node) ? [...COMMON, "name"] : COMMON}
            onChange={update}
          />
        </FormContext>
        {takesName(node) && (
          <NameField
            node={node}
            field="name"
            label="Name"
            help={schema.properties?.name?.description}
          />
        )}
      </div>
      <Wiring node={node} />
      <FindingNotes findings={findings.filter(({ node_ids }) => node_ids?.includes(node.id))} />
    </>
  );
}

/** The id, or the name that is its key. Whatever refers to the node follows it. */
function NameField(props: { node: FlowNode; field: "id" | "name"; label: string; help?: string }) {
  const { node, field, label, help } = props;
  const session = useSession();
  const refuse = (name: string) => {
    const others = session.definition.nodes.filter((other) => other !== node);
    if (others.some((it) => it.id === name || keyOf(it) === name))
      return "Another node has that name.";
    if (field === "id" && !IDENTIFIER.test(name))
      return "Use letters, digits and _, with no digit first.";
  };
  return (
    <Labelled label={label} help={help}>
      {(control) => (
        <NameInput
          {...control}
          value={textOf(node[field])}
          placeholder={node.id}
          refuse={refuse}
          onChange={(name) => session.rename(node.id, withField(node, field, name || undefined))}
        />
      )}
    </Labelled>
  );
}

function slotsAbove(definition: Definition, types: NodeTypes, node: FlowNode): string[] {
  const above = ancestorsOf(definition, node.id);
  return definition.nodes.filter((it) => above.has(it.id) && !types.isEntry(it)).map(keyOf);
}
