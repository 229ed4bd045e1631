import { expect, test } from "vitest";
import { Geometry, TALLEST_SPACER } from "./geometry";

const tall = new Geometry(28_000_000, 400);

test("rows that fit a browser are scrolled one to one", () => {
  const geometry = new Geometry(1_400_000, 400);
  expect(geometry.scrollFor(700_123)).toBe(700_123);
  expect(geometry.topAfterScroll(0, 0, 700_123)).toBe(700_123);
  expect(geometry.hasDrifted(700_123, 0)).toBe(false);
});

test("rows shorter than the ledger cannot be scrolled", () => {
  expect(new Geometry(100, 400).clamp(50)).toBe(0);
});

test("a scaled scrollbar is exact at both ends", () => {
  expect(tall.scrollFor(1234)).toBe(1234);
  expect(tall.scrollFor(tall.maxTop - 1234)).toBe(TALLEST_SPACER - 400 - 1234);
});

test("a jump of the thumb lands where that thumb belongs", () => {
  for (const scrollTop of [100_001, 2_000_000, 7_899_000]) {
    expect(tall.scrollFor(tall.topAfterScroll(0, 0, scrollTop))).toBe(scrollTop);
  }
});

test("the thumb may lag in the middle, but not near an end", () => {
  expect(tall.hasDrifted(14_000_000, tall.scrollFor(14_000_000) + 5000)).toBe(false);
  expect(tall.hasDrifted(50_000, 45_000)).toBe(true);
});
