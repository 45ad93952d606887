import {
  ArrowDownToLine,
  ArrowUpFromLine,
  Braces,
  Combine,
  Database,
  Diamond,
  Flag,
  Funnel,
  Hourglass,
  LifeBuoy,
  ListTodo,
  Merge,
  NotebookPen,
  Plug,
  Puzzle,
  Quote,
  Repeat,
  ShieldCheck,
  Split,
  Timer,
  Workflow,
} from "lucide-react";
import "./graph.css";

/** Only looks are listed here. A type that is not gets the puzzle piece, and works all the same. */
const ICONS = new Map([
  ["request", ArrowDownToLine],
  ["source", ArrowDownToLine],
  ["response", ArrowUpFromLine],
  ["slot", Database],
  ["adapter", Plug],
  ["flow.call", Workflow],
  ["flow.foreach", Repeat],
  ["flow.job", ListTodo],
  ["wait.signal", Hourglass],
  ["decision", Diamond],
  ["transform", Braces],
  ["template.string", Quote],
  ["merge", Merge],
  ["router.filter", Funnel],
  ["router.switch", Split],
  ["router.all", Combine],
  ["router.race", Flag],
  ["router.try", LifeBuoy],
  ["util.guard", ShieldCheck],
  ["util.delay", Timer],
  ["util.log", NotebookPen],
]);

const TONES = new Map([
  ["flow", "accent"],
  ["call", "blue"],
  ["routing", "violet"],
  ["data", "teal"],
  ["utility", "grey"],
]);

export function NodeIcon({ type, category = "" }: { type: string; category?: string }) {
  const Icon = ICONS.get(type) ?? Puzzle;
  return (
    <span className="node-icon" data-tone={TONES.get(category) ?? "orange"}>
      <Icon />
    </span>
  );
}
