import { expect, test } from "vitest";
import { fromFragment, toFragment } from "./fragment";
import { type Chosen, NO_FILTERS } from "./state";

const NOTHING: Chosen = { ...NO_FILTERS, selected: null, show_context: false, mode: "ledger" };
const fragment = (state: unknown) => `#state=${encodeURIComponent(JSON.stringify(state))}`;

test("defaults are left out, but for the agent", () => {
  expect(toFragment(NOTHING)).toBe(fragment({ version: 1, agent: "main" }));
});

test("everything survives the round trip, times to the microsecond", () => {
  const chosen: Chosen = {
    selected: "main/5",
    time_range: [1790845200000, 1790845200123.456],
    position_range: [2, 9],
    query: "#茶 & 100%",
    agent: "all",
    branch: "main/3",
    kinds: [],
    actions: ["edit"],
    regex: true,
    failures_only: true,
    shown: ["main/5"],
    show_context: true,
    mode: "changes",
  };
  expect(decodeURIComponent(toFragment(chosen))).toContain('"2026-10-01T09:00:00.123456Z"');
  expect(fromFragment(toFragment(chosen))).toEqual(chosen);
});

test("times may have any offset and order", () => {
  const time_range = ["2026-10-01T17:00:01+08:00", "2026-10-01T09:00:00.5+00:00"];
  expect(fromFragment(fragment({ version: 1, time_range }))).toEqual({
    ...NOTHING,
    time_range: [1790845200500, 1790845201000],
  });
});

test.each([
  "#top",
  "#state=%",
  fragment(null),
  fragment([1]),
  fragment({ version: "1" }),
  fragment({ version: 2 }),
  fragment({ version: 1, within: {} }),
  fragment({ version: 1, query: 5 }),
  fragment({ version: 1, show_context: "yes" }),
  fragment({ version: 1, kinds: ["nonsense"] }),
  fragment({ version: 1, time_range: ["2026-10-01T09:00:00", "soon"] }),
  fragment({ version: 1, position_range: [1] }),
  fragment({ version: 1, constructor: 1 }),
])("%s is unreadable", (bad) => expect(fromFragment(bad)).toBe("unreadable"));

test("a newer version and no fragment are told apart from a bad one", () => {
  expect([fromFragment(fragment({ version: 3 })), fromFragment("")]).toEqual(["newer", null]);
});

test("a slice raises the version, and a report reads the reader's part of it", () => {
  const within = { failures_only: true, records: "abcdefgh" };
  const link = toFragment({ ...NOTHING, query: "a" }, within);
  expect(link).toBe(fragment({ version: 2, query: "a", agent: "main", within }));
  expect(fromFragment(link)).toEqual({ ...NOTHING, query: "a" });
});
