/** The controls for single values. */

import { useId } from "react";
import { textOf } from "../flow/definition";
import { type Json, sameJson, typeOf } from "../json/value";
import { duration } from "../ui/format";
import { Sentence } from "../ui/Sentence";
import { type FieldProps, useFormScope } from "./context";
import { TypedInput } from "./inputs";
import { Labelled } from "./Labelled";
import { isBrokenJson, LOOSE, NUMBER, TEXT } from "./typing";

function useTemplateExample(): string {
  return `{{ ${useFormScope().locals?.findLast((name) => name !== "index") ?? "template"} }}`;
}

export function TextField({ name, label, schema, value, isRequired, onChange }: FieldProps) {
  const isNumber = schema.type !== "string";
  const isCode = schema["x-template"] || /path|query|key/.test(name);
  const example = useTemplateExample();
  const ms = name.endsWith("_ms") ? Number(value ?? schema.default) : 0;
  const template = schema["x-template"] && !isRequired ? example : undefined;
  const aside = ms >= 1000 ? duration(ms) : template;
  return (
    <Labelled label={label} help={schema.description} isRequired={isRequired} aside={aside}>
      {(control) => (
        <TypedInput
          {...control}
          className={isCode ? "mono" : undefined}
          notation={isNumber ? NUMBER : TEXT}
          inputMode={isNumber ? "decimal" : undefined}
          isOneLine={isNumber || /label|path|name|key/.test(name)}
          placeholder={textOf(schema.default)}
          value={value}
          onChange={onChange}
        />
      )}
    </Labelled>
  );
}

export function JsonField({ label, schema, value, isRequired, onChange }: FieldProps) {
  const error = isBrokenJson(value) ? "This is not valid JSON, so it counts as text." : undefined;
  const isTemplate = schema["x-template"] && typeof value === "string" && value.includes("{{");
  const aside = value === undefined ? undefined : isTemplate ? "template" : typeOf(value);
  const example = useTemplateExample();
  const hint = schema["x-template"] ? `Text, JSON or ${example}` : "JSON";
  return (
    <Labelled {...{ label, error, aside, isRequired }} help={schema.description}>
      {(control) => (
        <TypedInput
          {...control}
          className="mono"
          notation={LOOSE}
          placeholder={LOOSE.show(schema.default ?? undefined) || hint}
          value={value}
          onChange={onChange}
        />
      )}
    </Labelled>
  );
}

export function FlagField({ label, schema, value, onChange }: FieldProps) {
  const id = useId();
  return (
    <div className="field">
      <label className="flag">
        <input
          type="checkbox"
          aria-describedby={id}
          checked={Boolean(value ?? schema.default)}
          onChange={({ target }) =>
            onChange(target.checked === schema.default ? undefined : target.checked)
          }
        />
        {label}
      </label>
      {schema.description && (
        <p id={id} className="help">
          <Sentence>{schema.description}</Sentence>
        </p>
      )}
    </div>
  );
}

interface ChoiceProps extends FieldProps {
  options?: readonly Json[];
  describe?(option: string): string;
}

/** A value that is not on offer stays on show, so that looking at it does not change it. */
export function ChoiceField(props: ChoiceProps) {
  const { label, schema, isRequired, describe = (option) => option, onChange } = props;
  const offered = props.options ?? schema.enum ?? [schema.const ?? null];
  const usual = schema.default === "" ? undefined : (schema.default ?? undefined);
  const value = props.value ?? usual;
  const isOffered = value === undefined || offered.some((option) => sameJson(option, value));
  const options = isOffered ? offered : [...offered, value];
  const choose = (text: string) => {
    const chosen = options.find((option) => TEXT.show(option) === text);
    onChange(sameJson(chosen, usual) ? undefined : chosen);
  };
  return (
    <Labelled label={label} help={schema.description} isRequired={isRequired}>
      {(control) => (
        <select
          {...control}
          value={TEXT.show(value)}
          onChange={({ target }) => choose(target.value)}
        >
          {usual === undefined && <option value="">{isRequired ? "Choose…" : "Not set"}</option>}
          {options.map(TEXT.show).map((option) => (
            <option key={option} value={option}>
              {describe(option)}
            </option>
          ))}
        </select>
      )}
    </Labelled>
  );
}
