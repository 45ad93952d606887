/** Reads and writes JSON without the losses of `JSON.parse` and `JSON.stringify`. */

import { entriesOf, isList, isObject, type Json, Numeral, objectFrom } from "./value";

/** Throws the browser's own SyntaxError for text that is not JSON. */
export function parseJson(text: string): Json {
  JSON.parse(text);
  return new Reader(text).value();
}

export function tryParseJson(text: string): Json | undefined {
  try {
    return parseJson(text);
  } catch {
    return undefined;
  }
}

export function writeJson(value: Json): string {
  return write(value, "", "");
}

export function prettyJson(value: Json): string {
  return write(value, "\n", "  ");
}

function write(value: Json, newline: string, indent: string): string {
  const inner = newline + indent;
  const enclose = (open: string, members: string[], close: string) =>
    members.length ? open + inner + members.join(`,${inner}`) + newline + close : open + close;
  if (isList(value)) {
    const members = value.map((member) => write(member, inner, indent));
    return enclose("[", members, "]");
  }
  if (isObject(value)) {
    const members = entriesOf(value).map(
      ([key, member]) => JSON.stringify(key) + (indent ? ": " : ":") + write(member, inner, indent),
    );
    return enclose("{", members, "}");
  }
  return value instanceof Numeral ? value.text : JSON.stringify(value);
}

/** Trusts that its text is valid, and so treats commas and colons as spaces. */
class Reader {
  private readonly token = /[\s,:]*([[\]{}"]|[^\s,\]}]+)/y;

  constructor(private readonly text: string) {}

  value(token = this.next()): Json {
    if (token === '"') return this.string();
    if (token === "[") return this.until("]", (first) => this.value(first));
    if (token === "{") return objectFrom(this.until("}", () => [this.string(), this.value()]));
    const scalar = JSON.parse(token);
    return String(scalar) === token ? scalar : new Numeral(token);
  }

  private next(): string {
    return this.token.exec(this.text)?.[1] ?? "";
  }

  private until<T>(close: string, read: (first: string) => T): T[] {
    const members: T[] = [];
    for (let token = this.next(); token !== close; token = this.next()) members.push(read(token));
    return members;
  }

  private string(): string {
    const start = this.token.lastIndex;
    let end = start;
    while (this.text[end] !== '"') end += this.text[end] === "\\" ? 2 : 1;
    this.token.lastIndex = end + 1;
    return JSON.parse(this.text.slice(start - 1, end + 1));
  }
}
