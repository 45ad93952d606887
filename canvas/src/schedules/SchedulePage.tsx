import { useQuery } from "@tanstack/react-query";
import { History, Radio } from "lucide-react";
import type { Firing, Schedule } from "../api/types";
import { Link, to } from "../app/location";
import { JsonView } from "../json/JsonView";
import { duration, moment } from "../ui/format";
import { Note } from "../ui/Note";
import { PageHeader } from "../ui/PageHeader";
import { Sentence } from "../ui/Sentence";
import { Loaded } from "../ui/states";
import { type Column, Table } from "../ui/Table";
import { FiringBadge, ScheduleBadges } from "./badges";
import { scheduleQuery } from "./queries";
import { ScheduleActions } from "./ScheduleActions";
import { OVERLAPS } from "./ScheduleDialog";

const COLUMNS: Column<Firing>[] = [
  { title: "Due", className: "muted", cell: ({ due_at }) => moment(due_at) },
  { title: "Outcome", cell: (firing) => <FiringBadge firing={firing} /> },
  {
    title: "Details",
    className: "wide clipped",
    cell: ({ detail }) => detail && <Sentence>{detail}</Sentence>,
  },
  { title: "By", className: "muted", cell: ({ triggered_by }) => triggered_by ?? "The clock" },
  { title: "Run", isUntitled: true, className: "end", cell: (firing) => <RunLink {...firing} /> },
];

export function SchedulePage({ name }: { name: string }) {
  const query = useQuery(scheduleQuery(name));
  return (
    <>
      <PageHeader title={name} parent={{ title: "Schedules", href: to.page("schedules") }}>
        {query.data && <ScheduleBadges schedule={query.data} />}
        <span className="spacer" />
        {query.data && <ScheduleActions schedule={query.data} />}
      </PageHeader>
      <Loaded query={query} what="the schedule">
        {({ firings, ...schedule }) => (
          <div className="page-body stack">
            {schedule.problem && <Note tone="red">{schedule.problem.detail}</Note>}
            <Facts schedule={schedule} />
            <h2 className="eyebrow">Firings</h2>
            {firings.length ? (
              <Table label="Firings" columns={COLUMNS} rows={firings} keyOf={(it) => it.due_at} />
            ) : (
              <p className="muted">It has not been due yet.</p>
            )}
          </div>
        )}
      </Loaded>
    </>
  );
}

function Facts({ schedule }: { schedule: Schedule }) {
  return (
    <div className="schedule-facts">
      <section className="stack">
        <h2 className="eyebrow">Settings</h2>
        <dl>
          <dt className="muted">Flow</dt>
          <dd>
            <Link className="name" href={to.editor(schedule.flow)}>
              {schedule.flow}
            </Link>
          </dd>
          <dt className="muted">When</dt>
          <dd>{`${schedule.in_words}, ${schedule.time_zone}`}</dd>
          <dt className="muted">Cron</dt>
          <dd className="mono">{schedule.cron}</dd>
          <dt className="muted">If a run is open</dt>
          <dd>{OVERLAPS[schedule.overlap]}</dd>
          <dt className="muted">Catch up within</dt>
          <dd>{duration(schedule.catch_up_ms)}</dd>
        </dl>
      </section>
      <section className="stack">
        <h2 className="eyebrow">Next, in your time zone</h2>
        {schedule.paused && <p className="muted">None, while it is paused.</p>}
        <ol aria-label="Next times">
          {schedule.next_times.map((time) => (
            <li key={time}>{moment(time)}</li>
          ))}
        </ol>
      </section>
      <section className="stack">
        <h2 className="eyebrow">Request body</h2>
        {schedule.body_withheld ? (
          <p className="muted">The flow has sensitive values, so only authors see it.</p>
        ) : (
          <JsonView label="Request body" value={schedule.body} />
        )}
      </section>
    </div>
  );
}

function RunLink({ request_id: id, status }: Firing) {
  if (!id) return null;
  const isOpen = !status || status === "running";
  return (
    <Link className="button small" href={isOpen ? to.live(id) : to.replay(id)}>
      {isOpen ? <Radio /> : <History />} {isOpen ? "Watch live" : "Replay"}
    </Link>
  );
}
