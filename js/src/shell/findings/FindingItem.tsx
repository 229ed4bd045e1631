import { agentName, formatTime, timeParts } from "../../common/format";
import { useCommonLabels } from "../../common/labels";
import { useSettings } from "../../common/settings";
import type { AgentInfo, FindingRow } from "../../source/protocol";
import { useFindingLabels } from "./labels";
import { stakesOf, wordingOf } from "./wording";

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
  const { headline, quote, remark } = wordingOf(finding, labels);
  const { range, is_part } = finding;
  const stakes = stakesOf(finding);
  const start = range && timeParts(range[0], tz);
  const tooltip = [
    ...[headline, quote, remark],
    stakes.length > 0 && labels.atStake(stakes.join(", ")),
    agent && `↳ ${agentName(agent, mainAgent)}`,
    range && formatTime(range[0], tz),
    is_part && labels.partNote,
  ];
  return (
    <div class="finding" data-kind={finding.kind} title={tooltip.filter(Boolean).join("\n")}>
      <p>
        <b>
          {headline}
          {is_part && <small> {labels.part}</small>}
        </b>
        <span class="finding-stakes">{stakes.join(" · ")}</span>
      </p>
      <p>
        <span class={quote ? "finding-quote" : undefined}>
          {agent && "↳ "}
          {quote || remark}
        </span>
        {start && (
          <time>{showsDate ? `${start.date.slice(5)} ${start.clock.slice(0, 5)}` : start.clock}</time>
        )}
      </p>
    </div>
  );
}
