import { expect, test } from "vitest";
import { diffLines } from "./diff";
import { highlight, type Run } from "./highlight";

const where = (runs: Run[][], is: (run: Run) => unknown) =>
  runs.map((line) => line.filter(is).map((run) => run.text));

test("lines are numbered only where their hunk is placed", () => {
  const lines = diffLines("@@ -7,2 +9,2 @@\n a\n-b\n\\ No newline\n+c\n@@ @@ def f\n-d\n");
  expect(lines.map((line) => [line.before, line.after, line.text])).toEqual([
    [undefined, undefined, "@@ -7,2 +9,2 @@"],
    [7, 9, "a"],
    [8, undefined, "b"],
    [undefined, undefined, " No newline"],
    [undefined, 10, "c"],
    [undefined, undefined, "def f"],
    [undefined, undefined, "d"],
  ]);
});

test("the extension chooses the language, and an unknown one has no colours", () => {
  const lines = diffLines("+def total(): # sum");
  expect(where(highlight(lines, "cart/total.py", null), (run) => run.token)).toEqual([["def", "# sum"]]);
  expect(where(highlight(lines, "py/notes.xyz", null), (run) => run.token)).toEqual([[]]);
});

test("changed words are marked, unless the line is rewritten", () => {
  const lines = diffLines("-return price * count\n+return price * amount\n x\n-one thing\n+quite another");
  const changed = where(highlight(lines, "a.py", null), (run) => run.changed);
  expect(changed).toEqual([["count"], ["amount"], [], [], []]);
});

test("a hit is one mark across tokens", () => {
  const runs = highlight(diffLines(' if x == "a":'), "a.py", /if x == "a/g);
  expect(where(runs, (run) => run.hit)).toEqual([['if x == "a']]);
});

test.each(["a.tsx", "a.html", "a.md", "a.sh", "a.yml", "a.rs"])("%s keeps every character", (path) => {
  const lines = diffLines("-<a b='`${\n+<img src=x onerror=\"茶🍵\n /* \\\n \n+\t'");
  const joined = highlight(lines, path, null).map((runs) => runs.map((run) => run.text).join(""));
  expect(joined).toEqual(lines.map((line) => line.text));
});
