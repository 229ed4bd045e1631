import { render } from "preact";
import { expect, test } from "vitest";
import { SettingsContext } from "../common/settings";
import { NO_USAGE } from "../inspector/testing";
import type { Frame, Totals } from "../source/protocol";
import { Elsewhere, Figures } from "./Figures";

const EXACT: Totals = {
  ...{ records: 4, turns: 1, requests: 2, tool_calls: 1, failures: 0, model_ms: 1500, tool_ms: 20 },
  ...{ usage: { ...NO_USAGE, input_tokens: 1200, output_tokens: 34 }, cache_hit_rate: null },
  ...{ lower_bounds: 0, output_estimate: null, model_is_estimated: false, tools_are_estimated: false },
  delegated_ms: 0,
  sum_kind: null,
};

function shown(content: preact.VNode, lang: "en" | "zh" = "en") {
  const root = document.createElement("div");
  render(
    <SettingsContext.Provider value={{ lang, tz: "UTC", dark: false }}>{content}</SettingsContext.Provider>,
    root,
  );
  return Object.fromEntries(
    [...root.querySelectorAll<HTMLElement>(".strip-figure")].map((each) => [each.textContent, each.title]),
  );
}

function figures(totals: Partial<Totals>, unknown: string[] = [], lang: "en" | "zh" = "en") {
  const frame = {
    totals: { ...EXACT, ...totals },
    agents: [{ id: "main", unknown }],
    controls: { agent: "main" },
  };
  return shown(<Figures frame={frame as Frame} />, lang);
}

test("exact figures have no sign", () => {
  expect(Object.keys(figures({})).join()).toBe(
    "1 turn,2 requests,1 tool call,1.50 s model,20 ms tools,1.2K tokens in,34 out,– cached",
  );
});

test("the time of sub-agent calls stands apart from that of tools", () => {
  expect(figures({ delegated_ms: 204 })).toEqual(figures({}));
  expect(Object.keys(figures({ delegated_ms: 7_200_000 })).slice(4, 6)).toEqual([
    "20 ms tools",
    "2 h 00 min sub-agent calls",
  ]);
});

test.each([
  ["sum", "1.2K tokens in,34 out,– cached,(run totals)"],
  ["partial sum", "≥ 1.2K tokens in,≥ 34 out,– cached,(totals of part of the run)"],
  ["estimate", "≈ 1.2K tokens in,≈ 34 out,– cached,(agent's own estimate)"],
] as const)("tokens that are the log's %s say so", (sum_kind, text) => {
  expect(Object.keys(figures({ sum_kind })).slice(5).join()).toBe(text);
});

test("an estimate and a lower bound have a sign and a reason", () => {
  expect(figures({ model_is_estimated: true, lower_bounds: 1, output_estimate: 34 })).toMatchObject({
    "≈ 1.50 s model": expect.stringContaining("Estimated"),
    "20 ms tools":
      "tools: 20 ms\nWithout sub-agent calls and waits for a person. Calls that overlap each count in full.",
    "≥ 34 out": expect.stringContaining("final count of 1 request."),
  });
});

test.each([
  ["en", "≥ 34 out (about 1.3K)", "at least 34, about 1,300"],
  ["zh", "≥ 34 输出（约 1.3K）", "至少 34，约 1,300"],
] as const)("a lower bound has its estimate, and words in its title (%s)", (lang, text, words) => {
  expect(figures({ lower_bounds: 1, output_estimate: 1250 }, [], lang)[text]).toContain(words);
});

test.each([
  ["en", ["requests not recorded", "tool failures not recorded", "tokens not recorded"]],
  ["zh", ["请求数未记录", "工具失败数未记录", "用量未记录"]],
] as const)("counts that the log cannot give are not zero (%s)", (lang, wanted) => {
  const names = Object.keys(figures({ requests: 0, usage: NO_USAGE }, ["requests", "tool_errors"], lang));
  expect(names).toEqual(expect.arrayContaining([...wanted]));
  expect(names.filter((name) => name.startsWith("0"))).toEqual([]);
});

test("other branches are given in tokens, or else in records", () => {
  expect(shown(<Elsewhere totals={EXACT} />)).toEqual({
    "1.23K more tokens on other branches": expect.stringContaining("2 requests · 1,200 tokens in · 34 out"),
  });
  expect(shown(<Elsewhere totals={{ ...EXACT, output_estimate: 800 }} />)).toEqual({
    "≥ 1.23K more tokens on other branches (about 2K)": expect.stringContaining("≥ 34 (about 800) out"),
  });
  expect(Object.keys(shown(<Elsewhere totals={{ ...EXACT, usage: NO_USAGE }} />))).toEqual([
    "4 records on other branches",
  ]);
});
