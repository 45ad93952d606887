/** The YAML that a definition was read from. Until it is edited, it keeps its comments that way. */

import { tryParseJson } from "../json/text";
import type { Definition } from "./definition";

const sources = new WeakMap<Definition, string>();

export function withSource(definition: Definition, source: string): Definition {
  if (tryParseJson(source) === undefined) sources.set(definition, source);
  return definition;
}

export function hasComments(definition: Definition): boolean {
  return /^\s*#/m.test(sourceOf(definition) ?? "");
}

export function sourceOf(definition: Definition): string | undefined {
  return sources.get(definition);
}
