import { describe, expect, test } from "vitest";
import { toDatasets } from "./datasets";
import { contextHeight, defaultHeight, layOut } from "./layout";
import { shapeAt } from "./scene";
import { sizesOf } from "./sizes";
import { listed, type Mark, plot } from "./testing";
import { timelineBuilder } from "./timeline";

const reply = (start: number | null, tokens: number | null, cached: number | null, length = 100): Mark => ({
  kind: "assistant",
  start,
  end: start === null ? null : start + length,
  prompt: [tokens, cached],
});

/** Each painted box as its paint and its height. The lane is 43 px high. */
function heights(marks: Mark[]) {
  const { scene, view } = plot([listed(1, marks)]);
  return toDatasets(scene, view, 0, null).context.map(({ paint, top, bottom }) => [paint, bottom - top]);
}

test("a size lasts until the next request, and one with no usage is passed over", () => {
  const marks = [reply(0, 10, 0), reply(150, null, null), reply(300, 20, 10), { start: 400, end: 1000 }];
  expect(plot([listed(1, marks)]).scene.steps).toMatchObject([
    { index: 0, x: 8, x2: 307 },
    { index: 2, x: 308, x2: 1006 },
  ]);
});

test("it ends where the agent falls idle", () => {
  const [first] = plot([listed(1, [reply(0, 10, 0, 30_000), reply(99_900, 20, 10)])]).scene.steps;
  expect(first).toMatchObject({ x: 8, x2: 307 });
});

test("sources are stacked in one order, in proportion to the peak", () => {
  const parts = [1000, 300, 0, 1000, 1500, 500, 0];
  expect(heights([{ ...reply(0, 4300, 4000), parts }])).toEqual([
    ["system", 10],
    ["summary", 5],
    ["user", 3],
    ["reply", 10],
    ["result", 15],
  ]);
});

test("a prompt whose sources have not arrived has its size, and a cache miss has a pin", () => {
  expect(heights([reply(0, 43, null), { ...reply(300, 10, 0), missed: true }, reply(600, 0, 0)])).toEqual([
    ["unattributed", 43],
    ["unattributed", 10],
    ["ink", 10],
    ["ink", 4],
  ]);
});

test.each([null, 5])("on the equal scale a step starts at its reply, with every time %s", (time) => {
  const marks = [{ start: time }, reply(time, 10, 0, 0), { start: time }, reply(time, 20, 10, 0)];
  const { steps } = plot([listed(1, marks)], "equal").scene;
  expect(steps.map(({ x }) => x)).toEqual([257, 758]);
});

test("the last of a crowd keeps the time that follows it", () => {
  const marks = [reply(0, 90, 90, 0), reply(1, 95, 95, 0), reply(2, 10, 10, 998)];
  expect(plot([listed(1, marks)]).scene.steps).toMatchObject([
    { count: 2, tokens: 95, index: 1, x: 8, x2: 11 },
    { count: 1, tokens: 10, index: 2, x: 11 },
  ]);
});

test("each agent with usage has a lane and a scale of its own", () => {
  const { layout, scene, view, timeline } = plot([
    listed(1, [reply(0, 9000, 0)]),
    listed(2, [{ start: 200 }], "silent"),
    listed(3, [reply(500, 10, 0)], "child"),
  ]);
  const lanes = layout.blocks.map(({ context }) => context);
  const { context } = toDatasets(scene, view, 0, null);
  expect(lanes[1]).toBeNull();
  expect(context.map(({ top }) => top)).toEqual([lanes[0]?.y, lanes[2]?.y]);

  const sized = new Set(["main"]);
  const height = defaultHeight(1) + contextHeight(["main"], sized);
  expect(layOut(["main"], timeline, height, sized).height).toBeLessThanOrEqual(height);
});

test("an append measures only the strip that changed", () => {
  const build = timelineBuilder();
  const first = listed(1, [reply(0, 10, 0)]);
  const sizes = (tokens: number) =>
    build([first, listed(2, [reply(500, tokens, 0)])]).parts.map(({ marks }) => sizesOf(marks));
  const [before, after] = [sizes(20), sizes(30)];
  expect(after[0]).toBe(before[0]);
  expect(after[1]?.peak).toBe(30);
});

describe.each(["folded", "real", "equal"] as const)("100,000 requests on the %s scale", (mode) => {
  const [PEAK, MISS] = [31_415, 77_777];
  const strips = Array.from({ length: 100 }, (_, id) =>
    listed(
      id,
      Array.from({ length: 1000 }, (_, i) => {
        const n = id * 1000 + i;
        const tokens = n === PEAK ? 5000 : n === MISS ? 900 : 1000;
        return { ...reply(n * 100, tokens, 0), missed: n === MISS };
      }),
    ),
  );
  const { scene, view } = plot(strips, mode);
  const request = (n: number) => ({ marks: { strip: { id: Math.floor(n / 1000) } }, index: n % 1000 });

  test("share steps, which count each once and do not overlap", () => {
    expect(scene.steps.length).toBeLessThan(340);
    expect(scene.steps.reduce((sum, { count }) => sum + count, 0)).toBe(100_000);
    expect(scene.steps.every(({ x }, i) => x >= (scene.steps[i - 1]?.x2 ?? 0))).toBe(true);
  });

  test("keep a lone peak and a lone miss, and a click on each finds that request", () => {
    const odd = scene.steps.filter(({ tokens, isMiss }) => tokens !== 1000 || isMiss);
    expect(odd.map(({ x, y2 }) => shapeAt(scene, x + 1, y2 - 1))).toMatchObject([
      { ...request(PEAK), tokens: 5000, isMiss: false },
      { ...request(MISS), tokens: 1000, isMiss: true },
    ]);
  });

  test("mark the step that holds the selected request", () => {
    const { selection } = toDatasets(scene, view, 0, null, { strip: 50, index: 50 });
    expect(selection).toMatchObject([{ left: 505, right: 510 }]);
  });

  test("part on zoom", () => {
    const unit = mode === "equal" ? 1 : 100;
    const { steps } = plot(strips, mode, [(MISS - 20) * unit, (MISS + 20) * unit]).scene;
    expect(steps.map(({ count }) => count)).toEqual(Array(41 + 1).fill(1));
  });
});
