/** JSON as the server means it: numbers keep their digits, and objects the order of their keys. */

/** A number that a double would spell another way, such as 9007199254740993 or 1.0. */
export class Numeral {
  constructor(readonly text: string) {}

  valueOf(): number {
    return Number(this.text);
  }

  toString(): string {
    return this.text;
  }
}

export type Json = null | boolean | number | string | Numeral | readonly Json[] | JsonObject;
export type JsonObject = { readonly [key: string]: Json | undefined };

export function isObject(value: unknown): value is JsonObject {
  return (
    typeof value === "object" && value !== null && !isList(value) && !(value instanceof Numeral)
  );
}

export function isList(value: unknown): value is readonly Json[] {
  return Array.isArray(value);
}

export function typeOf(value: Json): string {
  if (value === null) return "null";
  if (value instanceof Numeral) return "number";
  if (isList(value)) return "list";
  return typeof value === "string" ? "text" : typeof value;
}

export function entriesOf(object: JsonObject): [string, Json][] {
  return Object.entries(object).filter((entry): entry is [string, Json] => entry[1] !== undefined);
}

/** JavaScript lists keys such as "2" first. A proxy keeps them where they were written. */
export function objectFrom(entries: readonly (readonly [string, Json])[]): JsonObject {
  const object = Object.fromEntries(entries);
  if (!entries.some(([key]) => /^\d+$/.test(key))) return object;
  const keys = [...new Set(entries.map(([key]) => key))];
  return new Proxy(object, { ownKeys: () => keys });
}

/** Unlike `object[key]`, it finds no `constructor` that the author did not write. */
export function fieldOf(object: JsonObject, key: string): Json | undefined {
  return Object.hasOwn(object, key) ? object[key] : undefined;
}

/** A copy with one field set in its place, or without it if the value is undefined. */
export function withField<T extends JsonObject>(object: T, key: string, value?: Json): T {
  const entries = entriesOf(object);
  return objectFrom(
    value === undefined ? entries.filter(([name]) => name !== key) : [...entries, [key, value]],
  ) as T;
}

export function sameJson(a: Json | undefined, b: Json | undefined): boolean {
  if (a === b) return true;
  if (a instanceof Numeral && b instanceof Numeral) return a.text === b.text;
  if (isList(a) && isList(b)) {
    return a.length === b.length && a.every((member, index) => sameJson(member, b[index]));
  }
  return isObject(a) && isObject(b) && sameJson(entriesOf(a), entriesOf(b));
}

/** The same value, with `change` applied to every string in it other than keys. */
export function mapText(value: Json, change: (text: string) => string): Json {
  if (typeof value === "string") return change(value);
  if (isList(value)) return value.map((member) => mapText(member, change));
  if (!isObject(value)) return value;
  return objectFrom(entriesOf(value).map(([key, member]) => [key, mapText(member, change)]));
}
