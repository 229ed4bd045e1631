import { describe, expect, test } from "vitest";
import { listed, plot } from "./testing";

const HOUR = 3_600_000;
const work = [
  { start: 1000, end: 5000 },
  { start: HOUR, end: HOUR + 6000 },
];

describe("folded time", () => {
  test("folds a long idle gap, and keeps work in proportion", () => {
    const { scale } = plot([listed(1, work)], "folded");
    expect(scale.folds).toMatchObject({ from: [5000], to: [HOUR] });
    expect(scale.length).toBe(10_000 + scale.folds.width);
    expect(scale.folds.width).toBeLessThan(500);
  });

  test("gives real times back, inside a fold too", () => {
    const { scale } = plot([listed(1, work)], "folded");
    for (const time of [0, 1000, 5000, HOUR / 2, HOUR + 17]) {
      expect(scale.timeAt(scale.positionOf(time))).toBeCloseTo(time, 3);
    }
  });

  test("does not fold while another agent works", () => {
    const child = listed(2, [{ start: 4000, end: HOUR }], "child");
    expect(plot([listed(1, work), child], "folded").scale.folds.from).toEqual([]);
  });
});

test("real time keeps the gap", () => {
  expect(plot([listed(1, work)], "real").scale.length).toBe(HOUR + 5000);
});

describe("equal widths", () => {
  const T = 1_790_000_000_000;
  const starts = [[0, 5, 5, 90], [5, 5, 7.5], [200], [-40, 90, 300], [0]].map((list) =>
    list.map((t) => T + t),
  );
  const strips = starts.map((list, id) =>
    listed(
      id,
      list.map((start) => ({ start })),
      `agent ${id}`,
    ),
  );
  const { scale, marks } = plot(strips, "equal");

  test("gives each mark of every agent its own slot, in order of start", () => {
    const sorted = starts.flat().sort((a, b) => a - b);
    const bySlot: number[] = [];
    for (const strip of marks) {
      for (const [mark, start] of strip.start.entries()) bySlot[scale.spanOf(strip, mark)[0]] = start;
    }
    expect(bySlot).toEqual(sorted);
    expect(sorted.map((_, slot) => scale.timeAt(slot + 0.5))).toEqual(sorted);
  });

  test("a range is the real times of the slots that it touches", () => {
    expect(scale.pick([3.2, 7.1])).toEqual([T + 5, T + 8]);
    expect(scale.place([T + 5, T + 8])).toEqual([3, 8]);
  });
});

test.each(["folded", "real", "equal"] as const)("%s copes with no marks and with one instant", (mode) => {
  expect(plot([], mode).scene.bars).toEqual([]);
  expect(plot([listed(1, [{ start: 7 }])], mode).scene.bars[0]?.x).toBe(8);
});
