/** Short names for the API's types. `make lint` generates them from the OpenAPI document. */

import type { components } from "../../generated/api";

type Schemas = components["schemas"];

export type Approval = Schemas["Approval"];
export type Attempt = Schemas["Attempt"];
export type AuditEvent = Schemas["AuditEvent"];
export type CallbackDelivery = Schemas["CallbackDelivery"];
export type Catalog = Schemas["Catalog"];
export type FailureGroup = Schemas["FailureGroup"];
export type Firing = Schemas["Firing"];
export type FlowSummary = Schemas["FlowSummary"];
export type Item = Schemas["Item"];
export type NodeDetail = Schemas["NodeDetail"];
export type NodeStatus = Schemas["NodeStatus"];
export type NodeTrace = Schemas["NodeTrace"];
export type NodeType = Schemas["NodeType"];
export type Permission = Schemas["Permission"];
export type Problem = Schemas["Problem"];
export type ProblemDetails = Schemas["ProblemDetails"];
export type Queue = Schemas["Queue"];
export type ResumeJob = Schemas["ResumeJob"];
export type Run = Schemas["Run"];
export type RunStatus = Schemas["RunStatus"];
export type RunSummary = Schemas["RunSummary"];
export type Schedule = Schemas["Schedule"];
export type StuckRun = Schemas["StuckRun"];
export type Tally = Schemas["Tally"];
export type Trace = Schemas["Trace"];
export type Undoing = Schemas["CompensationStatus"];
