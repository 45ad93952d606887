import { useMutation } from "@tanstack/react-query";
import { Pause, Pencil, Play, Trash2, Zap } from "lucide-react";
import { useState } from "react";
import { send } from "../api/client";
import type { Firing, Schedule } from "../api/types";
import { navigate, to } from "../app/location";
import { Button } from "../ui/Button";
import { Confirm } from "../ui/Confirm";
import { IconButton } from "../ui/IconButton";
import { toast, toastError } from "../ui/toasts";
import { refreshSchedules } from "./queries";
import { ScheduleDialog } from "./ScheduleDialog";

export function ScheduleActions({ schedule }: { schedule: Schedule }) {
  const { name, flow, paused } = schedule;
  const [dialog, setDialog] = useState<"edit" | "trigger" | "delete">();
  const close = () => setDialog(undefined);
  const options = { path: { schedule: name } };
  const pause = useMutation({
    mutationFn: () =>
      send("post", `/v1/schedules/{schedule}/${paused ? "unpause" : "pause"}`, options),
    onSuccess: refreshSchedules,
    onError: toastError,
  });
  const trigger = async () => {
    tell((await send("post", "/v1/schedules/{schedule}/trigger", options)).data);
    void refreshSchedules();
  };
  const remove = async () => {
    await send("delete", "/v1/schedules/{schedule}", options);
    navigate(to.page("schedules"), "replaceState");
    void refreshSchedules();
  };
  return (
    <div className="row">
      <Button
        look="small"
        icon={Zap}
        aria-label={`Run ${name} now`}
        onClick={() => setDialog("trigger")}
      >
        Run now
      </Button>
      <IconButton
        icon={paused ? Play : Pause}
        label={`${paused ? "Unpause" : "Pause"} ${name}`}
        disabled={pause.isPending}
        onClick={() => pause.mutate()}
      />
      <IconButton
        icon={Pencil}
        label={`Edit ${name}`}
        disabled={Boolean(schedule.body_withheld)}
        onClick={() => setDialog("edit")}
      />
      <IconButton icon={Trash2} label={`Delete ${name}`} onClick={() => setDialog("delete")} />
      {dialog === "edit" && <ScheduleDialog schedule={schedule} onClose={close} />}
      {dialog === "trigger" && (
        <Confirm title={`Run ${name} now?`} verb="Run" look="primary" act={trigger} onClose={close}>
          {`This starts ${flow}, which makes real calls to its backends.`}
        </Confirm>
      )}
      {dialog === "delete" && (
        <Confirm title={`Delete ${name}?`} verb="Delete" look="danger" act={remove} onClose={close}>
          It will start no more runs. Those that it has started stay.
        </Confirm>
      )}
    </div>
  );
}

function tell({ outcome, detail }: Firing): void {
  if (detail) toast(`No run was started. ${detail}`, "red");
  else toast(outcome === "started" ? "The run has started." : "The run waits for its turn.");
}
