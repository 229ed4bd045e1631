import { render } from "preact";
import { act } from "preact/test-utils";
import { afterEach, expect, test, vi } from "vitest";
import type { DataSource } from "../source/source";
import { useSpec } from "./useChart";

function Spec({ source, published }: { source: DataSource; published: string | null }) {
  return <>{useSpec(source, published)}</>;
}

async function shownAfterWaiting(published: string | null) {
  vi.useFakeTimers();
  const call = vi.fn().mockRejectedValueOnce(new Error("busy")).mockResolvedValue("fetched");
  const host = document.createElement("div");
  await act(() => render(<Spec source={{ call } as unknown as DataSource} published={published} />, host));
  await act(async () => void (await vi.advanceTimersByTimeAsync(60_000)));
  return { shown: host.textContent, calls: call.mock.calls.length };
}

afterEach(() => void vi.useRealTimers());

test("a spec that does not come is asked for until it does", async () => {
  expect(await shownAfterWaiting(null)).toEqual({ shown: "fetched", calls: 2 });
});

test("a published spec is not asked for", async () => {
  expect(await shownAfterWaiting("published")).toEqual({ shown: "published", calls: 0 });
});
