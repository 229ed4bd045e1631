import { createRef, render, type VNode } from "preact";
import { act } from "preact/test-utils";
import { expect, test, vi } from "vitest";
import { CostChart } from "./CostChart";
import { List } from "./List";

vi.mock("./useBars", () => ({ useBars() {} }));
vi.mock("../common/VirtualRows", () => ({
  useVirtualRows: () => ({ calculateRange: () => ({ startIndex: 100, endIndex: 101 }), scrollToIndex() {} }),
  VirtualRows: () => null,
}));

/** Gives a way to press keys on the element with that role. */
function keysOf(node: VNode, role: string) {
  const root = document.createElement("div");
  act(() => render(node, root));
  return (...keys: string[]) => {
    for (const key of keys)
      act(
        () => void root.querySelector(`[role=${role}]`)?.dispatchEvent(new KeyboardEvent("keydown", { key })),
      );
  };
}

test("Escape lifts a brush that the kernel has not confirmed", () => {
  const bars = { unit: "day", clock: [0, 10, 20], edges: [0, 10, 20], names: [], parts: [] };
  const onBrush = vi.fn((_) => new Promise(() => {}));
  keysOf(<CostChart bars={bars} range={null} onBrush={onBrush} />, "slider")("Enter", "Escape", "Escape");
  expect(onBrush.mock.calls.map(([range]) => range?.[0] ?? null)).toEqual([10, null]);
});

test("keys on lines that have not come act once they have", async () => {
  const frame = {
    controls: { tab: "sessions", query: "" },
    lines: 102,
    columns: [],
    cause_columns: [],
    first: { lines: [] },
  };
  const window = Promise.withResolvers();
  const on = { onTick: vi.fn(), onOpen: vi.fn() };
  const list = (
    <List
      frame={{ ...frame, revision: 1 }}
      act={() => window.promise}
      grid={createRef()}
      ticked={[]}
      {...on}
    />
  );
  keysOf(list, "grid")("End", " ", "ArrowUp", "Enter");
  expect(on.onOpen).not.toHaveBeenCalled();
  const lines = ["a", "b"].map((session) => ({ type: "session", session }));
  await act(async () => window.resolve({ revision: 1, start: 100, lines }));
  expect(on.onTick.mock.calls).toEqual([[lines[1]]]);
  expect(on.onOpen.mock.calls).toEqual([[{ sessions: ["a"], key: null, searches: false }]]);
});
