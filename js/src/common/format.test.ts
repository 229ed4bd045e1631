import { expect, test } from "vitest";
import { formatCompact, formatDuration, formatExactDuration, formatTime } from "./format";

test.each([
  [0, "0 ms"],
  [999.4, "999 ms"],
  [999.5, "1.00 s"],
  [9996, "10.0 s"],
  [59_950, "1 min 00 s"],
  [125_000, "2 min 05 s"],
  [3_599_600, "1 h 00 min"],
  [180_000_000, "2 d 2 h"],
])("%d ms reads %s", (ms, text) => {
  expect(formatDuration(ms)).toBe(text);
});

test("an exact duration keeps its milliseconds", () => {
  expect(formatExactDuration(125_042)).toBe("125.042 s (2 min 05 s)");
});

test("large counts keep three digits", () => {
  expect([999, 1449, 1_534_000].map(formatCompact)).toEqual(["999", "1.45K", "1.53M"]);
});

test("a time names its zone, and midnight is hour 00", () => {
  const time = Date.UTC(2026, 9, 1, 16, 5, 3, 42);
  expect(formatTime(time, "UTC")).toBe("2026-10-01 16:05:03.042 UTC");
  expect(formatTime(time, "Asia/Shanghai")).toBe("2026-10-02 00:05:03.042 GMT+8");
});
