import { expect, test } from "vitest";
import { withoutJson, withoutMarkdown, withoutTags } from "./prose";

test.each([
  ["## Result It fell to **142 ms**. ### Next", "Result It fell to 142 ms. Next"],
  ["| a | b | |---|---:| | 1 | 2 |", "| a | b | | 1 | 2 |"],
  ["Run `make test`, then `x` and `cart.to…", "Run make test, then x and cart.to…"],
  ["```sh ls ``` and a lone ` tick", "ls and a lone ` tick"],
  ["Do this plan: # Totals --- ## Why", "Do this plan: Totals Why"],
  ["原因是**缓存失效**了, and **it was `cut…", "原因是缓存失效了, and it was cut…"],
  ["See [the *short* guide](docs/a.md) and ![a plot](a.p…", "See the short guide and a plot"],
  [
    "> Match `**/*.py`, src/**/a/**/b, f(*args, *rest), rows[0](x)",
    "Match **/*.py, src/**/a/**/b, f(*args, *rest), rows[0](x)",
  ],
  ["```", "```"],
  ["**Checking totals** I need the tax.", "Checking totals: I need the tax."],
  ["| a | |--:| | 1 |", "| a | | 1 |"],
  ["x = 2**3 + 4**5 # a comment, f(**a, **b)", "x = 2**3 + 4**5 # a comment, f(**a, **b)"],
])("%s", (preview, plain) => {
  expect(withoutMarkdown(preview)).toBe(plain);
});

test.each([
  ["<permissions instructions> Ask first.", "Ask first."],
  ["<environment_context> <cwd>/shop</cwd> <shell>zsh</shell> </environment_context>", "/shop zsh"],
  ['<skill_content name="tax"> Round up.', "Round up."],
  ["<b>Bold</b> and Vec<T>", "<b>Bold</b> and Vec<T>"],
  ["<turn_aborted>", "<turn_aborted>"],
])("%s", (preview, plain) => {
  expect(withoutTags(preview)).toBe(plain);
});

test("the start of some JSON reads as names and values", () => {
  expect(withoutJson('{"path":"a.py","old":"x = \\"1…').trim()).toBe('path=a.py old=x = "1…');
  expect(withoutJson("[1] Done, {x}")).toBe("[1] Done, {x}");
});
