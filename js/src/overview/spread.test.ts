import { expect, test } from "vitest";
import { spread } from "./spread";

const lefts = (starts: number[]) =>
  spread(
    starts.map((left) => ({ left, right: left, narrowest: 3 })),
    100,
  ).map(([left]) => left);

test("close marks are pushed apart, and others stay", () => {
  expect(lefts([10, 11, 50])).toEqual([10, 14, 50]);
  expect(lefts(Array(6).fill(10))).toEqual([10, 14, 18, 22, 26, 30]);
});

test("a dense crowd keeps its true places", () => {
  const starts = Array.from({ length: 30 }, (_, i) => i);
  expect(lefts([...starts, 60, 60])).toEqual([...starts, 60, 64]);
});

test("a crowd at the end stays in view", () => {
  expect(lefts([98, 98, 98])).toEqual([89, 93, 97]);
});

test("a long bar keeps its true end", () => {
  const bars = [0, 20].map((left) => ({ left, right: left + 20, narrowest: 3 }));
  expect(spread(bars, 100)).toEqual([
    [0, 20],
    [21, 40],
  ]);
});
