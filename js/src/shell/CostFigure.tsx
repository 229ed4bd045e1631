import { useBounded, useCostLabels } from "../common/costLabels";
import { isFiltered } from "../common/filters";
import { ABOUT, formatCompact, formatCount, formatDollars } from "../common/format";
import type { Frame } from "../source/protocol";
import { Amount } from "./Figures";

/** What the filters leave, in dollars. Without usage there is nothing to price, which the tokens say. */
export function CostFigure({
  frame: { cost, report, history, agents, controls, elsewhere },
}: {
  frame: Frame;
}) {
  const labels = useCostLabels();
  const { dollars } = useBounded();
  if (!cost || (cost.usd === null && cost.without_price === 0)) return null;
  const { usd, without_price, without_usage, lower_bounds } = cost;
  const amount = usd === null ? null : dollars(usd, cost.usd_estimate, ABOUT);
  const isOneOfSeveral = agents.length > 1 && controls.agent !== "all";
  const notes = [
    amount && `${labels.cost}: ${amount.words}\n${labels.estimate}`,
    without_price > 0 && `${labels.withoutPrice(without_price)} ${report ? "" : labels.advice}`.trim(),
    without_usage > 0 && labels.withoutUsage(without_usage),
    lower_bounds > 0 && labels.lowerBounds(lower_bounds),
    cost.is_summed && labels.sumNote,
    !history.whole && labels.loadedNote,
    isOneOfSeveral && labels.oneAgent,
  ];
  // A sum of money gets quoted, so it says itself what it leaves out.
  const caveats = [
    !history.whole && labels.loaded,
    isFiltered(controls) && labels.filtered,
    isOneOfSeveral && labels.thisAgent,
    elsewhere?.requests && labels.thisBranch,
    without_price + without_usage > 0 && labels.partly,
  ];
  const caveat = caveats.filter(Boolean).join(labels.comma);
  return (
    <span class="strip-figure strip-cost" title={notes.filter(Boolean).join("\n")} data-inexact>
      {amount ? <Amount of={amount} /> : labels.unknown}
      {usd !== null && caveat && ` ${caveat}`}
    </span>
  );
}

/** Beside the cost of a part: the figure that a list of sessions has. */
export function SessionFigure({ frame: { session_cost: cost } }: { frame: Frame }) {
  const labels = useCostLabels();
  const { dollars } = useBounded();
  if (!cost || cost.usd === null) return null;
  const isPartly = cost.without_price + cost.without_usage > 0;
  const amount = dollars(cost.usd, cost.usd_estimate ?? (isPartly ? cost.usd : null), ABOUT);
  return (
    <span class="strip-figure" title={`${labels.cost}: ${amount.words}\n${labels.sessionNote}`} data-inexact>
      <b>{amount.least}</b> {labels.session}
    </span>
  );
}

/** The log's own total, where it is higher than ours: its cost, or failing that one count. */
export function ReportedFigure({ frame: { cost } }: { frame: Frame }) {
  const labels = useCostLabels();
  if (!cost?.reported) return null;
  const { cost_usd, input_tokens, output_tokens } = cost.reported;
  const notes = [
    labels.reportedNote,
    cost_usd && formatDollars(cost_usd),
    input_tokens && `${formatCount(input_tokens)} ${labels.inputTokens}`,
    output_tokens && `${formatCount(output_tokens)} ${labels.outputTokens}`,
    labels.reportedCause,
  ];
  return (
    <span class="strip-figure strip-reported" title={notes.filter(Boolean).join("\n")} data-inexact>
      {labels.reported}{" "}
      <b>{cost_usd ? formatDollars(cost_usd) : formatCompact(input_tokens ?? output_tokens ?? 0)}</b>
      {!cost_usd && ` ${input_tokens ? labels.inputTokens : labels.outputTokens}`}
    </span>
  );
}
