import { StartDialog } from "../../run/StartDialog";
import { BacktestDialog } from "../../trials/BacktestDialog";
import { TestDialog } from "../../trials/TestDialog";
import { useDefinition, useEditor, useSession } from "../sessions";
import type { Publish } from "../usePublish";
import { ConflictDialog } from "./ConflictDialog";
import { KeysDialog } from "./KeysDialog";
import { VersionsDialog } from "./VersionsDialog";
import { YamlDialog } from "./YamlDialog";

export interface DialogProps {
  publish: Publish;
  onClose(): void;
}

const DIALOGS = {
  backtest: BacktestDialog,
  conflict: ConflictDialog,
  keys: KeysDialog,
  run: RunDialog,
  test: TestDialog,
  versions: VersionsDialog,
  yaml: YamlDialog,
};

export type DialogName = keyof typeof DIALOGS;

export function EditorDialogs({ name, ...props }: DialogProps & { name?: DialogName }) {
  const Open = name && DIALOGS[name];
  return Open && <Open {...props} />;
}

/** Only a published version can run, so a draft is published first. */
function RunDialog({ publish, onClose }: DialogProps) {
  const { name } = useSession();
  const definition = useDefinition();
  const version = useEditor(({ published }) => published.version);
  const isDraft = useEditor(({ draft }) => draft !== "none") || version === 0;
  const publishFirst = async () => (await publish.mutateAsync()).version;
  return (
    <StartDialog
      flow={name}
      definition={definition}
      version={isDraft ? publishFirst : version}
      onClose={onClose}
    />
  );
}
