import { expect, test } from "vitest";
import { matchesOf, patternOf } from "./pattern";

// Each as Python's `re` finds it, case-blind and by lines.
test.each([
  ["err(or)?s", "ERRORS, errs", ["ERRORS", "errs"]],
  ["\\w+", "乌龙 tea", ["乌龙", "tea"]],
  ["\\btea\\b", "乌龙tea tea teas", ["tea"]],
  ["[\\w\\-.]+\\.py", "a-b.é.py", ["a-b.é.py"]],
  ['\\"a\\ b\\"\\-', '"a b"-', ['"a b"-']],
  ['{"a": []]}', '{"a": ]}', ['{"a": ]}']],
  ["(?P<x>o)(?P=x)", "loop", ["oo"]],
  ["(?i)^b.$", "a\nb\r\nb", ["b\r"]],
  ["(?s)\\Aa.b\\Z", "a\nb", ["a\nb"]],
  ["ax{,2}", "axxx", ["axx"]],
  [".*b|c", "a\nabab c", ["abab", "c"]],
  ["x*", "axb", ["x"]],
])("%s is read as in Python", (source, text, hits) => {
  expect([...matchesOf(patternOf(source) as RegExp, text)].map(([hit]) => hit)).toEqual(hits);
});

test.each(["(", "[a", "*", "a\\"])("%s is a bad pattern", (source) => expect(patternOf(source)).toBeNull());
