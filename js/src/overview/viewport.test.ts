import { expect, test } from "vitest";
import { listed, plot } from "./testing";
import { panBy, toViewport, zoomAround } from "./viewport";

const recent = listed(2, [{ start: 100_000, end: 200_000 }]);
const { scale, view } = plot([recent], "folded");

test("zoom keeps what is under the pointer", () => {
  const zoomed = toViewport(scale, zoomAround(view, 308, 0.25), view.width);
  expect(zoomed.positionAt(308)).toBeCloseTo(view.positionAt(308));
  expect(zoomed.window[1] - zoomed.window[0]).toBeCloseTo(25_000);
});

test("zoom and pan stop at the log's ends", () => {
  expect(zoomAround(view, 300, 2)).toBeNull();
  const zoomed = plot([recent], "folded", [10_000, 20_000]).view;
  expect(panBy(zoomed, -1e6)?.window).toEqual([0, 10_000]);
  expect(panBy(zoomed, 1e6)?.window).toEqual([90_000, 100_000]);
});

test("the same times stay in view when an older page arrives or the scale changes", () => {
  const zoom = { scale, window: [10_000, 20_000] as [number, number] };
  for (const mode of ["folded", "real"] as const) {
    const grown = plot([listed(1, [{ start: 0, end: 5000 }]), recent], mode).scale;
    expect(toViewport(grown, zoom, 500).window.map(grown.timeAt)).toEqual([110_000, 120_000]);
  }
});
