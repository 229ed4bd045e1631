import { expect, test } from "vitest";
import type { Touch } from "../source/protocol";
import { filesOf } from "./files";
import { filesIn, rowsOf, treeOf } from "./tree";
import { treeKey } from "./treeKeys";

function touch(file: string, fields: Partial<Touch> = {}): Touch {
  const place = { tool: "Edit", agent: "main", turn: 1, start: null };
  return { key: file, file, kind: "modify", nth: 0, added: 2, removed: 1, ...place, ...fields };
}

const PATHS = ["z.py", "/tmp/plan.md", "src/a/b/f10.py", "src/a/b/f9.py", "src/c.py", "docs/api/x.md"];
const tree = treeOf(filesOf(PATHS.map((path) => touch(path))));

test("folders with one child are joined and summed, and what is outside comes last", () => {
  expect(rowsOf(tree).map(({ node, depth }) => [depth, node.name, node.added.lines])).toEqual([
    [0, "docs/api", 2],
    [1, "x.md", 2],
    [0, "src", 6],
    [1, "a/b", 4],
    [2, "f9.py", 2],
    [2, "f10.py", 2],
    [1, "c.py", 2],
    [0, "z.py", 2],
    [0, "/tmp", 2],
    [1, "plan.md", 2],
  ]);
  expect(filesIn(tree).map(({ path }) => path)).toEqual(expect.arrayContaining(PATHS));
  expect(rowsOf(tree, new Set(["src/"]))).toHaveLength(6);
});

test.each([
  [["create", "modify"], "create"],
  [["create", "delete"], "delete"],
  [["delete", "write"], "modify"],
  [["read", "write"], "modify"],
  [["write", "modify"], "write"],
  [["read", "read"], "read"],
] as const)("a file after %j is %s", (kinds, outcome) => {
  expect(filesOf(kinds.map((kind) => touch("a", { kind })))[0]?.kind).toBe(outcome);
});

test("a sum counts the edits whose lines the log lacks, and a read is none of them", () => {
  const unknown = { added: null, removed: null };
  const kinds = ["read", "modify", "delete"] as const;
  const [file] = filesOf([touch("a"), ...kinds.map((kind) => touch("a", { kind, ...unknown }))]);
  expect(file).toMatchObject({ added: { lines: 2, unknown: 1 }, removed: { lines: 1, unknown: 2 } });
});

test("agents' edits merge by time, and each agent keeps its own order", () => {
  const by = (agent: string, ...starts: (number | null)[]) =>
    starts.map((start) => touch("a", { key: `${agent} ${start}`, agent, start }));
  const [file] = filesOf([...by("main", 1, 5, null, 2), ...by("child", 3, 9)]);
  const keys = ["main 1", "child 3", "main 5", "main null", "main 2", "child 9"];
  expect(file?.touches.map(({ key }) => key)).toEqual(keys);
});

test.each([
  ["ArrowDown", 9, false, 9],
  ["PageUp", 5, false, 2],
  ["End", 1, false, 9],
  ["ArrowRight", 2, false, 3],
  ["ArrowRight", 2, true, "use"],
  ["ArrowLeft", 2, false, "use"],
  ["ArrowLeft", 6, false, 2],
  ["ArrowLeft", 7, false, 7],
  ["Enter", 4, false, "use"],
  ["F", 4, false, 5],
  ["f", 5, false, 4],
  ["/", 0, false, null],
  ["Tab", 0, false, null],
])("%s on row %i, folded: %s, gives %s", (key, cursor, isFolded, wanted) => {
  expect(treeKey(key, rowsOf(tree), cursor, isFolded, 3)).toBe(wanted);
});
