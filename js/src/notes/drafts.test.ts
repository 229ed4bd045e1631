import { beforeEach, expect, test } from "vitest";
import type { AnnotateCall, Note } from "../source/protocol";
import { Drafts } from "./drafts";

const target = { keys: ["main/1"], until: null, rows: ["main/1"] };
const neverAnswers = () => new Promise<string>(() => {});

beforeEach(() => localStorage.clear());

test("what is typed during a save is saved after it, in its place", async () => {
  const calls: AnnotateCall[] = [];
  const drafts = new Drafts(
    "a",
    async (call) => `id${calls.push(call)}`,
    () => {},
  );
  const draft = drafts.open(target, undefined);
  drafts.type(draft, { note: "one" });
  const saving = drafts.save(draft);
  drafts.type(draft, { note: "one two" });
  await Promise.all([drafts.save(draft, true), saving]);
  expect(calls.map(({ note, replaces }) => [note, replaces])).toEqual([
    ["one", null],
    ["one two", "id1"],
  ]);
  expect([drafts.all, localStorage.length]).toEqual([[], 0]);
});

test("a later page of the same session has what got no answer, unless it was saved after all", () => {
  const first = new Drafts("a", neverAnswers, () => {});
  const draft = first.open(target, undefined);
  first.type(draft, { note: "words" });
  void first.save(draft, true);
  const restored = (session: string, own: Partial<Note>[]) => {
    const later = new Drafts(session, neverAnswers, () => {});
    later.restore(own as Note[]);
    return later.all.map(({ note, status }) => [note, status]);
  };
  expect(restored("b", [])).toEqual([]);
  expect(restored("a", [])).toEqual([["words", "edited"]]);
  expect(restored("a", [{ target, label: null, note: "words" }])).toEqual([]);
});
