import { useMutation, useQuery } from "@tanstack/react-query";
import { RotateCw, X } from "lucide-react";
import { get, send } from "../api/client";
import { queryClient } from "../api/queries";
import type { CallbackDelivery } from "../api/types";
import { Link, to } from "../app/location";
import { Button } from "../ui/Button";
import { counted, moment } from "../ui/format";
import { IconButton } from "../ui/IconButton";
import { Sentence } from "../ui/Sentence";
import { type Column, Table } from "../ui/Table";
import { toastError } from "../ui/toasts";
import { CallbackBadge } from "./CallbackBadge";

const SHOWN = 20;

const COLUMNS: Column<CallbackDelivery>[] = [
  { title: "Since", className: "muted", cell: ({ created_at }) => moment(created_at) },
  { title: "State", cell: (callback) => <CallbackBadge callback={callback} /> },
  {
    title: "Run",
    cell: ({ request_id, flow, version }) => (
      <Link className="name" href={to.replay(request_id)}>{`${flow} v${version}`}</Link>
    ),
  },
  { title: "Adapter", cell: ({ adapter }) => adapter },
  {
    title: "Last attempt",
    className: "wide clipped",
    cell: ({ detail }) => detail && <Sentence>{detail}</Sentence>,
  },
  { title: "Attempts", className: "end", cell: ({ attempts }) => attempts },
  { title: "Actions", isUntitled: true, cell: (callback) => <Actions {...callback} /> },
];

/** Shows nothing while every callback gets through. */
export function Undelivered() {
  const { data, error } = useQuery({
    queryKey: ["callbacks", "undelivered"],
    queryFn: () => Promise.all([inState("given_up"), inState("pending")]),
    refetchInterval: 5000,
  });
  const retry = useChange("retry");
  if (!data) return error && <p className="muted">Could not load the callbacks.</p>;
  const [givenUp, pending] = data;
  const rows = [...givenUp.callbacks, ...pending.callbacks.filter(({ code }) => code)];
  if (!rows.length) return null;
  return (
    <>
      <div className="row">
        <h2 className="eyebrow">Undelivered callbacks</h2>
        <span className="muted">{`${givenUp.total} given up, ${pending.total} being sent`}</span>
        <span className="spacer" />
        {givenUp.total > 0 && (
          <Button look="small" icon={RotateCw} onClick={() => retry.mutate({})}>
            Retry {counted(givenUp.total, "callback")}
          </Button>
        )}
      </div>
      <Table label="Undelivered callbacks" columns={COLUMNS} rows={rows} keyOf={({ id }) => id} />
    </>
  );
}

function inState(state: CallbackDelivery["state"]) {
  return get("/v1/callbacks", { query: { state, limit: SHOWN } });
}

function Actions({ request_id, state }: CallbackDelivery) {
  const [retry, dismiss] = [useChange("retry"), useChange("dismiss")];
  if (state !== "given_up") return null;
  return (
    <div className="row">
      <IconButton icon={RotateCw} label="Retry" onClick={() => retry.mutate({ request_id })} />
      <IconButton icon={X} label="Dismiss" onClick={() => dismiss.mutate({ request_id })} />
    </div>
  );
}

function useChange(verb: "retry" | "dismiss") {
  return useMutation({
    mutationFn: (choice: { request_id?: string }) =>
      send("post", `/v1/callbacks/${verb}`, {
        json: choice,
      }),
    onSuccess: () => queryClient.invalidateQueries({ queryKey: ["callbacks"] }),
    onError: toastError,
  });
}
