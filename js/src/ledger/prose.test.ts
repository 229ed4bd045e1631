import { expect, test } from "vitest";
import { withoutMarkdown } from "./prose";

test.each([
  ["## Result It fell to **142 ms**. ### Next", "Result It fell to 142 ms. Next"],
  ["| a | b | |---|---:| | 1 | 2 |", "| a | b | | 1 | 2 |"],
  ["x = 2**3 + 4**5 # a comment, f(**a, **b)", "x = 2**3 + 4**5 # a comment, f(**a, **b)"],
])("%s", (preview, plain) => {
  expect(withoutMarkdown(preview)).toBe(plain);
});
