import { expect, test } from "vitest";
import type { Window } from "../source/protocol";
import { RowCache } from "./rows";
import { rowOf } from "./testing";

function windowOf(revision: number, start: number, count: number, firstId = start): Window {
  const rows = Array.from({ length: count }, (_, at) => rowOf(firstId + at));
  return { revision, total: 10_000, start, rows, trailing: [], shift: 0 };
}

test("rows of an older revision stay on show, but cover nothing", () => {
  const cache = new RowCache();
  cache.add(windowOf(1, 0, 20));
  expect([cache.covers(-5, 20), cache.covers(0, 21)]).toEqual([true, false]);
  cache.add(windowOf(2, 10, 20));
  expect([cache.at(0)?.key, cache.covers(0, 20), cache.covers(10, 30)]).toEqual(["0", false, true]);
});

test("a shift is found by key", () => {
  const cache = new RowCache();
  cache.add(windowOf(1, 0, 20));
  expect(cache.shiftIn(windowOf(2, 105, 20, 5), 0, 10)).toBe(100);
  expect(cache.shiftIn(windowOf(2, 105, 20, 50), 0, 10)).toBeUndefined();
});

test("trimming keeps what is near, and the tail", () => {
  const cache = new RowCache();
  cache.add(windowOf(1, 0, 10_000));
  cache.trim(5000);
  expect([0, 5500, 8000, 9999].map((index) => cache.at(index)?.key)).toEqual([
    undefined,
    "5500",
    undefined,
    "9999",
  ]);
});
