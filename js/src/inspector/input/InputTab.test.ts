import { expect, test } from "vitest";
import type { Detail, Input } from "../../source/protocol";
import { comparison, entity, input, link, links, open, part, request } from "../testing";

const asked = (fields: Partial<Detail> = {}) => entity("request", { request: request(), ...fields });

async function openInput(detail: Detail, answer: Input | null, options?: Parameters<typeof open>[1]) {
  const view = await open(detail, options);
  view.click("Input");
  await view.answer(answer);
  return view;
}

test("a finished request's input is not asked for again, until earlier pages arrive", async () => {
  const view = await openInput(asked(), input());
  view.update({ revision: 1 });
  await view.answer(asked());
  expect(view.pending).toEqual([]);
  view.update({ revision: 2 });
  await view.answer(asked({ request: request({ number: 40 }) }));
  expect(view.pending).toMatchObject([{ op: "input" }]);
});

test("an unanswered request's input follows the log, and keeps the bodies that it has", async () => {
  const waiting = asked({ status: "unfinished" });
  const view = await openInput(waiting, input({ parts: [part("user")] }));
  await view.answer([{ blocks: [], raw_path: "raw" }]);
  view.update({ revision: 1 });
  expect(view.pending.map(({ op }) => op).sort()).toEqual(["detail", "input"]);
  while (view.pending[0]) {
    await view.answer(view.pending[0].op === "detail" ? waiting : input({ parts: [part("user")] }));
    expect(view.pending.map(({ op }) => op)).not.toContain("input_bodies");
  }
});

test("an input that needs unloaded history offers to load it", async () => {
  const view = await openInput(asked(), null, { whole: false });
  view.click("Load all");
  expect(view.events).toEqual(["load all"]);
});

test("a change of order alone is not called no change", async () => {
  const previous = comparison({ first: { place: "message", index: 0 } });
  const view = await openInput(asked(), input({ previous }));
  expect(view.panel()).toContain("Since Request 1: order changed");
});

test("an input record opens on its input", async () => {
  const view = await open(entity("input", { links: links({ request: link("r") }) }));
  expect(view.tab()).toBe("Input");
  expect(view.pending).toMatchObject([{ op: "input", args: { key: "input", attempt: null } }]);
});

test("what a partial input lacks is translated where it is known", async () => {
  const view = await open(asked(), { lang: "zh" });
  view.click("输入");
  await view.answer(input({ fidelity: "partial", missing: ["the tool definitions", "luck"] }));
  expect(view.panel()).toMatch(/不完整.*缺少：工具定义；luck。/);
});
