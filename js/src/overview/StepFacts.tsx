import { useBranchLabels } from "../common/branchLabels";
import { ABOUT, formatCompact, formatCount, formatTime } from "../common/format";
import { useCommonLabels } from "../common/labels";
import { at } from "../common/lists";
import { useSettings } from "../common/settings";
import { stacked, useSourceLabels } from "../common/sources";
import { type Fact, Facts } from "./Facts";
import { useLabels } from "./labels";
import type { Step } from "./shapes";

interface Props {
  step: Pick<Step, "marks" | "index" | "count" | "isMiss" | "ownParts">;
}

/** Of the request that a click selects: its exact counts, and its parts as they are stacked. */
export function StepFacts({ step: { marks, index, count, isMiss, ownParts } }: Props) {
  const labels = useLabels();
  const common = useCommonLabels();
  const sources = useSourceLabels();
  const branches = useBranchLabels();
  const { tz } = useSettings();
  const { prompts } = marks.strip;
  const tokens = at(prompts.tokens, index) ?? 0;
  const read = at(prompts.cache_read, index);
  const written = at(prompts.cache_write, index);
  const start = at(prompts.start, index);
  const turn = marks.strip.turn[at(prompts.mark, index)] ?? null;

  const parts = stacked(ownParts ?? []).map(
    ([source, part]): Fact => [sources.name[source], ABOUT + formatCompact(part), source],
  );
  const facts: Fact[] = [
    [labels.start, start === null ? common.notRecorded : formatTime(start, tz)],
    [labels.cacheRead, read === null ? common.notRecorded : formatCount(read)],
  ];
  if (written !== null) facts.push([labels.cacheWrite, formatCount(written)]);
  return (
    <>
      <div class="overview-tooltip-head">
        <b>{labels.prompt(tokens)}</b>
        {isMiss && <span class="status">{labels.miss}</span>}
        {turn !== null && <span class="muted">{common.turn(turn)}</span>}
      </div>
      {parts.length > 0 && <Facts facts={parts.reverse()} />}
      <Facts facts={facts} />
      {count > 1 && <p>{labels.standsFor[isMiss ? "miss" : "largest"](count)}</p>}
      {prompts.compactions.includes(index) && <p>{labels.compacts}</p>}
      {prompts.abandoned.includes(index) && <p>{branches.leftBehind}</p>}
    </>
  );
}
