import { useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import type { Trace } from "../api/types";
import { CallbackBadge, useCallbackOf } from "../callbacks/CallbackBadge";
import { JsonView } from "../json/JsonView";
import { CopyButton } from "../ui/CopyButton";
import { moment } from "../ui/format";
import { Note } from "../ui/Note";
import { Loaded } from "../ui/states";
import { overlayQuery, useRunResult } from "./useRun";

export function RunReport({ trace, onSelect }: { trace: Trace; onSelect(id: string): void }) {
  const result = useRunResult(trace);
  const { error, skipped_slots: skipped = [] } = trace;
  const definition = useQuery(overlayQuery(trace.request_id)).data?.definition;
  const isOwed = trace.status !== "running" && Boolean(definition?.callback);
  const callback = useCallbackOf(trace.request_id, isOwed);
  const culprit = error?.node_id;
  return (
    <div className="panel-section stack">
      {error && <Note tone="red">{`\`${error.code}\` ${error.message}`}</Note>}
      {skipped.length > 0 && (
        <Note tone="amber">{`Required, but skipped: ${skipped.join(", ")}.`}</Note>
      )}
      <dl className="facts">
        {culprit && (
          <Fact name="Failed at">
            <button type="button" className="link mono" onClick={() => onSelect(culprit)}>
              {culprit}
            </button>
          </Fact>
        )}
        <Fact name="Request id">
          <code className="clipped">{trace.request_id}</code>
          <CopyButton text={trace.request_id} label="Copy the request id" />
        </Fact>
        <Fact name="Started">{moment(trace.started_at)}</Fact>
        {trace.business_key && <Fact name="Business key">{trace.business_key}</Fact>}
        {callback && (
          <Fact name="Callback">
            <CallbackBadge callback={callback} />{" "}
            <span className="clipped">{callback.adapter}</span>
          </Fact>
        )}
      </dl>
      <Loaded query={result} what="the result">
        {({ response_status: status, result: body, erased }) =>
          erased ? (
            <Erased />
          ) : (
            status && (
              <Value
                title={`Response · ${skipped.length ? "partial" : status}`}
                label="Response"
                value={body}
              />
            )
          )
        }
      </Loaded>
      <p className="help">Select a node to see its input, its output, and why it ran or did not.</p>
    </div>
  );
}

export function Erased() {
  return <Note tone="blue">This run's data has been erased. Its path and its timings remain.</Note>;
}

function Fact({ name, children }: { name: string; children: ReactNode }) {
  return (
    <>
      <dt className="muted">{name}</dt>
      <dd className="row">{children}</dd>
    </>
  );
}

export function Value({
  label,
  title = label,
  value,
}: {
  label: string;
  title?: string;
  value: unknown;
}) {
  return (
    <section className="value">
      <h3 className="eyebrow">{title}</h3>
      <JsonView label={label} value={value} />
    </section>
  );
}
