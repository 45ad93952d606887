/** What stands in for content that is on its way, missing or out of reach. */

import type { UseQueryResult } from "@tanstack/react-query";
import { CircleAlert, Inbox, LoaderCircle, Lock, type LucideIcon, RotateCw } from "lucide-react";
import type { ReactNode } from "react";
import { hasStatus } from "../api/client";
import { Button } from "./Button";
import { Sentence } from "./Sentence";
import "./frames.css";

export function Loading({ what }: { what: string }) {
  return (
    <div className="state" role="status">
      <LoaderCircle className="spinning" size={20} />
      Loading {what}…
    </div>
  );
}

export function Empty(props: { title: string; icon?: LucideIcon; children?: ReactNode }) {
  const { title, icon: Icon = Inbox, children } = props;
  return (
    <div className="state" data-tone="grey">
      <Icon className="state-icon" size={22} />
      <h2>{title}</h2>
      {children}
    </div>
  );
}

export function Failed(props: { title: string; error: Error; onRetry(): void }) {
  if (hasStatus(props.error, 403)) {
    return (
      <Empty title="You do not have access" icon={Lock}>
        <p>
          <Sentence>{props.error.message}</Sentence>
        </p>
      </Empty>
    );
  }
  return (
    <div className="state" data-tone="red" role="alert">
      <CircleAlert className="state-icon" size={22} />
      <h2>{props.title}</h2>
      <p>
        <Sentence>{props.error.message}</Sentence>
      </p>
      <Button icon={RotateCw} onClick={props.onRetry}>
        Try again
      </Button>
    </div>
  );
}

interface LoadedProps<T> {
  query: Pick<UseQueryResult<T>, "data" | "error"> & { refetch(): unknown };
  what: string;
  children(data: T): ReactNode;
}

export function Loaded<T>({ query, what, children }: LoadedProps<T>) {
  if (query.data !== undefined) return children(query.data);
  if (!query.error) return <Loading what={what} />;
  const title = `Could not load ${what}`;
  return <Failed title={title} error={query.error} onRetry={() => query.refetch()} />;
}
