import { expect, test } from "vitest";
import { aroundHit } from "./search";

// tests/test_search.py has the same cases.
test.each([
  ["     9→def total():\n    10→  return tax\n    11→# end", "…def total(): return tax # end"],
  ["<tool_use_error>No tax here</tool_use_error>", "No tax here"],
  ["id\tname\n7\ttax\n8\t<b>", "id name 7 tax 8 <b>"],
])("a snippet has no line numbers or tags of a harness: %s", (text, snippet) => {
  const at = text.indexOf("tax");
  expect(aroundHit(text, at, at + 3)).toBe(snippet);
});
