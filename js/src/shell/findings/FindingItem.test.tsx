import { render } from "preact";
import { expect, test } from "vitest";
import { SettingsContext } from "../../common/settings";
import type { FindingRow } from "../../source/protocol";
import { FindingItem } from "./FindingItem";

const STALL: FindingRow = {
  ...{ kind: "stall", key: "k", agent: "main", range: null, start: null, places: [], count: 1, tokens: null },
  ...{ time_ms: null, cost_usd: null, saving_ms: null, saving_usd: null },
  ...{ is_estimated: false, cost_is_lower_bound: false, is_part: false },
  ...{ name: "bash", subject: "make", reason: null, idle_ms: null, usual_ms: null },
  advice: { en: "Narrow it.", zh: "缩小范围。" },
};
const REQUEST = { name: null, subject: null };
const MISS = { ...REQUEST, kind: "cache_miss", tokens: 2000 } as const;

function item(facts: Partial<FindingRow>, showsDate = false, lang: "en" | "zh" = "en"): HTMLElement {
  const root = document.createElement("div");
  render(
    <SettingsContext.Provider value={{ lang, tz: "Asia/Shanghai", dark: false }}>
      <FindingItem finding={{ ...STALL, ...facts }} agent={undefined} showsDate={showsDate} />
    </SettingsContext.Provider>,
    root,
  );
  return root;
}

const WORDED: [Partial<FindingRow>, string, string][] = [
  [{ kind: "repeated_failure", count: 6 }, "Failed 6 times", "bash make"],
  [{ kind: "repeated_failure", is_part: true }, "Failed 1 time in part", "bash make"],
  [{ kind: "repeated_call", count: 3 }, "Called 3 times", "bash make"],
  [{ kind: "failed_subtools", count: 2 }, "2 sub-tool calls failed", "bash make"],
  [{ kind: "oversized_result", tokens: 27_312 }, "Result of ≈ 27.3K tokens", "bash make"],
  [{ ...MISS, reason: "idle", idle_ms: 360_000 }, "Cache lost 2K tokens", "After 6 min 00 s idle"],
  [{ ...MISS, reason: "idle", count: 3 }, "Cache lost 2K tokens×3", "After idle gaps"],
  [{ ...MISS, reason: "model_changed" }, "Cache lost 2K tokens", "The model changed"],
  [{ ...MISS, reason: "skill" }, "Cache lost 2K tokens", "A skill began or ended"],
  [{ ...MISS, reason: "unknown" }, "Cache lost 2K tokens", "No known reason"],
  [{ kind: "retry_storm", count: 3, name: null, subject: "HTTP 529" }, "3 attempts failed", "HTTP 529"],
  [{ count: 2, usual_ms: 2000 }, "Slow call×2", "bash makeusually 2.00 s"],
  [{ reason: "timeout" }, "Timed out", "bash make"],
  [{ ...REQUEST, reason: "request", tokens: 1200 }, "Slow request", "Wrote 1,200 tokens"],
  [{ ...REQUEST, kind: "unfinished_call" }, "Never finished", "A call to the model"],
  [{ kind: "reread_file", count: 44, subject: "a.py" }, "One file read 44 times", "a.py"],
  [{ kind: "broken_tool", count: 3 }, "Tool does not work×3", "bash make"],
  [{ kind: "hidden_test_failure" }, "Tests failed behind a pipe", "bash make"],
  [{ kind: "failing_tests" }, "Ended on failing tests", "bash make"],
  [{ kind: "undone_edit" }, "Edit undone", "bash make"],
  [{ kind: "same_correction", name: null, subject: "No tabs." }, "Same correction again", "No tabs."],
];

test.each(WORDED)("%j is worded, with advice", (facts, headline, below) => {
  const lines = [...item(facts).querySelectorAll("p")].map((line) => line.textContent);
  expect(lines).toEqual([headline, below, "Narrow it."]);
});

test.each(WORDED)("%j has no English in Chinese", (facts) => {
  const stakes = { time_ms: 4e6, saving_ms: 90_000, cost_usd: 1, saving_usd: 1, cost_is_lower_bound: true };
  const root = item(
    { ...facts, ...stakes, name: null, subject: facts.subject === null ? null : "构建" },
    true,
    "zh",
  );
  expect(root.textContent + (root.firstElementChild?.getAttribute("title") ?? "")).not.toMatch(/[a-z]/i);
});

test.each<[Partial<FindingRow>, string | undefined]>([
  [{ saving_ms: 38_000, saving_usd: 1.5 }, "Would save 38.0 s · ≈ $1.50"],
  [{ saving_usd: 1.5, cost_is_lower_bound: true }, "Would save ≥ $1.50"],
  [{ saving_ms: 38_000, is_estimated: true }, "Would save ≈ 38.0 s"],
  [{ saving_ms: 0, saving_usd: 0 }, undefined],
])("the saving of %j", (facts, saving) => {
  expect(item(facts).querySelector(".finding-saving")?.textContent).toBe(saving);
});

test("its time is in the view's zone, with the date if asked", () => {
  const start = Date.UTC(2026, 9, 1, 20, 5, 9);
  const times = [false, true].map((dated) => item({ start }, dated).querySelector("time"));
  expect(times.map((time) => time?.textContent)).toEqual(["04:05:09", "10-02 04:05"]);
});

test("log text stays text", () => {
  const root = item({ subject: "<img src=x>" });
  expect(root.querySelector("img")).toBeNull();
  expect(root.textContent).toContain("<img src=x>");
});
