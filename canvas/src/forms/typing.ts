/** Between a value and the text of the field that edits it. An empty field means "not set". */

import { prettyJson, tryParseJson, writeJson } from "../json/text";
import { type Json, typeOf } from "../json/value";

export interface Notation {
  show(value: Json | undefined): string;
  read(text: string): Json | undefined;
}

const ONE_LINE = 36;

/** JSON where it is JSON, and otherwise text: `5` is a number, `"5"` and `five` are text. */
export const LOOSE: Notation = {
  show(value) {
    if (value === undefined) return "";
    if (typeof value === "string" && LOOSE.read(value) === value) return value;
    const line = writeJson(value);
    return line.length > ONE_LINE ? prettyJson(value) : line;
  },
  read(text) {
    const parsed = tryParseJson(text);
    return parsed === undefined ? text || undefined : parsed;
  },
};

export const TEXT: Notation = {
  show: (value) => (typeof value === "string" ? value : LOOSE.show(value ?? undefined)),
  read: (text) => text || undefined,
};

/** What is not a number is kept as typed, for the server to point out. */
export const NUMBER: Notation = {
  show: TEXT.show,
  read(text) {
    const parsed = tryParseJson(text);
    return parsed !== undefined && typeOf(parsed) === "number" ? parsed : TEXT.read(text.trim());
  },
};

/** Text that starts as an object or a list does, which is more likely a slip than meant. */
export function isBrokenJson(value: Json | undefined): boolean {
  return typeof value === "string" && /^\s*(\[|\{(?!\{))/.test(value) && !tryParseJson(value);
}
