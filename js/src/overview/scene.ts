import { at, countBelow, countUpTo, range } from "../common/lists";
import { countBars, placeBars } from "./bars";
import { placeBins } from "./bins";
import type { Block, Layout } from "./layout";
import type { Bar, Bin, Box, Gap, Shape, Step } from "./shapes";
import { placeSteps } from "./steps";
import { ownSources } from "./useSources";
import { timesInView, type Viewport } from "./viewport";

/** Everything in view. It has bars or bins, never both. */
export interface Scene {
  blocks: Block[];
  bars: Bar[];
  bins: Bin[];
  steps: Step[];
  gaps: Gap[];
  turns: Box[];
}

export const MOST_BARS = 2000;
/** Guides that would stand closer than this on average hide the marks, and wait for a zoom. */
const GUIDE_SPACING = 20;
const REACH = 4;

export function buildScene(
  layout: Layout,
  view: Viewport,
  top: number,
  height: number,
  sourcesOf = ownSources,
): Scene {
  const blocks = layout.blocks.filter((block) => block.top < top + height && block.top + block.height > top);
  const binned = countBars(blocks, view) > MOST_BARS;
  return {
    blocks,
    bars: binned ? [] : blocks.flatMap((block) => placeBars(block, view)),
    bins: binned ? placeBins(blocks, view) : [],
    steps: blocks.flatMap((block) => placeSteps(block, view, sourcesOf)),
    gaps: placeGaps(view, top, top + height),
    turns: blocks.flatMap((block) => placeTurns(block, view)),
  };
}

function placeGaps(view: Viewport, y: number, y2: number): Gap[] {
  const { from, to, position, width, busy } = view.scale.folds;
  const first = Math.max(0, countUpTo(position, view.positionAt(0)) - 1);
  const stop = countUpTo(position, view.positionAt(view.width));
  const areMany = stop - first > view.width / GUIDE_SPACING;
  const shown = areMany ? [...busy].filter((fold) => fold >= first && fold < stop) : range(first, stop);
  return shown.flatMap((fold): Gap[] => {
    const x = view.xOf(at(position, fold));
    const x2 = Math.max(x + 2, view.xOf(at(position, fold) + at(width, fold)));
    const times: Gap["times"] = [at(from, fold), at(to, fold)];
    return x2 < 0 ? [] : [{ type: "gap", times, isBusy: busy.has(fold), x, x2, y, y2 }];
  });
}

function placeTurns({ track, top, height }: Block, view: Viewport): Box[] {
  const [from, to] = timesInView(view);
  const lines: Box[] = [];
  let turn: number | null = null;
  for (const { marks } of track.parts) {
    const first = countBelow(marks.turnOpeners, countBelow(marks.start, from));
    const stop = countBelow(marks.turnOpeners, countUpTo(marks.start, to));
    if (lines.length + stop - first > view.width / GUIDE_SPACING) return [];
    for (let i = first; i < stop; i++) {
      const mark = at(marks.turnOpeners, i);
      if (i === 0 && (turn === null || marks.strip.turn[at(marks.index, mark)] === turn)) continue;
      const x = Math.round(view.xOf(view.scale.spanOf(marks, mark)[0])) - 1;
      lines.push({ x, x2: x + 1, y: top, y2: top + height });
    }
    turn = marks.lastTurn ?? turn;
  }
  return lines;
}

/** The mark at a point or within reach of it, or else the idle gap there. */
export function shapeAt(scene: Scene, x: number, y: number): Shape | null {
  let best: Shape | null = null;
  let bestScore = Infinity;
  for (const shape of [...scene.bins, ...scene.bars, ...scene.steps]) {
    const across = Math.max(0, shape.x - x, x - shape.x2);
    const down = Math.max(0, shape.y - y, y - shape.y2);
    if (across > REACH || down > REACH) continue;
    // Of bars that cover each other, the one centred nearest wins, so each keeps some pixels.
    const score = across + down + Math.min(REACH, Math.abs(x - (shape.x + shape.x2) / 2)) / 100;
    if (score < bestScore) {
      best = shape;
      bestScore = score;
    }
  }
  return best ?? scene.gaps.find((gap) => x >= gap.x && x <= gap.x2) ?? null;
}
