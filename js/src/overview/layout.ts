import { at, clamp } from "../common/lists";
import { LANES } from "./marks";
import type { Timeline, Track } from "./timeline";

interface LaneBox {
  top: number;
  height: number;
  /** The height of the first sub-row. Most marks are on it, so it is never squeezed. */
  lead: number;
  /** The height of each further sub-row. */
  pitch: number;
}

/** Where one agent's lanes are. */
export interface Block {
  agent: string;
  track: Track;
  top: number;
  height: number;
  lanes: LaneBox[];
  /** Where its peak and its zero are in the context lane, if it has one. */
  context: { y: number; y2: number } | null;
}

export interface Layout {
  blocks: Block[];
  height: number;
}

const ALONE = { lead: 11, padding: 3, thinnest: 3, thickest: 9 };
const AMONG_OTHERS = { lead: 7, padding: 3, thinnest: 3, thickest: 7 };
const EMPTY: Track = { parts: [], depths: LANES.map(() => 1) };

export const LEAST_HEIGHT = 54;
const TALLEST_DEFAULT = 140;
/** The first agent's context lane is the one that is read most. */
const CONTEXT = { first: 48, other: 22, most: 120 };
const ABOVE_CONTEXT = 5;
const NOBODY: ReadonlySet<string> = new Set();

/** Depends on nothing that arrives later than the first frame, so the ledger never shifts. */
export function defaultHeight(agents: number): number {
  return agents <= 1 ? LEAST_HEIGHT : Math.min(TALLEST_DEFAULT, agents * 32 + 12);
}

/** What the context lanes of the agents in `sized` add to the default. */
export function contextHeight(agents: string[], sized: ReadonlySet<string>): number {
  const all = agents.reduce((sum, agent, i) => sum + (sized.has(agent) ? contextRoom(i) : 0), 0);
  return Math.min(CONTEXT.most, all);
}

function contextRoom(place: number): number {
  return place === 0 ? CONTEXT.first : CONTEXT.other;
}

/** The height at which no sub-row is squeezed and nothing scrolls. */
export function neededHeight(agents: string[], timeline: Timeline, sized = NOBODY): number {
  return stack(agents, timeline, sized, sizesFor(agents).thickest, 0).height;
}

/** Squeezes sub-rows to fit `height` as far as they stay legible, or spreads the lanes to fill it. */
export function layOut(agents: string[], timeline: Timeline, height: number, sized = NOBODY): Layout {
  const { thinnest, thickest } = sizesFor(agents);
  let pitch = thickest;
  while (pitch > thinnest && stack(agents, timeline, sized, pitch, 0).height > height) pitch--;
  const spare = height - stack(agents, timeline, sized, pitch, 0).height;
  return stack(agents, timeline, sized, pitch, clamp(Math.floor(spare / agents.length / LANES.length), 0, 5));
}

function sizesFor(agents: string[]) {
  return agents.length > 1 ? AMONG_OTHERS : ALONE;
}

function stack(
  agents: string[],
  timeline: Timeline,
  sized: ReadonlySet<string>,
  pitch: number,
  extra: number,
): Layout {
  const { padding } = sizesFor(agents);
  const lead = sizesFor(agents).lead + extra;
  let y = 0;
  const blocks = agents.map((agent, i) => {
    const track = timeline.tracks.get(agent) ?? EMPTY;
    const top = y;
    y += padding;
    const lanes = track.depths.map((depths) => {
      const height = lead + (depths - 1) * pitch;
      y += height;
      return { top: y - height, height, lead, pitch };
    });
    const context = sized.has(agent) ? { y: y + ABOVE_CONTEXT, y2: y + contextRoom(i) } : null;
    y = (context?.y2 ?? y) + padding;
    return { agent, track, top, height: y - top, lanes, context };
  });
  return { blocks, height: y };
}

/** The top and bottom of a bar on a sub-row, or across the whole lane where `depth` is null. */
export function barEdges(block: Block, lane: number, depth: number | null): [number, number] {
  const { top, height, lead, pitch } = at(block.lanes, lane);
  const inset = Math.max(0, Math.floor((lead - 9) / 2));
  if (depth === null) return [top + inset, top + height - inset - 1];
  // Further sub-rows hang right under the first one's bars.
  const bottom = top + lead - inset + depth * pitch - 1;
  return [depth === 0 ? top + inset : bottom - pitch + 1, bottom];
}
