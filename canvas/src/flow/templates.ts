/** Finds and rewrites the paths that templates read, such as `nodes.crm.tier`. */

export type Rewrite = (path: readonly string[]) => readonly string[];

const NAME = String.raw`(?:[A-Za-z_]\w*|"(?:[^"\\]|\\.)*")`;
const LITERAL = String.raw`'(?:[^'\\]|\\.)*'|\x60(?:[^\x60\\]|\\.)*\x60`;
const BRACE = new RegExp(`${LITERAL}|${NAME}|[{}]`, "g");
const PATH = new RegExp(String.raw`${LITERAL}|(\.\s*)?(${NAME}(?:\s*\.\s*${NAME})*)`, "g");
const STEP = new RegExp(NAME, "g");

export function rewriteTemplates(text: string, rewrite: Rewrite): string {
  let [done, position] = ["", 0];
  for (;;) {
    const start = text.indexOf("{{", position);
    const end = start < 0 ? undefined : closingBraces(text, start + 2);
    if (end === undefined) return done + text.slice(position);
    done += text.slice(position, start) + rewriteExpression(text.slice(start, end), rewrite);
    position = end;
  }
}

/** Braces in quotes do not count, nor do those of an object in the expression. */
function closingBraces(text: string, from: number): number | undefined {
  let depth = 0;
  BRACE.lastIndex = from;
  for (const { 0: token, index } of text.matchAll(BRACE)) {
    if (depth === 0 && text.startsWith("}}", index)) return index;
    depth += Number(token === "{") - Number(token === "}");
  }
}

/** Quoted text is left alone, and so is a path that continues another, as in `a[0].nodes.crm`. */
export function rewriteExpression(expression: string, rewrite: Rewrite): string {
  return expression.replace(PATH, (whole, dot?: string, path?: string) => {
    if (dot || !path) return whole;
    const before = (path.match(STEP) ?? []).map((step) => step.replace(/^"(.*)"$/, "$1"));
    const after = rewrite(before);
    let index = -1;
    return path.replace(STEP, (step) => {
      const name = after[++index];
      return name === undefined || name === before[index] ? step : quoted(name);
    });
  });
}

function quoted(name: string): string {
  return /^[A-Za-z_]\w*$/.test(name) ? name : JSON.stringify(name);
}
