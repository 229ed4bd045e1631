import { expect, test } from "vitest";
import { listed, plot } from "./testing";
import { timelineBuilder } from "./timeline";

const span = (start: number, end: number) => ({ start, end });
const depths = (...strips: ReturnType<typeof listed>[]) => plot(strips).timeline.tracks.get("main")?.depths;

test("kinds go to their lanes, with MCP among the tools", () => {
  const kinds = ["system", "user", "context", "assistant", "compaction", "tool", "mcp", "subtool"] as const;
  const marks = kinds.map((kind, start) => ({ kind, start }));
  const rows = plot([listed(1, marks)]).timeline.parts[0]?.rows;
  expect(rows?.map(({ mark }) => [...mark])).toEqual([
    [0, 1, 2],
    [3, 4],
    [5, 6, 7],
  ]);
});

test("a record with no start gets no place", () => {
  const { scene, timeline } = plot([listed(1, [{ start: null }, span(5, 9)])]);
  expect(timeline.untimed).toBe(false);
  expect(scene.bars.map(({ index }) => index)).toEqual([1]);
});

test("in a log with no times, ordinals count the strips that have not arrived", () => {
  const pending = { info: { id: 1, version: 1, agent: "main", count: 10 }, strip: undefined };
  const { timeline, scale } = plot([pending, listed(2, [{ start: null }, { start: null }])], "equal");
  expect(timeline.untimed).toBe(true);
  expect(scale.pick([0, 2])).toEqual([10, 11]);
});

test("sub-rows come only from real overlap", () => {
  expect(depths(listed(1, [span(0, 10), span(10, 20), span(10, 10)]))).toEqual([1, 1, 1]);
  expect(depths(listed(1, [span(0, 10), span(9, 20), span(12, 14)]))).toEqual([1, 1, 2]);
});

test("overlap is found across strips, and not across agents", () => {
  expect(depths(listed(1, [span(0, 99)]), listed(2, [span(5, 6)]), listed(3, [span(7, 8)]))).toEqual([
    1, 1, 2,
  ]);
  expect(depths(listed(1, [span(0, 99)], "child"), listed(2, [span(5, 6)]))).toEqual([1, 1, 1]);
});

test("a clock that goes backwards makes no sub-row and no negative length", () => {
  const strips = [listed(1, [span(50, 40), span(30, 35)]), listed(2, [span(0, 10)])];
  expect(depths(...strips)).toEqual([1, 1, 1]);
  expect(plot(strips).scene.bars.filter(({ x, x2 }) => x2 > x)).toHaveLength(3);
});

test("only a strip that changed is prepared again", () => {
  const build = timelineBuilder();
  const kept = listed(1, [span(0, 1)]);
  const before = build([kept, listed(2, [span(2, 3)])]);
  const after = build([kept, listed(2, [span(2, 4)])]);
  expect(after.parts[0]?.rows).toBe(before.parts[0]?.rows);
  expect(after.parts[1]?.marks.end[0]).toBe(4);
});
