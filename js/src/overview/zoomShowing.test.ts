import { expect, test } from "vitest";
import type { Range } from "../source/protocol";
import { listed, plot } from "./testing";
import { zoomReaching, zoomShowing } from "./zoomShowing";

/** A million milliseconds on a thousand pixels. */
const viewOf = (window?: Range, end = 1_000_000) =>
  plot([listed(1, [{ start: 0, end }])], "real", window).view;

test("a range that can be seen leaves the zoom alone", () => {
  expect(zoomShowing(viewOf(), [100_000, 200_000])).toBeUndefined();
  expect(zoomShowing(viewOf([0, 10_000]), [1000, 2000])).toBeUndefined();
});

test("a wide range out of sight resets the zoom", () => {
  expect(zoomShowing(viewOf([0, 10_000]), [100_000, 200_000])).toBeNull();
});

test("a narrow range is centred, with its surroundings", () => {
  expect(zoomShowing(viewOf(), [500_000, 504_000])?.window).toEqual([492_000, 512_000]);
});

test("an instant gets ten seconds, within the log", () => {
  expect(zoomShowing(viewOf(), [1_000_000, 1_000_000])?.window).toEqual([990_000, 1_000_000]);
});

test("a short log is not zoomed for little gain", () => {
  expect(zoomShowing(viewOf(undefined, 12_000), [6000, 6000])).toBeNull();
});

test("reaching pans, widens only where it must, and leaves what is in view", () => {
  expect(zoomReaching(viewOf([0, 10_000]), [500_000, 502_000])?.window).toEqual([496_000, 506_000]);
  expect(zoomReaching(viewOf([0, 10_000]), [500_000, 580_000])?.window).toEqual([490_000, 590_000]);
  expect(zoomReaching(viewOf([0, 10_000]), [1000, 1000])).toBeUndefined();
});
