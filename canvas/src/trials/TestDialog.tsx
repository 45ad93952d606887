import { keepPreviousData, useMutation, useQuery } from "@tanstack/react-query";
import { Download, History, Play } from "lucide-react";
import { useState } from "react";
import { get, send } from "../api/client";
import type { DialogProps } from "../editor/dialogs/EditorDialogs";
import { useDefinition, useSession } from "../editor/sessions";
import { writeJson } from "../json/text";
import { Button } from "../ui/Button";
import { Dialog } from "../ui/Dialog";
import { downloadYaml } from "../ui/download";
import { Note } from "../ui/Note";
import { Loading } from "../ui/states";
import { CaseList } from "./CaseList";
import { MockRunView } from "./MockRunView";
import { savedCase } from "./SaveCase";
import { starterTests } from "./starter";
import "./trials.css";

/** The last tests of each flow. In memory only, since a saved run may hold anything. */
const lastTests = new Map<string, string>();

export function TestDialog({ onClose }: DialogProps) {
  const { name } = useSession();
  const definition = useDefinition();
  const [text, setText] = useState(() => lastTests.get(name) ?? starterTests(definition));
  const [order, setOrder] = useState({ tests: text, show: 0 });
  const type = (typed: string) => {
    lastTests.set(name, typed);
    setText(typed);
  };
  const json = { definition: writeJson(definition), ...order };
  const results = useQuery({
    queryKey: ["tests", name, json],
    queryFn: async () =>
      (await send("post", "/v1/flows/{name}/tests", { path: { name }, json })).data,
    placeholderData: keepPreviousData,
    gcTime: 0,
  });
  const run = () => (text === order.tests ? results.refetch() : setOrder({ tests: text, show: 0 }));
  const fill = useMutation({
    mutationFn: () => latestCase(name),
    onSuccess: (saved) => {
      const isUntouched = text === starterTests(definition);
      const tests = isUntouched ? saved : withCase(text, saved);
      type(tests);
      setOrder({ tests, show: isUntouched ? 0 : (results.data?.cases.length ?? 0) });
    },
  });

  const actions = (
    <>
      <Button icon={History} disabled={fill.isPending} onClick={() => fill.mutate()}>
        Add the latest run
      </Button>
      <Button icon={Download} onClick={() => downloadYaml(`${name}.test.yaml`, text)}>
        Download
      </Button>
      <span className="spacer help">No backend is called, and nothing is stored.</span>
      <Button type="submit" look="primary" icon={Play} disabled={results.isFetching}>
        Run on mocks
      </Button>
    </>
  );
  const error = results.error ?? fill.error;
  return (
    <Dialog
      title={`Test the draft of ${name}`}
      size="wide"
      {...{ actions, onClose }}
      onSubmit={run}
    >
      <div className="trial">
        <div className="trial-side">
          <textarea
            className="mono yaml-source"
            aria-label="Test file"
            spellCheck={false}
            wrap="off"
            value={text}
            onChange={({ target }) => type(target.value)}
          />
          {error && <Note tone="red">{error.message}</Note>}
          {results.data && (
            <CaseList
              results={results.data}
              shown={order.show}
              onShow={(show) => setOrder({ ...order, show })}
            />
          )}
        </div>
        {results.isPending ? (
          <Loading what="the run" />
        ) : (
          <MockRunView definition={definition} run={results.data?.shown ?? undefined} />
        )}
      </div>
    </Dialog>
  );
}

async function latestCase(flow: string): Promise<string> {
  const { runs } = await get("/v1/runs", { query: { flow } });
  const ended = runs.find(({ status }) => status !== "running");
  if (!ended) throw new Error("None of this flow's latest runs has ended.");
  return savedCase(ended.request_id);
}

/** At the end, as far in as the cases that are there. */
function withCase(text: string, saved: string): string {
  const indent = /^cases:.*?^( *)-\s/ms.exec(text)?.[1];
  if (indent === undefined) return text.trim() ? `${text.trimEnd()}\n${saved}` : saved;
  const lines = saved.slice(saved.indexOf("\ncases:\n") + "\ncases:\n".length);
  return `${text.trimEnd()}\n${lines.replace(/^(?=.)/gm, indent)}`;
}
