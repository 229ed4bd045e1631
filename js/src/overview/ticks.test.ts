import { expect, test } from "vitest";
import { listed, plot } from "./testing";
import { axisTicks } from "./ticks";

const T = Date.UTC(2026, 9, 1, 9, 5, 3);
const HOUR = 3_600_000;
const labels = (end: number, tz: string) =>
  axisTicks(plot([listed(1, [{ start: T, end: T + end }])]).view, tz, false).map(({ label }) => label);

test("ticks fall on round times of the zone's own clock", () => {
  expect(labels(10 * HOUR, "UTC").slice(0, 2)).toEqual(["10:00", "11:00"]);
  expect(labels(10 * HOUR, "Asia/Kolkata").slice(0, 2)).toEqual(["15:00", "16:00"]);
});

test("labels are as fine as the zoom, and name a new day", () => {
  expect(labels(1000, "UTC")[1]).toBe("09:05:03.100");
  expect(labels(20 * HOUR, "UTC")).toContain("10-02 00:00");
});

test.each(["folded", "real", "equal"] as const)(
  "on the %s scale each label is the time at its tick",
  (mode) => {
    const marks = [0, 1, 2, 3, 4, 5].map((i) => ({ start: T + i * HOUR, end: T + i * HOUR + 20_000 }));
    const { view } = plot([listed(1, marks)], mode);
    const ticks = axisTicks(view, "UTC", false);
    expect(ticks.length).toBeGreaterThan(4);
    for (const { x, label } of ticks) {
      const time = Math.round(view.scale.timeAt(view.positionAt(x) + 1e-6));
      expect(new Date(time).toISOString()).toContain(`T${label}`);
    }
  },
);
