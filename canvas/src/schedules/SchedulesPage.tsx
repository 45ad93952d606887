import { useQuery } from "@tanstack/react-query";
import { CalendarClock, Plus } from "lucide-react";
import { useState } from "react";
import type { Schedule } from "../api/types";
import { Link, to } from "../app/location";
import { Button } from "../ui/Button";
import { moment } from "../ui/format";
import { PageHeader } from "../ui/PageHeader";
import { Empty, Loaded } from "../ui/states";
import { type Column, Table } from "../ui/Table";
import { FiringBadge, ScheduleBadges } from "./badges";
import { schedulesQuery } from "./queries";
import { ScheduleActions } from "./ScheduleActions";
import { ScheduleDialog } from "./ScheduleDialog";

const COLUMNS: Column<Schedule>[] = [
  {
    title: "Schedule",
    cell: (schedule) => (
      <div className="row">
        <Link className="name" href={to.schedule(schedule.name)}>
          {schedule.name}
        </Link>
        <ScheduleBadges schedule={schedule} />
      </div>
    ),
  },
  { title: "Flow", cell: ({ flow }) => <Link href={to.editor(flow)}>{flow}</Link> },
  {
    title: "When",
    className: "wide clipped",
    cell: ({ cron, in_words, time_zone }) => (
      <span title={cron}>
        {in_words}, <span className="muted">{time_zone}</span>
      </span>
    ),
  },
  {
    title: "Next",
    className: "muted",
    cell: ({ next_times: [next] }) => (next ? moment(next) : "–"),
  },
  {
    title: "Last",
    cell: ({ last_firing: last }) =>
      last ? <FiringBadge firing={last} /> : <span className="muted">Never</span>,
  },
  { title: "Actions", isUntitled: true, cell: (it) => <ScheduleActions schedule={it} /> },
];

export function SchedulesPage() {
  const schedules = useQuery(schedulesQuery);
  const [isCreating, setCreating] = useState(false);
  return (
    <>
      <PageHeader title="Schedules">
        <span className="spacer" />
        <Button look="primary" icon={Plus} onClick={() => setCreating(true)}>
          New schedule
        </Button>
      </PageHeader>
      <Loaded query={schedules} what="the schedules">
        {(rows) =>
          rows.length ? (
            <div className="page-body">
              <Table label="Schedules" columns={COLUMNS} rows={rows} keyOf={({ name }) => name} />
            </div>
          ) : (
            <Empty icon={CalendarClock} title="There are no schedules yet">
              <p>A schedule runs a flow's current version by the clock.</p>
            </Empty>
          )
        }
      </Loaded>
      {isCreating && <ScheduleDialog onClose={() => setCreating(false)} />}
    </>
  );
}
