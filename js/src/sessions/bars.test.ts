import { expect, test } from "vitest";
import { barAt, barsIn, periodOf, rangeOf, sumOf, ticksOf } from "./bars";
import type { Bars } from "./protocol";
import { rangeText } from "./Toolbar";

const HOUR = 3_600_000;

/** In Shanghai, from 1 October 2026. */
function barsOf(unit: Bars["unit"], hours: number, count: number): Bars {
  const clock = Array.from({ length: count + 1 }, (_, bar) => Date.UTC(2026, 9, 1) + bar * hours * HOUR);
  return { unit, clock, edges: clock.map((time) => time - 8 * HOUR), names: [], parts: [] };
}

test("a brush takes whole bars, and comes back as the same bars", () => {
  const bars = barsOf("day", 24, 10);
  expect([-1, 0.25, 1, 2].map((share) => barAt(bars, share))).toEqual([0, 2, 9, 9]);
  expect(barsIn(bars, rangeOf(bars, [2, 4]))).toEqual([2, 4]);
  expect(rangeText(rangeOf(bars, [2, 4]), "Asia/Shanghai")).toBe("2026-10-03 – 2026-10-05");
  expect(rangeText(rangeOf(bars, [2, 2]), "UTC")).toBe("2026-10-02 16:00 – 2026-10-03 15:59");
  expect(periodOf(bars, 2)).toBe("2026-10-03");
});

test("a range beside the chart has no bars", () => {
  const bars = barsOf("day", 24, 10);
  for (const time of [0, Date.UTC(2030, 0)]) {
    const [first, last] = barsIn(bars, [time, time + HOUR]);
    expect(last).toBeLessThan(first);
  }
});

test("labels thin out to fit, at round times, in the view's language", () => {
  expect([...ticksOf(barsOf("hour", 1, 30), 400, "en").values()]).toEqual([
    ...["Oct 1", "06:00", "12:00", "18:00", "Oct 2"],
  ]);
  expect([...ticksOf(barsOf("day", 24, 10), 200, "zh").values()]).toEqual(["10月1日", "10月5日", "10月9日"]);
  expect([...ticksOf(barsOf("week", 168, 60), 200, "en").values()][0]).toMatch(/, 20\d\d$/);
});

test("one lower bound makes one of the sum", () => {
  const part = (usd: number, estimate: number | null) => ({
    bar: 0,
    series: 0,
    low: 0,
    cost: { usd, estimate },
  });
  expect(sumOf([part(1, null), part(2, null)])).toEqual({ usd: 3, estimate: null });
  expect(sumOf([part(1, null), part(2, 5)])).toEqual({ usd: 3, estimate: 6 });
});
