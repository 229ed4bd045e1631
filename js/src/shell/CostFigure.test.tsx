import { render } from "preact";
import { expect, test } from "vitest";
import { NO_FILTERS } from "../common/filters";
import { SettingsContext } from "../common/settings";
import type { Cost, Frame } from "../source/protocol";
import { CostFigure, ReportedFigure, SessionFigure } from "./CostFigure";

function figure(
  cost: Partial<Cost> | null,
  more: Record<string, object> = {},
  Figure = CostFigure,
): HTMLElement | null {
  const frame = {
    cost: cost && {
      usd: 13.04,
      without_price: 0,
      without_usage: 0,
      lower_bounds: 0,
      usd_estimate: null,
      ...cost,
    },
    ...{ report: null, history: { whole: true }, agents: [{}], ...more },
    controls: { ...NO_FILTERS, agent: "main", ...more.controls },
  };
  const root = document.createElement("div");
  render(
    <SettingsContext.Provider value={{ lang: "en", tz: "UTC", dark: false }}>
      <Figure frame={frame as Frame} />
    </SettingsContext.Provider>,
    root,
  );
  return root.querySelector("span");
}

test.each<[Partial<Cost>, string]>([
  [{}, "≈ $13.04"],
  [{ usd: 0.00002 }, "≈ $0.000020"],
  [{ usd_estimate: 15.5 }, "≥ $13.04 (about $15.50)"],
  [{ usd_estimate: 13.041 }, "≥ $13.04"],
  [{ without_price: 1 }, "≈ $13.04 partly priced"],
  [{ without_usage: 1 }, "≈ $13.04 partly priced"],
  [{ usd: null, without_price: 2 }, "price unknown"],
])("%j reads %s", (cost, text) => expect(figure(cost)?.textContent).toBe(text));

test("a lower bound is read out in words", () => {
  expect(figure({ usd_estimate: 15.5 })?.querySelector("[role=img]")?.getAttribute("aria-label")).toBe(
    "at least $13.04, about $15.50",
  );
});

test("there is none before it is worked out, or with nothing to price", () => {
  expect([figure(null), figure({ usd: null, without_usage: 3 })]).toEqual([null, null]);
});

test("it says what it leaves out", () => {
  const paged = { history: { whole: false } };
  expect(figure({}, paged)?.textContent).toBe("≈ $13.04 for the loaded part");
  expect(figure({ without_price: 1 }, paged)?.textContent).toBe(
    "≈ $13.04 for the loaded part, partly priced",
  );
  expect(figure({}, { controls: { query: "panic" } })?.textContent).toBe("≈ $13.04 filtered");
  expect(figure({}, { elsewhere: { requests: 1 } })?.textContent).toBe("≈ $13.04 this branch only");
  const agents = [{}, {}];
  expect(figure({}, { agents })?.textContent).toBe("≈ $13.04 this agent only");
  expect(figure({}, { agents, controls: { agent: "all" } })?.textContent).toBe("≈ $13.04");
  expect(figure({}, { agents })?.title).toContain("Other agents");
  expect(figure({}, { agents, controls: { agent: "all" } })?.title).not.toContain("Other agents");
});

test.each([
  [{}, "≈ $20.00 whole session"],
  [{ usd_estimate: 22 }, "≥ $20.00 whole session"],
  [{ without_price: 1 }, "≥ $20.00 whole session"],
  [{ usd: null }, undefined],
])("a whole session of %j reads %s", (cost, text) => {
  const session_cost = { usd: 20, usd_estimate: null, without_price: 0, without_usage: 0, ...cost };
  expect(figure({}, { session_cost }, SessionFigure)?.textContent).toBe(text);
});

test("only a notebook is told to pass prices", () => {
  expect(figure({ without_price: 1 })?.title).toContain("prices=");
  expect(figure({ without_price: 1 }, { report: {} })?.title).not.toContain("prices=");
});

test("the log's own total shows its cost, or else a count, and only where it is higher", () => {
  const reported = { cost_usd: 15.5, input_tokens: null, output_tokens: 950 };
  const shown = figure({ reported }, {}, ReportedFigure);
  expect(shown?.textContent).toBe("log's own total $15.50");
  expect(shown?.title).toContain("950 output tokens");
  expect(figure({ reported: { ...reported, cost_usd: null } }, {}, ReportedFigure)?.textContent).toBe(
    "log's own total 950 output tokens",
  );
  expect(figure({ reported: null }, {}, ReportedFigure)).toBeNull();
});
