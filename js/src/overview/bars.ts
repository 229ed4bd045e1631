import { at, countBelow, countUpTo } from "../common/lists";
import type { MarkRef, Range } from "../source/protocol";
import { type Block, barEdges } from "./layout";
import type { Row } from "./rows";
import type { Bar, Box } from "./shapes";
import { spread, type Wanted } from "./spread";
import { timesInView, type Viewport } from "./viewport";

const NARROWEST_BAR = 3;
const MARKER_WIDTH = 7;
/** Keeps a marker's tip, and the outline of a selected bar, inside the plot. */
const EDGE = 3;

/** The first of a row's marks that touches `times`, and the one after the last. */
function touching(row: Row, view: Viewport, [from, to]: Range): Range {
  return [countBelow(view.scale.mode === "equal" ? row.start : row.end, from), countUpTo(row.start, to)];
}

export function countBars(blocks: Block[], view: Viewport): number {
  const times = timesInView(view);
  let count = 0;
  for (const { track } of blocks) {
    for (const { rows } of track.parts) {
      for (const row of rows) {
        const [first, stop] = touching(row, view, times);
        count += stop - first;
      }
    }
  }
  return count;
}

export function placeBars(block: Block, view: Viewport): Bar[] {
  const times = timesInView(view);
  const subRows = new Map<number, (Wanted & Pick<Bar, "marks" | "index" | "y2">)[]>();
  for (const { marks, rows } of block.track.parts) {
    for (const row of rows) {
      const [y, y2] = barEdges(block, row.lane, row.depth);
      const [first, stop] = touching(row, view, times);
      const wanted = subRows.get(y) ?? [];
      subRows.set(y, wanted);
      for (const mark of row.mark.subarray(first, stop)) {
        const index = at(marks.index, mark);
        const [from, to] = view.scale.spanOf(marks, mark);
        const right = view.xOf(to) - (view.scale.mode === "equal" ? 1 : 0);
        const narrowest = marks.strip.status[index] === "unfinished" ? MARKER_WIDTH : NARROWEST_BAR;
        wanted.push({ left: view.xOf(from), right, narrowest, marks, index, y2 });
      }
    }
  }
  return [...subRows].flatMap(([y, wanted]) => {
    wanted.sort((a, b) => a.left - b.left);
    return spread(wanted, view.width - EDGE).map(([x, x2], i): Bar => {
      const { marks, index, y2 } = at(wanted, i);
      return { type: "bar", agent: block.agent, marks, index, x, x2, y, y2 };
    });
  });
}

/** Where one record lies, for when it has no bar of its own among the bins. */
export function locate(blocks: Block[], view: Viewport, ref: MarkRef): Box | null {
  for (const block of blocks) {
    const part = block.track.parts.find(({ marks }) => marks.strip.id === ref.strip);
    const mark = part?.marks.index.indexOf(ref.index) ?? -1;
    const row = part?.rows.find((candidate) => candidate.mark.includes(mark));
    if (!part || !row) continue;
    const [from, to] = view.scale.spanOf(part.marks, mark);
    const [y, y2] = barEdges(block, row.lane, null);
    const x = view.xOf(from);
    return { x, x2: Math.max(x + NARROWEST_BAR, view.xOf(to)), y, y2 };
  }
  return null;
}
