import { Bound } from "../../common/Bound";
import { useBounded } from "../../common/costLabels";
import { formatCount } from "../../common/format";
import type { RequestFacts, Usage } from "../../source/protocol";
import { useLabels } from "../labels";
import { CostFact } from "./Cost";
import { Fact, ifRecorded, NotRecorded } from "./Facts";
import { formatShare, tokenFigures, tokensPerSecond } from "./figures";

const LINES = [
  ["input", "sum"],
  ["fresh", "part"],
  ["cacheRead", "part"],
  ["cacheWrite", "part"],
  ["output", "sum"],
  ["reasoning", "part"],
  ["total", "total"],
] as const;

/** Output, reasoning and total are no more exact than the output count. */
function useCounts(usage: Usage, estimate: number | null) {
  const { count } = useBounded();
  const figures = tokenFigures(usage);
  const estimates: Partial<typeof figures> =
    estimate === null
      ? {}
      : { output: estimate, reasoning: figures.reasoning, total: (figures.input ?? 0) + estimate };
  return (name: (typeof LINES)[number][0]) => {
    const value = figures[name];
    return value === null ? null : <Bound of={count(value, estimates[name] ?? null)} />;
  };
}

/** Input, output and total, for a row of `Figures`. */
export function UsageFigures({ request }: { request: RequestFacts }) {
  const labels = useLabels();
  const { input, hitRate, output, reasoning } = tokenFigures(request.usage);
  const counts = useCounts(request.usage, request.output_estimate);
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
        value={counts("input")}
        note={ifRecorded(hitRate, (rate) => labels.cachedShare(formatShare(rate)))}
      />
      <Fact
        name={labels.figure.output}
        value={counts("output")}
        note={
          request.output_estimate === null
            ? ifRecorded(reasoning, (count) => labels.reasoningPart(formatCount(count)))
            : request.output_estimate === output
              ? labels.noFinalCount
              : null
        }
      />
      <Fact name={labels.figure.total} value={counts("total")} note={labels.tokensUnit} />
      <CostFact cost={request.cost} />
    </>
  );
}

/** `sign` is that of the request's times. */
export function ThroughputFact({ request, sign }: { request: RequestFacts; sign: string }) {
  const labels = useLabels();
  const { count } = useBounded();
  const estimate = tokensPerSecond(request, request.output_estimate);
  const format = (rate: number) =>
    estimate === null ? rate.toFixed(1) : formatCount(Number(rate.toFixed(1)));
  const words = (rate: number) => labels.perSecond(count(rate, estimate, format, sign).words);
  return <Fact name={labels.throughput} value={ifRecorded(tokensPerSecond(request), words)} />;
}

export function UsageTable({ request }: { request: RequestFacts }) {
  const labels = useLabels();
  const columns = [
    useCounts(request.usage, request.output_estimate),
    useCounts(request.cumulative, request.cumulative_output_estimate),
  ];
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
              {columns.map((counts) => (
                <td>{counts(figure) ?? <NotRecorded />}</td>
              ))}
            </tr>
          ))}
          <tr data-rank="sum">
            <th scope="row">{labels.hitRate}</th>
            {[request.usage, request.cumulative].map(tokenFigures).map(({ hitRate }) => (
              <td>{ifRecorded(hitRate, formatShare) ?? <NotRecorded />}</td>
            ))}
          </tr>
        </tbody>
      </table>
      {request.cumulative_output_estimate !== null && <p class="inspector-note">{labels.lowerBoundNote}</p>}
    </>
  );
}
