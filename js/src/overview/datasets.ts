import { at, clamp } from "../common/lists";
import { SOURCE_COLOURS, stacked } from "../common/sources";
import type { MarkRef, Note } from "../source/protocol";
import { locate } from "./bars";
import { LANE_OF, LANES } from "./marks";
import type { Scene } from "./scene";
import type { Bar, Box, Step } from "./shapes";
import { stepOf } from "./steps";
import type { Viewport } from "./viewport";

/** The CSS variable behind each of the chart's colours. */
export const PAINTS = {
  input: "--input-bar",
  model: "--model-bar",
  wait: "--model-wait-bar",
  tools: "--tools-bar",
  quiet: "--quiet-bar",
  ...SOURCE_COLOURS,
  ink: "--ink",
  failure: "--danger",
  line: "--line-strong",
  accent: "--accent",
  note: "--note-bar",
  surface: "--surface",
} as const;
type Paint = keyof typeof PAINTS;

/** In pixels of the canvas. */
export interface Datum {
  left: number;
  right: number;
  top: number;
  bottom: number;
  paint: Paint;
  opacity: number;
}

/** The named datasets of `scripts/charts.py`. */
export type Datasets = Record<
  "guides" | "peaks" | "context" | "bars" | "estimates" | "markers" | "selection",
  Datum[]
>;

const INHERITED_OPACITY = 0.35;
const ESTIMATED_OPACITY = 0.45;
/** Deep in a zoom a bar is millions of pixels long, and canvases draw those badly. */
const OVERDRAW = 20;

/** Paints a scene for a plot that is scrolled to `top`. */
export function toDatasets(
  scene: Scene,
  view: Viewport,
  top: number,
  selected: MarkRef | null,
  selectedPrompt: MarkRef | null = null,
  cursor: Box | null = null,
  notes: Note[] = [],
): Datasets {
  const data: Datasets = {
    guides: [],
    peaks: [],
    context: [],
    bars: [],
    estimates: [],
    markers: [],
    selection: [],
  };
  const failures: Datum[] = [];
  const snap = (x: number) => Math.round(clamp(x, -OVERDRAW, view.width + OVERDRAW));
  const datum = (box: Box, paint: Paint, opacity: number, grow = 0): Datum => ({
    left: snap(box.x) - grow,
    right: snap(box.x2) + grow,
    top: box.y - top - grow,
    bottom: box.y2 - top + grow,
    paint,
    opacity,
  });
  // A failure stands taller than its lane, so that colour is not its only sign.
  const taller = (box: Box): Box => ({ ...box, y: box.y - 1, y2: box.y2 + 1 });
  // Abandoned work is thinner, for the same reason.
  const thinner = <B extends Box>(box: B): B => {
    const inset = Math.round((box.y2 - box.y) / 4);
    return { ...box, y: box.y + inset, y2: box.y2 - inset };
  };

  for (const gap of scene.gaps) data.guides.push(datum(gap, "quiet", gap.isBusy ? 0.07 : 0.13));
  for (const turn of scene.turns) data.guides.push(datum(turn, "line", 1));

  for (const { context } of scene.blocks) {
    if (!context) continue;
    const y = context.y - 0.5;
    data.peaks.push(datum({ x: 0, x2: view.width, y, y2: y }, "quiet", 0.55));
  }
  const misses: Datum[] = [];
  for (const step of scene.steps) {
    const opacity = step.abandoned ? INHERITED_OPACITY : 1;
    const layers = step.parts ? stacked(step.parts) : [["unattributed", step.tokens] as const];
    let below = 0;
    for (const [source, tokens] of layers) {
      const [y2, y] = [step.y2 - pixelsOf(below, step), step.y2 - pixelsOf(below + tokens, step)];
      if (y < y2) data.context.push(datum({ ...step, y, y2 }, source, opacity));
      below += tokens;
    }
    if (!step.isMiss) continue;
    const { x, y, y2 } = filled(step);
    misses.push(
      datum({ x, x2: x + 1, y, y2 }, "ink", 1),
      datum({ x: x - 2, x2: x + 3, y: y - 3, y2: y + 1 }, "ink", 1),
    );
  }
  data.context.push(...misses);

  for (const bin of scene.bins) {
    // Input takes no time, so how much of a bin it fills says nothing.
    const opacity = bin.lane === 0 ? 0.8 : 0.4 + 0.6 * Math.sqrt(bin.fill);
    const isAbandoned = bin.abandoned === bin.count;
    data.bars.push(
      isAbandoned ? datum(thinner(bin), "quiet", opacity) : datum(bin, at(LANES, bin.lane), opacity),
    );
    if (bin.failures > 0) failures.push(datum({ ...bin, y: bin.y - 2, y2: bin.y + 2 }, "failure", 1));
  }

  for (const placed of scene.bars) {
    const { marks, index } = placed;
    const isAbandoned = marks.abandoned.has(index);
    const bar = isAbandoned ? thinner(placed) : placed;
    const status = marks.strip.status[index];
    const paint = paintOf(bar);
    const strength = marks.inherited.has(index) ? INHERITED_OPACITY : 1;
    if (status === "unfinished") {
      data.markers.push(datum({ ...bar, x: bar.x + 3, y: (bar.y + bar.y2) / 2 }, paint, strength));
      continue;
    }
    const estimated = marks.estimated.has(index);
    const opacity = estimated ? strength * ESTIMATED_OPACITY : strength;
    if (estimated) data.estimates.push(datum(bar, paint, strength, -0.5));
    const split = isAbandoned ? null : firstTokenX(bar);
    if (status === "error") failures.push(datum(taller(bar), paint, opacity));
    else if (split === null) data.bars.push(datum(bar, paint, opacity));
    else data.bars.push(datum(bar, "wait", opacity), datum({ ...bar, x: split }, paint, opacity));
  }
  data.bars.push(...failures);
  // A cut across whatever runs through a fold, as on a broken axis.
  for (const gap of scene.gaps.filter(({ isBusy }) => isBusy)) {
    const x = Math.round((gap.x + gap.x2) / 2) - 2;
    const edges = [x - 1, x + 4].map((edge) => datum({ ...gap, x: edge, x2: edge + 1 }, "quiet", 0.6));
    data.bars.push(datum({ ...gap, x, x2: x + 4 }, "surface", 1), ...edges);
  }

  for (const band of noteBands(scene, view, notes)) {
    data.guides.push(datum(band, "note", 0.14));
    data.bars.push(datum({ ...band, y2: band.y + 3 }, "note", 1));
  }

  const chosen = selected && boxOf(scene, view, selected);
  if (chosen) data.selection.push(datum(chosen, "accent", 1, 2));
  const step = selectedPrompt && stepOf(scene.steps, scene.blocks, view, selectedPrompt);
  if (step) data.selection.push(datum(filled(step), "accent", 1, 1));
  if (cursor) data.selection.push(datum(cursor, "ink", 1, 2));
  return data;
}

/** The part of its lane that a step fills. */
export function filled(step: Step): Box {
  return { x: step.x, x2: step.x2, y: step.y2 - pixelsOf(step.tokens, step), y2: step.y2 };
}

function pixelsOf(tokens: number, { pixelsPerToken }: Step): number {
  return tokens > 0 ? Math.max(1, Math.round(tokens * pixelsPerToken)) : 0;
}

function paintOf({ marks: { strip, abandoned }, index }: Bar): Paint {
  const kind = at(strip.kind, index);
  if (strip.status[index] === "error") return "failure";
  if (abandoned.has(index)) return "quiet";
  if (strip.status[index] === "cancelled" || kind === "system" || kind === "compaction") return "quiet";
  return at(LANES, LANE_OF[kind]);
}

function firstTokenX({ marks: { strip }, index, x, x2 }: Bar): number | null {
  const start = at(strip.start, index);
  const end = at(strip.end, index);
  const ttft = at(strip.ttft, index);
  if (start === null || end === null || ttft === null || end <= start) return null;
  return x + (x2 - x) * clamp(ttft / (end - start), 0, 1);
}

/** A column over its agent's lanes for each annotated record or range. */
function noteBands(scene: Scene, view: Viewport, notes: Note[]): Box[] {
  const bars = new Map(
    notes.length ? scene.bars.map((bar) => [`${bar.marks.strip.id} ${bar.index}`, bar]) : [],
  );
  const place = (ref: MarkRef) =>
    bars.get(`${ref.strip} ${ref.index}`) ?? locate(scene.blocks, view, ref) ?? [];
  return notes.flatMap(({ marks, target }) => {
    const boxes = marks.flatMap(place);
    return (target.until ? [boxes] : boxes.map((box) => [box])).flatMap(([first, last = first]) => {
      const block = first && scene.blocks.findLast(({ top }) => top <= first.y);
      if (!block || !last) return [];
      const [x, x2] = [Math.min(first.x, last.x) - 1, Math.max(first.x2, last.x2) + 1];
      return x2 < 0 || x > view.width ? [] : { x, x2, y: block.top, y2: block.top + block.height };
    });
  });
}

export function boxOf(scene: Scene, view: Viewport, ref: MarkRef): Box | null {
  if (scene.bins.length > 0) return locate(scene.blocks, view, ref);
  const bar = scene.bars.find(({ marks, index }) => marks.strip.id === ref.strip && index === ref.index);
  return bar ?? null;
}
