/** All that a reader has chosen. It mirrors `_view/state.py`. */

import type { Action, Change, Controls, Fold, Kind, Mode, Range } from "../source/protocol";

export const ALL_AGENTS = "all";
export const [LIVE_BRANCH, ALL_BRANCHES] = ["live", "all"];

export interface Filters {
  agent: string;
  branch: string;
  kinds: Kind[] | null;
  actions: Action[] | null;
  query: string;
  regex: boolean;
  time_range: Range | null;
  position_range: Range | null;
  failures_only: boolean;
  shown: string[] | null;
}

export const NO_FILTERS: Filters = {
  agent: "main",
  branch: LIVE_BRANCH,
  kinds: null,
  actions: null,
  query: "",
  regex: false,
  time_range: null,
  position_range: null,
  failures_only: false,
  shown: null,
};

/** A default for each level, and the keys that differ from it. */
export interface Folds {
  fold_turns: boolean;
  fold_calls: boolean;
  fold_inherited: boolean;
  other_turns: ReadonlySet<string>;
  other_calls: ReadonlySet<string>;
}

export const NO_FOLDS: Folds = {
  fold_turns: false,
  fold_calls: false,
  fold_inherited: false,
  other_turns: new Set(),
  other_calls: new Set(),
};

/** What a link to a report holds. */
export interface Chosen extends Filters {
  selected: string | null;
  show_context: boolean;
  mode: Mode;
}

export interface State {
  filters: Filters;
  folds: Folds;
  selected: string | null;
  show_context: boolean;
  mode: Mode;
}

/** Whether anything but agent, branch and time is asked for. */
export function picksRecords({
  query,
  failures_only,
  kinds,
  actions,
  position_range,
  shown,
}: Filters): boolean {
  return (
    query !== "" || failures_only || [kinds, actions, position_range, shown].some((each) => each !== null)
  );
}

/** `regex` means nothing without a query. */
export function haveSameEffect(a: Filters, b: Filters): boolean {
  const effect = (filters: Filters) => JSON.stringify({ ...filters, regex: filters.query && filters.regex });
  return effect(a) === effect(b);
}

export function isFolded(folds: Folds, level: "turn" | "calls", key: string): boolean {
  return level === "turn"
    ? folds.fold_turns !== folds.other_turns.has(key)
    : folds.fold_calls !== folds.other_calls.has(key);
}

export function withFold(folds: Folds, { level, key, folded }: Fold): Folds {
  if (level === "inherited") return { ...folds, fold_inherited: folded };
  const name = level === "turn" ? "other_turns" : "other_calls";
  const others = new Set(folds[name]);
  if (folded === (level === "turn" ? folds.fold_turns : folds.fold_calls)) others.delete(key);
  else others.add(key);
  return { ...folds, [name]: others };
}

/** A part that the change leaves as it was stays the same object. */
export function changed(state: State, change: Change | Partial<Chosen>): State {
  const {
    selected = state.selected,
    show_context = state.show_context,
    mode = state.mode,
    follow,
    fold_turns,
    fold_calls,
    fold_inherited,
    ...rest
  } = change as Change;
  const filters = { ...state.filters, ...rest };
  let { folds } = state;
  // Folding a whole level overrides single folds.
  if (fold_turns !== undefined) folds = { ...folds, fold_turns, other_turns: new Set() };
  if (fold_calls !== undefined) folds = { ...folds, fold_calls, other_calls: new Set() };
  if (fold_inherited !== undefined) folds = { ...folds, fold_inherited };
  const isSame = JSON.stringify(filters) === JSON.stringify(state.filters);
  return { filters: isSame ? state.filters : filters, folds, selected, show_context, mode };
}

export function controlsOf({ filters, folds, selected, show_context, mode }: State): Controls {
  const { fold_turns, fold_calls, fold_inherited } = folds;
  const shown = filters.shown && new Set(filters.shown).size;
  return {
    ...filters,
    selected,
    shown,
    follow: false,
    fold_turns,
    fold_calls,
    fold_inherited,
    show_context,
    mode,
  };
}
