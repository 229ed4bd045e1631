/** Selection and filters in a URL's fragment, as the versioned JSON of Python's `view.state`. */

import { MODES } from "../common/modes";
import { patternOf } from "../common/pattern";
import type { Action, Kind, Mode, Range } from "../source/protocol";
import { ACTIONS, VISIBLE_KINDS } from "./catalog";
import type { Within } from "./slice";
import { type Chosen, NO_FILTERS } from "./state";

const [VERSION, SLICED_VERSION] = [1, 2];
const PREFIX = "#state=";
const DEFAULTS: Chosen = { selected: null, show_context: false, mode: "ledger", ...NO_FILTERS };
const ISO_TIME = /^(\d{4}-\d\d-\d\dT\d\d:\d\d(?::\d\d)?)(\.\d+)?(Z|[+-]\d\d:\d\d)$/;

type Check = (value: unknown) => boolean;

const isText: Check = (value) => typeof value === "string";
const isFlag: Check = (value) => typeof value === "boolean";
const isTime: Check = (value) => typeof value === "string" && !Number.isNaN(parseTime(value));
const orNull = (check: Check) => (value: unknown) => value === null || check(value);
const listOf = (check: Check, length?: number) => (value: unknown) =>
  Array.isArray(value) && value.every(check) && value.length === (length ?? value.length);

const CHECKS: Record<keyof Chosen, Check> = {
  selected: orNull(isText),
  time_range: orNull(listOf(isTime, 2)),
  position_range: orNull(listOf(Number.isFinite, 2)),
  query: isText,
  regex: isFlag,
  agent: isText,
  branch: isText,
  kinds: orNull(listOf((kind) => VISIBLE_KINDS.includes(kind as Kind))),
  actions: orNull(listOf((action) => ACTIONS.includes(action as Action))),
  failures_only: isFlag,
  shown: orNull(listOf(isText)),
  show_context: isFlag,
  mode: (mode) => MODES.includes(mode as Mode),
};
const NAMES = Object.keys(CHECKS) as (keyof Chosen)[];

export function toFragment(chosen: Chosen, within: Within | null = null): string {
  const state: Record<string, unknown> = { version: within ? SLICED_VERSION : VERSION };
  for (const name of NAMES)
    if (name === "agent" || chosen[name] !== DEFAULTS[name]) state[name] = chosen[name];
  if (chosen.time_range) state.time_range = chosen.time_range.map(formatTime);
  if (within) state.within = within;
  return PREFIX + encodeURIComponent(JSON.stringify(state));
}

/** Null where there is no fragment. A link's slice is for Python: a report holds its own. */
export function fromFragment(fragment: string): Chosen | "unreadable" | "newer" | null {
  if (fragment.length < 2) return null;
  if (!fragment.startsWith(PREFIX)) return "unreadable";
  let state: Record<string, unknown>;
  try {
    state = { ...JSON.parse(decodeURIComponent(fragment.slice(PREFIX.length))) };
  } catch {
    return "unreadable";
  }
  const { version, within, ...fields } = state;
  if (typeof version === "number" && version > SLICED_VERSION) return "newer";
  if (version !== (within === undefined ? VERSION : SLICED_VERSION)) return "unreadable";
  const isValid = (name: keyof Chosen) => NAMES.includes(name) && CHECKS[name](fields[name]);
  if (!(Object.keys(fields) as (keyof Chosen)[]).every(isValid)) return "unreadable";
  const chosen: Chosen = { ...DEFAULTS, ...fields };
  if (chosen.regex && !patternOf(chosen.query)) return "unreadable";
  const times = (fields.time_range as string[] | null | undefined)?.map(parseTime);
  return { ...chosen, time_range: rising(times), position_range: rising(chosen.position_range) };
}

export function changedNames(before: Chosen, after: Chosen): (keyof Chosen)[] {
  return NAMES.filter((name) => JSON.stringify(before[name]) !== JSON.stringify(after[name]));
}

function rising(ends: number[] | null | undefined): Range | null {
  return ends ? [Math.min(...ends), Math.max(...ends)] : null;
}

/** To the microsecond, like Python, which `Date` is not. */
function formatTime(ms: number): string {
  const micros = Math.round(ms * 1000);
  const whole = Math.floor(micros / 1000);
  const rest = micros - whole * 1000;
  return new Date(whole).toISOString().replace("Z", rest ? `${String(rest).padStart(3, "0")}Z` : "Z");
}

function parseTime(text: string): number {
  const [, seconds, fraction = "0", zone] = ISO_TIME.exec(text) ?? [];
  if (!seconds) return Number.NaN;
  return (Date.parse(seconds + zone) * 1000 + Math.round(Number(fraction) * 1e6)) / 1000;
}
