import { useMutation, useQuery } from "@tanstack/react-query";
import { type ChangeEvent, useId, useState } from "react";
import { send } from "../api/client";
import { flowsQuery } from "../api/queries";
import type { Schedule } from "../api/types";
import { navigate, to } from "../app/location";
import { Labelled } from "../forms/Labelled";
import { prettyJson, tryParseJson } from "../json/text";
import type { Json } from "../json/value";
import { Button } from "../ui/Button";
import { Dialog } from "../ui/Dialog";
import { Note } from "../ui/Note";
import { refreshSchedules } from "./queries";
import "./schedules.css";

export const OVERLAPS: Record<Schedule["overlap"], string> = {
  skip: "Skip the new run",
  queue: "Start the new run when it has ended",
  replace: "Cancel it, then start the new run",
  allow: "Start the new run beside it",
};

const CRON_HELP =
  "Minute, hour, day of month, month and day of week, as in `30 6 * * MON-FRI`. Or `@hourly`.";

/** Without a schedule, it makes a new one. */
export function ScheduleDialog({ schedule, onClose }: { schedule?: Schedule; onClose(): void }) {
  const flows = useQuery(flowsQuery).data ?? [];
  const zones = useId();
  const [form, setForm] = useState(() => formOf(schedule));
  const bind = (field: keyof typeof form) => ({
    value: form[field],
    required: true,
    onChange: ({ target }: ChangeEvent<{ value: string }>) =>
      setForm({ ...form, [field]: target.value }),
  });
  const body = tryParseJson(form.body);
  const save = useMutation({
    mutationFn: () => {
      const { name, flow, cron, time_zone, overlap } = form;
      const catch_up_ms = Math.round(Number(form.catchUpSeconds) * 1000);
      return send("put", "/v1/schedules/{schedule}", {
        path: { schedule: name },
        headers: schedule ? {} : { "If-None-Match": "*" },
        json: { flow, cron, time_zone, overlap, catch_up_ms, body: body ?? null },
      });
    },
    onSuccess: async () => {
      await refreshSchedules();
      onClose();
      if (!schedule) navigate(to.schedule(form.name));
    },
  });
  const action = (
    <Button type="submit" look="primary" disabled={body === undefined || save.isPending}>
      Save
    </Button>
  );
  const title = schedule ? `Edit ${schedule.name}` : "New schedule";
  return (
    <Dialog title={title} actions={action} onSubmit={save.mutate} onClose={onClose}>
      <div className="schedule-form">
        <Labelled label="Name">
          {(control) => (
            <input {...control} {...bind("name")} type="text" disabled={Boolean(schedule)} />
          )}
        </Labelled>
        <Labelled label="Flow">
          {(control) => (
            <select {...control} {...bind("flow")}>
              <option value="" disabled />
              {flows
                .filter(({ name, retired }) => !retired || name === form.flow)
                .map(({ name }) => (
                  <option key={name}>{name}</option>
                ))}
            </select>
          )}
        </Labelled>
        <Labelled label="Cron" help={CRON_HELP}>
          {(control) => <input {...control} {...bind("cron")} type="text" className="mono" />}
        </Labelled>
        <Labelled label="Time zone">
          {(control) => <input {...control} {...bind("time_zone")} type="text" list={zones} />}
        </Labelled>
        <Labelled label="If the last run is open">
          {(control) => (
            <select {...control} {...bind("overlap")}>
              {Object.entries(OVERLAPS).map(([overlap, meaning]) => (
                <option key={overlap} value={overlap}>
                  {meaning}
                </option>
              ))}
            </select>
          )}
        </Labelled>
        <Labelled label="Catch up within" aside="seconds">
          {(control) => (
            <input {...control} {...bind("catchUpSeconds")} type="text" inputMode="decimal" />
          )}
        </Labelled>
      </div>
      <datalist id={zones}>
        {Intl.supportedValuesOf("timeZone").map((zone) => (
          <option key={zone} value={zone} />
        ))}
      </datalist>
      <Labelled
        label="Request body"
        aside="JSON"
        error={body === undefined ? "This is not valid JSON." : undefined}
      >
        {(control) => (
          <textarea {...control} {...bind("body")} className="mono" rows={5} spellCheck={false} />
        )}
      </Labelled>
      {save.error && <Note tone="red">{save.error.message}</Note>}
    </Dialog>
  );
}

function formOf(schedule?: Schedule) {
  return {
    name: schedule?.name ?? "",
    flow: schedule?.flow ?? "",
    cron: schedule?.cron ?? "",
    time_zone: schedule?.time_zone ?? Intl.DateTimeFormat().resolvedOptions().timeZone,
    overlap: schedule?.overlap ?? "skip",
    catchUpSeconds: String((schedule?.catch_up_ms ?? 300_000) / 1000),
    body: prettyJson(schedule ? (schedule.body as Json) : {}),
  };
}
