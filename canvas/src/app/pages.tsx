/** Every page. The server has one address for them all, and the query says which is meant. */

import {
  Activity,
  CalendarClock,
  type LucideIcon,
  ScrollText,
  Siren,
  Stamp,
  Workflow,
} from "lucide-react";
import type { ReactNode } from "react";
import { EditorPage } from "../editor/EditorPage";
import { FlowsPage } from "../flows/FlowsPage";
import { AuditPage } from "../log/AuditPage";
import { RunsPage } from "../log/RunsPage";
import { RunPage } from "../run/RunPage";
import { SchedulePage } from "../schedules/SchedulePage";
import { SchedulesPage } from "../schedules/SchedulesPage";
import { ApprovalsPage } from "../signals/ApprovalsPage";
import { TriagePage } from "../triage/TriagePage";
import { Empty } from "../ui/states";
import { Link, to } from "./location";

export interface Section {
  name: string;
  title: string;
  icon: LucideIcon;
  Page: () => ReactNode;
}

/** A line here gives a page its place in the navigation, and the address `?page=<name>`. */
export const SECTIONS: Section[] = [
  { name: "flows", title: "Flows", icon: Workflow, Page: FlowsPage },
  { name: "runs", title: "Runs", icon: Activity, Page: RunsPage },
  { name: "approvals", title: "Approvals", icon: Stamp, Page: ApprovalsPage },
  { name: "schedules", title: "Schedules", icon: CalendarClock, Page: SchedulesPage },
  { name: "triage", title: "Triage", icon: Siren, Page: TriagePage },
  { name: "audit", title: "Audit log", icon: ScrollText, Page: AuditPage },
];

/** Pages about one thing, which is the value of their parameter. */
const DETAILS = [
  { parameter: "replay", section: "runs", page: (id: string) => <RunPage id={id} mode="replay" /> },
  { parameter: "run", section: "runs", page: (id: string) => <RunPage id={id} mode="live" /> },
  { parameter: "edit", section: "flows", page: (name: string) => <EditorPage name={name} /> },
  {
    parameter: "schedule",
    section: "schedules",
    page: (name: string) => <SchedulePage name={name} />,
  },
];

/** A page starts afresh whenever its `key` changes. */
export function route(query: URLSearchParams): { key: string; section: string; page: ReactNode } {
  for (const { parameter, section, page } of DETAILS) {
    const value = query.get(parameter);
    if (value) return { key: `${parameter}=${value}`, section, page: page(value) };
  }
  const section = query.get("page") ?? "flows";
  const Page = SECTIONS.find(({ name }) => name === section)?.Page ?? NoSuchPage;
  return { key: section, section, page: <Page /> };
}

function NoSuchPage() {
  return (
    <Empty title="There is no such page">
      <Link href={to.page("flows")}>Go to the flows</Link>
    </Empty>
  );
}
