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
}

export function stripOf(id: number, marks: Mark[], version = 1): Strip {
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
  };
}

export function listed(id: number, marks: Mark[], agent = "main"): Listed {
  return { info: { id, version: 1, agent, count: marks.length }, strip: stripOf(id, marks) };
}

/** Lays strips out on a plot whose scale runs over 1,000 px from `MARGIN`. */
export function plot(strips: Listed[], mode: ScaleMode = "real", window?: [number, number]) {
  const timeline = timelineBuilder()(strips);
  const marks = timeline.parts.map((part) => part.marks);
  const scale = mode === "equal" ? equalScale(marks) : timeScale(marks, mode);
  const view = toViewport(scale, window ? zoomTo(scale, window) : null, 1000 + 2 * MARGIN);
  const layout = layOut([...new Set(strips.map(({ info }) => info.agent))], timeline, 1000);
  return { timeline, marks, scale, view, layout, scene: buildScene(layout, view, 0, 1000) };
}
