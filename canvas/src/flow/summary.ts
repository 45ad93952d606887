/** The line under a node's title: what it does, as far as a few words can say. */

import { writeJson } from "../json/text";
import { isList, isObject, type Json, type JsonObject } from "../json/value";
import { duration, humanize } from "../ui/format";
import { type FlowNode, isWait, keyOf, textOf } from "./definition";
import { FOR_EACH, JOB } from "./nodeTypes";

export const OPERATORS = new Map([
  ["eq", { sign: "=", words: "equals" }],
  ["neq", { sign: "≠", words: "does not equal" }],
  ["gt", { sign: ">", words: "is greater than" }],
  ["gte", { sign: "≥", words: "is at least" }],
  ["lt", { sign: "<", words: "is less than" }],
  ["lte", { sign: "≤", words: "is at most" }],
  ["in", { sign: "in", words: "is one of" }],
  ["not_in", { sign: "not in", words: "is not one of" }],
  ["present", { sign: "present", words: "is present" }],
  ["absent", { sign: "absent", words: "is absent" }],
]);

export function takesValue(operator: unknown): boolean {
  return operator !== "present" && operator !== "absent";
}

const TITLES = new Map([
  ["flow.call", "Sub-flow"],
  [FOR_EACH, "For each"],
  [JOB, "Job of a batch"],
  ["wait.signal", "Wait for signal"],
]);

export function typeTitle(type: string): string {
  return TITLES.get(type) ?? humanize(type.replace(/^(router|util)\./, ""));
}

export function summaryOf(node: FlowNode): string {
  if (node.type === "request" || node.type === "source") return "The flow starts here";
  if (node.adapter) return callSummary(node);
  if (node.type === "flow.call" && node.flow) return `Runs ${textOf(node.flow)}`;
  if (node.type === FOR_EACH) return forEachSummary(node);
  if (isWait(node)) return waitSummary(node);
  if (node.type === "merge") return `Merge · ${textOf(node.strategy) || "keyed"}`;
  if (node.type === "response") return `Response · ${textOf(node.status) || 200}`;
  if (node.cases && node.field_path) return `Switch on ${textOf(node.field_path)}`;
  return predicateSummary(node) || (node.ms ? `Wait ${textOf(node.ms)} ms` : typeTitle(node.type));
}

function forEachSummary({ call, flow }: FlowNode): string {
  const work = isObject(call) ? callSummary(call) : flow && `runs ${textOf(flow)}`;
  return work ? `Each: ${work}` : "For each";
}

function waitSummary(node: FlowNode): string {
  const awaited = node.approval ? "Approval" : `Event ${keyOf(node)}`;
  const limit = Number(node.timeout_ms);
  return limit > 0 ? `${awaited} · within ${duration(limit)}` : awaited;
}

/** Whether it, its call for each item or one of its fallbacks has a `compensate`. */
export function isUndoable(node: FlowNode): boolean {
  const calls = [node, node.call, ...(isList(node.fallback) ? node.fallback : [])];
  return calls.some((call) => isObject(call) && isObject(call.compensate));
}

function callSummary({ adapter, args }: JsonObject): string {
  const { method, path, name } = isObject(args) ? args : ({} as JsonObject);
  const target = [method, path ?? name].map(textOf).filter(Boolean).join(" ");
  return [textOf(adapter), target.replace(/\{\{.*?\}\}/g, "…")].filter(Boolean).join(" · ");
}

function predicateSummary(part: Json | undefined): string {
  if (!isObject(part)) return "";
  if (isList(part.all)) return part.all.map(nested).join(" and ");
  if (isList(part.any)) return part.any.map(nested).join(" or ");
  if (part.not) return `not (${predicateSummary(part.not)})`;
  const sign = OPERATORS.get(textOf(part.operator))?.sign;
  if (!sign) return "";
  const { value = "" } = part;
  const subject = textOf(part.field_path) || textOf(part.data_source) || "input";
  const shown = typeof value === "string" ? value : writeJson(value);
  return `${subject} ${sign} ${takesValue(part.operator) ? shown : ""}`.trim();
}

function nested(part: Json): string {
  const isCompound = isObject(part) && (part.all || part.any);
  return isCompound ? `(${predicateSummary(part)})` : predicateSummary(part) || "…";
}
