import type { FlowNode } from "../../flow/definition";
import { Fields } from "../../forms/Fields";
import type { Schema } from "../../forms/schema";
import { withField } from "../../json/value";
import { Segments } from "../../ui/Segments";

const FORMS = [
  ["call", "Make a call"],
  ["flow", "Run a flow"],
] as const;

const FIELDS = { call: ["call"], flow: ["flow", "input"] };

interface Props {
  schema: Schema;
  value: FlowNode;
  omit: readonly string[];
  onChange(node: FlowNode, field: string): void;
}

/** A for-each has a `call` or a `flow`, so only the fields of one of them are offered. */
export function ForEachFields({ schema, value, omit, onChange }: Props) {
  const [form, other] = value.call ? (["call", "flow"] as const) : (["flow", "call"] as const);
  const change = () => {
    const bare = FIELDS[form].reduce((node, field) => withField(node, field), value);
    onChange(other === "call" ? withField(bare, "call", {}) : bare, `as ${other}`);
  };
  return (
    <>
      <Segments
        label="For each item"
        options={FORMS}
        value={form}
        onChange={(chosen) => chosen === other && change()}
      />
      <Fields
        {...{ schema, value, onChange }}
        omit={[...omit, ...FIELDS[other].filter((field) => !(field in value))]}
        required={[form]}
      />
    </>
  );
}
