import { useBranchLabels } from "../common/branchLabels";
import { formatCount, formatTime } from "../common/format";
import { useCommonLabels } from "../common/labels";
import { at } from "../common/lists";
import { useSettings } from "../common/settings";
import { type Fact, Facts } from "./Facts";
import { useLabels } from "./labels";
import type { Step } from "./shapes";

/** The exact counts of the request that a click selects, in the inspector's terms. */
export function StepFacts({ step: { marks, index, count, standsFor } }: { step: Step }) {
  const labels = useLabels();
  const common = useCommonLabels();
  const branches = useBranchLabels();
  const { tz } = useSettings();
  const { prompts } = marks.strip;
  const tokens = at(prompts.tokens, index) ?? 0;
  const read = at(prompts.cache_read, index);
  const written = at(prompts.cache_write, index);
  const start = at(prompts.start, index);
  const turn = marks.strip.turn[at(prompts.mark, index)] ?? null;

  const facts: Fact[] = [
    [labels.start, start === null ? common.notRecorded : formatTime(start, tz)],
    read === null ? [labels.cacheRead, common.notRecorded] : [labels.cacheRead, formatCount(read), "cached"],
  ];
  if (written !== null) facts.push([labels.cacheWrite, formatCount(written), "fresh"]);
  if (read !== null)
    facts.push([labels.fresh, formatCount(Math.max(0, tokens - read - (written ?? 0))), "fresh"]);
  return (
    <>
      <div class="overview-tooltip-head">
        <b>{labels.prompt(tokens)}</b>
        {turn !== null && <span class="muted">{common.turn(turn)}</span>}
      </div>
      <Facts facts={facts} />
      {count > 1 && <p>{labels.standsFor[standsFor](count)}</p>}
      {prompts.compactions.includes(index) && <p>{labels.compacts}</p>}
      {prompts.abandoned.includes(index) && <p>{branches.leftBehind}</p>}
    </>
  );
}
