import { Bound } from "../common/Bound";
import { useCostLabels } from "../common/costLabels";
import { timeParts } from "../common/format";
import { useCommonLabels } from "../common/labels";
import { at } from "../common/lists";
import { withoutMarkdown } from "../common/prose";
import { useSettings } from "../common/settings";
import { Score } from "../shell/Evaluation";
import type { ComparedRun, ComparedTotal, ComparisonOutline } from "../source/protocol";
import { NAMES, SIDES } from "./ask";
import { differenceOf, useAmount } from "./figures";
import { useLabels } from "./labels";

export function Totals({ outline: { runs, totals } }: { outline: ComparisonOutline }) {
  const labels = useLabels();
  const common = useCommonLabels();
  const cost = useCostLabels();
  const amountOf = useAmount();
  // Part of one run's cost would pass for a saving.
  const unpriced = NAMES.filter((_, side) => at(runs, side).unpriced > 0);
  const changeOf = (total: ComparedTotal) =>
    total.measure === "cost_usd" && unpriced.length > 0 && total.sides.every(Boolean)
      ? [
          <small title={cost.withoutPrice(at(runs, 0).unpriced + at(runs, 1).unpriced)}>
            {unpriced.join(cost.comma)} {cost.partly}
          </small>,
        ]
      : differenceOf(total);
  return (
    <table class="compare-totals" aria-label={labels.totals}>
      <tr>
        <td />
        {totals.map(({ measure }) => (
          <th scope="col" data-measure={measure} title={measure === "cost_usd" ? cost.estimate : undefined}>
            {labels.measure[measure]}
          </th>
        ))}
      </tr>
      {SIDES.map((side) => (
        <tr>
          <th scope="row">
            <div class="compare-run" title={at(runs, side).title}>
              <SideTag side={side} />
              <Verdict run={at(runs, side)} />
              <b>{withoutMarkdown(at(runs, side).title)}</b>
            </div>
          </th>
          {totals.map(({ measure, sides }) => {
            const amount = sides[side];
            const isUnpriced = measure === "cost_usd" && at(runs, side).unpriced > 0;
            return (
              <td data-measure={measure}>
                {amount ? (
                  <Bound of={amountOf(measure, amount)} />
                ) : (
                  <small title={isUnpriced ? cost.withoutPrice(at(runs, side).unpriced) : undefined}>
                    {isUnpriced ? cost.unknown : common.notRecorded}
                  </small>
                )}
              </td>
            );
          })}
        </tr>
      ))}
      {(["b − a", "b / a"] as const).map((name, index) => (
        <tr class={index ? "compare-ratios" : "compare-differences"}>
          <th scope="row">{name}</th>
          {totals.map((total) => (
            <td data-measure={total.measure}>{changeOf(total)[index]}</td>
          ))}
        </tr>
      ))}
    </table>
  );
}

/** Two runs of one task have one title, so this tells them apart. */
export function ColumnHead({ side, run }: { side: number; run: ComparedRun }) {
  const labels = useLabels();
  const { tz } = useSettings();
  const start = run.start === null ? null : timeParts(run.start, tz);
  const facts = [start && `${start.date} ${start.clock.slice(0, 5)} ${start.zone}`, run.model].filter(
    Boolean,
  );
  const notes = [
    run.abandoned_calls > 0 && labels.abandoned(run.abandoned_calls),
    run.problems > 0 && labels.problems(run.problems),
  ].filter(Boolean);
  const about = [...notes, ...facts].join(" · ");
  return (
    <div class="compare-run" title={about}>
      <SideTag side={side} />
      <Verdict run={run} />
      <span>{about || withoutMarkdown(run.title)}</span>
    </div>
  );
}

function Verdict({ run }: { run: ComparedRun }) {
  const score = run.evaluation?.scores.find(({ value }) => typeof value === "number");
  return score ? <Score {...score} /> : null;
}

function SideTag({ side }: { side: number }) {
  return (
    <span class="compare-side" data-side={side} role="img" aria-label={useLabels().run(at(NAMES, side))}>
      {NAMES[side]}
    </span>
  );
}
