import { render } from "preact";
import { expect, test } from "vitest";
import { NoLines } from "./Empty";
import type { Frame } from "./protocol";

test.each([
  ["done", 0, "No session matches"],
  ["done", 1, "No match so far. Not every session was searched."],
  ["stopped", 0, "No match so far. Not every session was searched."],
  ["running", 0, "Searching…"],
])("a search that is %s, with %i sessions unread and no hit, says %j", (state, unread, text) => {
  const root = document.createElement("div");
  render(
    <NoLines frame={{ search: { state, unread }, totals: { sessions: 0 } } as Frame} onClear={() => {}} />,
    root,
  );
  expect(root.firstChild?.firstChild?.textContent).toBe(text);
});
