import { render } from "preact";
import { act } from "preact/test-utils";
import { afterEach, expect, test, vi } from "vitest";
import type { Frame } from "../source/protocol";
import type { DataSource } from "../source/source";
import { stripOf } from "./testing";
import { type SourcesOf, useSources } from "./useSources";

afterEach(() => void vi.useRealTimers());

test("it asks only once the lane shows, then for what grew, and for all after an earlier page", async () => {
  vi.useFakeTimers();
  const asked: number[][] = [];
  let versions: Record<number, number> = {};
  const call = async (_: string, { ids }: { ids: number[] }) => {
    asked.push(ids);
    return ids.map((id) => ({ id, version: versions[id], sources: { parts: [[asked.length]], misses: [] } }));
  };
  let sourcesOf: SourcesOf = () => null;
  function Probe({ frame, isWanted }: { frame: Frame; isWanted: boolean }) {
    sourcesOf = useSources({ call } as unknown as DataSource, frame, isWanted);
    return null;
  }
  const host = document.createElement("div");
  async function show(listed: Record<number, number>, isWanted = true) {
    versions = listed;
    const strips = Object.entries(listed).map(([id, version]) => ({
      id: Number(id),
      version,
      agent: "main",
      has_prompts: true,
    }));
    const frame = { strips, history: { whole: false }, controls: { follow: true } } as Frame;
    await act(() => render(<Probe frame={frame} isWanted={isWanted} />, host));
    await act(async () => void (await vi.advanceTimersByTimeAsync(5000)));
  }

  await show({ 2: 1, 3: 1 }, false);
  await show({ 2: 1, 3: 1 });
  await show({ 2: 1, 3: 1 });
  await show({ 2: 1, 3: 2 });
  const strip = stripOf(2, []);
  strip.prompts.sources = null;
  expect(sourcesOf(strip)?.parts).toEqual([[1]]);
  await show({ 1: 1, 2: 1, 3: 2 });
  expect(asked).toEqual([[2, 3], [3], [1, 2, 3]]);
});
