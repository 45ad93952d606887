/** The part of JSON Schema that decides how a field is shown. The server does the validating. */

import type { Json } from "../json/value";

export interface Schema {
  $ref?: string;
  $defs?: Record<string, Schema>;
  anyOf?: Schema[];
  type?: string;
  enum?: Json[];
  const?: Json;
  default?: Json;
  description?: string;
  examples?: Json[];
  properties?: Record<string, Schema>;
  required?: string[];
  additionalProperties?: Schema | boolean;
  items?: Schema;
  maxItems?: number;
  "x-locals"?: string[];
  "x-template"?: "text" | "json";
  "x-widget"?: string;
}

export type Kind = "choice" | "flag" | "number" | "text" | "group" | "map" | "list" | "json";

/** Follows `$ref`, and sees through "or null": an empty field is simply left out. */
export function resolve(schema: Schema, root: Schema): Schema {
  const { $ref, anyOf, ...own } = schema;
  const options = anyOf?.filter(({ type }) => type !== "null");
  const inner = $ref
    ? root.$defs?.[$ref.replace("#/$defs/", "")]
    : options?.length === 1 && options[0];
  return inner ? { ...resolve(inner, root), ...own } : own;
}

/** What no other control can hold is edited as JSON, so every schema gets a form. */
export function kindOf(schema: Schema): Kind {
  if (schema.enum || schema.const !== undefined) return "choice";
  if (schema.type === "boolean") return "flag";
  if (schema.type === "integer" || schema.type === "number") return "number";
  if (schema.type === "string") return "text";
  if (schema.type === "array" && schema.items) return "list";
  if (schema.properties) return "group";
  return typeof schema.additionalProperties === "object" ? "map" : "json";
}

export function isPredicate({ properties = {} }: Schema): boolean {
  return ["operator", "all", "any", "not"].every((name) => name in properties);
}
