import type { Kind, Status, Strip } from "../source/protocol";
import { equalScale } from "./equalScale";
import { layOut } from "./layout";
import { type ScaleMode, timeScale } from "./scale";
import { buildScene } from "./scene";
import { type Listed, timelineBuilder } from "./timeline";
import { MARGIN, toViewport, zoomTo } from "./viewport";

export interface Mark {
  start: number | null;
  end?: number | null;
  kind?: Kind;
  status?: Status;
  turn?: number;
  ttft?: number;
  inherited?: boolean;
  abandoned?: boolean;
  estimated?: boolean;
  /** It answers a request with so many tokens, of which so many were read from the cache. */
  prompt?: [tokens: number | null, cached: number | null];
  parts?: number[];
  missed?: boolean;
}

export function stripOf(id: number, marks: Mark[], version = 1): Strip {
  const asked = marks.flatMap(({ prompt, start, abandoned }, mark) =>
    prompt ? [{ prompt, start, abandoned, mark }] : [],
  );
  return {
    id,
    version,
    kind: marks.map((mark) => mark.kind ?? "tool"),
    name: marks.map(() => null),
    status: marks.map((mark) => mark.status ?? "ok"),
    turn: marks.map((mark) => mark.turn ?? null),
    start: marks.map((mark) => mark.start),
    end: marks.map((mark) => mark.end ?? null),
    ttft: marks.map((mark) => mark.ttft ?? null),
    inherited: marks.flatMap((mark, i) => (mark.inherited ? [i] : [])),
    abandoned: marks.flatMap((mark, i) => (mark.abandoned ? [i] : [])),
    estimated: marks.flatMap((mark, i) => (mark.estimated ? [i] : [])),
    prompts: {
      mark: asked.map(({ mark }) => mark),
      start: asked.map(({ start }) => start),
      tokens: asked.map(({ prompt }) => prompt[0]),
      cache_read: asked.map(({ prompt }) => prompt[1]),
      cache_write: asked.map(() => null),
      compactions: [],
      sources: {
        parts: asked.map(({ mark }) => marks[mark]?.parts ?? null),
        misses: asked.flatMap(({ mark }, i) => (marks[mark]?.missed ? [i] : [])),
      },
      abandoned: asked.flatMap(({ abandoned }, i) => (abandoned ? [i] : [])),
    },
  };
}

export function listed(id: number, marks: Mark[], agent = "main"): Listed {
  const has_prompts = marks.some(({ prompt }) => prompt);
  return { info: { id, version: 1, agent, count: marks.length, has_prompts }, strip: stripOf(id, marks) };
}

/** Lays strips out on a plot whose scale runs over 1,000 px from `MARGIN`. */
export function plot(strips: Listed[], mode: ScaleMode = "real", window?: [number, number]) {
  const timeline = timelineBuilder()(strips);
  const marks = timeline.parts.map((part) => part.marks);
  const scale = mode === "equal" ? equalScale(marks) : timeScale(marks, mode);
  const view = toViewport(scale, window ? zoomTo(scale, window) : null, 1000 + 2 * MARGIN);
  const sized = new Set(strips.flatMap(({ info }) => (info.has_prompts ? [info.agent] : [])));
  const layout = layOut([...new Set(strips.map(({ info }) => info.agent))], timeline, 1000, sized);
  return { timeline, marks, scale, view, layout, scene: buildScene(layout, view, 0, 1000) };
}
