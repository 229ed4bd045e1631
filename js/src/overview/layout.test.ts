import { expect, test } from "vitest";
import { defaultHeight, layOut, neededHeight } from "./layout";
import { buildScene } from "./scene";
import { listed, plot } from "./testing";

test("one agent's parallel calls are squeezed into the default height", () => {
  const { timeline } = plot([listed(1, Array(5).fill({ start: 0, end: 9 }))]);
  expect(layOut(["main"], timeline, defaultHeight(1)).height).toBeLessThanOrEqual(defaultHeight(1));
  expect(neededHeight(["main"], timeline)).toBeGreaterThan(defaultHeight(1));
});

test("fifty agents scroll, and only those in view are drawn", () => {
  const agents = Array.from({ length: 50 }, (_, i) => `agent ${i}`);
  const { timeline, view } = plot(agents.map((agent, id) => listed(id, [{ start: id }], agent)));
  const height = defaultHeight(agents.length);
  const layout = layOut(agents, timeline, height);
  const { bars } = buildScene(layout, view, layout.height - height, height);
  expect(bars.map(({ agent }) => agent)).toEqual(agents.slice(-6));
});
