import { render } from "preact";
import { expect, test, vi } from "vitest";
import type { Frame } from "../source/protocol";
import type { DataSource } from "../source/source";
import { useViewModel, type ViewModel } from "./useViewModel";

test("a step goes on from a selection that the kernel has yet to confirm", async () => {
  const answers: (() => void)[] = [];
  const source = {
    current: { frame: { controls: { query: "", selected: "0" } } },
    subscribe: () => () => {},
    call: (_: string, { target, change }: { target?: string; change?: { selected: string } }) =>
      new Promise<null>((resolve) =>
        answers.push(() => {
          source.current = { frame: { controls: { query: "", selected: target ?? change?.selected ?? "" } } };
          resolve(null);
        }),
      ),
  };
  const views: ViewModel[] = [];
  function Probe() {
    views.push(useViewModel(source as unknown as DataSource, () => null));
    return null;
  }
  render(<Probe />, document.createElement("div"));
  const next = (frame: Frame) => String(Number(frame.controls.selected) + 1);

  views[0]?.actions.change({ selected: "10" });
  views[0]?.actions.openNext(next);
  views[0]?.actions.openNext(next);
  for (const number of [0, 1, 2]) (await vi.waitUntil(() => answers[number], 120_000))();
  expect(source.current.frame.controls.selected).toBe("12");
});
