import { useBranchLabels } from "../common/branchLabels";
import { agentName, timeParts } from "../common/format";
import { useCommonLabels } from "../common/labels";
import { useSettings } from "../common/settings";
import type { AgentInfo, Controls, Range } from "../source/protocol";
import { useShellLabels } from "./labels";
import { useSharingLabels } from "./sharingLabels";

export function useFilterNames(filters: Controls, agents: AgentInfo[]): string[] {
  const labels = useSharingLabels();
  const shell = useShellLabels();
  const common = useCommonLabels();
  const branches = useBranchLabels();
  const { tz } = useSettings();
  const { time_range, position_range, query, kinds, actions, failures_only, shown, branch } = filters;
  const agent = agents.find(({ id }) => id === filters.agent);
  return [
    time_range && formatSpan(time_range, tz),
    position_range && labels.marks(Math.ceil(position_range[0]) + 1, Math.floor(position_range[1]) + 1),
    // An empty report does not list the agent that it was made of.
    agent ? agentName(agent, common.mainAgent) : filters.agent !== "all" && `${shell.agent} ${filters.agent}`,
    branch !== "live" && branch !== "all" && `${branches.branch} ${branch}`,
    kinds && (kinds.map((kind) => common.kind[kind]).join(", ") || labels.noKinds),
    actions && (actions.map((action) => shell.action[action]).join(", ") || labels.noActions),
    failures_only && shell.failuresOnly,
    query && labels.matching(query),
    shown !== null && labels.picked(shown),
  ].filter((name): name is string => Boolean(name));
}

/** "2026-10-01 09:05:03 – 09:07:03 UTC" */
function formatSpan([start, end]: Range, tz: string): string {
  const [from, to] = [timeParts(start, tz), timeParts(end, tz)];
  const clock = ({ clock, millis }: typeof from) => (end - start < 10_000 ? `${clock}.${millis}` : clock);
  return `${from.date} ${clock(from)} – ${to.date === from.date ? "" : `${to.date} `}${clock(to)} ${to.zone}`;
}
