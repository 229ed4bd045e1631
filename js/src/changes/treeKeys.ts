import { at, clamp } from "../common/lists";
import type { TreeRow } from "./tree";

/** What a key does in the tree: go to a row, or use the row at the cursor. Null for a key that is not ours. */
export function treeKey(
  key: string,
  rows: TreeRow[],
  cursor: number,
  isFolded: boolean,
  page: number,
): number | "use" | null {
  const { node, depth } = at(rows, cursor);
  const last = rows.length - 1;
  const steps: Record<string, number> = {
    ArrowUp: -1,
    ArrowDown: 1,
    PageUp: -page,
    PageDown: page,
    Home: -last,
    End: last,
  };
  if (key in steps) return clamp(cursor + (steps[key] as number), 0, last);
  if (key === "Enter" || key === " ") return "use";
  if (key === "ArrowRight") return node.file || isFolded ? "use" : cursor + 1;
  if (key === "ArrowLeft") {
    if (!node.file && !isFolded) return "use";
    return depth ? rows.findLastIndex((row, index) => index < cursor && row.depth < depth) : cursor;
  }
  if (!/^[\p{L}\p{N}._]$/u.test(key)) return null;
  const begins = (row: TreeRow) => row.node.name.toLowerCase().startsWith(key.toLowerCase());
  const next = rows.findIndex((row, index) => index > cursor && begins(row));
  return [next, rows.findIndex(begins), cursor].find((index) => index >= 0) as number;
}
