import { expect, test } from "vitest";
import { argumentTexts } from "./searched";
import { casefold, lengthOf, oneLine, sliceOf } from "./text";

test("case is folded as in Python", () => {
  expect(casefold("Straße ẞ ΟΔΟΣ ς ﬁ İ ı ſ µ 𐐀")).toBe("strasse ss οδοσ σ fi i̇ ı s μ 𐐨");
});

test("lengths and slices count code points", () => {
  expect([lengthOf("a🍵b"), sliceOf("a🍵b🍵", 1, 3), sliceOf("ab", 5, 9)]).toEqual([3, "🍵b", ""]);
});

test("one line has no escapes and single spaces", () => {
  expect(oneLine(" a\n\x1b[31m b\x1b[0m\u2028\x00c ")).toBe("a b c");
});

test("arguments are searched with their escapes undone, and as written", () => {
  const json = '{"path":"\\u8336","lines":["a\\nb",1]}';
  expect(argumentTexts(json)).toEqual(["茶", "a\nb", json]);
  expect(argumentTexts('{"cut\\')).toEqual(['{"cut\\']);
});
