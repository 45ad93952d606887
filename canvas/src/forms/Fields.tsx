/** A form for any object that has a JSON Schema. */

import { takesValue } from "../flow/summary";
import { fieldOf, isList, isObject, type Json, type JsonObject, withField } from "../json/value";
import { humanize } from "../ui/format";
import { Segments } from "../ui/Segments";
import { GroupField, ListField, MapField, OptionalGroupField } from "./collections";
import { type FieldProps, FormContext, useFormScope } from "./context";
import { COMPARISON, COMPOUNDS, formOf, withForm } from "./predicate";
import { ChoiceField, FlagField, JsonField, TextField } from "./scalars";
import { isPredicate, type Kind, kindOf, resolve, type Schema } from "./schema";
import { widgetFor } from "./widgets";

interface Props<T> {
  schema: Schema;
  value: T;
  /** Fields that are shown elsewhere, or not at all. */
  omit?: readonly string[];
  /** Beyond those that the schema requires. */
  required?: readonly string[];
  onChange(value: T, field: string): void;
}

const FORMS = [
  ["compare", "Compare"],
  ["all", "All of"],
  ["any", "Any of"],
  ["not", "Not"],
] as const;

const LABELS = new Map([
  ["all", "Conditions"],
  ["any", "Conditions"],
  ["not", "Condition"],
  ["ms", "Duration (ms)"],
]);

const UNKNOWN: Schema = { description: "This field is not known here. Clear it to remove it." };

export function Fields<T extends JsonObject>({
  schema,
  value,
  omit = [],
  required = [],
  onChange,
}: Props<T>) {
  const scope = useFormScope();
  const properties = new Map(Object.entries(schema.properties ?? {}));
  const names = [...new Set([...namesShown(schema, value), ...Object.keys(value)])];
  // It has a timeout and retries too, which must not be taken for the call's own.
  names.sort((a, b) => Number(a === "compensate") - Number(b === "compensate"));

  const field = (name: string) => (
    <Field
      key={name}
      name={name}
      label={LABELS.get(name) ?? humanize(name)}
      schema={inherit(name, resolve(properties.get(name) ?? UNKNOWN, scope.root), scope.dataSource)}
      value={fieldOf(value, name)}
      owner={value}
      isRequired={schema.required?.includes(name) || required.includes(name)}
      onChange={(next) => onChange(withField(value, name, next), name)}
    />
  );
  return (
    <FormContext value={{ ...scope, dataSource: value.data_source ?? scope.dataSource }}>
      {isPredicate(schema) && (
        <Segments
          label="Kind of condition"
          options={FORMS}
          value={formOf(value)}
          onChange={(form) => onChange(withForm(value, form) as T, form)}
        />
      )}
      {names.filter((name) => !omit.includes(name)).map(field)}
    </FormContext>
  );
}

/** The parts of a predicate read from its data source, unless they name their own. */
function inherit(name: string, schema: Schema, dataSource: Json | undefined): Schema {
  return name === "data_source" && dataSource ? { ...schema, default: dataSource } : schema;
}

function namesShown(schema: Schema, value: JsonObject): string[] {
  const names = Object.keys(schema.properties ?? {}).filter(
    (name) => name !== "value" || takesValue(value.operator),
  );
  if (!isPredicate(schema)) return names;
  const form = formOf(value);
  const own = form === "compare" ? COMPARISON.filter((name) => names.includes(name)) : [form];
  const ofAnyForm = new Set([...COMPARISON, ...COMPOUNDS]);
  return ["data_source", ...own, ...names.filter((name) => !ofAnyForm.has(name))];
}

export function Field(props: FieldProps) {
  const scope = useFormScope();
  const Control = widgetFor(props) ?? controlFor(props);
  const locals = [...(scope.locals ?? []), ...(props.schema["x-locals"] ?? [])];
  return (
    <FormContext value={{ ...scope, locals }}>
      <Control {...props} />
    </FormContext>
  );
}

function controlFor({ name, schema, value, owner, isRequired }: FieldProps) {
  const kind = fits(kindOf(schema), value) ? kindOf(schema) : "json";
  const isAlwaysThere = !owner || isRequired || isObject(schema.default) || name === "not";
  if (kind === "group" && !isAlwaysThere) return OptionalGroupField;
  const scalars = { choice: ChoiceField, flag: FlagField, number: TextField, text: TextField };
  return { ...scalars, group: GroupField, map: MapField, list: ListField, json: JsonField }[kind];
}

/** An imported file may hold a value of the wrong shape, which must show if it is to be mended. */
function fits(kind: Kind, value: Json | undefined): boolean {
  if (value === undefined || value === null) return true;
  if (kind === "list") return isList(value);
  return kind === "group" || kind === "map" ? isObject(value) : true;
}
