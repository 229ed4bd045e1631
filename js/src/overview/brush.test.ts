import { expect, test } from "vitest";
import { brushPixels, draggedRange, grabAt, moveBrush } from "./brush";
import { listed, plot } from "./testing";

// 100 ms to the pixel, from x = 8.
const { view } = plot([listed(1, [{ start: 0, end: 100_000 }])]);

test("a drag either way gives the same range, within the log", () => {
  expect(draggedRange(view, [108, 208], "new", null)).toEqual([10_000, 20_000]);
  expect(draggedRange(view, [208, 108], "new", null)).toEqual([10_000, 20_000]);
  expect(draggedRange(view, [0, 1016], "new", null)).toEqual([0, 100_000]);
});

test("a resize keeps the other edge's exact time, also when it crosses it", () => {
  expect(draggedRange(view, [108, 308], "end", [10_037, 20_000])).toEqual([10_037, 30_000]);
  expect(draggedRange(view, [108, 58], "end", [10_037, 20_000])).toEqual([5000, 10_037]);
});

test("a move stops at the log's end and keeps its width", () => {
  expect(moveBrush(view, [108, 208], 5000)).toEqual([908, 1008]);
});

test("a press takes an edge, the body or nothing", () => {
  const brush = brushPixels(view, [10_000, 20_000]);
  expect([50, 106, 150, 211].map((x) => grabAt(brush, x, 1016))).toEqual(["new", "start", "body", "end"]);
  expect(grabAt([-500, 3000], 150, 1016)).toBe("new");
});
