import { expect, test } from "vitest";
import type { Difference } from "../../source/protocol";
import { comparison, input, part } from "../testing";
import { clamped } from "./clamp";
import { bandsOf, contentsOf, partOf } from "./entries";

const parts = [part("user"), part("calls"), part("result", { is_new: true })];

test("tools stand apart, then come the prompt and the messages as sent", () => {
  const contents = contentsOf(input({ parts }));
  expect(contents.entries.map(partOf)).toEqual(["tools", "system", "user", "calls", "result"]);
  expect(contents).toMatchObject({
    system: 1,
    firstMessage: 2,
    latestMessage: 4,
    difference: null,
    added: 1,
  });
  expect(contentsOf(input({ system: [] }))).toMatchObject({ system: null, latestMessage: null });
});

test.each<[Difference, number | null]>([
  [{ place: "tools", index: null }, 0],
  [{ place: "system", index: null }, 1],
  [{ place: "message", index: 0 }, 2],
  [{ place: "appended", index: 2 }, 4],
  [{ place: "message", index: 3 }, 5],
  [{ place: "none", index: null }, null],
])("the difference %o is at entry %s", (first, entry) => {
  expect(contentsOf(input({ parts, previous: comparison({ first }) })).difference).toBe(entry);
});

test("bands are bounded, cover every entry and keep a lone user message", () => {
  const many = Array.from({ length: 5000 }, (_, at) => part(at === 2501 ? "user" : "result"));
  const bands = bandsOf(contentsOf(input({ parts: many })).entries, 80);
  expect(bands.length).toBeLessThanOrEqual(80);
  expect(bands.reduce((sum, band) => sum + band.length, 0)).toBe(5002);
  expect(bands.filter((band) => band.part === "user")).toHaveLength(1);
});

test("only a text that is worth it is clamped, and never within a character", () => {
  expect(clamped("a\n".repeat(8))).toBeNull();
  expect(clamped("a\n".repeat(9))).toBe("a\na\na\na\na\na");
  expect(clamped(`a${"😀".repeat(500)}`)).toBe(`a${"😀".repeat(179)}`);
});
