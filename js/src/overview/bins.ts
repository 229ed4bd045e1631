import { at, clamp, countBelow, countUpTo } from "../common/lists";
import { type Block, barEdges } from "./layout";
import { LANES } from "./marks";
import type { Row } from "./rows";
import type { Bin } from "./shapes";
import type { Viewport } from "./viewport";

const NARROWEST_BIN = 5;
const MOST_BINS = 2400;

interface Column {
  count: number;
  failures: number;
  abandoned: number;
  estimated: number;
  busy: number;
}

/** Sums each lane in columns. The cost follows the columns and strips, not the marks. */
export function placeBins(blocks: Block[], view: Viewport): Bin[] {
  const { scale } = view;
  const pixels = Math.max(NARROWEST_BIN, Math.ceil((view.width * blocks.length * LANES.length) / MOST_BINS));
  // Columns are tied to the scale, not the screen, so that they do not shimmer in a pan.
  const step = pixels / view.pixelsPerUnit;
  const first = Math.floor(Math.max(0, view.positionAt(0)) / step);
  const count = Math.floor(Math.min(scale.length, view.positionAt(view.width)) / step) - first + 1;
  const edges = Float64Array.from({ length: count + 1 }, (_, i) => scale.timeAt((first + i) * step));
  const limits = edges.map((time, i) => (i === count && (first + i) * step > scale.length ? Infinity : time));
  const equal = scale.mode === "equal";

  return blocks.flatMap((block) =>
    LANES.flatMap((_, lane) => {
      const columns = Array.from(
        { length: count },
        (): Column => ({ count: 0, failures: 0, abandoned: 0, estimated: 0, busy: 0 }),
      );
      for (const { rows } of block.track.parts) {
        for (const row of rows)
          if (row.lane === lane) addRow(columns, limits, row, equal ? row.start : row.end);
      }
      const [y, y2] = barEdges(block, lane, null);
      return columns.flatMap(({ count, busy, ...counts }, i): Bin[] => {
        if (count === 0) return [];
        const x = Math.round(view.xOf(first * step)) + i * pixels;
        const times: Bin["times"] = [at(edges, i), at(edges, i + 1)];
        const fill = clamp(equal ? count / step : busy / (times[1] - times[0]), 0, 1);
        const box = { x, x2: x + pixels - 1, y, y2 };
        return [{ type: "bin", agent: block.agent, lane, times, count, fill, ...counts, ...box }];
      });
    }),
  );
}

function addRow(columns: Column[], edges: Float64Array, row: Row, ends: Float64Array): void {
  const firstColumn = Math.max(0, countUpTo(edges, at(row.start, 0)) - 1);
  const stopColumn = Math.min(columns.length, countUpTo(edges, at(ends, ends.length - 1)));
  for (let i = firstColumn; i < stopColumn; i++) {
    const from = at(edges, i);
    const to = at(edges, i + 1);
    const first = countBelow(ends, from);
    const stop = countBelow(row.start, to);
    if (stop <= first) continue;
    const outside = Math.max(0, from - at(row.start, first)) + Math.max(0, at(row.end, stop - 1) - to);
    const column = at(columns, i);
    column.count += stop - first;
    column.failures += at(row.failures, stop) - at(row.failures, first);
    column.abandoned += at(row.abandoned, stop) - at(row.abandoned, first);
    column.estimated += at(row.estimated, stop) - at(row.estimated, first);
    column.busy += at(row.busy, stop) - at(row.busy, first) - outside;
  }
}
