/** The controls for values that hold other values. */

import { ArrowUp, Plus, X } from "lucide-react";
import type { ReactNode } from "react";
import { freeName, swapped } from "../flow/edits";
import {
  entriesOf,
  fieldOf,
  isList,
  isObject,
  type Json,
  type JsonObject,
  objectFrom,
  sameJson,
  withField,
} from "../json/value";
import { IconButton } from "../ui/IconButton";
import { Sentence } from "../ui/Sentence";
import { type FieldProps, useFormScope } from "./context";
import { Field, Fields } from "./Fields";
import { NameInput, TypedInput } from "./inputs";
import { kindOf, resolve, type Schema } from "./schema";
import { LOOSE, TEXT } from "./typing";

export function Group(props: {
  label: string;
  help?: string;
  action?: ReactNode;
  children: ReactNode;
}) {
  return (
    <fieldset className="group" aria-label={props.label}>
      <div className="field-head">
        <strong>{props.label}</strong>
        {props.action}
      </div>
      {props.help && (
        <p className="help">
          <Sentence>{props.help}</Sentence>
        </p>
      )}
      {props.children}
    </fieldset>
  );
}

function AddButton({ to, onClick }: { to: string; onClick(): void }) {
  return (
    <button type="button" className="link" aria-label={`Add to ${to}`} onClick={onClick}>
      <Plus size={13} /> Add
    </button>
  );
}

export function GroupField(props: FieldProps & { help?: string }) {
  const { name, label, help, schema, value, isRequired, onChange } = props;
  const keepsEmpty = isRequired || name === "not";
  return (
    <Group label={label} help={help}>
      <div className="nested">
        <Fields
          schema={schema}
          value={isObject(value) ? value : ownDefaults(schema)}
          onChange={(next) => onChange(keepsEmpty || entriesOf(next).length ? next : undefined)}
        />
      </div>
    </Group>
  );
}

/** A group's default may differ from its fields', and is lost once any of them is set. */
function ownDefaults({ default: usual, properties }: Schema): JsonObject {
  const entries = isObject(usual) ? entriesOf(usual) : [];
  return objectFrom(entries.filter(([key, it]) => !sameJson(it, properties?.[key]?.default)));
}

/** Its fields show once it has been added. */
export function OptionalGroupField({ label, schema, value, onChange }: FieldProps) {
  const isThere = isObject(value);
  const Icon = isThere ? X : Plus;
  const verb = isThere ? "Remove" : "Add";
  const toggle = (
    <button
      type="button"
      className="link"
      aria-label={`${verb} ${label}`}
      onClick={() => onChange(isThere ? undefined : {})}
    >
      <Icon size={13} /> {verb}
    </button>
  );
  return (
    <Group label={label} help={schema.description} action={toggle}>
      {isThere && (
        <div className="nested">
          <Fields schema={schema} value={value} onChange={(next) => onChange(next)} />
        </div>
      )}
    </Group>
  );
}

export function ListField({ name, label, schema, value, onChange }: FieldProps) {
  const itemSchema = resolve(schema.items ?? {}, useFormScope().root);
  const items = isList(value) ? value : [];
  const blank = kindOf(itemSchema) === "group" ? {} : "";
  const set = (next: readonly Json[]) => onChange(next.length ? next : undefined);
  const hasRoom = items.length < (schema.maxItems ?? Infinity);
  const add = hasRoom && <AddButton to={label} onClick={() => set([...items, blank])} />;
  return (
    <Group label={label} help={schema.description} action={add}>
      {items.map((item, index) => {
        const title = `${label.replace(/s$/, "")} ${index + 1}`;
        return (
          <div key={title} className="item">
            <Field
              {...{ name, label: title, schema: itemSchema, value: item }}
              onChange={(next = blank) => set(items.with(index, next))}
            />
            <div className="item-actions">
              {index > 0 && (
                <IconButton
                  icon={ArrowUp}
                  label={`Move ${title} up`}
                  onClick={() => set(swapped(items, index, index - 1))}
                />
              )}
              <IconButton
                icon={X}
                label={`Remove ${title}`}
                onClick={() => set(items.toSpliced(index, 1))}
              />
            </div>
          </div>
        );
      })}
    </Group>
  );
}

export function MapField({ label, schema, value, onChange }: FieldProps) {
  const members = resolve(schema.additionalProperties as Schema, useFormScope().root);
  const object = isObject(value) ? value : {};
  const entries = entriesOf(object);
  const set = (key: string, member?: Json) => {
    const next = withField(object, key, member);
    onChange(entriesOf(next).length ? next : undefined);
  };
  const add = () => set(freeName("name", new Set(Object.keys(object))), "");
  const refuse = (key: string) =>
    fieldOf(object, key) === undefined ? undefined : "That name is in use.";
  return (
    <Group label={label} help={schema.description} action={<AddButton to={label} onClick={add} />}>
      {entries.map(([key, member], index) => (
        <div key={index} className="pair">
          <NameInput
            aria-label={`${label} name ${index + 1}`}
            value={key}
            refuse={refuse}
            onChange={(renamed) => onChange(objectFrom(entries.with(index, [renamed, member])))}
          />
          <TypedInput
            aria-label={`${label} value ${index + 1}`}
            className="mono"
            notation={members.type === "string" ? TEXT : LOOSE}
            value={member === "" ? undefined : member}
            onChange={(next = "") => set(key, next)}
          />
          <IconButton icon={X} label={`Remove ${key}`} onClick={() => set(key)} />
        </div>
      ))}
    </Group>
  );
}
