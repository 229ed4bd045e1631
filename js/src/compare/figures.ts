import { useBounded } from "../common/costLabels";
import { ABOUT, formatCompact, formatCount, formatDollars, formatDuration } from "../common/format";
import type { Amount, ComparedTotal, Measure } from "../source/protocol";

function formatOf(measure: Measure): (value: number) => string {
  if (measure === "cost_usd") return formatDollars;
  if (measure === "wall_ms") return formatDuration;
  return measure.endsWith("_tokens") ? formatCompact : formatCount;
}

export function useAmount() {
  const bounded = useBounded();
  return (measure: Measure, { value, estimate, is_guess }: Amount) =>
    measure === "cost_usd"
      ? bounded.dollars(value, estimate)
      : bounded.count(value, estimate, formatOf(measure), is_guess ? ABOUT : "");
}

/** b − a, and b / a. Two lower bounds say nothing of their difference, so their estimates are compared. */
export function differenceOf({ measure, sides: [a, b] }: ComparedTotal): [string, string] {
  if (!a || !b) return ["", ""];
  const about = [a, b].some((side) => side.estimate !== null || side.is_guess) ? ABOUT : "";
  const [from, to] = [a.estimate ?? a.value, b.estimate ?? b.value];
  const format = formatOf(measure);
  if (Math.abs(to - from) < 1e-12) return [about ? about + format(0) : "=", ""];
  const size = Math.abs(to - from);
  const rounded = about && measure !== "cost_usd" ? Number(size.toPrecision(2)) : size;
  const ratio = to / from;
  const times = ratio < 0.1 ? ratio.toPrecision(2) : ratio.toFixed(ratio < 10 ? 2 : 0);
  return [`${about}${to > from ? "+" : "−"}${format(rounded)}`, from && to ? `${about}${times}×` : ""];
}
