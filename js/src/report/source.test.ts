import { afterEach, expect, test, vi } from "vitest";
import { range } from "../common/lists";
import { Catalog } from "./catalog";
import type { Index } from "./format";
import { fromFragment } from "./fragment";
import { followLink, linkTo } from "./links";
import { allRows } from "./printed";
import { tagOf, withinOf } from "./slice";
import { SnapshotSource } from "./source";
import { NO_FILTERS } from "./state";

const COUNT = 400;

/** Each record is a message "word <number>" in a chunk of its own. */
async function open(slice: Index["slice"] = null) {
  const numbers = range(0, COUNT);
  const same = (value: unknown) => numbers.map(() => value);
  const index = {
    agents: [{ id: "main" }],
    look: { height: 280 },
    slice,
    problems: [],
    findings: [],
    notes: [],
    branches: [],
    records: {
      ...{ key: numbers.map(String), chunk: numbers, merged: numbers, inherited: [] },
      ...{ agent: same(0), kind: same("user"), status: same("ok"), request: same(-1), reply: same(-1) },
      ...{ name: same(null), run: same(null), turn: same(null), start: same(null), end: same(null) },
    },
    requests: { key: [], agent: [], result: [] },
  };
  const parts = vi.fn(async (id: string) => {
    const key = id.slice("chunk-".length);
    const detail = { message: { text: { $: `word ${key}` } } };
    return JSON.stringify({ [key]: { row: { preview: "", result: null }, detail } });
  });
  const catalog = new Catalog(index as unknown as Index);
  const source = await SnapshotSource.open(catalog, parts, { ...NO_FILTERS, selected: null });
  const search = (query: string) => source.call("update", { change: { query }, viewport: null });
  return { source, parts, search, catalog };
}

afterEach(() => void vi.restoreAllMocks());

test("opening unpacks only the first rows", async () => {
  const { source, parts } = await open();
  expect(parts).toHaveBeenCalledTimes(source.current.frame.window.rows.length);
  expect(parts.mock.calls.length).toBeLessThan(COUNT / 4);
});

test("a long search reports its progress, and gives way to the next query", async () => {
  const { source, search } = await open();
  let now = 0;
  vi.spyOn(performance, "now").mockImplementation(() => now++);
  const [queries, shares] = [new Set<string>(), new Set<number | undefined>()];
  source.subscribe(() => {
    queries.add(source.current.frame.controls.query);
    shares.add(source.current.progress?.share);
  });
  await Promise.all([search("word"), search("word 39")]);
  expect([...queries]).toEqual(["", "word 39"]);
  expect(shares.size).toBeGreaterThan(5);
  expect(source.current).toMatchObject({ progress: null, frame: { totals: { records: 11 } } });
});

test("a call that fails leaves the report working", async () => {
  const { source } = await open();
  await expect(source.call("reveal", { target: "gone" })).rejects.toThrow('does not hold "gone"');
  await expect(source.call("load", { what: "all", viewport: null })).rejects.toThrow("running notebook");
  await source.call("step", { by: -1 });
  expect(source.current.frame.controls.selected).toBe(String(COUNT - 1));
});

const SLICE = {
  filters: { kinds: ["user" as const] },
  gaps: [395],
  positions: range(0, COUNT).map((n) => 2 * n + 10),
};

test("a link names the stretches in sight, which end at the slice's gaps", async () => {
  const { source, search } = await open(SLICE);
  const stretches = (...all: number[][]) => all.map((ends) => ends.map(String).map(tagOf).join("")).join(".");
  expect(withinOf(source.shown.windows.layout)).toEqual({
    kinds: ["user"],
    records: stretches([0, 394], [395, 399]),
  });
  await search("word 39");
  expect(withinOf(source.shown.windows.layout)?.records).toBe(stretches([39], [390, 394], [395, 399]));
});

test("a link counts positions in the session, and the report in itself", async () => {
  const { source, catalog } = await open(SLICE);
  await source.call("update", { change: { position_range: [2, 5] }, viewport: null });
  const link = linkTo(source.shown.chosen, source.shown.windows.layout);
  expect(fromFragment(link)).toMatchObject({ position_range: [14, 20] });
  expect(followLink(catalog, link)[0].position_range).toEqual([2, 5]);
});

test("printing gets every row that the filters leave at once, and unpacks only their chunks", async () => {
  const { source, search } = await open();
  const part = vi.fn((id: string) =>
    JSON.stringify({ [id.slice("chunk-".length)]: { row: { preview: id } } }),
  );
  expect(allRows(source.shown.windows, part).map(({ preview }) => preview)).toEqual(
    range(0, COUNT).map((n) => `chunk-${n}`),
  );
  await search("word 39");
  part.mockClear();
  expect(allRows(source.shown.windows, part)).toHaveLength(11);
  expect(part).toHaveBeenCalledTimes(11);
});
