import { expect, test, vi } from "vitest";
import { clamp, range } from "../common/lists";
import type { Frame, Passages, PassagesCall } from "../source/protocol";
import type { DataSource } from "../source/source";
import { Reading, type Sight } from "./model";

const TOTAL = 1_000_000;

function around({ anchor, index, count }: Omit<PassagesCall, "lines">, revision = 1): Passages {
  const at = anchor ? Number(anchor) : index < 0 ? TOTAL - 1 : index;
  const start = clamp(at - count / 2, 0, TOTAL - count);
  const passages = range(start, start + count).map((each) => ({ row: { key: `${each}` }, lines: [] }));
  return { revision, total: TOTAL, start, passages, anchor, at, last: `${revision}` } as unknown as Passages;
}

function frameAt(revision: number): Frame {
  const passages = around({ anchor: null, index: -1, count: 64 }, revision);
  return { revision, passages, window: {}, controls: {}, reveal: { serial: 1, align: "end" } } as Frame;
}

function open() {
  const call = vi.fn(async (_: string, args: PassagesCall) => around(args));
  const sight: Sight = { first: TOTAL - 10, last: TOTAL - 1, isAtEnd: true };
  const model = new Reading(
    { call } as unknown as DataSource,
    frameAt(1),
    null,
    () => sight,
    () => {},
  );
  async function settle() {
    for (const _ of range(0, 5)) {
      model.landing = null;
      await model.fetchWanted();
    }
  }
  return { model, call, sight, settle };
}

test("it opens and follows on what frames bring, with no call", async () => {
  const { model, call, settle } = open();
  await settle();
  model.see(frameAt(2));
  expect([model.held?.revision, model.landing]).toEqual([2, { to: "end" }]);
  await settle();
  expect(call).not.toHaveBeenCalled();
});

test.each([10, 200])("a jump with %i passages in sight is one call", async (count) => {
  const { model, call, sight, settle } = open();
  Object.assign(sight, { first: TOTAL / 2, last: TOTAL / 2 + count, isAtEnd: false });
  await settle();
  expect(call).toHaveBeenCalledOnce();
  expect(model.ids).toContain(`${TOTAL / 2}`);
});

test("a call that fails is made again only when asked", async () => {
  const { model, call, sight, settle } = open();
  call.mockRejectedValueOnce(new Error("gone"));
  Object.assign(sight, { first: 0, last: 9, isAtEnd: false });
  await settle();
  expect([model.error, call.mock.calls.length]).toEqual(["gone", 1]);
  model.retry();
  await settle();
  expect(model.held?.start).toBe(0);
});
