import { readDefinition } from "../flow/definition";
import { NOTHING } from "../flow/edits";
import { useCamera } from "../graph/useCamera";
import { parseJson, prettyJson } from "../json/text";
import { toast } from "../ui/toasts";
import { isTyping, usePageEvent, useShortcuts } from "../ui/useShortcuts";
import type { DialogName } from "./dialogs/EditorDialogs";
import { useSession } from "./sessions";

export function useEditorKeys(editor: { open(dialog: DialogName): void; publish(): void }): void {
  const session = useSession();
  const camera = useCamera();
  /** A name that is being typed counts once its field is left. */
  const afterTyping = (act: () => void) => () => {
    if (document.activeElement instanceof HTMLInputElement) document.activeElement.blur();
    act();
  };
  useShortcuts(
    {
      "mod+z": session.undo,
      "mod+shift+z": session.redo,
      "mod+y": session.redo,
      "mod+a": session.selectAll,
      "mod+d": () => session.paste(session.copy()),
      // A habit as strong as this one must not put a draft into production.
      "mod+s": afterTyping(
        () =>
          session.state.draft === "saved" &&
          toast("The draft is saved in this browser, and not yet published."),
      ),
      "mod+shift+enter": afterTyping(editor.publish),
      "mod+enter": afterTyping(() => editor.open("run")),
      delete: session.removeSelected,
      backspace: session.removeSelected,
      escape: () => session.select(NOTHING),
      "/": () => document.querySelector<HTMLElement>(".palette input")?.focus(),
      e: () =>
        document.querySelector<HTMLElement>(".inspector :is(input, textarea, select)")?.focus(),
      "?": () => editor.open("keys"),
    },
    ["mod+s", "mod+enter", "mod+shift+enter"],
  );

  const copy = (event: ClipboardEvent) => {
    const fragment = !isTyping(event) && !getSelection()?.toString() && session.copy();
    if (!fragment) return false;
    event.clipboardData?.setData("text/plain", prettyJson(fragment));
    event.preventDefault();
    return true;
  };
  usePageEvent("copy", copy);
  usePageEvent("cut", (event) => copy(event) && session.removeSelected());
  usePageEvent("paste", (event) => {
    if (isTyping(event)) return;
    try {
      session.paste(readDefinition(parseJson(event.clipboardData?.getData("text/plain") ?? "")));
      camera.reveal([...session.state.selection.nodes]);
    } catch {
      toast("The clipboard holds no nodes. A whole file goes in through YAML.", "red");
    }
  });
}
