import type { ComponentChildren } from "preact";
import { Bound } from "../common/Bound";
import { useBounded, useCostLabels } from "../common/costLabels";
import { formatCompact, formatCount } from "../common/format";
import { useShellLabels } from "../shell/labels";
import { useLabels } from "./labels";
import type { Frame } from "./protocol";

/** Of the sessions that are listed. */
export function Totals({ frame: { totals, sessions } }: { frame: Frame }) {
  const labels = useLabels();
  const costs = useCostLabels();
  const { count, dollars } = useBounded();
  const { cost, input_tokens, output_tokens, output_estimate } = totals.sums;
  const unpriced = totals.requests_without_cost;
  const tile = (name: string, figure: ComponentChildren, title?: string) => (
    <div title={title}>
      <dt>{name}</dt>
      <dd>{figure ?? "–"}</dd>
    </div>
  );
  const tokens = (name: string, value: number | null, estimate: number | null) =>
    value === null
      ? tile(name, null)
      : tile(name, <Bound of={count(value, estimate, formatCompact)} />, count(value, estimate).words);
  return (
    <section class="sessions-totals" aria-label={useShellLabels().totals}>
      <dl>
        {tile(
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
        {tile(labels.requests, totals.requests === null ? null : formatCount(totals.requests))}
        {tokens(labels.input, input_tokens, null)}
        {tokens(labels.output, output_tokens, output_estimate)}
        {tile(labels.calls, formatCount(totals.tool_calls))}
      </dl>
    </section>
  );
}
