import { beforeEach, expect, test } from "vitest";
import { selecting } from "../flow/edits";
import { flow, TYPES } from "../flow/testing";
import { Numeral, withField } from "../json/value";
import { DraftSlot, listDrafts, type Shelf } from "./drafts";
import { record, redo, startHistory, undo } from "./history";
import { Session } from "./session";

class MemoryShelf implements Shelf {
  private readonly items = new Map<string, string>();
  isFull = false;

  get length() {
    return this.items.size;
  }
  key = (index: number) => [...this.items.keys()][index] ?? null;
  getItem = (key: string) => this.items.get(key) ?? null;
  removeItem = (key: string) => this.items.delete(key);
  setItem(key: string, text: string) {
    if (this.isFull) throw new Error("No room.");
    this.items.set(key, text);
  }
}

const V1 = { version: 1, definition: flow(["req -> a"]) };
const V2 = { version: 2, definition: flow(["req -> a -> b"]) };
let shelf: MemoryShelf;

beforeEach(() => {
  shelf = new MemoryShelf();
});

const open = (tab = new MemoryShelf(), published = V1) =>
  new Session("f", TYPES, new DraftSlot("f", shelf, tab), published);
const describe = (session: Session, text: string) =>
  session.edit((it) => withField(it, "description", text));
const kept = () =>
  listDrafts(shelf)
    .map(({ definition }) => definition.description)
    .sort();

test("quick changes on one topic are undone together, and a new change ends redo", () => {
  const typed = record(record(startHistory(""), "a", "label", 0), "ab", "label", 100);
  expect(undo(typed).present).toBe("");
  expect(undo(record(typed, "abc", "label", 9000)).present).toBe("ab");
  expect(redo(undo(typed)).present).toBe("ab");
  expect(redo(record(undo(typed), "x")).present).toBe("x");
});

test("opening and selecting make no draft, and undoing an edit removes it", () => {
  const session = open();
  session.select(selecting(["a"]));
  expect([session.state.draft, shelf.length]).toEqual(["none", 0]);
  session.removeSelected();
  expect([session.state.draft, shelf.length]).toEqual(["saved", 1]);
  session.undo();
  expect([session.definition, shelf.length]).toEqual([V1.definition, 0]);
});

test("a draft comes back with every digit, and with the version that it was started from", () => {
  const big = new Numeral("9007199254740993");
  open().edit((it) => withField(it, "input_schema", { const: big }));
  const again = open(new MemoryShelf(), V2);
  expect([again.definition.input_schema, again.baseVersion]).toEqual([{ const: big }, 1]);
});

test("two tabs that edit one draft each keep their own, through a reload too", () => {
  const [tabA, tabB] = [new MemoryShelf(), new MemoryShelf()];
  const a = open(tabA);
  describe(a, "from a");
  describe(open(tabB), "from b");
  a.noticeOtherTabs();
  expect(kept()).toEqual(["from a", "from b"]);
  expect([tabA, tabB].map((tab) => open(tab).definition.description)).toEqual(["from a", "from b"]);
});

test("a tab that only looks on follows the draft, and leaves no copy", () => {
  const a = open();
  describe(a, "one");
  const b = open();
  describe(a, "two");
  b.noticeOtherTabs();
  expect([b.definition.description, kept()]).toEqual(["two", ["two"]]);
});

test("a tab's work outlasts being discarded in another", () => {
  const a = open();
  describe(a, "mine");
  open().discardDraft();
  a.noticeOtherTabs();
  expect(kept()).toEqual(["mine"]);
});

test("a full shelf is reported, and the edit still stands", () => {
  const session = open();
  shelf.isFull = true;
  describe(session, "x");
  expect([session.state.draft, session.definition.description]).toEqual(["unsaved", "x"]);
});

test("a newer version replaces an untouched flow, but never a draft", () => {
  const [untouched, edited] = [open(), open()];
  describe(edited, "mine");
  untouched.learn(V2);
  edited.learn(V2);
  expect([untouched.definition, untouched.baseVersion]).toEqual([V2.definition, 2]);
  expect([edited.definition.description, edited.baseVersion]).toEqual(["mine", 1]);
});

test("undoing a merge makes the draft stale again", () => {
  const session = open();
  describe(session, "mine");
  session.learn(V2);
  session.replace(withField(V2.definition, "description", "mine"), 2);
  session.undo();
  expect(session.baseVersion).toBe(1);
});

test("an edit made while publishing stays a draft, on top of the new version", () => {
  const session = open();
  describe(session, "sent");
  const sent = session.state.history.present;
  describe(session, "later");
  session.confirm(sent, { version: 2, definition: sent.definition });
  expect([kept(), session.baseVersion]).toEqual([["later"], 2]);
});
