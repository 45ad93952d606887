/** Finds and rewrites the paths that templates read, such as `nodes.crm.tier`. */

export type Rewrite = (path: readonly string[]) => readonly string[];

const NAME = String.raw`(?:[A-Za-z_]\w*|"(?:[^"\\]|\\.)*")`;
const LITERAL = String.raw`'(?:[^'\\]|\\.)*'|\x60(?:[^\x60\\]|\\.)*\x60`;
const TEMPLATE = new RegExp(String.raw`\{\{(?:${LITERAL}|${NAME}|[^'"\x60\w]|\d)*?\}\}(?!\})`, "g");
const PATH = new RegExp(String.raw`${LITERAL}|(\.\s*)?(${NAME}(?:\s*\.\s*${NAME})*)`, "g");
const STEP = new RegExp(NAME, "g");

export function rewriteTemplates(text: string, rewrite: Rewrite): string {
  if (!text.includes("}}")) return text;
  return text.replace(TEMPLATE, (template) => rewriteExpression(template, rewrite));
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
