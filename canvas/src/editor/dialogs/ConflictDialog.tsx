import { GitMerge } from "lucide-react";
import { Button } from "../../ui/Button";
import { Dialog } from "../../ui/Dialog";
import { Note } from "../../ui/Note";
import { Loaded } from "../../ui/states";
import { toast } from "../../ui/toasts";
import { Diff } from "../../versions/Diff";
import { mergeDefinitions } from "../../versions/merge";
import { useVersion } from "../../versions/useVersion";
import { useEditor, useSession } from "../sessions";
import type { DialogProps } from "./EditorDialogs";

/** There is no way to publish over the newer version: it is merged, or it is taken. */
export function ConflictDialog({ onClose }: DialogProps) {
  const session = useSession();
  const theirs = useEditor(({ published }) => published);
  const mine = useEditor(({ history }) => history.present);
  const base = useVersion(session.name, mine.baseVersion);
  const merged = base.data && mergeDefinitions(base.data, mine.definition, theirs.definition);

  const merge = () => {
    if (merged) session.replace(merged.definition, theirs.version);
    onClose();
    toast("Merged. Look it over, then publish.");
  };
  const takeTheirs = () => {
    session.discardDraft();
    onClose();
  };
  const actions = (
    <>
      <Button look="danger" onClick={takeTheirs}>
        Discard my draft
      </Button>
      <span className="spacer" />
      <Button onClick={onClose}>Keep editing</Button>
      <Button look="primary" icon={GitMerge} disabled={!merged} onClick={merge}>
        Merge into my draft
      </Button>
    </>
  );
  const clashes = merged?.clashes.map((path) => `\`${path}\``).join(", ");
  return (
    <Dialog
      title={`The flow has moved to version ${theirs.version}`}
      size="wide"
      actions={actions}
      onClose={onClose}
    >
      <p>Your draft is kept, but it cannot be published until it has these changes too.</p>
      {clashes && (
        <Note tone="amber">{`You changed ${clashes} as well. There, a merge keeps yours.`}</Note>
      )}
      <Loaded query={base} what="the changes">
        {(before) => <Diff before={before} after={theirs.definition} />}
      </Loaded>
    </Dialog>
  );
}
