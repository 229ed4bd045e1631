import { describe, expect, test } from "vitest";
import { at, range } from "../common/lists";
import { toDatasets } from "./datasets";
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
    expect(scale.length).toBe(10_000 + at(scale.folds.width, 0));
    expect(scale.folds.width[0]).toBeLessThan(500);
  });

  test("gives real times back, inside a fold too", () => {
    const { scale } = plot([listed(1, work)], "folded");
    for (const time of [0, 1000, 5000, HOUR / 2, HOUR + 17]) {
      expect(scale.timeAt(scale.positionOf(time))).toBeCloseTo(time, 3);
    }
  });

  test("does not fold while another agent works", () => {
    const calls = range(0, 60).map((i) => ({ start: 4000 + i * 60_000, end: 4000 + (i + 1) * 60_000 }));
    expect(plot([listed(1, work), listed(2, calls, "child")], "folded").scale.folds.from).toEqual([]);
  });
});

describe("very long calls", () => {
  /** Calls of these lengths, one after the other, and then forty of two seconds. */
  function followed(lengths: number[]) {
    let time = 0;
    const marks = [...lengths, ...Array(40).fill(2000)].map((length) => {
      time += length;
      return { start: time - length, end: time };
    });
    return plot([listed(1, marks)], "folded");
  }

  test.each([
    [[9 * HOUR]],
    [[60_000]],
    [[HOUR, HOUR, HOUR, HOUR, HOUR]],
    [[9 * HOUR, HOUR, 600_000, 90_000]],
  ])("of %j ms are folded and marked, stay the longest, and leave most of the width", (lengths) => {
    const { scene, scale, view } = followed(lengths);
    const widths = scene.bars.map(({ x, x2 }) => x2 - x);
    expect(scene.gaps.map(({ isBusy }) => isBusy)).toEqual(lengths.map(() => true));
    expect(Math.min(...widths.slice(0, lengths.length))).toBeGreaterThan(at(widths, 39 + lengths.length));
    expect(at(widths, 39 + lengths.length)).toBeGreaterThan(1000 / 40 / 2);
    const cuts = toDatasets(scene, view, 0, null).bars.filter(({ paint }) => paint === "surface");
    expect(cuts.length).toBe(lengths.length);
    expect(scale.timeAt(scale.positionOf(31_000))).toBeCloseTo(31_000, 3);
  });

  test("are not folded where they flatten nothing, or are all there is", () => {
    expect(followed([35_000]).scale.folds.from).toEqual([]);
    expect(followed(Array(60).fill(120_000)).scale.folds.from).toEqual([]);
    expect(plot([listed(1, [{ start: 0, end: HOUR }])], "folded").scale.length).toBe(HOUR);
  });

  test("are folded where none flattens the rest alone", () => {
    const { folds } = followed([420_000, 300_000, 240_000, ...Array(200).fill(5000)]).scale;
    expect(folds.to).toEqual([420_000, 720_000, 960_000]);
  });

  test("keep the work that another agent did meanwhile", () => {
    const child = range(0, 40).map((i) => ({ start: HOUR + i * 1000, end: HOUR + (i + 1) * 1000 }));
    const { folds } = plot(
      [listed(1, [{ start: 0, end: 2 * HOUR }]), listed(2, child, "child")],
      "folded",
    ).scale;
    expect(folds).toMatchObject({ from: [0, HOUR + 40_000], to: [HOUR, 2 * HOUR] });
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
