import { formatCount } from "../../common/format";
import type { RequestFacts, Usage } from "../../source/protocol";
import { useLabels } from "../labels";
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

/** Input, output and total, for a row of `Figures`. */
export function UsageFigures({ usage }: { usage: Usage }) {
  const labels = useLabels();
  const { input, hitRate, output, reasoning, total } = tokenFigures(usage);
  if (input === null && output === null) return <Fact name={labels.tokens} value={null} />;
  return (
    <>
      <Fact
        name={labels.figure.input}
        value={ifRecorded(input, formatCount)}
        note={ifRecorded(hitRate, (rate) => labels.cachedShare(formatShare(rate)))}
      />
      <Fact
        name={labels.figure.output}
        value={ifRecorded(output, formatCount)}
        note={ifRecorded(reasoning, (count) => labels.reasoningPart(formatCount(count)))}
      />
      <Fact name={labels.figure.total} value={ifRecorded(total, formatCount)} note={labels.tokensUnit} />
    </>
  );
}

export function UsageTable({ request }: { request: RequestFacts }) {
  const labels = useLabels();
  const columns = [tokenFigures(request.usage), tokenFigures(request.cumulative)];
  return (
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
            {columns.map((column) => (
              <td>{ifRecorded(column[figure], formatCount) ?? <NotRecorded />}</td>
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
  );
}
