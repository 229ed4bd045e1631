import { act } from "preact/test-utils";
import { afterEach, expect, test, vi } from "vitest";
import { call, entity, link, links, message, mount, open, text } from "./testing";
import { PATIENCE_MS } from "./useDetail";

const tool = (key: string) => entity("tool", { key, call: call({ result: text(`result of ${key}`) }) });

afterEach(() => vi.useRealTimers());

test("a held arrow key keeps one call in flight, and a stale reply is dropped", async () => {
  const view = await open(tool("a"));
  for (const selected of ["b", "c", "d"]) view.update({ selected });
  expect(view.pending.map(({ args }) => args)).toEqual([{ key: "b" }]);
  await view.answer(tool("b"));
  expect(view.panel()).toContain("result of a");
  expect(view.pending.map(({ args }) => args)).toEqual([{ key: "d" }]);
  await view.answer(tool("d"));
  expect(view.panel()).toContain("result of d");
  expect(view.pending).toEqual([]);
});

test("the previous entity gives way to a loading state only after a while", async () => {
  const view = await open(tool("a"));
  vi.useFakeTimers();
  view.update({ selected: "b" });
  expect(view.panel()).toContain("result of a");
  act(() => void vi.advanceTimersByTime(PATIENCE_MS));
  expect(view.panel()).toBe("Loading…");
  await view.answer(tool("b"));
  expect(view.panel()).toContain("result of b");
});

test("revisions that come faster than the answers do not starve the view", async () => {
  const view = mount("a");
  view.update({ revision: 1 });
  await view.answer(tool("a"));
  expect(view.panel()).toContain("result of a");
  expect(view.pending).toHaveLength(1);
});

test("a rejected call shows its message instead of the wrong entity, and can be tried again", async () => {
  const view = await open(tool("a"));
  view.update({ selected: "b" });
  await view.reject("The kernel is gone.");
  expect(view.panel()).toBe("The kernel is gone. Try again");
  view.click("Try again");
  await view.answer(tool("b"));
  expect(view.panel()).toContain("result of b");
  expect(view.all('[role="alert"]')).toEqual([]);
});

test.each([
  ["user", "Summary Rendered Source Origin Raw"],
  ["subtool", "Summary Payload Result Schema Timing Raw"],
  ["request", "Summary Context Input Options Usage Timing Raw"],
  ["system", "Prompt Tools Diff Raw"],
  ["compaction", "Summary Replaced Raw"],
  ["event", "Raw"],
] as const)("a %s has the tabs %s, down to its raw JSON", async (kind, names) => {
  const view = await open(entity(kind));
  expect(view.all('[role="tab"]').join(" ")).toBe(names);
  for (const name of names.split(" ")) view.click(name);
  expect(view.panel()).toContain('type: "some/event"');
});

test("the chosen tab is remembered for each kind of entity", async () => {
  const view = await open(tool("a"));
  view.click("Timing");
  view.update({ selected: "user" });
  await view.answer(entity("user"));
  expect(view.tab()).toBe("Summary");
  view.update({ selected: "b" });
  await view.answer(tool("b"));
  expect(view.tab()).toBe("Timing");
});

test("arrow keys move between tabs and wrap round", async () => {
  const view = await open(tool("a"));
  const press = (key: string) =>
    act(
      () => void document.activeElement?.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true })),
    );
  view.button("Summary").focus();
  press("ArrowLeft");
  expect([view.tab(), document.activeElement?.textContent]).toEqual(["Raw", "Raw"]);
  press("ArrowRight");
  press("ArrowRight");
  expect(view.tab()).toBe("Payload");
});

test("the heading says where the entity is, zeros included", async () => {
  const agent = { id: "c", label: "Scout", parent: "main", depth: 1 };
  const view = await open(
    entity("tool", { name: "bash", status: "error", agent, run: "r1", turn: 2, seq: 0 }),
  );
  expect(view.all("h2, .inspector-place")).toEqual(["Tool bash failed", "Scout · Run r1 · Turn 2 · Seq 0"]);
  view.click("Close");
  expect(view.events).toEqual(["close"]);
});

test("every link opens its entity, and leaves the focus in the panel", async () => {
  const related = links({
    request: link("the-request"),
    parent: link("the-reply"),
    children: [link("a-sub-call")],
    spawned: link("the-child"),
    spawned_by: link("the-spawner"),
  });
  const view = await open(entity("tool", { links: related }));
  const keys = ["the-request", "the-reply", "a-sub-call", "the-child", "the-spawner"];
  for (const key of keys) view.click(key);
  expect(view.events).toEqual(keys.map((key) => `open ${key}`));
  expect(document.activeElement?.getAttribute("role")).toBe("tabpanel");
});

test("labels follow the language", async () => {
  const view = await open(entity("assistant", { message: message() }), { lang: "zh" });
  expect(view.tab()).toBe("摘要");
  expect(view.panel()).toContain("未记录");
});
