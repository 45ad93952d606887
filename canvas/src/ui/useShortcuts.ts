import { useEffect, useEffectEvent } from "react";

/** By key, such as `delete` or `mod+shift+z`. `mod` is Ctrl, or ⌘ on a Mac. */
export type Shortcuts = Record<string, () => void>;

/** Plain keys are left to fields and dialogs. So is the rest, but for the keys in `whileTyping`. */
export function useShortcuts(shortcuts: Shortcuts, whileTyping: readonly string[] = []): void {
  usePageEvent("keydown", (event) => {
    const mod = event.ctrlKey || event.metaKey ? "mod+" : "";
    const name = `${mod}${mod && event.shiftKey ? "shift+" : ""}${event.key?.toLowerCase()}`;
    const isSpaceOnButton = name === " " && event.target instanceof HTMLButtonElement;
    const isLeftAlone =
      isTyping(event) || isSpaceOnButton || (!mod && isIn(event, "select, input"));
    if (event.altKey || !Object.hasOwn(shortcuts, name)) return;
    if (isLeftAlone && !whileTyping.includes(name)) return;
    event.preventDefault();
    shortcuts[name]?.();
  });
}

export function isTyping(event: Event): boolean {
  return isIn(event, "textarea, input:not([type=checkbox], [type=range])");
}

function isIn({ target }: Event, selector: string): boolean {
  return target instanceof Element && target.matches(selector);
}

/** An event anywhere on the page, unless a dialog covers it. */
export function usePageEvent<K extends keyof DocumentEventMap>(
  type: K,
  handle: (event: DocumentEventMap[K]) => void,
): void {
  const onEvent = useEffectEvent((event: DocumentEventMap[K]) => {
    if (!document.querySelector("dialog[open]")) handle(event);
  });
  useEffect(() => {
    const listener = (event: DocumentEventMap[K]) => onEvent(event);
    document.addEventListener(type, listener);
    return () => document.removeEventListener(type, listener);
  }, [type]);
}
