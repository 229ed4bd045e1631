import { useCostLabels } from "../common/costLabels";
import { ABOUT, formatDollars } from "../common/format";
import type { Frame } from "../source/protocol";

/** What the filters leave, in dollars. Without usage there is nothing to price, which the tokens say. */
export function CostFigure({ frame: { cost, report, history, agents, controls } }: { frame: Frame }) {
  const labels = useCostLabels();
  if (!cost || (cost.usd === null && cost.without_price === 0)) return null;
  const { usd, without_price, without_usage, lower_bounds } = cost;
  const isOneOfSeveral = agents.length > 1 && controls.agent !== "all";
  const notes = [
    usd !== null && `${labels.cost}: ${ABOUT}${formatDollars(usd)}\n${labels.estimate}`,
    without_price > 0 && `${labels.withoutPrice(without_price)} ${report ? "" : labels.advice}`.trim(),
    without_usage > 0 && labels.withoutUsage(without_usage),
    lower_bounds > 0 && labels.lowerBounds(lower_bounds),
    !history.whole && labels.loadedNote,
    isOneOfSeveral && labels.oneAgent,
  ];
  // A sum of money gets quoted, so it says itself what it leaves out.
  const caveats = [
    !history.whole && labels.loaded,
    isOneOfSeveral && labels.thisAgent,
    without_price + without_usage > 0 && labels.partly,
  ];
  const caveat = caveats.filter(Boolean).join(labels.comma);
  return (
    <span class="strip-figure strip-cost" title={notes.filter(Boolean).join("\n")} data-inexact>
      {usd === null ? labels.unknown : <b>{ABOUT + formatDollars(usd)}</b>}
      {usd !== null && caveat && ` ${caveat}`}
    </span>
  );
}
