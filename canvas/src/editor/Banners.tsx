import { Files, GitMerge, TriangleAlert } from "lucide-react";
import { Button } from "../ui/Button";
import { moment } from "../ui/format";
import type { DialogName } from "./dialogs/EditorDialogs";
import { useEditor, useSession } from "./sessions";

/** Whatever puts unpublished work at risk. */
export function Banners({ open }: { open(dialog: DialogName): void }) {
  const session = useSession();
  const { published, history, draft, otherDrafts } = useEditor((state) => state);
  const [other] = otherDrafts;
  return (
    <>
      {draft === "unsaved" && (
        <div className="banner" data-tone="red" role="alert">
          <TriangleAlert size={15} />
          This browser has no room to keep the draft. Publish it or download it before you leave.
          <Button look="small" onClick={() => open("yaml")}>
            Open as YAML
          </Button>
        </div>
      )}
      {draft !== "none" && history.present.baseVersion !== published.version && (
        <div className="banner" data-tone="amber" role="status">
          <GitMerge size={15} />
          The flow has moved to version {published.version} since this draft was started.
          <Button look="small" onClick={() => open("conflict")}>
            Review and merge
          </Button>
        </div>
      )}
      {other && (
        <div className="banner" data-tone="blue" role="status">
          <Files size={15} />
          Another tab left a different draft of this flow, at {moment(other.savedAt)}.
          <Button
            look="small"
            disabled={draft === "unsaved"}
            onClick={() => session.openDraft(other)}
          >
            Switch to it
          </Button>
          <Button look="small quiet" onClick={() => session.discardOther(other)}>
            Discard it
          </Button>
        </div>
      )}
    </>
  );
}
