import type { AnyModel } from "@anywidget/types";
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { KernelSource } from "./kernel";

function connect() {
  const traits: Record<string, string> = {};
  const handlers = new Map<string, (message?: unknown) => void>();
  const sent: { id: string }[] = [];
  const model = {
    get: (name: string) => traits[name],
    set: (name: string, value: string) => Object.assign(traits, { [name]: value }),
    save_changes: vi.fn(),
    on: handlers.set.bind(handlers),
    off: handlers.delete.bind(handlers),
    send: sent.push.bind(sent),
  };
  const source = new KernelSource(model as unknown as AnyModel, { frame: '{"revision":1}' });
  const emit = (event: string, message?: unknown) => handlers.get(event)?.(message);
  const reply = (nth: number, body: object) => emit("msg:custom", { id: sent[nth]?.id, ...body });
  return { source, sent, model, handlers, emit, reply };
}

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

test("a pushed frame is published, and closing lets go of the model", () => {
  const { source, handlers, emit } = connect();
  const listener = vi.fn();
  source.subscribe(listener);
  emit("msg:custom", { pushed: { frame: '{"revision":2}' } });
  expect(source.current.frame.revision).toBe(2);
  expect(listener).toHaveBeenCalledOnce();
  source.close();
  expect(handlers.size).toBe(0);
});

test("answers and errors find their calls in any order, and another view's are ignored", async () => {
  const { source, emit, reply } = connect();
  const [first, second] = [source.call("problems", null), source.call("problems", null)];
  emit("msg:custom", { id: "other:0", json: '"wrong"' });
  reply(1, { error: "No such key" });
  reply(0, { json: '"right"' });
  await expect(second).rejects.toThrow("No such key");
  expect(await first).toBe("right");
});

test("the kernel is busy when a call waits long, unless it reports progress", () => {
  const { source, emit, reply } = connect();
  void source.call("problems", null);
  vi.advanceTimersByTime(1000);
  emit("msg:custom", { progress: { task: "load", share: 0.5 } });
  vi.advanceTimersByTime(1000);
  expect(source.current).toMatchObject({ link: "ready", progress: { share: 0.5 } });
  vi.advanceTimersByTime(1000);
  expect(source.current.link).toBe("busy");
  reply(0, { json: "null" });
  vi.runAllTimers();
  expect(source.current.link).toBe("ready");
});

test("a kernel that is gone is not called busy, and its calls fail", async () => {
  const { source, emit } = connect();
  emit("comm_live_update");
  const call = source.call("problems", null);
  vi.runAllTimers();
  await expect(call).rejects.toThrow("did not answer");
  expect(source.current.link).toBe("gone");
});

test("only a user's choice writes a trait, once the kernel has taken it", async () => {
  const { source, model, reply } = connect();
  const calls = [source.call("problems", null), source.call("step", { by: 1 })];
  reply(0, { json: "[]" });
  await calls[0];
  expect(model.save_changes).not.toHaveBeenCalled();
  reply(1, { json: "null" });
  await calls[1];
  expect(model.save_changes).toHaveBeenCalledOnce();
});

test("an unfinished search is asked for again, until another query takes its place", async () => {
  const { source, sent, reply } = connect();
  const update = (change: object) => source.call("update", { change, viewport: null });
  const first = update({ query: "a" });
  void update({ selected: "b" });
  reply(0, { json: '"unfinished"' });
  await vi.advanceTimersByTimeAsync(0);
  expect(sent[2]).toMatchObject({ args: { change: { query: "a" } } });
  void update({ query: "" });
  reply(2, { json: '"unfinished"' });
  expect([await first, sent.length]).toEqual(["unfinished", 4]);
});

// Vitest fails the run on a rejection that nothing handles.
test("a call that cannot be sent fails once", async () => {
  const { source, model, emit } = connect();
  emit("comm_live_update");
  model.send = () => {
    throw new Error("Cannot send");
  };
  await expect(source.call("problems", null)).rejects.toThrow("Cannot send");
  await vi.runAllTimersAsync();
});
