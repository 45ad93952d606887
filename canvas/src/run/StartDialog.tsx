import { useMutation } from "@tanstack/react-query";
import { Play } from "lucide-react";
import { useState } from "react";
import { send } from "../api/client";
import { navigate, to } from "../app/location";
import { type Definition, textOf } from "../flow/definition";
import { MapField } from "../forms/collections";
import { Labelled } from "../forms/Labelled";
import { parseJson, prettyJson, tryParseJson, writeJson } from "../json/text";
import { entriesOf, isList, isObject, type Json, type JsonObject, withField } from "../json/value";
import { Button } from "../ui/Button";
import { Dialog } from "../ui/Dialog";
import { Note } from "../ui/Note";
import "./run.css";

interface Props {
  flow: string;
  definition: Definition;
  /** The version to run, or a function that publishes one. */
  version: number | (() => Promise<number>);
  onClose(): void;
}

type TestRequest = JsonObject & { body: string };

const PAIRS = { additionalProperties: { type: "string" } };

/** The last test request of each flow. In memory only, since it may hold anything. */
const lastRequests = new Map<string, TestRequest>();

export function StartDialog({ flow, definition, version, onClose }: Props) {
  const examples = examplesOf(definition);
  const [request, setRequest] = useState(
    lastRequests.get(flow) ?? { body: prettyJson(examples[0] ?? {}) },
  );
  const set = (field: string) => (value?: Json) => {
    const next = withField(request, field, value);
    lastRequests.set(flow, next);
    setRequest(next);
  };
  const start = useMutation({
    mutationFn: async () =>
      startRun(flow, typeof version === "number" ? version : await version(), request),
    onSuccess: (requestId) => navigate(to.live(requestId)),
  });
  const error = syntaxError(request.body);

  const actions = (
    <>
      <span className="spacer help">This makes real calls to the flow's backends.</span>
      <Button type="submit" look="primary" icon={Play} disabled={Boolean(error) || start.isPending}>
        {typeof version === "number" ? `Run version ${version}` : "Publish and run"}
      </Button>
    </>
  );
  return (
    <Dialog title={`Run ${flow}`} actions={actions} onClose={onClose} onSubmit={start.mutate}>
      {typeof version !== "number" && (
        <Note tone="blue">
          Only a published version can run. This publishes the draft, for every caller.
        </Note>
      )}
      <Labelled label="Request body" aside="JSON" error={error}>
        {(control) => (
          <textarea
            {...control}
            className="mono request-body"
            spellCheck={false}
            value={request.body}
            onChange={({ target }) => set("body")(target.value)}
          />
        )}
      </Labelled>
      {examples.length > 1 && (
        <fieldset className="examples" aria-label="Examples">
          {examples.map(writeJson).map((line) => (
            <button
              key={line}
              type="button"
              className="mono clipped"
              onClick={() => set("body")(prettyJson(parseJson(line)))}
            >
              {line}
            </button>
          ))}
        </fieldset>
      )}
      <MapField
        name="headers"
        label="Headers"
        schema={PAIRS}
        value={request.headers}
        onChange={set("headers")}
      />
      <MapField
        name="query"
        label="Query"
        schema={PAIRS}
        value={request.query}
        onChange={set("query")}
      />
      {start.error && <Note tone="red">{start.error.message}</Note>}
    </Dialog>
  );
}

function examplesOf({ input_schema: schema }: Definition): readonly Json[] {
  return isObject(schema) && isList(schema.examples) ? schema.examples : [];
}

function syntaxError(body: string): string | undefined {
  return body.trim() && tryParseJson(body) === undefined ? "This is not valid JSON." : undefined;
}

async function startRun(name: string, version: number, request: TestRequest): Promise<string> {
  const pairs = (value?: Json) =>
    entriesOf(isObject(value) ? value : {}).map(([key, text]): [string, string] => [
      key,
      textOf(text),
    ]);
  const headers = new Headers(pairs(request.headers));
  headers.set("Prefer", "respond-async");
  const { data } = await send("post", "/v1/flows/{name}/versions/{version}/runs", {
    path: { name, version },
    query: new URLSearchParams(pairs(request.query)),
    headers,
    body: request.body,
  });
  return data.request_id;
}
