import { render } from "preact";
import { expect, test } from "vitest";
import type { ComparisonOutline } from "../source/protocol";
import { Totals } from "./Totals";

test.each([
  [0, ["$2.00", "≥ $3.00 about $4.00", "≈ +$2.00", "≈ 2.00×"]],
  [1, ["$2.00", "≥ $3.00 about $4.00", "b partly priced", ""]],
])("the costs, where %i requests of b have no price", (unpriced, expected) => {
  const sides = [
    { value: 2, estimate: null },
    { value: 3, estimate: 4 },
  ];
  const runs = [0, unpriced].map((unpriced) => ({ title: "", unpriced }));
  const root = document.createElement("div");
  render(<Totals outline={{ runs, totals: [{ measure: "cost_usd", sides }] } as ComparisonOutline} />, root);
  expect([...root.querySelectorAll("td[data-measure]")].map((each) => each.textContent)).toEqual(expected);
});
