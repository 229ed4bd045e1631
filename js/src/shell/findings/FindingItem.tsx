import { agentName, formatCount, formatTime, timeParts } from "../../common/format";
import { useCommonLabels } from "../../common/labels";
import { useSettings } from "../../common/settings";
import type { AgentInfo, FindingRow } from "../../source/protocol";
import { useFindingLabels } from "./labels";
import { useWording } from "./wording";

interface Props {
  finding: FindingRow;
  /** Set where that is a sub-agent. */
  agent: AgentInfo | undefined;
  showsDate: boolean;
}

export function FindingItem({ finding, agent, showsDate }: Props) {
  const labels = useFindingLabels();
  const { mainAgent } = useCommonLabels();
  const { tz } = useSettings();
  const { headline, counts, quote, remark, stakes } = useWording(finding);
  const { start, count, is_part } = finding;
  const time = start === null ? null : timeParts(start, tz);
  const tooltip = [
    ...[headline, count > 1 && !counts && labels.times(formatCount(count)), quote, remark],
    stakes && labels.atStake(stakes),
    agent && `↳ ${agentName(agent, mainAgent)}`,
    start !== null && formatTime(start, tz),
    is_part && labels.partNote,
  ];
  return (
    <div class="finding" data-kind={finding.kind} title={tooltip.filter(Boolean).join("\n")}>
      <p class="finding-head">
        <b>
          {headline}
          {is_part && <small> {labels.part}</small>}
        </b>
        {count > 1 && !counts && <span class="finding-count">×{formatCount(count)}</span>}
        {time && <time>{showsDate ? `${time.date.slice(5)} ${time.clock.slice(0, 5)}` : time.clock}</time>}
      </p>
      <Facts finding={finding} isNested={agent !== undefined} />
    </div>
  );
}

/** What it is about, what to do, and what that would save. */
export function Facts({ finding, isNested = false }: { finding: FindingRow; isNested?: boolean }) {
  const labels = useFindingLabels();
  const { quote, remark, advice, saving } = useWording(finding);
  return (
    <div class="finding-facts">
      <p class="finding-about">
        {isNested && "↳"}
        {quote && <span class="finding-quote">{quote}</span>}
        {remark && <span>{remark}</span>}
      </p>
      <p class="finding-advice">{advice}</p>
      {saving && (
        <p class="finding-saving">
          {labels.saves} <b>{saving}</b>
        </p>
      )}
    </div>
  );
}
