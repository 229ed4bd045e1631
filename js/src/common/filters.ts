import type { Change, Controls } from "../source/protocol";

export const NO_FILTERS = {
  time_range: null,
  position_range: null,
  query: "",
  kinds: null,
  actions: null,
  failures_only: false,
  shown: null,
} satisfies Change;

export function isFiltered(controls: Controls): boolean {
  return Object.entries(NO_FILTERS).some(([name, off]) => controls[name as keyof typeof NO_FILTERS] !== off);
}
