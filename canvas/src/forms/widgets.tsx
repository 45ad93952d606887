/** Controls that know the product. A schema asks for one with `x-widget`. */

import { useQuery } from "@tanstack/react-query";
import { ArrowRight } from "lucide-react";
import type { ComponentType } from "react";
import { flowsQuery } from "../api/queries";
import { Link, to } from "../app/location";
import { textOf } from "../flow/definition";
import { SLOT_SOURCE } from "../flow/rename";
import { OPERATORS } from "../flow/summary";
import { humanize } from "../ui/format";
import { GroupField } from "./collections";
import { type FieldProps, FormContext, useFormScope } from "./context";
import { NameInput } from "./inputs";
import { Labelled } from "./Labelled";
import { ChoiceField, JsonField } from "./scalars";

const NAMES = new Intl.ListFormat("en-GB");
const ON_SKIP = new Map([
  ["skip_b", "Skip it too"],
  ["run_anyway", "Run it anyway"],
]);

export function widgetFor({ name, schema }: FieldProps): ComponentType<FieldProps> | undefined {
  if (name === "operator" && schema.enum) return OperatorField;
  if (name === "on_skip" && schema.enum) return OnSkipField;
  if (name === "port" && schema.type === "string") return PortField;
  const widgets = {
    adapter: AdapterField,
    args: ArgsField,
    data_source: DataSourceField,
    flow: FlowField,
  };
  return new Map(Object.entries(widgets)).get(schema["x-widget"] ?? "");
}

function AdapterField(props: FieldProps) {
  const adapters = useFormScope().types?.catalog.adapters ?? [];
  const kinds = new Map(adapters.map(({ name, kind }) => [name, kind]));
  const describe = (name: string) => `${name} (${kinds.get(name) ?? "unknown"})`;
  return <ChoiceField {...props} options={[...kinds.keys()]} describe={describe} />;
}

function ArgsField(props: FieldProps) {
  const scope = useFormScope();
  const root = scope.types?.argsOf(props.owner?.adapter);
  if (!root) return props.value === undefined ? null : <JsonField {...props} />;
  const locals = NAMES.format((scope.locals ?? []).map((name) => `\`${name}\``));
  const help = locals && `Templates here can also read ${locals}.`;
  return (
    <FormContext value={{ ...scope, root }}>
      <GroupField {...props} label="Arguments" help={help} schema={root} />
    </FormContext>
  );
}

function FlowField(props: FieldProps) {
  const own = useFormScope().flow;
  const { data: flows, error } = useQuery(flowsQuery);
  const options = (flows ?? []).filter((it) => !it.retired && it.name !== own).map((it) => it.name);
  const describe = (name: string) =>
    !flows || options.includes(name) ? name : `${name} (cannot be called)`;
  const lack = flows && options.length === 0 ? "No other flow has been published." : undefined;
  const description = error?.message ?? lack ?? props.schema.description;
  const chosen = textOf(props.value);
  return (
    <div className="field">
      <ChoiceField {...props} schema={{ description }} options={options} describe={describe} />
      {options.includes(chosen) && (
        <Link className="link" href={to.editor(chosen)}>
          Open {chosen} <ArrowRight size={12} />
        </Link>
      )}
    </div>
  );
}

function DataSourceField(props: FieldProps) {
  const { slots = [] } = useFormScope();
  const options = [...(props.schema.examples ?? []), ...slots.map((key) => SLOT_SOURCE + key)];
  const describe = (source: string) =>
    source.startsWith(SLOT_SOURCE)
      ? `Result of ${source.slice(SLOT_SOURCE.length)}`
      : humanize(source);
  const schema = { ...props.schema, description: undefined };
  return <ChoiceField {...props} schema={schema} options={options} describe={describe} />;
}

function OperatorField(props: FieldProps) {
  const describe = (name: string) => OPERATORS.get(name)?.words ?? name;
  return <ChoiceField {...props} isRequired describe={describe} />;
}

function OnSkipField(props: FieldProps) {
  return <ChoiceField {...props} describe={(name) => ON_SKIP.get(name) ?? name} />;
}

function PortField({ label, value, isRequired, onChange }: FieldProps) {
  const refuse = (port: string) => (port ? undefined : "A port needs a name.");
  return (
    <Labelled label={label} isRequired={isRequired}>
      {({ id }) => <NameInput id={id} value={textOf(value)} refuse={refuse} onChange={onChange} />}
    </Labelled>
  );
}
