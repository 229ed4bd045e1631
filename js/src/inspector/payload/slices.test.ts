import { expect, test } from "vitest";
import { sliceText } from "./slices";

test.each([
  ["after a line", "ab\ncd\nefgh", ["ab\ncd\n", "efgh"]],
  ["not inside a character", "abcdefg😀h", ["abcdefg", "😀h"]],
  ["not inside an escape", "abcde\x1b[31mf", ["abcde", "\x1b[31mf"]],
  ["anywhere in a long line", "abcdefghij", ["abcdefgh", "ij"]],
])("a text is cut %s", (_, text, pieces) => {
  expect(sliceText(text, 8).map(({ start, end }) => text.slice(start, end))).toEqual(pieces);
});
