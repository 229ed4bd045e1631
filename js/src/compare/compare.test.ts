import { expect, test } from "vitest";
import { summary } from "../inspector/testing";
import type { Measure } from "../source/protocol";
import { contrastOf, readAlike } from "./contrast";
import { differenceOf } from "./figures";

const amount = (value: number, estimate: number | null = null) => ({ value, estimate, is_guess: false });

test.each([
  ["cost_usd", amount(2), amount(3), ["+$1.00", "1.50×"]],
  ["wall_ms", amount(4000), amount(1000), ["−3.00 s", "0.25×"]],
  ["tool_calls", amount(7), amount(7), ["=", ""]],
  ["tool_errors", amount(0), amount(2), ["+2", ""]],
  ["cost_usd", amount(2), null, ["", ""]],
  ["output_tokens", amount(108, 4100), amount(108), ["≈ −4K", "≈ 0.026×"]],
  ["output_tokens", amount(8, 400), amount(9, 400), ["≈ 0", ""]],
])("the difference of %s from %o to %o", (measure, a, b, expected) => {
  expect(differenceOf({ measure: measure as Measure, sides: [a, b] })).toEqual(expected);
});

test.each([
  ["make test -j4 now", "make test now", "-j4"],
  ["make test now", "make test -j4 now", ""],
  ["cd x && pytest -q", "cd x && ruff check", "pytest -q"],
  ["ls", "pwd", ""],
  ["test a test", "test a lint", ""],
])("of %s against %s, it marks %j", (own, other, expected) => {
  expect(contrastOf(summary({ subject: own }), summary({ subject: other }))).toBe(expected);
});

test("lines read alike whatever came of them, but not with other lines changed", () => {
  const edit = (number: number, result = "") =>
    summary({ path: "a.py", extent: [{ word: "added", number, of: 0, is_lower_bound: false }], result });
  expect([readAlike(edit(1), edit(1, "done")), readAlike(edit(1), edit(2))]).toEqual([true, false]);
});
