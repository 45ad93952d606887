/** Calls the API. Paths, parameters and answers are checked against its OpenAPI document. */

import type { paths } from "../../generated/api";
import { parseJson, tryParseJson, writeJson } from "../json/text";
import { isObject, type Json } from "../json/value";
import { counted } from "../ui/format";
import type { ProblemDetails } from "./types";

type Method = "get" | "put" | "post" | "delete";
type PathWith<M extends Method> = {
  [P in keyof paths]: paths[P][M] extends { responses: unknown } ? P : never;
}[keyof paths];

type Parameter<Op, Place extends string> = Op extends { parameters: { [K in Place]?: infer T } }
  ? T
  : never;

type Answer<Op> = Op extends { responses: infer R }
  ? R[Exclude<keyof R & (200 | 201 | 202), 202 extends keyof R ? 200 : never>] extends {
      content: infer Content;
    }
    ? Content[keyof Content]
    : never
  : never;

export interface Options<Op> {
  path?: Parameter<Op, "path">;
  query?: Parameter<Op, "query"> | URLSearchParams;
  headers?: HeadersInit;
  body?: string;
  /** A body that is sent as JSON. */
  json?: Json;
  signal?: AbortSignal;
}

export class ApiError extends Error {
  constructor(readonly details: ProblemDetails) {
    super(messageOf(details));
  }
}

/** The server's own words for a refused flow point a program to the field `problems`. */
function messageOf({ code, detail, problems }: ProblemDetails): string {
  if (code !== "invalid_definition" || !problems?.[0]) return detail;
  return `The draft has ${counted(problems.length, "problem")}. ${problems[0].message}`;
}

export function hasStatus(error: unknown, status: number): error is ApiError {
  return error instanceof ApiError && error.details.status === status;
}

let tellUnauthorized = () => {};

export function onUnauthorized(listener: () => void): void {
  tellUnauthorized = listener;
}

export async function send<M extends Method, P extends PathWith<M>>(
  method: M,
  path: P,
  options: Options<paths[P][M]> = {},
): Promise<{ data: Answer<paths[P][M]>; status: number }> {
  const response = await request(method, path, options);
  const text = await response.text();
  const isJson = response.headers.get("content-type")?.includes("json");
  return { data: (isJson ? parseJson(text) : text) as never, status: response.status };
}

/** A success, with its body still to be read. */
export async function request<M extends Method, P extends PathWith<M>>(
  method: M,
  path: P,
  options: Options<paths[P][M]>,
): Promise<Response> {
  const { json, signal } = options;
  const headers = new Headers(options.headers);
  if (json !== undefined) headers.set("Content-Type", "application/json");
  const body = json === undefined ? options.body : writeJson(json);
  const url = urlOf(path, options.path ?? {}, options.query ?? {});
  const response = await fetch(url, { method, headers, body, signal }).catch(unreachable);
  if (response.status === 401) tellUnauthorized();
  if (!response.ok) throw new ApiError(detailsOf(response, await response.text()));
  return response;
}

/** Each as it comes. */
export async function* linesOf({ body }: Response): AsyncGenerator<string> {
  const reader = body?.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let chunk = await reader?.read(); chunk?.value; chunk = await reader?.read()) {
    const lines = (rest + chunk.value).split("\n");
    rest = lines.pop() ?? "";
    yield* lines;
  }
}

export async function get<P extends PathWith<"get">>(path: P, options?: Options<paths[P]["get"]>) {
  return (await send("get", path, options)).data;
}

export function urlOf(path: keyof paths, parts: object, query: object = {}): string {
  const filled = path.replace(/\{(\w+)\}/g, (_, name) =>
    encodeURIComponent(Reflect.get(parts, name)),
  );
  const pairs = query instanceof URLSearchParams ? [...query] : Object.entries(query);
  const search = new URLSearchParams(pairs.filter(([, value]) => value !== undefined));
  return search.size ? `${filled}?${search}` : filled;
}

function unreachable(cause: unknown): never {
  throw new Error("The server cannot be reached.", { cause });
}

/** A proxy in front of the API may answer in its own way. */
function detailsOf({ status, statusText }: Response, text: string): ProblemDetails {
  const body = tryParseJson(text);
  if (isObject(body) && typeof body.detail === "string") return body as ProblemDetails;
  const detail = `The server answered with status ${status}.`;
  return { status, title: statusText, code: `http_${status}`, detail };
}
