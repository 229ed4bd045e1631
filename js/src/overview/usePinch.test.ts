import { expect, test } from "vitest";
import type { Scale } from "./scale";
import { zoomByPinch } from "./usePinch";
import { toViewport } from "./viewport";

const scale = { mode: "real", length: 1000 } as Scale;

test("what was under the fingers stays under them, until all is in view", () => {
  const view = toViewport(scale, null, 400);
  const zoomed = toViewport(scale, zoomByPinch(view, [150, 200], [100, 300]), 400);
  expect(zoomed.positionAt(100)).toBeCloseTo(view.positionAt(150));
  expect(zoomed.positionAt(300)).toBeCloseTo(view.positionAt(200));
  expect(zoomByPinch(zoomed, [0, 400], [200, 200])).toBeNull();
});
