import { expect, test } from "vitest";
import { childrenOf, jsonRoot, previewOf, scalarOf } from "./json";

function topLevel(source: string) {
  const root = jsonRoot(source);
  return root ? childrenOf(source, root) : [];
}

test("numbers, key order and repeated keys stay as written", () => {
  const source = ' { "b" : 12345678901234567890, "1": 1.0e3, "b": null }\n';
  expect(topLevel(source).map((node) => [node.key, scalarOf(source, node)])).toEqual([
    ["b", "12345678901234567890"],
    ["1", "1.0e3"],
    ["b", "null"],
  ]);
});

test("brackets, quotes and backslashes inside strings do not end anything", () => {
  const values = ['"]}', { "k\\": ["\\", "[{"] }, "", [], true];
  const source = JSON.stringify(values, null, 2);
  expect(topLevel(source).map(({ start, end }) => JSON.parse(source.slice(start, end)))).toEqual(values);
});

test.each(['{"cut": "sho', "[1,]", "[stderr] oops", "42", '"text"', ""])("%j gets no tree", (source) => {
  expect(jsonRoot(source)).toBeNull();
});

test("deep nesting needs no stack", () => {
  const source = "[".repeat(50_000) + "]".repeat(50_000);
  expect(topLevel(source)).toEqual([{ key: 0, type: "array", start: 1, end: 99_999 }]);
});

test("a preview decodes strings and abbreviates containers", () => {
  const source = '{"a":"\\u8bf4\\n","b":[1],"c":{}}';
  expect(previewOf(source, topLevel(source))).toBe('a: "说\\n", b: […], c: {…}');
});
