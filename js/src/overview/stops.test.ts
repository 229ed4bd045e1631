import { expect, test } from "vitest";
import { at } from "../common/lists";
import { linesOf, stopAfter, stopFrom, timesOf } from "./stops";
import { listed, plot } from "./testing";

const { layout } = plot([
  listed(1, [{ start: 30 }, { start: null }, { start: 10.5, end: 20.5, kind: "assistant", prompt: [9, 0] }]),
  listed(2, [{ start: 40 }, { start: 50 }]),
  listed(3, [{ start: null }], "untimed"),
  listed(4, [{ start: 35 }], "child"),
]);
const lines = linesOf(layout);

test("each agent has a line of bars and one of prompts, where it has any", () => {
  expect(lines.map(({ block, type }) => `${block.agent} ${type}`)).toEqual([
    "main bar",
    "main step",
    "child bar",
  ]);
});

test("stops follow their starts across strips, and end with their line", () => {
  const first = stopFrom(at(lines, 0), 0);
  const starts = [-1, 0, 1, 2, 3, Infinity].map((by) => timesOf(stopAfter(first, by))[0]);
  expect(starts).toEqual([10, 10, 30, 40, 50, 50]);
  expect(stopAfter(stopFrom(at(lines, 0), 99), -2)).toMatchObject({ index: 0, marks: { strip: { id: 1 } } });
});

test("a range of a stop holds all of it", () => {
  expect(lines.slice(0, 2).map((line) => timesOf(stopFrom(line, 0)))).toEqual([
    [10, 21],
    [10, 21],
  ]);
});
