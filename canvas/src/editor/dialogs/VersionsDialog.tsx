import { useMutation, useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { send } from "../../api/client";
import { refreshFlows, versionsQuery } from "../../api/queries";
import { Badge } from "../../ui/Badge";
import { Button } from "../../ui/Button";
import { Dialog } from "../../ui/Dialog";
import { moment } from "../../ui/format";
import { Note } from "../../ui/Note";
import { Loaded } from "../../ui/states";
import { toast } from "../../ui/toasts";
import { Diff } from "../../versions/Diff";
import { useVersion } from "../../versions/useVersion";
import { useDefinition, useEditor, useSession } from "../sessions";
import type { DialogProps } from "./EditorDialogs";

export function VersionsDialog({ onClose }: DialogProps) {
  const { name } = useSession();
  const versions = useQuery(versionsQuery(name));
  const draft = useDefinition();
  const current = useEditor(({ published }) => published.version);
  const hasDraft = useEditor((state) => state.draft !== "none");
  const [shown, show] = useState<number | "draft">(hasDraft ? "draft" : current);
  const [picked, pick] = useState<number>();
  const base = picked ?? (shown === "draft" ? current : shown - 1);
  const before = useVersion(name, base);
  const after = useVersion(name, shown === "draft" ? 0 : shown);

  const entry = (key: number | "draft", title: string, detail: string) => (
    <button
      key={key}
      type="button"
      aria-current={key === shown}
      onClick={() => {
        show(key);
        pick(undefined);
      }}
    >
      <strong className="row">
        {title}
        {key === current && <Badge tone="green">Current</Badge>}
      </strong>
      <span className="help">{detail}</span>
    </button>
  );
  return (
    <Dialog
      title="Versions"
      size="wide"
      onClose={onClose}
      actions={<Actions shown={shown} onClose={onClose} />}
    >
      <Loaded query={versions} what="the versions">
        {(all) => (
          <div className="versions">
            <nav aria-label="Versions">
              {hasDraft && entry("draft", "Draft", "Not published")}
              {all.map((it) =>
                entry(
                  it.version,
                  `Version ${it.version}`,
                  `${moment(it.published_at)} · ${it.published_by}`,
                ),
              )}
            </nav>
            <div className="comparison">
              <label className="row muted">
                Compared with
                <select value={base} onChange={({ target }) => pick(Number(target.value))}>
                  {all.map(({ version }) => (
                    <option key={version} value={version}>
                      Version {version}
                    </option>
                  ))}
                  <option value={0}>Nothing</option>
                </select>
              </label>
              <Loaded query={before} what="the version">
                {(old) => (
                  <Loaded query={after} what="the version">
                    {(version) => <Diff before={old} after={shown === "draft" ? draft : version} />}
                  </Loaded>
                )}
              </Loaded>
            </div>
          </div>
        )}
      </Loaded>
    </Dialog>
  );
}

function Actions({ shown, onClose }: { shown: number | "draft"; onClose(): void }) {
  const session = useSession();
  const current = useEditor(({ published }) => published.version);
  const { data: definition } = useVersion(session.name, shown === "draft" ? 0 : shown);
  const done = (message: string) => {
    onClose();
    toast(message);
  };
  const rollBack = useMutation({
    mutationFn: () =>
      send("post", "/v1/flows/{name}/rollback", {
        path: { name: session.name },
        json: { version: shown },
      }),
    onSuccess: () => refreshFlows().then(() => done(`New runs use version ${shown}.`)),
  });
  const discard = () => {
    session.discardDraft();
    done("The draft is discarded. Undo brings it back.");
  };
  const restore = () => {
    if (definition) session.replace(definition, current);
    done(`The draft is now a copy of version ${shown}.`);
  };

  if (shown === "draft") {
    return (
      <Button look="danger" onClick={discard}>
        Discard the draft
      </Button>
    );
  }
  return (
    <>
      {rollBack.error && <Note tone="red">{rollBack.error.message}</Note>}
      <Button disabled={!definition} onClick={restore}>
        Copy into the draft
      </Button>
      <Button
        look="primary"
        disabled={shown === current || rollBack.isPending}
        onClick={() => rollBack.mutate()}
      >
        Use for new runs
      </Button>
    </>
  );
}
