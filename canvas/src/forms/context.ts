import { createContext, use } from "react";
import type { NodeTypes } from "../flow/nodeTypes";
import type { Json, JsonObject } from "../json/value";
import type { Schema } from "./schema";

export interface FormScope {
  /** The schema that `$ref` looks things up in. */
  root: Schema;
  types?: NodeTypes;
  /** The keys of the nodes above the one that is edited. */
  slots?: readonly string[];
  /** The flow that is edited. */
  flow?: string;
  /** The names that templates can read here and not everywhere, such as `item`. */
  locals?: readonly string[];
  /** That of the predicate around these fields. */
  dataSource?: Json;
}

export const FormContext = createContext<FormScope>({ root: {} });

export const useFormScope = () => use(FormContext);

export interface FieldProps {
  name: string;
  label: string;
  schema: Schema;
  value: Json | undefined;
  /** The object that has this field. */
  owner?: JsonObject;
  isRequired?: boolean;
  onChange(value: Json | undefined): void;
}
