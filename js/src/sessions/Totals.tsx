import type { ComponentChildren } from "preact";
import { Bound } from "../common/Bound";
import { useBounded, useCostLabels } from "../common/costLabels";
import { ABOUT, formatCompact, formatCount } from "../common/format";
import { formatScore } from "../shell/Evaluation";
import { formatShare } from "../shell/Figures";
import { useShellLabels } from "../shell/labels";
import { useLabels } from "./labels";
import type { Frame } from "./protocol";

/** Of the sessions that are listed. */
export function Totals({ frame: { totals, sessions, columns } }: { frame: Frame }) {
  const labels = useLabels();
  const costs = useCostLabels();
  const { count, dollars } = useBounded();
  const { cost, input_tokens, output_tokens, output_estimate, requests, tool_calls } = totals.sums;
  const { score, passed, judged } = totals.sums;
  const sign = totals.sums.tokens_are_estimated ? ABOUT : "";
  const hasTokens = columns.includes("tokens");
  const unpriced = totals.requests_without_cost;
  const tile = (name: string, figure: ComponentChildren, title?: string, isMinor = false) => (
    <div title={title} data-minor={isMinor || undefined}>
      <dt>{name}</dt>
      <dd>{figure ?? "–"}</dd>
    </div>
  );
  const tokens = (name: string, value: number | null, estimate: number | null) =>
    value === null
      ? tile(name, null, undefined, score !== null)
      : tile(
          name,
          <Bound of={count(value, estimate, formatCompact, sign)} />,
          count(value, estimate, formatCount, sign).words,
          score !== null,
        );
  return (
    <section class="sessions-totals" aria-label={useShellLabels().totals}>
      <dl>
        {judged > 0
          ? tile(
              labels.passRate,
              <>
                {formatShare(passed / judged)}
                <small> {labels.passedOf(passed, judged)}</small>
              </>,
              `${labels.meanScore}: ${formatScore(score ?? 0)}`,
            )
          : score !== null && tile(labels.meanScore, formatScore(score))}
        {(hasTokens || columns.includes("cost_usd")) &&
          tile(
            labels.cost,
            cost ? (
              <Bound of={dollars(cost.usd, cost.estimate)} />
            ) : (
              input_tokens && <small>{costs.unknown}</small>
            ),
            costs.estimate + (unpriced ? `\n${labels.leftOut(unpriced)}` : ""),
          )}
        {tile(
          labels.sessions,
          <>
            {formatCount(totals.sessions)}
            {totals.sessions < sessions && <small> {labels.of(sessions)}</small>}
          </>,
        )}
        {tile(labels.requests, requests === null ? null : formatCount(requests), undefined, hasTokens)}
        {hasTokens && tokens(labels.input, input_tokens, null)}
        {hasTokens && tokens(labels.output, output_tokens, output_estimate)}
        {tile(labels.calls, tool_calls === null ? null : formatCount(tool_calls), undefined, hasTokens)}
      </dl>
    </section>
  );
}
