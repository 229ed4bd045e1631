import { render } from "preact";
import { expect, test } from "vitest";
import { SettingsContext } from "../../common/settings";
import type { FindingRow } from "../../source/protocol";
import { FindingItem } from "./FindingItem";

const STALL: FindingRow = {
  ...{ kind: "stall", key: "k", agent: "main", range: null, count: 1, tokens: null },
  ...{ time_ms: null, is_estimated: false, cost_usd: null, is_part: false },
  ...{ name: "bash", subject: "make", reason: null, idle_ms: null },
};
const REQUEST = { name: null, subject: null };

function item(facts: Partial<FindingRow>, showsDate = false): HTMLElement {
  const root = document.createElement("div");
  render(
    <SettingsContext.Provider value={{ lang: "en", tz: "Asia/Shanghai", dark: false }}>
      <FindingItem finding={{ ...STALL, ...facts }} agent={undefined} showsDate={showsDate} />
    </SettingsContext.Provider>,
    root,
  );
  return root;
}

test.each<[Partial<FindingRow>, string, string]>([
  [{ kind: "repeated_failure", count: 6 }, "Failed 6 times", "bash make"],
  [{ kind: "repeated_failure", is_part: true }, "Failed 1 time in part", "bash make"],
  [{ kind: "repeated_call", count: 3 }, "Called 3 times", "bash make"],
  [{ kind: "oversized_result", tokens: 27_312 }, "Result of ≈ 27.3K tokens", "bash make"],
  [{ kind: "cache_miss", tokens: 2000, idle_ms: 360_000 }, "Cache lost 2K tokens", "After 6 min 00 s idle"],
  [
    { kind: "cache_miss", tokens: 2000, reason: "model_changed" },
    "Cache lost 2K tokens",
    "The model changed",
  ],
  [{ kind: "cache_miss", tokens: 2000, reason: "unknown" }, "Cache lost 2K tokens", "No known reason"],
  [{ kind: "retry_storm", count: 3, name: null, subject: "HTTP 529" }, "3 attempts failed", "HTTP 529"],
  [{ count: 2 }, "2 slow calls", "bash make"],
  [{ ...REQUEST, tokens: 1200 }, "Slow request", "Wrote 1,200 tokens"],
  [{ ...REQUEST, kind: "unfinished_call" }, "Never finished", "A call to the model"],
])("%j is worded", (facts, headline, below) => {
  expect([...item(facts).querySelectorAll("p")].map((line) => line.textContent)).toEqual([headline, below]);
});

test.each<[Partial<FindingRow>, string]>([
  [{ time_ms: 38_000, cost_usd: 1.5 }, "38.0 s · ≈ $1.50"],
  [{ time_ms: 38_000, is_estimated: true }, "≈ 38.0 s"],
  [{ time_ms: 0, cost_usd: 0 }, ""],
])("the stakes of %j", (facts, stakes) => {
  expect(item(facts).querySelector(".finding-stakes")?.textContent).toBe(stakes);
});

test("its time is in the view's zone, with the date if asked", () => {
  const start = Date.UTC(2026, 9, 1, 20, 5, 9);
  const times = [false, true].map((dated) => item({ range: [start, start] }, dated).querySelector("time"));
  expect(times.map((time) => time?.textContent)).toEqual(["04:05:09", "10-02 04:05"]);
});

test("log text stays text", () => {
  const root = item({ subject: "<img src=x>" });
  expect(root.querySelector("img")).toBeNull();
  expect(root.textContent).toContain("<img src=x>");
});
