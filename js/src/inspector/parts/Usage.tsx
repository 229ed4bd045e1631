import { AT_LEAST, formatCount } from "../../common/format";
import type { RequestFacts } from "../../source/protocol";
import { useLabels } from "../labels";
import { CostFact } from "./Cost";
import { Fact, ifRecorded, NotRecorded } from "./Facts";
import { formatShare, tokenFigures } from "./figures";

const LINES = [
  ["input", "sum"],
  ["fresh", "part"],
  ["cacheRead", "part"],
  ["cacheWrite", "part"],
  ["output", "sum"],
  ["reasoning", "part"],
  ["total", "total"],
] as const;

/** These are no more exact than the output count. */
const WITH_OUTPUT = ["output", "reasoning", "total"];

function counter(isLowerBound: boolean): (count: number) => string {
  return (count) => (isLowerBound ? AT_LEAST : "") + formatCount(count);
}

/** Input, output and total, for a row of `Figures`. */
export function UsageFigures({ request }: { request: RequestFacts }) {
  const labels = useLabels();
  const { input, hitRate, output, reasoning, total } = tokenFigures(request.usage);
  const bounded = counter(request.output_estimate !== null);
  if (input === null && output === null) {
    return (
      <>
        <Fact name={labels.tokens} value={null} />
        <CostFact cost={request.cost} />
      </>
    );
  }
  return (
    <>
      <Fact
        name={labels.figure.input}
        value={ifRecorded(input, formatCount)}
        note={ifRecorded(hitRate, (rate) => labels.cachedShare(formatShare(rate)))}
      />
      <Fact
        name={labels.figure.output}
        value={ifRecorded(output, bounded)}
        note={
          request.output_estimate !== null
            ? labels.noFinalCount
            : ifRecorded(reasoning, (count) => labels.reasoningPart(formatCount(count)))
        }
      />
      <Fact name={labels.figure.total} value={ifRecorded(total, bounded)} note={labels.tokensUnit} />
      <CostFact cost={request.cost} />
    </>
  );
}

export function UsageTable({ request }: { request: RequestFacts }) {
  const labels = useLabels();
  const columns = [tokenFigures(request.usage), tokenFigures(request.cumulative)];
  const isLowerBound = [request.output_estimate !== null, request.cumulative_output_estimate !== null];
  return (
    <>
      <table class="inspector-usage">
        <thead>
          <tr>
            <th scope="col">{labels.tokens}</th>
            <th scope="col">{labels.own}</th>
            <th scope="col">{labels.cumulative}</th>
          </tr>
        </thead>
        <tbody>
          {LINES.map(([figure, rank]) => (
            <tr key={figure} data-rank={rank}>
              <th scope="row">{labels.figure[figure]}</th>
              {columns.map((column, i) => (
                <td>
                  {ifRecorded(
                    column[figure],
                    counter(Boolean(isLowerBound[i]) && WITH_OUTPUT.includes(figure)),
                  ) ?? <NotRecorded />}
                </td>
              ))}
            </tr>
          ))}
          <tr data-rank="sum">
            <th scope="row">{labels.hitRate}</th>
            {columns.map(({ hitRate }) => (
              <td>{ifRecorded(hitRate, formatShare) ?? <NotRecorded />}</td>
            ))}
          </tr>
        </tbody>
      </table>
      {isLowerBound.includes(true) && <p class="inspector-note">{labels.lowerBoundNote}</p>}
    </>
  );
}
