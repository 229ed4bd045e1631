import { expect, test, vi } from "vitest";
import { Chunks } from "./chunks";

test("a chunk is unpacked once, until others that were used later push it out", async () => {
  const parts = vi.fn(async (id: string) => JSON.stringify({ id }));
  const chunks = new Chunks(parts, 2 * '{"id":"chunk-0"}'.length);
  expect(await Promise.all([chunks.value(0, "id"), chunks.value(0, "id")])).toEqual(["chunk-0", "chunk-0"]);
  for (const number of [1, 0, 2, 0, 1]) await chunks.content(number);
  expect(parts.mock.calls.flat()).toEqual(["chunk-0", "chunk-1", "chunk-2", "chunk-1"]);
  await expect(chunks.value(0, "other")).rejects.toThrow("damaged");
});
