import { Bound } from "../../common/Bound";
import { useBounded, useCostLabels } from "../../common/costLabels";
import { ABOUT } from "../../common/format";
import type { RequestCost, RequestFacts } from "../../source/protocol";
import { useEntity } from "../entity";
import { useLabels } from "../labels";
import { Fact, ifRecorded, NotRecorded } from "./Facts";

const PARTS = [
  ["fresh_input", "fresh"],
  ["cache_read", "cacheRead"],
  ["cache_write", "cacheWrite"],
  ["output", "output"],
] as const;

function signOf({ source }: RequestCost): string {
  return source === "recorded" ? "" : ABOUT;
}

/** For a row of `Figures`. */
export function CostFact({ cost }: { cost: RequestCost }) {
  const labels = useCostLabels();
  const { dollars } = useBounded();
  if (cost.usd === null) {
    return cost.gap === "price" ? <Fact name={labels.cost} value="–" note={labels.unknown} /> : null;
  }
  const note = cost.source && labels.source[cost.source];
  const amount = dollars(cost.usd, cost.usd_estimate, signOf(cost));
  return <Fact name={labels.cost} value={<Bound of={amount} />} note={note} />;
}

export function CostTable({ request: { cost, output_estimate } }: { request: RequestFacts }) {
  const bounded = useBounded();
  const labels = useCostLabels();
  const { figure } = useLabels();
  const { report } = useEntity().source.current.frame;
  if (cost.usd === null || cost.source === null) {
    const note = `${labels.noPrice} ${report ? "" : labels.advice}`;
    return cost.gap === "price" ? <p class="inspector-note">{note}</p> : null;
  }
  // The same decimals on every line, so that they can be added by eye.
  const decimals = cost.usd < 0.01 ? 6 : 4;
  const dollars = (usd: number) => `$${usd.toFixed(decimals)}`;
  const uncounted =
    output_estimate === null || cost.usd_estimate === null ? null : cost.usd_estimate - cost.usd;
  const amount = (usd: number | null, more: number | null) =>
    usd === null ? (
      <NotRecorded />
    ) : (
      <Bound of={bounded.dollars(usd, more === null ? null : usd + more, "", dollars)} />
    );
  const parts = PARTS.some(([part]) => cost[part] !== null) ? PARTS : [];
  return (
    <>
      <table class="inspector-usage">
        <thead>
          <tr>
            <th scope="col">{labels.cost}</th>
            <th scope="col">USD</th>
          </tr>
        </thead>
        <tbody>
          {parts.map(([part, name], at) => (
            <tr key={part} data-rank={at === 0 ? "sum" : undefined}>
              <th scope="row">{figure[name]}</th>
              <td>{amount(cost[part], part === "output" ? uncounted : null)}</td>
            </tr>
          ))}
          {Boolean(cost.web_search) && (
            <tr>
              <th scope="row">{labels.webSearch}</th>
              <td>{ifRecorded(cost.web_search, dollars)}</td>
            </tr>
          )}
          <tr data-rank="total">
            <th scope="row">{figure.total}</th>
            <td>
              <Bound of={bounded.dollars(cost.usd, cost.usd_estimate, signOf(cost), dollars)} />
            </td>
          </tr>
        </tbody>
      </table>
      <p class="inspector-note">
        {labels.sourceNote[cost.source]} {cost.gap === "count" && labels.lowerBound}
      </p>
    </>
  );
}
