import { render } from "preact";
import { act } from "preact/test-utils";
import { expect, test, vi } from "vitest";
import { Hover } from "./Hover";

vi.mock("./Tooltip", () => ({ Tooltip: () => <div role="tooltip" /> }));

test("the tooltip waits until the pointer has rested on one bar for 500 ms", () => {
  vi.useFakeTimers();
  const root = document.createElement("div");
  const view = { width: 800, positionAt: () => 0, scale: { length: 1, timeAt: () => 0 } };
  const hover = (index: number) => {
    const shape = { type: "bar", index, marks: { strip: { id: 1 } } };
    act(() => render(<Hover view={view} untimed x={10} shape={shape} />, root));
  };
  const shownAfter = (ms: number) => {
    act(() => void vi.advanceTimersByTime(ms));
    return root.querySelector("[role=tooltip]") !== null;
  };
  hover(0);
  expect(shownAfter(400)).toBe(false);
  hover(1);
  expect([shownAfter(499), shownAfter(1)]).toEqual([false, true]);
  vi.useRealTimers();
});
