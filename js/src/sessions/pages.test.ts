import { expect, test } from "vitest";
import { Pages } from "./pages";
import type { Window } from "./protocol";

function windowAt(start: number, revision: number): Window {
  const hit = { type: "hit", session: "s", kind: "user", name: null, snippet: "" } as const;
  return {
    start,
    revision,
    lines: Array.from({ length: 100 }, (_, at) => ({ ...hit, key: `${start + at}` })),
  };
}

const frame = { revision: 2, lines: 50_000, first: windowAt(0, 2) };

test("it asks for what is in sight, then for what is near, and never past the end", () => {
  const pages = new Pages();
  const asked = [];
  for (let span = pages.wanted(frame, 49_890, 49_910); span; span = pages.wanted(frame, 49_890, 49_910)) {
    asked.push(span.start);
    pages.add(windowAt(span.start, 2));
  }
  expect(asked).toEqual([49_800, 49_900]);
  expect(pages.wanted(frame, 49_980, 49_999)).toBeNull();
  expect(pages.wanted(frame, 0, 20)).toBeNull();
  expect(pages.wanted(frame, 40, 60)?.start).toBe(100);
});

test("old lines stand in until new ones come, and only so many are kept", () => {
  const pages = new Pages();
  pages.add(windowAt(300, 1));
  expect(pages.line(frame, 305)).toMatchObject({ key: "305" });
  expect(pages.wanted(frame, 305, 320)?.start).toBe(300);
  for (let page = 10; page < 60; page++) pages.add(windowAt(page * 100, 2));
  expect([pages.line(frame, 305), pages.line(frame, 5)?.type]).toEqual([undefined, "hit"]);
});
