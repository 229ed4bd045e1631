import { describe, expect, test } from "vitest";
import { toDatasets } from "./datasets";
import { MOST_BARS, shapeAt } from "./scene";
import { listed, type Mark, plot } from "./testing";

/** One millisecond to the pixel, from x = 8. */
function paint(marks: Mark[], index: number | null = null) {
  const { scene, view } = plot([listed(1, [...marks, { start: 0, end: 1000, kind: "user" }])]);
  const data = toDatasets(scene, view, 0, index === null ? null : { strip: 1, index });
  return { ...data, bars: data.bars.filter((bar) => bar.paint !== "input") };
}

describe("bars", () => {
  test("a reply is split at its first token, in true proportion", () => {
    expect(paint([{ kind: "assistant", start: 100, end: 500, ttft: 100 }]).bars).toMatchObject([
      { paint: "wait", left: 108 },
      { paint: "model", left: 208, right: 508 },
    ]);
  });

  test("with incomplete timing it is one colour", () => {
    expect(paint([{ kind: "assistant", start: 100, end: 500 }]).bars).toMatchObject([{ paint: "model" }]);
  });

  test("abandoned work is thinner and grey, but a failure stays one", () => {
    const [live, left, failed] = paint([
      { start: 100, end: 200 },
      { start: 300, end: 400, abandoned: true },
      { start: 500, end: 600, abandoned: true, status: "error" },
    ]).bars;
    expect([live?.paint, left?.paint, failed?.paint]).toEqual(["tools", "quiet", "failure"]);
    expect(left?.top).toBeGreaterThan(live?.top ?? Infinity);
  });

  test("unfinished work is a start marker", () => {
    const { bars, markers } = paint([{ start: 100, status: "unfinished" }]);
    expect(bars).toEqual([]);
    expect(markers).toMatchObject([{ paint: "tools", left: 111 }]);
  });

  test("a failure differs in shape as well as colour", () => {
    const [fine, failed] = paint([{ start: 0 }, { start: 50, status: "error" }]).bars;
    expect(failed?.paint).toBe("failure");
    expect(failed?.top).toBeLessThan(fine?.top ?? 0);
  });

  test("inherited, estimated and selected records are marked", () => {
    const marks = [
      { start: 0, end: 50, inherited: true },
      { start: 100, end: 150, estimated: true },
    ];
    const { bars, estimates, selection } = paint(marks, 1);
    expect(bars[0]?.opacity).toBeLessThan(0.5);
    expect(estimates).toMatchObject([{ left: 108.5 }]);
    expect(selection).toMatchObject([{ left: 106, right: 160 }]);
  });

  test("marks at one instant stay apart, and each can be hit", () => {
    const { scene } = plot([listed(1, [{ start: 0 }, { start: 0 }, { start: 0 }, { start: 9e6 }])]);
    expect(scene.bars).toHaveLength(4);
    for (const bar of scene.bars) {
      expect(bar.x2 - bar.x).toBeGreaterThanOrEqual(3);
      expect(shapeAt(scene, bar.x + 1, bar.y + 1)).toBe(bar);
    }
    expect(shapeAt(scene, 500, scene.bars[0]?.y ?? 0)).toBeNull();
  });

  test("zoom does not change the rows", () => {
    const strips = [
      listed(1, [
        { start: 0, end: 100 },
        { start: 50, end: 9000 },
      ]),
    ];
    expect(plot(strips, "real", [5000, 6000]).scene.bars[0]?.y).toBe(plot(strips).scene.bars[1]?.y);
  });
});

test("a turn's boundary is marked once, though the turn spans strips", () => {
  const first = [0, 400].map((start, i) => ({ start, turn: i + 1 }));
  const second = [600, 1000].map((start, i) => ({ start, turn: i + 2 }));
  expect(plot([listed(1, first), listed(2, second)]).scene.turns.map(({ x2 }) => x2)).toEqual([408, 1008]);
});

test("a folded gap is marked, and can be hovered", () => {
  const marks = [0, 3_600_000].map((start) => ({ start, end: start + 5000 }));
  expect(shapeAt(plot([listed(1, marks)], "folded").scene, 508, 1)).toMatchObject({
    times: [5000, 3_600_000],
  });
});

describe.each(["folded", "real", "equal"] as const)("bins on the %s scale", (mode) => {
  const strips = [0, 1, 2, 3].map((id) =>
    listed(
      id,
      Array.from({ length: MOST_BARS }, (_, i): Mark => {
        const start = (id * MOST_BARS + i) * 10;
        return { start, status: start === 43_210 ? "error" : "ok", abandoned: id === 0, estimated: id === 1 };
      }),
    ),
  );

  test("count every record once, and keep a lone failure and the selection visible", () => {
    const { scene, view } = plot(strips, mode);
    expect(scene.bars).toEqual([]);
    expect(scene.bins.reduce((sum, { count }) => sum + count, 0)).toBe(4 * MOST_BARS);
    const { bars, selection } = toDatasets(scene, view, 0, { strip: 2, index: 0 });
    expect(bars.filter((bar) => bar.paint === "failure")).toMatchObject([{ left: 548 }]);
    expect(selection).toMatchObject([{ left: 506 }]);
  });

  test("tell abandoned and estimated work", () => {
    const { scene, view } = plot(strips, mode);
    const sum = (name: "abandoned" | "estimated") => scene.bins.reduce((total, bin) => total + bin[name], 0);
    expect([sum("abandoned"), sum("estimated")]).toEqual([MOST_BARS, MOST_BARS]);
    const { bars } = toDatasets(scene, view, 0, null);
    expect([bars[0]?.paint, bars.at(-2)?.paint]).toEqual(["quiet", "tools"]);
  });

  test("refine to bars on zoom", () => {
    const { scene } = plot(strips, mode, [1000, 2000]);
    expect(scene.bins).toEqual([]);
    expect(scene.bars.length).toBeGreaterThan(99);
  });
});
