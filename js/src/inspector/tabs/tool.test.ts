import { act } from "preact/test-utils";
import { expect, test } from "vitest";
import type { Call, Detail } from "../../source/protocol";
import { call, entity, link, links, open, piece, summary, text } from "../testing";

const tool = (fields: Partial<Call>, rest: Partial<Detail> = {}) =>
  entity("tool", { call: call(fields), ...rest });
const settle = () => act(() => new Promise<void>((resolve) => setTimeout(resolve)));

test("a command opens with its output and exit code", async () => {
  const command = piece("command", { text: text("make test"), language: "sh", label: "Run them" });
  const pieces = [command, piece("result")];
  const view = await open(tool({ pieces, result: text("3 failed", "result"), exit_code: 2 }));
  expect(view.panel()).toMatch(/Exit code2.*CommandRun themmake testOutput3 failed/);
  expect(view.all('[role="tab"]')).toEqual(["Summary", "Payload", "Result", "Schema", "Timing", "Raw"]);
});

test("a rejected edit opens with the person's words and the diff that it asked for", async () => {
  const diff = piece("diff", {
    text: text("@@ @@\n-x = 1\n+x = None", "d"),
    label: "a.py",
    language: "a.py",
  });
  const pieces = [piece("feedback", { text: text("Keep it.") }), diff];
  const view = await open(tool({ pieces }, { status: "cancelled" }));
  expect(view.panel()).toContain("Keep it.a.pynot applied−x = 1+x = None");
});

test("a huge file is numbered from its first line, and only its start is drawn", async () => {
  const code = piece("code", { text: text("pass\n".repeat(5000)), language: "a.py", first_line: 40 });
  const view = await open(tool({ pieces: [code] }));
  expect(view.root.querySelector(".listing-number")?.getAttribute("data-number")).toBe("40");
  expect(view.all('[data-token="keyword"]')).toHaveLength(100);
});

test("a plan's steps say their state in words", async () => {
  const items = (["done", "active", "open"] as const).map((state) => ({ text: "Step", state, note: null }));
  const view = await open(tool({ pieces: [piece("checklist", { items })] }));
  const states = [...view.root.querySelectorAll("li [role=img]")].map((box) =>
    box.getAttribute("aria-label"),
  );
  expect(states).toEqual(["done", "in progress", "to do"]);
});

test("a link to a call reads as its row, in Chinese too", async () => {
  const outcome = [{ word: "matches" as const, number: 12, of: 0, is_lower_bound: false }];
  const line = summary({ subject: '"retry"', path: "src", outcome });
  const detail = tool({}, { links: links({ children: [link("k", { name: "Grep", summary: line })] }) });
  expect((await open(detail)).panel()).toContain('Grep "retry" in src → 12 matches');
  expect((await open(detail, { lang: "zh" })).panel()).toContain("→ 12 处匹配");
});

test("a hit past the start of a clipped text is fetched and drawn", async () => {
  const whole = `${"hay\n".repeat(40_000)}needle\n${"hay\n".repeat(9000)}`;
  const view = await open(tool({ result: text(whole, "result") }), { query: "needle" });
  await view.answer(whole);
  await settle();
  await settle();
  expect(view.all("mark[data-current]")).toEqual(["needle"]);
});

test("a hit that the pieces leave out is shown where it is", async () => {
  const fields = {
    pieces: [piece("plan", { text: text("Dry") })],
    arguments: text('{"why":"\\u8336"}', "a"),
  };
  expect((await open(tool(fields))).panel()).not.toContain("why");
  expect((await open(tool(fields), { query: "茶" })).all("mark")).toEqual(["茶"]);
});

test("a hit far down a list is shown without the pages before it", async () => {
  const result = text(JSON.stringify([...Array(900).fill(0), "needle"]), "result");
  const view = await open(tool({ result }), { query: "needle" });
  expect([view.all("mark"), view.all(".json-leaf").length]).toEqual([["needle"], 101]);
});
