import { expect, test } from "vitest";
import { withoutMarkdown, withoutTags } from "./prose";

test.each([
  ["## Result It fell to **142 ms**. ### Next", "Result It fell to 142 ms. Next"],
  ["| a | b | |---|---:| | 1 | 2 |", "| a | b | | 1 | 2 |"],
  ["Run `make test`, then `x` and `cart.to…", "Run make test, then x and cart.to…"],
  ["```sh ls ``` and a lone ` tick", "```sh ls ``` and a lone ` tick"],
  ["| a | |--:| | 1 |", "| a | | 1 |"],
  ["x = 2**3 + 4**5 # a comment, f(**a, **b)", "x = 2**3 + 4**5 # a comment, f(**a, **b)"],
])("%s", (preview, plain) => {
  expect(withoutMarkdown(preview)).toBe(plain);
});

test.each([
  ["<permissions instructions> Ask first.", "Ask first."],
  ["<environment_context> <cwd>/shop</cwd> <shell>zsh</shell> </environment_context>", "/shop zsh"],
  ["<b>Bold</b> and Vec<T>", "<b>Bold</b> and Vec<T>"],
  ["<turn_aborted>", "<turn_aborted>"],
])("%s", (preview, plain) => {
  expect(withoutTags(preview)).toBe(plain);
});
