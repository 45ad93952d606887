import { useMutation } from "@tanstack/react-query";
import { useState } from "react";
import { Link, to } from "../app/location";
import { APPROVED } from "../flow/nodeTypes";
import { FormContext } from "../forms/context";
import { Fields } from "../forms/Fields";
import { JsonField } from "../forms/scalars";
import { resolve, type Schema } from "../forms/schema";
import { isObject, type Json } from "../json/value";
import { Button } from "../ui/Button";
import { Dialog } from "../ui/Dialog";
import { Note } from "../ui/Note";
import { toast } from "../ui/toasts";
import { type Answering, sendAnswer, whyTooLate, withDefaults } from "./answers";
import "./signals.css";

const WORDS = new Map([
  [true, { verb: "Approve", done: "Approved.", look: "primary" }],
  [false, { verb: "Reject", done: "Rejected.", look: "danger" }],
]);
const EVENT = { verb: "Send", done: "Sent.", look: "primary" };

export function AnswerDialog({ onClose, ...answering }: Answering & { onClose(): void }) {
  const { wait, verdict } = answering;
  const isEvent = verdict === undefined;
  const root: Schema = wait.payload_schema ?? {};
  const schema = resolve(root, root);
  const [payload, setPayload] = useState<Json>();
  const fields = isObject(payload) ? payload : {};
  const { verb, done, look } = (!isEvent && WORDS.get(verdict)) || EVENT;
  const answer = useMutation({
    mutationFn: () =>
      sendAnswer(answering, schema.properties ? withDefaults(schema, fields) : (payload ?? null)),
    onSuccess: () => {
      toast(done);
      onClose();
    },
  });
  const tooLate = whyTooLate(answer.error);

  const actions = tooLate ? (
    <Link className="button" href={to.replay(wait.request_id)}>
      See what happened
    </Link>
  ) : (
    <>
      <span className="spacer help">An answer is final, and goes into the audit log.</span>
      <Button type="submit" look={look} disabled={answer.isPending}>
        {verb}
      </Button>
    </>
  );
  return (
    <Dialog
      title={isEvent ? `${verb} ${wait.name}` : verb}
      {...{ actions, onClose }}
      onSubmit={answer.mutate}
    >
      <div>
        <p className="awaited">{wait.message ?? `The run is waiting for ${wait.name}.`}</p>
        <p className="muted clipped">
          {[wait.flow, wait.business_key].filter(Boolean).join(" · ")}
        </p>
      </div>
      <FormContext value={{ root }}>
        {schema.properties ? (
          <Fields
            schema={schema}
            value={fields}
            omit={isEvent ? [] : [APPROVED]}
            onChange={setPayload}
          />
        ) : (
          (isEvent || wait.payload_schema) && (
            <JsonField
              name="payload"
              label="Payload"
              schema={schema}
              value={payload}
              onChange={setPayload}
            />
          )
        )}
      </FormContext>
      {answer.error && <Note tone="red">{tooLate ?? answer.error.message}</Note>}
    </Dialog>
  );
}
