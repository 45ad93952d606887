import { CloudUpload } from "lucide-react";
import { useMemo, useState } from "react";
import { to } from "../app/location";
import type { DialogProps } from "../editor/dialogs/EditorDialogs";
import { useDefinition, useSession } from "../editor/sessions";
import type { Definition } from "../flow/definition";
import { Button } from "../ui/Button";
import { Dialog } from "../ui/Dialog";
import { counted } from "../ui/format";
import { Segments } from "../ui/Segments";
import { Sentence } from "../ui/Sentence";
import { Empty, Loaded } from "../ui/states";
import { DraftGraph } from "./DraftGraph";
import { marksOf, nodeOf } from "./findings";
import type { Backtest, Finding } from "./types";
import { useBacktest } from "./useBacktest";
import "./trials.css";

const LIMITS = [1_000, 10_000, 100_000].map((limit) => [limit, limit.toLocaleString()] as const);
const RUNS_SHOWN = 3;

export function BacktestDialog({ publish, onClose }: DialogProps) {
  const { name } = useSession();
  const definition = useDefinition();
  const [limit, setLimit] = useState(10_000);
  const backtest = useBacktest(name, definition, limit);
  const actions = (
    <>
      <span className="muted">Newest runs</span>
      <Segments<number> label="Newest runs" options={LIMITS} value={limit} onChange={setLimit} />
      <span className="spacer help">
        Calls get the results that each run recorded. No backend is called.
      </span>
      <Button
        look="primary"
        icon={CloudUpload}
        disabled={publish.isPending}
        onClick={() => publish.mutate(undefined, { onSuccess: onClose })}
      >
        Publish the draft
      </Button>
    </>
  );
  return (
    <Dialog title={`Back-test the draft of ${name}`} size="wide" {...{ actions, onClose }}>
      <div className="trial">
        <Loaded query={backtest} what="the back-test">
          {(report) =>
            report.total ? (
              <Report report={report} definition={definition} />
            ) : (
              <Empty title="This flow has no archived run to compare with" />
            )
          }
        </Loaded>
      </div>
    </Dialog>
  );
}

function Report({ report, definition }: { report: Backtest; definition: Definition }) {
  const { total, same, changed, unknown, findings, is_finished: isFinished } = report;
  const [selected, onSelect] = useState<string>();
  const marks = useMemo(() => marksOf(findings), [findings]);
  const done = same + changed + unknown;
  return (
    <>
      <section className="trial-side trial-list" aria-label="Findings">
        <p role="status">
          <strong>
            {isFinished
              ? counted(total, "archived run")
              : `${done.toLocaleString()} of ${counted(total, "run")}…`}
          </strong>
        </p>
        {!isFinished && <progress aria-label="Runs compared" max={total} value={done} />}
        <dl className="trial-counts">
          <Count name="Same" tone="green" count={same} />
          <Count name="Changed" tone="red" count={changed} />
          <Count name="Unknown" tone="amber" count={unknown} />
        </dl>
        <ul>
          {findings.map((finding) => (
            <FindingItem
              key={finding.message}
              {...{ finding, total, onSelect }}
              isSelected={selected !== undefined && selected === nodeOf(finding)}
            />
          ))}
        </ul>
        {isFinished && same === total && (
          <p className="help">
            Every run takes the same branches, makes the same calls and gives the same answer.
          </p>
        )}
      </section>
      <DraftGraph {...{ definition, marks, selected, onSelect }} />
    </>
  );
}

function Count({ name, tone, count }: { name: string; tone: string; count: number }) {
  return (
    <div data-tone={count ? tone : "grey"}>
      <dt>{name}</dt>
      <dd>{count.toLocaleString()}</dd>
    </div>
  );
}

interface ItemProps {
  finding: Finding;
  total: number;
  isSelected: boolean;
  onSelect(id: string | undefined): void;
}

function FindingItem({ finding, total, isSelected, onSelect }: ItemProps) {
  const { verdict, count, node_id: node, message, example, request_ids: ids } = finding;
  return (
    <li data-tone={verdict === "changed" ? "red" : "amber"}>
      <button type="button" aria-pressed={isSelected} onClick={() => onSelect(nodeOf(finding))}>
        <strong className="clipped">
          {`${count.toLocaleString()} of ${total.toLocaleString()} ${verdict}${node ? ` at ${node}` : ""}`}
        </strong>
      </button>
      <p>
        <Sentence>{`${message.charAt(0).toUpperCase()}${message.slice(1)}.`}</Sentence>
      </p>
      {example && (
        <p className="muted">
          <Sentence>{`In the newest: ${example}`}</Sentence>
        </p>
      )}
      {ids.slice(0, RUNS_SHOWN).map((id) => (
        <p key={id}>
          <a className="mono" href={to.replay(id)} target="_blank" rel="noreferrer">
            {id}
          </a>
        </p>
      ))}
    </li>
  );
}
