/** Unpublished work, kept in the browser's storage. No tab overwrites or removes another's. */

import { type Definition, readDefinition } from "../flow/definition";
import { sourceOf, withSource } from "../flow/sources";
import { parseJson, writeJson } from "../json/text";

export type Draft = {
  flow: string;
  /** The version that it was started from. 0 for a new flow. */
  baseVersion: number;
  definition: Definition;
  savedAt: number;
};

export type StoredDraft = Draft & { key: string; text: string };

export type Shelf = Pick<Storage, "length" | "key" | "getItem" | "setItem" | "removeItem">;

const PREFIX = "tracewalk.draft.";

/** Newest first. One that cannot be read is left where it is. */
export function listDrafts(shelf: Shelf): StoredDraft[] {
  const keys = Array.from({ length: shelf.length }, (_, index) => shelf.key(index) ?? "");
  return keys
    .filter((key) => key.startsWith(PREFIX))
    .flatMap((key) => read(key, shelf.getItem(key) ?? "") ?? [])
    .sort((a, b) => b.savedAt - a.savedAt);
}

function read(key: string, text: string): StoredDraft | undefined {
  try {
    const { source, ...draft } = parseJson(text) as Draft & { source?: string };
    const definition = readDefinition(draft.definition);
    return {
      ...draft,
      definition: source ? withSource(definition, source) : definition,
      key,
      text,
    };
  } catch {
    return undefined;
  }
}

/** One editor's place on the shelf. It moves to a new key once another tab has touched its own. */
export class DraftSlot {
  private held?: { key: string; text: string };

  /** `tab` outlasts a reload but is not shared, so each tab comes back to its own draft. */
  constructor(
    private readonly flow: string,
    private readonly shelf: Shelf,
    private readonly tab: Shelf,
  ) {}

  /** This tab's draft of the flow, or else the newest. */
  resume(): StoredDraft | undefined {
    const drafts = this.others();
    const draft =
      drafts.find(({ key }) => key === this.tab.getItem(PREFIX + this.flow)) ?? drafts[0];
    if (draft) this.take(draft);
    return draft;
  }

  take({ key, text }: Pick<StoredDraft, "key" | "text">): void {
    this.held = { key, text };
    this.tab.setItem(PREFIX + this.flow, key);
  }

  others(): StoredDraft[] {
    return listDrafts(this.shelf).filter((it) => it.flow === this.flow && it.key !== this.ownKey());
  }

  /** False if the browser has no room for it. */
  save(baseVersion: number, definition: Definition): boolean {
    const source = sourceOf(definition);
    const text = writeJson({
      flow: this.flow,
      baseVersion,
      definition,
      source,
      savedAt: Date.now(),
    });
    const key = this.ownKey() ?? PREFIX + crypto.getRandomValues(new Uint32Array(2)).join("-");
    try {
      this.shelf.setItem(key, text);
      this.take({ key, text });
      return true;
    } catch {
      return false;
    }
  }

  clear(): void {
    const key = this.ownKey();
    if (key) this.shelf.removeItem(key);
    this.held = undefined;
  }

  discard(other: StoredDraft): void {
    this.shelf.removeItem(other.key);
  }

  /** What another tab has made of this one's draft, if it has carried on with it. */
  successor(): StoredDraft | undefined {
    return this.others().find(({ key }) => key === this.held?.key);
  }

  /** Undefined if nothing is saved, or another tab has changed or removed it since. */
  ownKey(): string | undefined {
    const { held } = this;
    return held && this.shelf.getItem(held.key) === held.text ? held.key : undefined;
  }
}
