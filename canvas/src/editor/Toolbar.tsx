import {
  CloudUpload,
  FileCode,
  FlaskConical,
  GitCompareArrows,
  History,
  Keyboard,
  ListChecks,
  Play,
  Redo2,
  Undo2,
} from "lucide-react";
import { to } from "../app/location";
import { useCamera } from "../graph/useCamera";
import { Badge } from "../ui/Badge";
import { Button } from "../ui/Button";
import { IconButton } from "../ui/IconButton";
import { PageHeader } from "../ui/PageHeader";
import type { DialogName } from "./dialogs/EditorDialogs";
import { useEditor, useSession } from "./sessions";
import type { Check } from "./useFindings";
import type { Publish } from "./usePublish";

interface Props {
  publish: Publish;
  check: Check;
  open(dialog: DialogName): void;
  onValidate(): void;
}

const DRAFT_BADGES = {
  saved: { tone: "amber", text: "Draft saved in this browser" },
  unsaved: { tone: "red", text: "Draft not saved" },
};

export function Toolbar({ publish, check, open, onValidate }: Props) {
  const session = useSession();
  const { past, future } = useEditor(({ history }) => history);
  const version = useEditor(({ published }) => published.version);
  const draft = useEditor((state) => state.draft);
  const { reveal } = useCamera();

  const validate = () => {
    void check.again();
    onValidate();
    reveal(check.findings[0]?.node_ids ?? []);
  };
  return (
    <PageHeader title={session.name} parent={{ title: "Flows", href: to.page("flows") }}>
      <Badge tone="grey">{version ? `v${version}` : "Not published"}</Badge>
      {draft !== "none" && (
        <Badge tone={DRAFT_BADGES[draft].tone}>{DRAFT_BADGES[draft].text}</Badge>
      )}
      <span className="spacer" />
      <div className="tools">
        <IconButton icon={Undo2} label="Undo" disabled={!past.length} onClick={session.undo} />
        <IconButton icon={Redo2} label="Redo" disabled={!future.length} onClick={session.redo} />
        <IconButton icon={Keyboard} label="Keyboard shortcuts" onClick={() => open("keys")} />
      </div>
      <span className="divider" />
      <div className="tools">
        <Button look="quiet" icon={FileCode} onClick={() => open("yaml")}>
          YAML
        </Button>
        <Button look="quiet" icon={History} disabled={!version} onClick={() => open("versions")}>
          Versions
        </Button>
        <Button look="quiet" icon={FlaskConical} onClick={() => open("test")}>
          Test
        </Button>
        <Button
          look="quiet"
          icon={GitCompareArrows}
          disabled={!version}
          onClick={() => open("backtest")}
        >
          Back-test
        </Button>
      </div>
      <Button icon={ListChecks} onClick={validate}>
        Validate DAG
      </Button>
      <Button icon={Play} onClick={() => open("run")}>
        Run
      </Button>
      <Button
        look="primary"
        icon={CloudUpload}
        disabled={publish.isPending}
        onClick={() => publish.mutate()}
      >
        Publish
      </Button>
    </PageHeader>
  );
}
