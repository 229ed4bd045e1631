import { afterEach, expect, test, vi } from "vitest";
import type { Strip } from "../source/protocol";
import type { DataSource } from "../source/source";
import { StripCache } from "./stripCache";
import { stripOf } from "./testing";

const info = (id: number, version = 1) => ({ id, version, agent: "main", count: 0 });

function cacheOver(answer: (ids: number[]) => Strip[]) {
  const asked: number[][] = [];
  const call = async (_op: string, { ids }: { ids: number[] }) => {
    asked.push(ids);
    return answer(ids);
  };
  vi.useFakeTimers();
  return { asked, cache: new StripCache({ call } as Pick<DataSource, "call">, () => {}) };
}

async function settle(cache: StripCache) {
  void cache.fetch();
  await vi.runAllTimersAsync();
}

afterEach(() => void vi.useRealTimers());

test("fetches what it lacks in batches, newest first", async () => {
  const { cache, asked } = cacheOver((ids) => ids.map((id) => stripOf(id, [])));
  cache.update(
    Array.from({ length: 20 }, (_, id) => info(id)),
    [stripOf(19, [])],
  );
  await settle(cache);
  expect(asked.map((ids) => [ids[0], ids.length])).toEqual([
    [18, 16],
    [2, 3],
  ]);
  expect(cache.listed.every(({ strip }) => strip)).toBe(true);
});

test("a frame with the same strips changes nothing", () => {
  const { cache } = cacheOver(() => []);
  cache.update([info(1)], [stripOf(1, [])]);
  const before = cache.listed;
  cache.update([info(1)], [stripOf(1, [])]);
  expect(cache.listed).toBe(before);
});

test("takes a newer version, and does not ask twice for a strip that is gone", async () => {
  const { cache, asked } = cacheOver(() => [stripOf(1, [], 5)]);
  cache.update([info(1), info(2)], []);
  await settle(cache);
  await settle(cache);
  expect(asked).toHaveLength(1);
  expect(cache.listed.map(({ strip }) => strip?.version)).toEqual([5, undefined]);
});

test("evicts a strip that is no longer listed", () => {
  const { cache } = cacheOver(() => []);
  cache.update([info(1)], [stripOf(1, [])]);
  cache.update([], []);
  cache.update([info(1)], []);
  expect(cache.listed[0]?.strip).toBeUndefined();
});

test("asks again after a failure", async () => {
  const { cache, asked } = cacheOver(() => {
    if (asked.length === 1) throw new Error("The kernel is busy.");
    return [stripOf(1, [])];
  });
  cache.update([info(1)], []);
  await settle(cache);
  expect(cache.listed[0]?.strip?.id).toBe(1);
});
