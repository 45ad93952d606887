/** A predicate is one comparison, or `all`, `any` or `not` over further predicates. */

import { entriesOf, isList, isObject, type JsonObject, objectFrom } from "../json/value";

export type Form = "compare" | "all" | "any" | "not";

export const COMPARISON = ["field_path", "operator", "value", "on_missing"];
export const COMPOUNDS = ["all", "any", "not"] as const;

export function formOf(predicate: JsonObject): Form {
  return COMPOUNDS.find((form) => predicate[form]) ?? "compare";
}

/** What has been written is kept as the first part, and comes back from there. */
export function withForm(predicate: JsonObject, form: Form): JsonObject {
  const current = formOf(predicate);
  if (form === current) return predicate;
  const isOwn = ([key]: [string, unknown]) => [...COMPARISON, ...COMPOUNDS].includes(key);
  const rest = entriesOf(predicate).filter((entry) => !isOwn(entry));
  const whole = objectFrom(entriesOf(predicate).filter(isOwn));
  const inner = current === "compare" ? whole : predicate[current];
  const parts = isList(inner) ? inner : [inner ?? {}];

  if (form === "not") return objectFrom([...rest, ["not", whole]]);
  if (current === "not" && isObject(inner))
    return withForm(objectFrom([...rest, ...entriesOf(inner)]), form);
  if (form !== "compare") return objectFrom([...rest, [form, parts]]);
  const [first] = parts;
  return withForm(objectFrom([...rest, ...(isObject(first) ? entriesOf(first) : [])]), "compare");
}
