import { afterEach, expect, test, vi } from "vitest";
import { call, entity, open, text } from "../testing";

const tool = (result: string, limit?: number) =>
  entity("tool", { call: call({ result: text(result, "result", limit) }) });

afterEach(() => vi.unstubAllGlobals());

test("a clipped payload shows its start, then its whole, which outlives tabs and revisions", async () => {
  const whole = '{"first":1,"last":2}';
  const view = await open(tool(whole, 10));
  expect(view.panel()).toContain('{"first":1');
  view.click("Show all (20 characters)");
  expect(view.pending).toMatchObject([{ op: "text", args: { key: "tool", path: "result" } }]);
  await view.answer(whole);
  view.click("Result");
  view.update({ revision: 1 });
  await view.answer(tool(whole, 10));
  expect(view.all(".json-leaf")).toEqual(["first: 1", "last: 2"]);
  expect(view.pending).toEqual([]);
});

test("a payload that is shown whole follows its growth", async () => {
  const view = await open(tool("one two", 3));
  view.click("Show all");
  await view.answer("one two");
  view.update({ revision: 1 });
  await view.answer(tool("one two three", 3));
  expect(view.panel()).toContain("one two");
  await view.answer("one two three");
  expect(view.panel()).toContain("one two three");
});

test("copy takes the whole of a clipped payload", async () => {
  const writeText = vi.fn(async () => {});
  vi.stubGlobal("navigator", { clipboard: { writeText } });
  const view = await open(tool("one two", 3));
  view.click("Copy Result");
  await view.answer("one two");
  expect(writeText).toHaveBeenCalledWith("one two");
});

test("a huge text draws only its two ends at first", async () => {
  const whole = `${"a line of output\n".repeat(200_000)}the end`;
  const view = await open(tool(whole));
  view.click("Show all");
  await view.answer(whole);
  expect(view.panel()).toMatch(/the end$/);
  expect(view.panel()?.length).toBeLessThan(100_000);
});

test("a long array is paged", async () => {
  const view = await open(tool(JSON.stringify(Array(100_000).fill(7)), Infinity));
  expect(view.all(".json-leaf")).toHaveLength(100);
  view.click("Show 100 more of 99,900");
  expect(view.all(".json-leaf")).toHaveLength(200);
});

test("a node that the user closed stays closed when the entity is fetched again", async () => {
  const view = await open(tool('{"outer":{"inner":1}}'));
  view.click("outer");
  view.update({ revision: 1 });
  await view.answer(tool('{"outer":{"inner":1},"more":2}'));
  expect(view.button("outer").getAttribute("aria-expanded")).toBe("false");
  expect(view.all(".json-leaf")).toEqual(["more: 2"]);
});

test("the query is marked whatever its case, and markup stays text", async () => {
  const view = await open(tool("<b>Total</b> \x1b[31mTOTAL\x1b[0m"), { query: "total" });
  expect(view.all("mark")).toEqual(["Total", "TOTAL"]);
  expect(view.all('[data-colour="red"]')).toEqual(["TOTAL"]);
  expect(view.panel()).toContain("<b>Total</b>");
});

test("a search hit opens the closed nodes above it, which can be closed again", async () => {
  const filler = Array.from({ length: 60 }, () => ({ a: { b: 1, c: 2, d: 3 } }));
  const view = await open(tool(JSON.stringify({ filler, deep: { inner: [...filler, { word: "Needle" }] } })));
  expect(view.all(".json-leaf")).not.toContain('word: "Needle"');
  view.update({ query: "needle" });
  expect(view.all("mark")).toEqual(["Needle"]);
  view.click("deep");
  expect(view.all("mark")).toEqual([]);
});
