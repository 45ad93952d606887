import { Hourglass, Send } from "lucide-react";
import { useState } from "react";
import { useMay } from "../access/identity";
import type { Trace } from "../api/types";
import { Link, to } from "../app/location";
import { type Definition, isWait, keyOf, nodesById } from "../flow/definition";
import { isObject } from "../json/value";
import { Button } from "../ui/Button";
import { AnswerDialog } from "./AnswerDialog";
import type { Answering, Wait } from "./answers";
import { FOR_APPROVERS, Verdicts } from "./Verdicts";

interface Props {
  trace: Trace;
  definition: Definition;
  isReplay: boolean;
}

/** The dialog outlives its banner, so that it can say when someone else was first. */
export function WaitBanners({ trace, definition, isReplay }: Props) {
  const [answering, setAnswering] = useState<Answering>();
  const [mayApprove, maySend] = [useMay("approve"), useMay("operate", "run")];

  const actions = (wait: Wait, isApproval: boolean) => {
    if (isApproval && !mayApprove) return <span className="muted">{FOR_APPROVERS}</span>;
    if (!isApproval && !maySend) return null;
    if (isReplay) return <Link href={to.live(trace.request_id)}>Open to answer</Link>;
    return isApproval ? (
      <Verdicts onChoose={(verdict) => setAnswering({ wait, verdict })} />
    ) : (
      <Button look="small" icon={Send} onClick={() => setAnswering({ wait })}>
        Send the signal…
      </Button>
    );
  };
  return (
    <>
      {waitsIn(trace, definition).map(({ wait, isApproval }) => (
        <div key={wait.name} className="banner" data-tone="blue">
          <Hourglass size={15} />
          <span className="spacer awaited">
            <strong>{isApproval ? "Waiting for approval" : `Waiting for ${wait.name}`}</strong>
            {(isApproval || wait.message) && ` · ${wait.message ?? wait.name}`}
          </span>
          {actions(wait, isApproval)}
        </div>
      ))}
      {answering && <AnswerDialog {...answering} onClose={() => setAnswering(undefined)} />}
    </>
  );
}

function waitsIn({ request_id, flow, business_key, nodes }: Trace, definition: Definition) {
  const written = nodesById(definition);
  return nodes.flatMap(({ node_id, status, message }) => {
    const node = written.get(node_id);
    if (!node || !isWait(node) || status !== "running") return [];
    const payload_schema = isObject(node.payload_schema) ? node.payload_schema : undefined;
    const wait: Wait = {
      request_id,
      flow,
      business_key,
      name: keyOf(node),
      message,
      payload_schema,
    };
    return [{ wait, isApproval: Boolean(node.approval) }];
  });
}
