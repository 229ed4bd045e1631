import { expect, test } from "vitest";
import { Finder } from "./search";

// tests/test_search.py has the same cases.
test.each([
  ["     9→def total():\n    10→  return tax\n    11→# end", "…def total(): return tax # end"],
  ["<tool_use_error>No tax here</tool_use_error>", "No tax here"],
  ["id\tname\n7\ttax\n8\t<b>", "id name 7 tax 8 <b>"],
  ['{"path": "a.py", "tax": 2, "say": "\\u7a0e\\n\\"{x}\\""}', 'path=a.py tax=2 say=税 "{x}"'],
  ['{"cut": "tax", "a": [', '{"cut": "tax", "a": ['],
])("a snippet has no JSON, and no line numbers or tags of a harness: %s", (text, snippet) => {
  expect(new Finder({ query: "tax", regex: false }).around(text)).toBe(snippet);
});
