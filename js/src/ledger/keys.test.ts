import { expect, test } from "vitest";
import type { Fold, Row } from "../source/protocol";
import { cursorAfter, foldFor } from "./keys";

test.each([
  ["ArrowDown", null, 40],
  ["ArrowUp", null, 51],
  ["ArrowDown", 99, 99],
  ["ArrowUp", 0, 0],
  ["PageDown", 45, 55],
  ["PageUp", 5, 0],
  ["Home", 45, 0],
  ["End", 45, 99],
  ["j", 45, null],
])("%s from %s goes to %s", (key, cursor, to) => {
  expect(cursorAfter(key, cursor, [40, 52], 100)).toBe(to);
});

test("an empty ledger has no cursor", () => {
  expect(cursorAfter("End", null, [0, 0], 0)).toBeNull();
});

test("Left folds from the inside, and Right opens from the outside", () => {
  const heading = (folded: boolean) => {
    const folds: Fold[] = [
      { level: "turn", key: "t", folded },
      { level: "calls", key: "c", folded },
    ];
    return { folds, folded: null } as Row;
  };
  expect(foldFor("ArrowLeft", heading(false))).toEqual({ level: "calls", key: "c", folded: true });
  expect(foldFor("ArrowRight", heading(true))).toEqual({ level: "turn", key: "t", folded: false });
  expect(foldFor("ArrowRight", heading(false))).toBeNull();
});
