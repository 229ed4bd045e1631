import { expect, test } from "vitest";
import { terminalRuns } from "./ansi";

test.each([
  ["31", "red"],
  ["92", "green"],
  ["33", "yellow"],
  ["34", "blue"],
  ["35", "magenta"],
  ["38;5;51", "cyan"],
  ["38;2;250;20;30", "red"],
  ["90", "grey"],
  ["30", null],
  ["97", null],
])("colour %s is drawn as %s", (code, colour) => {
  expect(terminalRuns(`\x1b[${code}mtext`)).toMatchObject([{ text: "text", colour }]);
});

test("other escapes are dropped, even one that is cut short", () => {
  const output = "\x1b[2K\x1b[?25la\x1b]8;;https://example.com\x1b\\b\x1b]0;title\x07\x1b(Bc\r\n\x07d\x1b[3";
  expect(terminalRuns(output).map((run) => run.text)).toEqual(["abc\nd"]);
});

test("a style carries over from earlier output until it is reset", () => {
  expect(terminalRuns("on\x1b[0moff", "\x1b[1;32mearlier")).toMatchObject([
    { text: "on", colour: "green", decorations: ["bold"] },
    { text: "off", colour: null, decorations: [] },
  ]);
});
